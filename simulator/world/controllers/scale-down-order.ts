import { conditionOf, annotationOf, isReady } from "../api/facts.ts";
import type { Pod } from "../api/objects.ts";

const PHASES = ["Pending", "Unknown", "Running"];
const NANOSECONDS_PER_MS = 1e6;

/** Anything but a plain 32-bit integer counts as 0. */
function deletionCostOf(pod: Pod): number {
  const text = annotationOf(pod, "controller.kubernetes.io/pod-deletion-cost") ?? "";
  return /^(-\d+|[1-9]\d*)$/.test(text) && (Number(text) | 0) === Number(text) ? Number(text) : 0;
}

/**
 * The order in which a ReplicaSet deletes its pods: unbound before bound, pending before running, unready before ready,
 * cheap before dear, crowded first, then the latest to be ready, then the latest made. `related` are the active pods of
 * all the ReplicaSets of its Deployment, which make a node crowded.
 */
export function inOrderOfScaleDown(pods: Pod[], related: Pod[], nowMs: number): Pod[] {
  const onNode = new Map<string | undefined, number>();
  for (const { spec } of related) onNode.set(spec.nodeName, (onNode.get(spec.nodeName) ?? 0) + 1);

  function magnitudeOfAge(time: string | undefined): number {
    if (time === undefined) return -2;
    const ageMs = nowMs - Date.parse(time);
    return ageMs > 0 ? Math.floor(Math.log2(ageMs * NANOSECONDS_PER_MS)) : -1;
  }

  const ranked = pods.map((pod) => ({
    pod,
    progress: [
      Number(Boolean(pod.spec.nodeName)),
      Math.max(PHASES.indexOf(pod.status.phase ?? ""), 0),
      Number(isReady(pod)),
      deletionCostOf(pod),
      -(onNode.get(pod.spec.nodeName) ?? 0),
    ],
    times: [isReady(pod) ? conditionOf(pod, "Ready")?.lastTransitionTime : undefined, pod.metadata.creationTimestamp],
  }));
  ranked.sort((a, b) => {
    const step = a.progress.findIndex((value, index) => value !== b.progress[index]);
    if (step >= 0) return (a.progress[step] ?? 0) - (b.progress[step] ?? 0);
    const time = a.times.findIndex((value, index) => value !== b.times[index]);
    // Ages within the same power of two are left to chance, which the UID stands for.
    const byAge = time < 0 ? 0 : magnitudeOfAge(a.times[time]) - magnitudeOfAge(b.times[time]);
    return byAge || (a.pod.metadata.uid < b.pod.metadata.uid ? -1 : 1);
  });
  return ranked.map(({ pod }) => pod);
}
