import type { Pod } from "../../schemas/objects/pod.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import type { Pass } from "../pass.ts";

/** A victim may have hours of grace, a finalizer or a dead kubelet. After this long a new node is the surer way. */
const VICTIMS_AWAITED_MS = 3 * MINUTE;

/** The scheduler is making room for it by preemption. A pod that Kerf nominated has no victims, and still counts. */
export function isPreempting(pass: Pass, { status, shape }: Pod): boolean {
  return pass.state.pods.in(status.nominatedNodeName).some((victim) => {
    const { deletedAtMs } = victim.status;
    if (deletedAtMs === undefined || victim.shape.priority >= shape.priority) return false;
    return !pass.reached(deletedAtMs - victim.shape.gracePeriodMs + VICTIMS_AWAITED_MS);
  });
}
