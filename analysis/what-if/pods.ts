/** What the recording and the gauge both ask of a pod. */
import type { Foldable } from "../../projections/fold.ts";
import type { State } from "../../projections/state.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { instanceIdOf } from "../../schemas/objects/instance.ts";
import { isFinished, isTerminating, isWorkload, type Pod } from "../../schemas/objects/pod.ts";
import { hasTaint } from "../../schemas/values/taints.ts";
import { DISRUPTED_TAINT } from "../../schemas/well-known.ts";

/** The pod that a record is about, if it is about one. */
export const podKeyOf = ({ type, data }: Foldable): string | undefined => {
  if (type === "PodAdded" || type === "PodChanged") return keyOf(data);
  return /^Pod(Bound|Terminating|Finished|StatusChanged|Removed)$/.test(type) && "key" in data ? data.key : undefined;
};

/** A workload pod that is neither done nor on its way out, and that the scheduler may place. */
export const isWanted = (pod: Pod): boolean =>
  isWorkload(pod) && !isFinished(pod) && !isTerminating(pod) && !pod.status.gated && !pod.surged;

/** Whichever controller does it, a node is tainted or deleted before it is drained. */
export function isOnDrainingNode(state: State, { status }: Pod): boolean {
  const node = state.nodes.get(status.nodeName ?? "");
  if (!node) return false;
  const [claim] = state.claims.in(instanceIdOf(node.providerId));
  return hasTaint(node.taints, DISRUPTED_TAINT) || (node.deletedAtMs ?? claim?.deletedAtMs) !== undefined;
}
