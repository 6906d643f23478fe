import { occupantsOf } from "../../deciders/core/pods.ts";
import { liveKarpenter, staleness } from "../../deciders/core/standstill.ts";
import { isEstimated, offeringOf, pricesAreEstimated } from "../../projections/cost.ts";
import { isBilled, isStandalone, type Machine } from "../../projections/machines.ts";
import { isManaging, type State } from "../../projections/state.ts";
import { usageOf } from "../../projections/usage.ts";
import { culpritKey } from "../../projections/waste.ts";
import { termsOf } from "../../schemas/price-terms.ts";
import { toDollars, toMicros } from "../../schemas/values/scalars.ts";
import { counted } from "../../schemas/values/text.ts";
import { formatTime } from "../../schemas/values/time.ts";
import { rateOf, type Blocker, type Waste } from "../../schemas/waste.ts";
import { billView } from "../bill.ts";
import { bufferViews } from "../buffers.ts";
import { groupBy } from "../groups.ts";
import { few } from "../summaries.ts";
import { optionalTime } from "../time.ts";
import { sum } from "./amounts.ts";
import type { Findings } from "./findings.ts";
import { freedByOf, splitOf } from "./freed-by.ts";
import type { Grouping } from "./grouping.ts";
import { isUnmanaged, type Suspect } from "./holds.ts";
import { isHeldByJob, runsOnlyJobs } from "./jobs.ts";
import { karpenterNote } from "./karpenter.ts";
import { countedWithCost, monthly, unpricedAmong } from "./nodes.ts";
import { groupsOf, notesOnGroups } from "./teams.ts";
import type { Repacked } from "./trial.ts";
import { explanationOf, titleOf, type Group } from "./wording.ts";

function blockerOf(state: State, group: Group, microsOf: (suspect: Suspect) => number, { plans }: Repacked): Blocker {
  const { culprit } = group[0].hold;
  const ends = group.map(({ hold }) => hold.verdict.untilMs ?? Infinity);
  const endsAtMs = culprit.kind === "ClockResets" ? Infinity : ends.reduce((a, b) => Math.max(a, b));
  return {
    ...culprit,
    nodeCount: group.length,
    ...rateOf(sum(group.map(microsOf))),
    title: titleOf(culprit),
    ...explanationOf(state, group),
    karpenter: karpenterNote(state, group, [...new Set(group.flatMap((each) => plans.get(each) ?? []))]),
    basis: group.every(({ isWhole }) => isWhole) ? "price" : "repack",
    freedBy: freedByOf(state, group),
    until: optionalTime(Number.isFinite(endsAtMs) ? endsAtMs : undefined),
    alsoHeldBy: [...new Set(group.flatMap(({ others }) => others.map((other) => titleOf(other.culprit))))],
    nodes: group.map((each) => ({
      name: each.machine.subject.name,
      instanceType: offeringOf(each.machine)?.instanceType,
      perHour: toDollars(microsOf(each)),
    })),
  };
}

function notesOn({ given, context, suspects, repacked: { untried, plans, savedMicros } }: Findings): string[] {
  const { state } = context;
  const billed = context.machines.filter(isBilled);
  const some = (machines: readonly Machine[]) => countedWithCost(state, machines);
  const { unpriced, types } = unpricedAmong(state, billed);
  const unmanaged = billed.filter((machine) => isUnmanaged(context, machine));
  const ordered = billed.filter(
    (machine) => !unmanaged.includes(machine) && (machine.pool?.replicas !== undefined || isStandalone(machine)),
  );
  const idle = ordered.filter((machine) => occupantsOf(context, machine).length === 0);
  const stale = staleness(given);
  const unread = state.rejected.values().map(({ kind, key }) => `${kind} ${key}`);
  const harmless = suspects.filter((each) => !each.isWhole && each.rank > 0 && !plans.has(each) && !untried.has(each));
  const toSpot = [...plans]
    .filter(([, { launches }]) => launches.some(({ offer }) => offer.capacityType === "spot"))
    .map(([{ machine }]) => machine)
    .filter((machine) => offeringOf(machine)?.capacityType !== "spot");
  const passingMicros = sum(suspects.filter(isHeldByJob).map((each) => savedMicros.get(each) ?? 0));
  const closed = billed.filter(runsOnlyJobs);
  return [
    passingMicros > 0 &&
      `${monthly(passingMicros)} of the waste lasts only while Jobs run. Of one moment, kerf savings counts none of that.`,
    closed.length > 0 && `The trial moves no pod to a node that runs only Jobs, which will end: ${some(closed)}.`,
    toSpot.length > 0 && `The trial moves pods of ${some(toSpot)} from on-demand to spot, as a NodePool allows.`,
    harmless.length > 0 &&
      `The trial found no cheaper home for the pods of ${some(harmless.map(({ machine }) => machine))}, so what holds those costs nothing today.`,
    unpriced.length > 0 && `No price is known for ${few(types)}, which leaves out ${counted(unpriced.length, "node")}.`,
    unmanaged.length > 0 && `Not examined, since Kerf would not manage them: ${some(unmanaged)}.`,
    ordered.length > 0 &&
      `Chosen, as static pools or standalone NodeClaims, and so no waste: ${some(ordered)}.${idle.length > 0 ? ` Of those, empty: ${some(idle)}.` : ""}`,
    unread.length > 0 && `The nodes that depend on ${few(unread)}, which cannot be read, may waste more.`,
    untried.size > 0 &&
      `The trial ran out of steps before ${some([...untried].map(({ machine }) => machine))}, so there may be more.`,
    stale && `The view was stale then (${stale.cause}). The figures are for the cluster as last seen.`,
    liveKarpenter(given) && "Karpenter is running, so Kerf stands down and changes none of this.",
  ].filter((note) => typeof note === "string");
}

/** All of a report but its series, which takes a log. */
export function reportOf(findings: Findings, by?: Grouping): Waste {
  const { context, decided, suspects, repacked } = findings;
  const { state } = context;
  const microsOf = (each: Suspect) => repacked.savedMicros.get(each) ?? 0;
  const wasting = suspects.filter((each) => microsOf(each) > 0).sort((a, b) => microsOf(b) - microsOf(a));
  const blockers = Array.from(groupBy(wasting, ({ hold }) => culpritKey(hold.culprit)).values(), (group) =>
    blockerOf(state, group, microsOf, repacked),
  ).sort((a, b) => b.perHour - a.perHour);
  const [usage, bill] = [usageOf(state), billView(state)];
  const [cost, waste] = [rateOf(toMicros(usage.costPerHour)), rateOf(sum(suspects.map(microsOf)))];
  const groups = by && groupsOf(findings, by, { cost, waste });
  return {
    at: formatTime(state.nowMs),
    cost,
    ...(bill && { bill }),
    waste,
    freedBy: splitOf(blockers, waste),
    managed: isManaging(state),
    pricesEstimated:
      pricesAreEstimated(state) ||
      [...repacked.plans.values()].some(({ launches }) =>
        launches.some(({ offer }) => isEstimated(state.facts, offer, termsOf(offer.labels))),
      ),
    blockers,
    ...(groups && { groups }),
    ...(state.buffers.size > 0 && { chosen: bufferViews(decided.verdicts, state.nowMs) }),
    notes: [...(groups ? notesOnGroups(findings, by, groups) : []), ...notesOn(findings)],
    usage,
    series: [],
  };
}
