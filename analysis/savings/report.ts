import { liveKarpenter } from "../../deciders/core/standstill.ts";
import { commitmentsOf } from "../../projections/bill/commitments.ts";
import { pricesAreEstimated } from "../../projections/cost.ts";
import { isManaging, type State } from "../../projections/state.ts";
import { POOL_STAMP } from "../../schemas/digests.ts";
import type { Savings, SavingsFix, SavingsSide } from "../../schemas/savings.ts";
import { counted, listed } from "../../schemas/values/text.ts";
import { DAY, formatTime, HOUR, MINUTE, SECOND } from "../../schemas/values/time.ts";
import { rateOf } from "../../schemas/waste.ts";
import { formatMonthly } from "../money.ts";
import { rounded, type Fleet } from "../what-if/gauge.ts";
import { compared, type Course, type Estimate } from "./estimate.ts";
import type { Fix } from "./fixes.ts";
import { notesOn } from "./notes.ts";

/** A replay of moving demand cannot tell costs apart that are closer than this. */
const CLEAR_PERCENT = 10;

/** A dump does not say who runs the cluster, but Kerf stamps every claim that it manages. */
const isKerfs = (state: State): boolean =>
  isManaging(state) ||
  (state.claims.size > 0 &&
    state.claims.values().every(({ annotations }) => POOL_STAMP in annotations) &&
    !liveKarpenter(state));

function sideOf({ pendingPods, figures }: Course, fleet: Fleet): SavingsSide {
  const { dollars, evictions, pendingPodSeconds, lostJobSeconds, downSeconds, series = [] } = figures;
  const harm = { evictions, pendingPodSeconds, lostJobSeconds, downSeconds };
  const rate = rateOf(Math.round(fleet.priceMicros));
  return { ...rate, nodes: rounded(fleet.nodes, 1), pendingPods, dollars, ...harm, series };
}

/** Together they never save more than is left to pay. */
function fixesOf(fixes: readonly Fix[], leftPerMonth: number): SavingsFix[] {
  return fixes.flatMap(({ edits, savedMicros }) => {
    const savingPerMonth = Math.min(rateOf(savedMicros).perMonth, leftPerMonth);
    leftPerMonth = rounded(leftPerMonth - savingPerMonth, 2);
    if (savingPerMonth <= 0) return [];
    return {
      title: listed(edits.map(({ title }) => title)).replace(/^./, (first) => first.toUpperCase()),
      savingPerMonth,
      edit: edits.flatMap(({ lines }) => lines).join("\n"),
      risk: [...new Set(edits.map(({ risk }) => risk))].join(" "),
    };
  });
}

function summaryOf({ method, isMoving }: Estimate, managed: boolean, today: SavingsSide, withKerf: SavingsSide) {
  const [before, after] = [formatMonthly(today.perMonth), formatMonthly(withKerf.perMonth)];
  if (method === "none")
    return `Kerf would save nothing: there is no NodePool for it to manage. The cost stays ${before} a month.`;
  if (managed) return `Kerf already manages this cluster, so switching saves nothing. It costs ${before} a month.`;
  const saving = today.perMonth - withKerf.perMonth;
  const percent = (100 * Math.abs(saving)) / today.perMonth;
  const amount = formatMonthly(Math.abs(saving));
  const share = Number.isFinite(percent) ? ` (${percent < 1 ? "under 1" : Math.round(percent)}%)` : "";
  const more = withKerf.pendingPods - today.pendingPods;
  const waiting =
    more > 0
      ? ` But it would leave ${counted(more, "more pod")} without a node, so some work would not be done.`
      : more < 0
        ? ` It would also run ${counted(-more, "pod")} that wait${more === -1 ? "s" : ""} for a node today.`
        : "";
  if (Math.abs(saving) < 0.5) return `Switching to Kerf would save nothing: ${before} a month either way.${waiting}`;
  if (isMoving && percent < CLEAR_PERCENT)
    return `Switching to Kerf would make no clear difference: ${before} a month today and ${after} with it, which is within the error.${waiting}`;
  const change = saving > 0 ? `save ${amount} a month` : `cost ${amount} a month more`;
  return `Switching to Kerf would ${change}${share}, with no setting edited.${waiting}`;
}

function trustOf(estimate: Estimate, managed: boolean, pricesEstimated: boolean): Savings["trust"] {
  const { method, state, sinceMs, withKerf, isMoving } = estimate;
  const { isUnsettled, breach } = withKerf;
  // A log of a day holds a little less, as it does not list the cluster from its first record.
  const spanMs = state.nowMs - sinceMs + MINUTE;
  const reasons = [
    ...estimate.reasons,
    method === "replay" && spanMs < DAY && "Less than a day was played, which misses the swing between day and night.",
    isMoving &&
      !managed &&
      `Where load moves, expect the cost with Kerf to be off by ${CLEAR_PERCENT}% or so, and its evictions and waiting by a factor of two or three.`,
    isUnsettled && "Kerf had not finished when the simulation ended, so it may yet remove more.",
    breach !== undefined && `The simulation failed one of its own checks, so its figures may be off: ${breach}`,
    pricesEstimated && "Some prices are estimates. --prices or --catalog gives real ones.",
    commitmentsOf(state).length === 0 &&
      "Savings Plans and Reserved Instances are not counted. --config can list them.",
  ].filter((reason) => typeof reason === "string");
  if (method === "none") return { level: "good", reasons };
  const isRough = method !== "replay" || spanMs < HOUR || breach !== undefined;
  return { level: isRough ? "rough" : spanMs < DAY || pricesEstimated ? "fair" : "good", reasons };
}

export function reportOf(given: Estimate): Savings {
  const { method, state, sinceMs, fixes } = given;
  const managed = method !== "none" && isKerfs(state);
  const estimate = managed ? { ...given, withKerf: given.today } : given;
  const [before, after] = compared(estimate.today, estimate.withKerf);
  const [today, withKerf] = [sideOf(estimate.today, before), sideOf(estimate.withKerf, after)];
  const { takenOverAtMs } = estimate.withKerf;
  const pricesEstimated = pricesAreEstimated(state);
  const trust = trustOf(given, managed, pricesEstimated);
  return {
    summary: summaryOf(estimate, managed, today, withKerf),
    method,
    since: formatTime(sinceMs),
    until: formatTime(state.nowMs),
    managed,
    today,
    withKerf,
    savingPerMonth: rounded(today.perMonth - withKerf.perMonth, 2),
    takeoverSeconds: takenOverAtMs && Math.round((takenOverAtMs - sinceMs) / SECOND),
    fixes: fixesOf(fixes, withKerf.perMonth),
    trust,
    pricesEstimated,
    notes: notesOn(estimate, before, after),
  };
}
