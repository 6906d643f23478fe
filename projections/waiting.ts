import { isFinished, isTerminating, isWorkload, type Pod } from "../schemas/objects/pod.ts";
import type { MutableState } from "./state.ts";

/** Whether a pod needs a node. A dump may hold manifests that no scheduler has tried. */
function isWaiting({ facts }: MutableState, pod: Pod): boolean {
  const { nodeName, unschedulable, gated } = pod.status;
  if (nodeName !== undefined || gated || !isWorkload(pod) || isFinished(pod) || isTerminating(pod)) return false;
  return unschedulable ?? facts.writer?.origin === "import";
}

export function noteWaiting(state: MutableState, key: string, before: Pod | undefined, after: Pod | undefined): void {
  if (!after || !isWaiting(state, after)) return state.waiting.delete(key);
  if (state.waiting.has(key)) return;
  const sinceMs = before ? state.nowMs : Math.min(after.createdAtMs ?? state.nowMs, state.nowMs);
  state.waiting.set(key, { pod: key, sinceMs, launches: 0 });
}

/** A pod that lands on the node leaves the table a moment later, so only one that stays pending keeps the count. */
export function countLaunchFor(state: MutableState, pod: string): void {
  state.waiting.update(pod, (waiting) => ({ ...waiting, launches: waiting.launches + 1, lastLaunchAtMs: state.nowMs }));
}
