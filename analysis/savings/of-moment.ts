/** The figures for one moment of a cluster. */
import { occupantsOf } from "../../deciders/core/pods.ts";
import { offeringOf, priceOf } from "../../projections/cost.ts";
import { isTerminated } from "../../projections/machines.ts";
import type { State } from "../../projections/state.ts";
import { culpritKey } from "../../projections/waste.ts";
import { counted } from "../../schemas/values/text.ts";
import { formatDuration } from "../../schemas/values/time.ts";
import { groupBy } from "../groups.ts";
import { sum } from "../waste/amounts.ts";
import { findingsOf } from "../waste/findings.ts";
import { freedByOf } from "../waste/freed-by.ts";
import { isHeldByJob } from "../waste/jobs.ts";
import { StagedArm } from "../what-if/arm.ts";
import { fleetOf, pendingPodsIn } from "../what-if/gauge.ts";
import { replayOfState } from "../what-if/replay.ts";
import type { Rewrite } from "../what-if/script.ts";
import { rhythmOf } from "./cron-jobs.ts";
import type { Course, Estimate, SavingsOptions } from "./estimate.ts";
import { candidatesIn, editsBeyond, findingsIn, inOrderOfMaking, LEAST_MICROS, triedFixes, type Fix } from "./fixes.ts";
import { closingJobNodes } from "./job-nodes.ts";
import { LONGEST_SETTLING_MS, settle } from "./settling.ts";
import { isSettleable, triesFor } from "./work.ts";

const MOST_PAPER_FIXES = 10;
const ONE_MOMENT =
  "This is one moment. Today's controller may yet remove some of these nodes, and a cluster whose load moves is never packed so tightly, so any saving may well be less. A day's log from kerf run, which only watches, gives a firmer figure.";

type Figures = Omit<Estimate, "state" | "sinceMs" | "today" | "isMoving">;

async function bySettling(state: State, given: readonly unknown[], options: SavingsOptions): Promise<Figures> {
  const { signal, onProgress } = options;
  const { cronJobs, cycleMs } = rhythmOf(state, given) ?? {};
  const { setup, opening } = await replayOfState(state, state.nowMs + LONGEST_SETTLING_MS, { ...options, cronJobs });
  async function play(changes: Rewrite | undefined, doing: string) {
    const staged = await StagedArm.of(setup, closingJobNodes(state, state.nowMs, changes));
    const progress = { signal, onProgress: (share: number) => onProgress?.(doing, share) };
    return { ...(await settle(staged, { opening, sinceMs: state.nowMs, cycleMs, ...progress })), end: staged.state };
  }
  const { end, work, ...baseline } = await play(undefined, "simulating Kerf");
  const candidates = candidatesIn(state, end ? await findingsIn(end, state, { signal }) : []);
  const averaged =
    cronJobs && cycleMs
      ? `, with ${counted(cronJobs.length, "CronJob")} firing. Its rate is the mean of the last ${formatDuration(cycleMs)}, and today's may lack nodes that they need`
      : "";
  return {
    method: "settle",
    withKerf: baseline,
    ...(await triedFixes({ baseline, candidates, tries: triesFor(work), noise: 0, play })),
    reasons: [
      `Kerf was simulated on these nodes and pods until it had nothing left to do${averaged}. kerf waste only repacks on paper, so its figures can differ.`,
      ONE_MOMENT,
    ],
  };
}

/** The figures of `kerf waste`, whose trial takes a bounded time on a cluster of any size. */
async function onPaper(state: State, today: Course, { signal, onProgress }: SavingsOptions): Promise<Figures> {
  const findings = await findingsOf(state, { signal, onProgress: (share) => onProgress?.("trying a repack", share) });
  const { context, repacked } = findings;
  const wasting = findings.suspects.filter(
    (each) => (repacked.savedMicros.get(each) ?? 0) > 0 && !isTerminated(each.machine),
  );
  const groups = [...groupBy(wasting, ({ hold }) => culpritKey(hold.culprit)).values()];
  const free = new Set(groups.filter((group) => ["kerf", "time"].includes(freedByOf(state, group))).flat());
  const gone = [...free].map(({ machine }) => machine);
  const offers = [...new Set([...free].flatMap((each) => repacked.plans.get(each) ?? []))].flatMap(({ launches }) =>
    launches.map(({ offer }) => offer),
  );
  const before = today.fleetSince(0);
  const fleet = {
    ...before,
    priceMicros: before.priceMicros - sum([...free].map((each) => repacked.savedMicros.get(each) ?? 0)),
    spotMicros:
      before.spotMicros +
      sum(offers.map(({ capacityType, priceMicros }) => (capacityType === "spot" ? priceMicros : 0))) -
      sum(gone.map((each) => (offeringOf(each)?.capacityType === "spot" ? (priceOf(state, each) ?? 0) : 0))),
    nodes: before.nodes - gone.length + offers.length,
  };
  const removed = new Set(gone.map(({ subject }) => subject.name));
  const evictions = sum(gone.map((machine) => occupantsOf(context, machine).length));

  const candidates = candidatesIn(
    state,
    [findings],
    (each) => freedByOf(state, [each]) === "edit" && !isHeldByJob(each),
  );
  const worthwhile = candidates.filter(({ savedMicros }) => savedMicros >= LEAST_MICROS);
  const fixes: Fix[] = [];
  for (const candidate of inOrderOfMaking(worthwhile.slice(0, MOST_PAPER_FIXES))) {
    const [edits, last] = [editsBeyond(candidate, fixes), fixes.at(-1)];
    if (edits.length > 0) fixes.push({ edits, savedMicros: candidate.savedMicros });
    else if (last) last.savedMicros += candidate.savedMicros;
  }
  const cutShort =
    repacked.untried.size > 0 ? ` It ran out of time before ${counted(repacked.untried.size, "node")}.` : "";
  return {
    method: "repack",
    withKerf: { fleetSince: () => fleet, pendingPods: today.pendingPods, figures: { evictions }, removed },
    fixes,
    untried: Math.max(worthwhile.length - MOST_PAPER_FIXES, 0),
    reasons: [
      `The cluster is too large to simulate quickly, so it was repacked on paper, as in kerf waste. That buys nothing for pods that wait.${cutShort}`,
      ONE_MOMENT,
    ],
  };
}

/** `cronJobs` are those of the dump, as they were written. */
export async function estimateOfMoment(
  state: State,
  cronJobs: readonly unknown[],
  options: SavingsOptions,
): Promise<Estimate> {
  const fleet = fleetOf(state);
  const today: Course = { fleetSince: () => fleet, pendingPods: pendingPodsIn(state), figures: {} };
  const common = { state, sinceMs: state.nowMs, today, isMoving: false };
  if (state.pools.size === 0) return { ...common, method: "none", withKerf: today, fixes: [], untried: 0, reasons: [] };
  return {
    ...common,
    ...(await (isSettleable(state) ? bySettling(state, cronJobs, options) : onPaper(state, today, options))),
  };
}
