import { keyOf } from "../schemas/objects/common.ts";
import { isFinished, type Pod, type PodShape } from "../schemas/objects/pod.ts";
import type { Labels } from "../schemas/values/scalars.ts";
import { Sharer } from "./sharing.ts";
import type { MutableState } from "./state.ts";

const shapes = new Sharer<PodShape>();
const labelSets = new Sharer<Labels>();

/** A pod that is bound counts before it runs: it is about to take Karpenter's Lease. */
function isLiveKarpenter(pod: Pod): boolean {
  return pod.labels["app.kubernetes.io/name"] === "karpenter" && pod.status.nodeName !== undefined && !isFinished(pod);
}

export function putPod(state: MutableState, pod: Pod): void {
  const key = keyOf(pod);
  const [shape, labels] = [shapes.share(pod.shape), labelSets.share(pod.labels)];
  state.pods.set(key, shape === pod.shape && labels === pod.labels ? pod : { ...pod, shape, labels });
  if (isLiveKarpenter(pod)) state.karpenterPods.set(key, key);
  else state.karpenterPods.delete(key);
}

export function dropPod(state: MutableState, key: string): void {
  state.pods.delete(key);
  state.karpenterPods.delete(key);
}
