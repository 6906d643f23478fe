import type { Clock } from "../../clients/clock.ts";
import { liveKarpenter, staleness } from "../../deciders/core/standstill.ts";
import { isExpired } from "../../projections/bill/commitments.ts";
import { pricesAreEstimated, unpricedCountOf } from "../../projections/cost.ts";
import { ordersOf } from "../../projections/fleet/pins.ts";
import { initializedAtMs, isDeleting, isTerminated, machinesOf, type Machine } from "../../projections/machines.ts";
import { pendingPodsOf, podCountOf } from "../../projections/pod-counts.ts";
import { failuresOf } from "../../projections/repair.ts";
import { isManaging, type State } from "../../projections/state.ts";
import { requestedOn, usageOf } from "../../projections/usage.ts";
import { wasteByBlocker } from "../../projections/waste.ts";
import type { Figures } from "../../schemas/fleet/summary.ts";
import { isBlock } from "../../schemas/reasons/bearings.ts";
import { describeReason } from "../../schemas/reasons/wording.ts";
import { toMicros } from "../../schemas/values/scalars.ts";
import { counted } from "../../schemas/values/text.ts";
import { isAlert, subjectKey } from "../../schemas/verdicts.ts";
import { runSlice } from "../slices.ts";

const SLICE_MS = 10;
const BLOCKERS_SHOWN = 5;
const LOST_SHOWN = 3;
const LONGEST_CAUSE = 300;

function problemsOf(state: State): string[] {
  const karpenter = liveKarpenter(state);
  const lost = state.lost.values();
  return [
    ...(karpenter ? [describeReason(karpenter, state.nowMs)] : []),
    ...lost
      .slice(0, LOST_SHOWN)
      .map(({ source, cause }) => `It does not hear from ${source}: ${cause.slice(0, LONGEST_CAUSE)}`),
    ...(lost.length > LOST_SHOWN ? [`It does not hear from ${counted(lost.length - LOST_SHOWN, "more source")}`] : []),
    ...state.resolutions
      .values()
      .flatMap(({ name, pinProblem }) =>
        pinProblem ? `The pin of EC2NodeClass ${name} does not hold: ${pinProblem}` : [],
      ),
    ...(state.facts.settings.commitments ?? [])
      .filter(({ name }) => state.facts.shares?.some((share) => share.name === name))
      .map(({ name }) => `Commitment ${name} is in its own config and in the fleet policy, so it counts twice`),
    ...(state.rejected.size > 0 ? [`It cannot read ${counted(state.rejected.size, "object")}`] : []),
  ];
}

function isBlocked(state: State, machine: Machine): boolean {
  const reason = state.verdicts.get(subjectKey(machine.subject))?.verdict.reason;
  return isBlock(reason?.kind) && !machine.removal && !isDeleting(machine);
}

function offPinOf(state: State): Figures["offPin"] {
  const counts = new Map<string, number>();
  for (const { rollout, nodeClass, terms, images } of ordersOf(state)?.pins ?? []) {
    if (terms) continue;
    const isOff = (machine: Machine) => {
      const imageId = machine.claim?.imageId ?? machine.instance?.imageId;
      const isOurs = machine.claim?.nodeClassRef.name === nodeClass && !isTerminated(machine);
      return isOurs && imageId !== undefined && !images.some(({ id }) => id === imageId);
    };
    counts.set(rollout, (counts.get(rollout) ?? 0) + machinesOf(state).filter(isOff).length);
  }
  return Array.from(counts, ([rollout, nodes]) => ({ rollout, nodes }));
}

/** Sums the pods of the nodes that have changed, with pauses. After a listing that is every pod of the cluster. */
export async function prepareFigures(state: State, clock: Clock): Promise<void> {
  function* sumEachNode(): Generator<undefined, void> {
    for (const { name } of state.nodes.values()) yield void requestedOn({ pods: state.pods.in(name) });
  }
  for (const work = sumEachNode(); !runSlice(work, clock, SLICE_MS).done;) await clock.sleep(0);
}

/** A cluster in a few numbers. */
export function figuresOf(state: State): Figures {
  const usage = usageOf(state);
  const waste = wasteByBlocker(state);
  const shares = state.facts.shares?.filter((share) => !isExpired(state, share)) ?? [];
  const byReason = new Map<string, Figures["blockers"][number]>();
  for (const { kind: reason, nodeCount, perHour } of waste) {
    const { nodes = 0, costMicros = 0 } = byReason.get(reason) ?? {};
    byReason.set(reason, { reason, nodes: nodes + nodeCount, costMicros: costMicros + toMicros(perHour) });
  }
  const blockers = [...byReason.values()].sort((a, b) => b.costMicros - a.costMicros);
  // Every node boots NotReady, and falls silent as it goes.
  const sick = machinesOf(state).filter(
    (machine) =>
      failuresOf(state, machine.node).length > 0 &&
      (machine.removal?.reason.kind ?? "Unhealthy") === "Unhealthy" &&
      (!machine.claim || initializedAtMs(state, machine) !== undefined),
  );
  return {
    isPartial: staleness(state) !== undefined || !state.facts.catalog,
    nodes: usage.nodes,
    pods: podCountOf(state),
    pendingPods: pendingPodsOf(state).length,
    sickNodes: sick.length,
    disruptions: isManaging(state) ? state.removals.size : 0,
    launches: state.launches.size,
    alerts: state.verdicts.values().filter(({ verdict }) => isAlert(verdict)).length,
    costMicros: toMicros(usage.costPerHour),
    unpricedNodes: unpricedCountOf(state),
    sharedMicros: shares.length > 0 ? shares.reduce((sum, { hourlyMicros }) => sum + hourlyMicros, 0) : undefined,
    wasteMicros: blockers.reduce((sum, { costMicros }) => sum + costMicros, 0),
    pricesEstimated: pricesAreEstimated(state),
    cpuMillis: { requested: usage.cpuRequestedCores * 1000, allocatable: usage.cpuCapacityCores * 1000 },
    memoryBytes: { requested: usage.memoryRequestedBytes, allocatable: usage.memoryCapacityBytes },
    blockers: blockers.slice(0, BLOCKERS_SHOWN),
    blockedNodes: machinesOf(state).filter((machine) => isBlocked(state, machine)).length,
    offPin: offPinOf(state),
    problems: problemsOf(state),
  };
}
