/** A node that waits for its pods to end takes no new ones, or a stream of Jobs would hold it and be caught at the end. */
import type { Machine } from "../../projections/machines.ts";
import { hasTaint } from "../../schemas/values/taints.ts";
import { CLOSED_TAINT } from "../../schemas/well-known.ts";
import type { Context } from "../core/context.ts";
import { Placement } from "../scheduling/placement.ts";

/** Whether the node must be open: for a pending pod that fits it and that no pool can hold, until that has landed. */
export function isLastResort({ state, ledger }: Context, { node }: Machine): boolean {
  if (!node) return false;
  const pods = hasTaint(node.taints, CLOSED_TAINT)
    ? [...ledger.provisioned.homeless].filter(({ status }) => status.unschedulable)
    : state.waiting.values().flatMap(({ pod }) => state.pods.get(pod) ?? []);
  if (pods.length === 0) return false;
  const host = { ...state.model.hostOf(node), taints: node.taints.filter(({ key }) => key !== CLOSED_TAINT.key) };
  const placement = new Placement(state, [host]);
  return pods.some((pod) => !placement.fit(pod, host));
}
