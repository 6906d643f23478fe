/** Why Karpenter leaves a node, as far as its objects show that. */
import type { Replacement } from "../../deciders/search/replacement.ts";
import { offeringOf } from "../../projections/cost.ts";
import { initializedAtMs, type Machine } from "../../projections/machines.ts";
import { isManaging, type State } from "../../projections/state.ts";
import { workloadOf } from "../../projections/waste.ts";
import { POOL_STAMP } from "../../schemas/digests.ts";
import { isTrue } from "../../schemas/objects/common.ts";
import { isWorkload, type Pod } from "../../schemas/objects/pod.ts";
import { matches } from "../../schemas/values/requirements.ts";
import { own } from "../../schemas/values/scalars.ts";
import { formatDuration, formatTimeNear } from "../../schemas/values/time.ts";
import { LABEL } from "../../schemas/well-known.ts";
import type { Suspect } from "./holds.ts";
import type { Group } from "./wording.ts";

/** Kerf stamps every claim that it manages. */
const isKarpenters = (state: State, { claim }: Machine): boolean =>
  !isManaging(state) && claim !== undefined && !(POOL_STAMP in claim.annotations);

const prefersOwnNode = ({ shape }: Pod): boolean =>
  (shape.podAntiAffinity ?? []).some(({ weight, topologyKey }) => weight && topologyKey === LABEL.hostname) ||
  (shape.spread ?? []).some(({ required, topologyKey }) => !required && topologyKey === LABEL.hostname);

function preferenceNote(pods: readonly Pod[], effect: string): string[] {
  const pod = pods.find((each) => isWorkload(each) && prefersOwnNode(each));
  if (!pod) return [];
  return [
    `The pods of ${workloadOf(pod)} prefer to be on separate nodes. Karpenter takes that as a rule, so ${effect}.`,
  ];
}

const isConsolidatable = ({ claim }: Machine): boolean => isTrue(claim?.conditions ?? {}, "Consolidatable");

function clockNote(state: State, machine: Machine): string[] {
  const afterMs = machine.pool?.consolidateAfter;
  const sinceMs = machine.claim?.lastPodEventAtMs ?? initializedAtMs(state, machine);
  if (typeof afterMs !== "number" || sinceMs === undefined || sinceMs + afterMs <= state.nowMs) return [];
  const [since, until] = [sinceMs, sinceMs + afterMs].map((atMs) => formatTimeNear(atMs, state.nowMs));
  return [`It waits out consolidateAfter (${formatDuration(afterMs)}), from ${since ?? ""} until ${until ?? ""}.`];
}

function repackNotes(state: State, group: Group, plans: readonly Replacement[]): string[] {
  const machines = group.map(({ machine }) => machine);
  const pods = machines.flatMap((machine) => machine.pods);
  const spent = state.pdbs
    .values()
    .find(
      ({ status, selector, namespace }) =>
        status?.disruptionsAllowed === 0 &&
        pods.some((pod) => pod.namespace === namespace && selector && matches(selector, pod.labels)),
    );
  const many = plans.find(({ launches }) => launches.length > 1);
  const isSpot = (machine: Machine) => offeringOf(machine)?.capacityType === "spot";
  const waiting = machines.find((machine) => !isConsolidatable(machine));
  return [
    ...preferenceNote(pods, "it will not put them together"),
    ...(spent
      ? [`It skips a node while its PDB allows no eviction, as ${spent.namespace}/${spent.name} does now.`]
      : []),
    ...(many
      ? [
          `It launches at most one replacement, and this repack takes ${many.launches.length} for ${many.machines.length} old nodes.`,
        ]
      : []),
    ...(plans.some((plan) => plan.launches.length > 0 && plan.machines.some(isSpot))
      ? ["It replaces spot with spot only behind the SpotToSpotConsolidation feature gate."]
      : []),
    ...(waiting ? clockNote(state, waiting) : []),
  ];
}

function repairNote(state: State, { machine, hold }: Suspect): string[] {
  const { reason } = hold.verdict;
  const sickness = reason.kind === "RepairAfter" ? reason : reason.kind === "Unhealthy" ? reason.sickness : undefined;
  const changedMs = sickness && own(machine.node?.conditions ?? {}, sickness.condition)?.sinceMs;
  const gate = "It repairs only with the NodeRepair feature gate, which is off by default.";
  if (!sickness || changedMs === undefined) return [gate];
  const [changed, since] = [changedMs, sickness.sinceMs].map((atMs) => formatTimeNear(atMs, state.nowMs));
  const effect =
    changedMs > sickness.sinceMs
      ? `though the fault began at ${since ?? ""}: every new report restarts the wait`
      : "so a fault that flaps or is reported anew restarts the wait each time";
  return [gate, `Even then it counts from the condition's lastTransitionTime, which is ${changed ?? ""}, ${effect}.`];
}

function notesOn(state: State, group: Group, plans: readonly Replacement[]): string[] {
  const [first] = group;
  const { machine, hold } = first;
  switch (hold.culprit.kind) {
    case "Unused": {
      const neighbours = state.nodes.values().filter(({ labels }) => labels[LABEL.nodePool] === machine.poolName);
      const pods = neighbours.flatMap(({ name }) => state.pods.in(name));
      return [
        ...preferenceNote(
          pods,
          "it buys a node for each, and kube-scheduler then puts several on the first that are ready",
        ),
        "It has no rule for a node that was never used.",
        ...clockNote(state, machine),
      ];
    }
    case "Empty":
      return clockNote(state, machine);
    case "Underutilized":
      return repackNotes(state, group, plans);
    case "ConsolidateAfter":
      return preferenceNote(
        group.flatMap((each) => each.machine.pods),
        "it may keep them apart even after the wait",
      );
    case "ClockResets": {
      const atMs = machine.claim?.lastPodEventAtMs;
      if (atMs === undefined || isConsolidatable(machine)) return [];
      const at = formatTimeNear(atMs, state.nowMs);
      return [`Each pod moves the NodeClaim's lastPodEventTime (now ${at}), so it never becomes Consolidatable.`];
    }
    case "Unhealthy":
      return repairNote(state, first);
    default:
      return [];
  }
}

/** Undefined where Karpenter does not run these nodes, or is held by just what holds Kerf. */
export function karpenterNote(state: State, group: Group, plans: readonly Replacement[]): string | undefined {
  const [{ machine, hold }] = group;
  if (!isKarpenters(state, machine)) return undefined;
  const notes = notesOn(state, group, plans);
  if (notes.length > 0) return notes.join(" ");
  const isFree = hold.culprit.kind === "Empty" || hold.culprit.kind === "Underutilized";
  return isFree ? "The objects do not show why it leaves them. It may not have reached them yet." : undefined;
}
