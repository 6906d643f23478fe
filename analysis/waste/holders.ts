/** Whose pods are behind what holds a node. */
import type { Machine } from "../../projections/machines.ts";
import { ownerOf } from "../../projections/moves.ts";
import type { State } from "../../projections/state.ts";
import { causeOf, workloadOf } from "../../projections/waste.ts";
import { memo } from "../../schemas/memo.ts";
import { keyOf, splitKey } from "../../schemas/objects/common.ts";
import { isFinished, isWorkload, type Pod } from "../../schemas/objects/pod.ts";
import { matches } from "../../schemas/values/requirements.ts";
import type { Member } from "./grouping.ts";
import type { Hold } from "./holds.ts";

function coveredBy(state: State, { pods }: Machine, { verdict }: Hold): Pod[] {
  const cause = causeOf(verdict);
  const pdbs = cause.kind === "PodDisruptionBudget" ? cause.pdbs.flatMap((key) => state.pdbs.get(key) ?? []) : [];
  const isCovered = (pod: Pod) =>
    pdbs.some(({ namespace, selector }) => namespace === pod.namespace && selector && matches(selector, pod.labels));
  return pods.filter((pod) => isWorkload(pod) && !isFinished(pod) && isCovered(pod));
}

/** The pods of a CronJob come and go, so any that is left stands for them. With none left, only the namespace is known. */
function resetterIn(state: State, { subject }: Machine, owner: string): Member[] {
  const isIts = (pod: Pod) => ownerOf({ pod: keyOf(pod), owner: pod.owner }) === owner;
  const move = state.clocks.get(subject.name)?.moves.findLast((each) => ownerOf(each) === owner);
  const { namespace } = splitKey(move?.pod ?? "");
  if (!move || namespace === undefined) return [];
  const sibling = () => state.pods.values().find((pod) => pod.namespace === namespace && isIts(pod));
  return [state.pods.get(move.pod) ?? sibling() ?? { namespace, labels: {} }];
}

/** Makes a function that gives a hold's pods. It gives none for a hold that is no workload's, such as a pool's setting. */
export function holdersIn(state: State): (machine: Machine, hold: Hold) => Member[] {
  const resetters = new Map<string, Member[]>();
  return (machine, hold) => {
    const { kind, name } = hold.culprit;
    switch (kind) {
      case "PodDisruptionBudget":
        return coveredBy(state, machine, hold);
      case "DoNotDisrupt":
      case "PodStays":
      case "NotRestartable":
        return machine.pods.filter((pod) => !isFinished(pod) && workloadOf(pod) === name);
      case "ClockResets":
        // Pods with no controller share one name, though they may be anybody's.
        return memo(resetters, name.includes("/") ? name : machine.subject.name, () =>
          resetterIn(state, machine, name),
        );
      default:
        return [];
    }
  };
}
