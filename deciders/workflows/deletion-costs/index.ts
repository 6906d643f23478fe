/** Keeps Kerf's deletion costs in step with the ledger, which also sweeps what an earlier Kerf left. */
import { isDeleting, type Machine } from "../../../projections/machines.ts";
import { workloadKeyOf } from "../../../projections/model/pod-index.ts";
import { memo, once } from "../../../schemas/memo.ts";
import { isFinished, isTerminating, type Pod } from "../../../schemas/objects/pod.ts";
import { settingOf } from "../../../schemas/settings.ts";
import { foreignness, reasonToLeaveAlone } from "../../core/ownership.ts";
import type { WorkflowContext } from "../context.ts";
import { keepingSpread, type Costed } from "./spread.ts";
import { inTurns } from "./turns.ts";
import { Writes } from "./writes.ts";

const markedAmong = once((pods: readonly Pod[]) =>
  pods.filter((pod) => (pod.steeredCost !== undefined || pod.strayCostMark) && !isTerminating(pod)),
);

const replicasAmong = once((pods: readonly Pod[]) =>
  pods.filter((pod) => pod.owner?.kind === "ReplicaSet" && !isTerminating(pod) && !isFinished(pod)),
);

/** A ReplicaSet of one pod has no choice to make, and one in which the user has set a cost has the user's order. */
const isSteerable = once(
  (pods: readonly Pod[]) =>
    replicasAmong(pods).length > 1 && pods.every(({ deletionCost }) => deletionCost === undefined),
);

const isBeingRemoved = ({ ledger }: WorkflowContext, machine: Machine): boolean =>
  isDeleting(machine) || ledger.reasonToRemove(machine.subject) !== undefined;

/** The pods of such a node are not worth a write. What they have still counts against a spread. */
const isGoing = (context: WorkflowContext, machine: Machine): boolean =>
  isBeingRemoved(context, machine) ||
  (context.ledger.steered.get(machine)?.deletionCost === undefined && context.ledger.leaving.has(machine));

/** Whether a node's pods may take turns for the sake of other nodes. */
const mayLend = ({ state }: WorkflowContext, machine: Machine): boolean =>
  settingOf(state.facts.settings, machine.pool, "steerScaleDown") === "on" &&
  !machine.node?.doNotDisrupt &&
  !foreignness(machine) &&
  !reasonToLeaveAlone(state, machine);

/** A pod that asks not to be disrupted is never put ahead of replicas that do not. */
const shieldedAmong = once((replicas: readonly Pod[]) => {
  const shielded = replicas.filter(({ doNotDisrupt }) => doNotDisrupt !== undefined);
  return new Set(shielded.length < replicas.length ? shielded : []);
});

/** By workload, the pods that would have a cost if only their nodes mattered. */
function candidatesOf(context: WorkflowContext): Map<string, Costed[]> {
  const { machines, ledger } = context;
  const candidates = new Map<string, Costed[]>();
  const add = (pod: Pod, cost: number | undefined) => {
    if (cost !== undefined) memo(candidates, workloadKeyOf(pod), () => []).push({ pod, cost });
  };
  for (const machine of machines) {
    const [wanted, marked] = [ledger.steered.get(machine)?.deletionCost, markedAmong(machine.pods)];
    if (wanted === undefined && marked.length === 0) continue;
    if (isGoing(context, machine)) for (const pod of replicasAmong(marked)) add(pod, pod.steeredCost);
    else if (wanted !== undefined) for (const pod of replicasAmong(machine.pods)) add(pod, wanted);
  }
  return candidates;
}

/** The highest go first, so that a scale-down in the meantime still finds the start of an order that keeps the spread. */
function takeOff(writes: Writes, pods: readonly Pod[]): void {
  for (const pod of pods.toSorted((a, b) => (b.steeredCost ?? 0) - (a.steeredCost ?? 0))) writes.write(pod, undefined);
}

export function tendDeletionCosts(context: WorkflowContext): void {
  const { state, machines } = context;
  const writes = new Writes(context);
  if (writes.isSpent) return;
  const namesWhere = (holds: (machine: Machine) => boolean) =>
    new Set(machines.filter(holds).map(({ node }) => node?.name));
  const going = namesWhere((machine) => isGoing(context, machine));
  let lenders: Set<string | undefined> | undefined;
  const isOnLender = ({ status }: Pod) =>
    (lenders ??= namesWhere((machine) => !isGoing(context, machine) && mayLend(context, machine))).has(status.nodeName);
  const kept = new Set<Pod>();
  const due: Costed[] = [];
  for (const [workload, candidates] of candidatesOf(context)) {
    const pods = state.model.byWorkload.listOf(workload);
    if (!isSteerable(pods)) continue;
    const replicas = replicasAmong(pods);
    const shielded = shieldedAmong(replicas);
    const open = candidates.filter(({ pod }) => !shielded.has(pod));
    const turns = inTurns(state, replicas, open, (pod) => !shielded.has(pod) && isOnLender(pod));
    const writable = turns.flatMap(({ pod, cost: wanted }) => {
      const cost = going.has(pod.status.nodeName) ? pod.steeredCost : writes.costFor(pod, wanted);
      return cost === undefined ? [] : { pod, cost };
    });
    for (const costed of keepingSpread(state, replicas, writable)) {
      kept.add(costed.pod);
      if (costed.cost !== costed.pod.steeredCost) due.push(costed);
    }
  }
  // A value that should not be there does harm, and one that is missing only forgoes a saving.
  takeOff(
    writes,
    machines.flatMap(({ pods }) => markedAmong(pods).filter((pod) => !kept.has(pod))),
  );
  for (const { pod, cost } of due.sort((a, b) => a.cost - b.cost)) writes.write(pod, cost);
}

/** Takes off all of Kerf's values, but for those on a node which is past saving. */
export function clearDeletionCosts(context: WorkflowContext): void {
  const staying = context.machines.filter((machine) => !isBeingRemoved(context, machine));
  takeOff(
    new Writes(context),
    staying.flatMap(({ pods }) => markedAmong(pods)),
  );
}
