import { keyOf } from "../schemas/objects/common.ts";
import { isFinished, type Pod } from "../schemas/objects/pod.ts";
import { withSharedParts } from "../schemas/objects/shared-pod.ts";
import type { MutableState } from "./state.ts";

/** A pod that is bound counts before it runs: it is about to take Karpenter's Lease. */
export function isLiveKarpenter(pod: Pod): boolean {
  return pod.labels["app.kubernetes.io/name"] === "karpenter" && pod.status.nodeName !== undefined && !isFinished(pod);
}

export function putPod(state: MutableState, pod: Pod, key = keyOf(pod)): void {
  state.pods.set(key, withSharedParts(pod));
  if (isLiveKarpenter(pod)) state.karpenterPods.set(key, key);
  else state.karpenterPods.delete(key);
}

export function dropPod(state: MutableState, key: string): void {
  state.pods.delete(key);
  state.karpenterPods.delete(key);
}
