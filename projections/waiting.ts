import type { Waiting } from "../schemas/launch.ts";
import { isFinished, isTerminating, isWorkload, type Pod } from "../schemas/objects/pod.ts";
import { addResources, amountOf, type Resources } from "../schemas/values/resources.ts";
import { SECOND } from "../schemas/values/time.ts";
import type { MutableState } from "./state.ts";

/** The scheduler tries a pod within this time of a node's opening. Who comes later has taken nothing from it. */
const CONTESTED_MS = 15 * SECOND;
/** A node of which others use this much of what a pod would have was not bought in vain. */
const WELL_USED = 0.5;
/** Small pods of higher priority leave a node nearly idle, so they excuse only so many. */
const MOST_SQUEEZES = 10;

/** Whether a pod needs a node. A dump may hold manifests that no scheduler has tried. */
function isWaiting({ facts }: MutableState, pod: Pod): boolean {
  const { nodeName, unschedulable, gated } = pod.status;
  if (nodeName !== undefined || gated || !isWorkload(pod) || isFinished(pod) || isTerminating(pod)) return false;
  return unschedulable ?? facts.writer?.origin === "import";
}

/** The largest share that these requests take of any of a node's resources. */
const shareOf = (requests: Resources, allocatable: Resources): number =>
  Math.max(0, ...Object.entries(allocatable).map(([name, all]) => (all > 0 ? amountOf(requests, name) / all : 0)));

/** Takes back the count of a pod's latest launch if its node went to others, which is no refusal by the scheduler. */
function excuseIfOutranked(state: MutableState, { contested, ...waiting }: Waiting): void {
  const [pod, node] = [state.pods.get(waiting.pod), state.nodes.get(contested ?? "")];
  if (!pod || !node || state.nowMs > (waiting.lastLaunchAtMs ?? 0) + CONTESTED_MS) return;
  const { priority, requests } = pod.shape;
  const rivals = state.pods.in(node.name).filter((other) => isWorkload(other) && other.shape.priority >= priority);
  const taken = rivals.map(({ shape }) => shape.requests).reduce(addResources, {});
  const excused = { ...waiting, launches: waiting.launches - 1 };
  const { squeezes = 0 } = waiting;
  if (shareOf(taken, node.allocatable) >= WELL_USED * shareOf(requests, node.allocatable))
    state.waiting.set(waiting.pod, excused);
  else if (squeezes < MOST_SQUEEZES && rivals.some(({ shape }) => shape.priority > priority))
    state.waiting.set(waiting.pod, { ...excused, squeezes: squeezes + 1 });
}

export function noteWaiting(state: MutableState, key: string, before: Pod | undefined, after: Pod | undefined): void {
  if (!after || !isWaiting(state, after)) {
    state.waiting.delete(key);
    const nodeName = after?.status.nodeName;
    if (nodeName !== before?.status.nodeName)
      for (const waiting of state.waiting.in(nodeName)) excuseIfOutranked(state, waiting);
  } else if (!state.waiting.has(key)) {
    const sinceMs = before ? state.nowMs : Math.min(after.createdAtMs ?? state.nowMs, state.nowMs);
    state.waiting.set(key, { pod: key, sinceMs, launches: 0 });
  }
}

/** A pod that lands on the node leaves the table a moment later, so only one that stays pending keeps the count. */
export function countLaunchFor(state: MutableState, pod: string, node: string | undefined): void {
  const waiting = state.waiting.get(pod);
  if (!waiting) return;
  const counted = { ...waiting, launches: waiting.launches + 1, lastLaunchAtMs: state.nowMs, contested: node };
  state.waiting.set(pod, counted);
  excuseIfOutranked(state, counted);
}
