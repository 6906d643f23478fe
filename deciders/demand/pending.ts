import { keyOf } from "../../schemas/objects/common.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import type { Context } from "../core/context.ts";
import type { View } from "../core/view.ts";

/** A victim may have hours of grace, a finalizer or a dead kubelet. After this long a new node is the surer way. */
const VICTIMS_AWAITED_MS = 3 * MINUTE;

/** Whether the scheduler is making room for the pod by preemption. A pod that Kerf nominated has no victims, and still counts. */
function isPreempting(view: View, { status, shape }: Pod): boolean {
  return view.state.pods.in(status.nominatedNodeName).some((victim) => {
    const { deletedAtMs } = victim.status;
    if (deletedAtMs === undefined || victim.shape.priority >= shape.priority) return false;
    return !view.reached(deletedAtMs - victim.shape.gracePeriodMs + VICTIMS_AWAITED_MS);
  });
}

/** The pods that the scheduler has found no node for. */
export function pendingDemand(context: Context): Pod[] {
  const { state, ledger } = context;
  return state.waiting
    .values()
    .flatMap(({ pod }) => state.pods.get(pod) ?? [])
    .filter((pod) => !isPreempting(context, pod) && !ledger.isDecided({ kind: "Pod", name: keyOf(pod) }));
}
