/** The pods that a drain has sent on their way, and whose successors Kerf has yet to see. */
import type { Machine } from "../../projections/machines.ts";
import { machinesInRemoval } from "../../projections/per-machine.ts";
import { serviceKey } from "../../projections/services.ts";
import { podRefOf, type PodRef } from "../../schemas/commands/common.ts";
import { actionKey } from "../../schemas/commands/index.ts";
import { memo } from "../../schemas/memo.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { isReleased, isTerminating, isWorkload, type Pod } from "../../schemas/objects/pod.ts";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { hasReplica } from "../core/services.ts";
import type { View } from "../core/view.ts";
import { SEEN_WITHIN_MS } from "./service-pace.ts";

/** Time for a pod's controller to make the next one, where nothing shows whether it has. */
export const REPLACED_WITHIN_MS = SECOND;
/** A pod that has been on its way for this long is not coming, and must not hold up the others. */
export const ARRIVES_WITHIN_MS = MINUTE;

export interface InTransit {
  pod: Pod;
  /** Absent for a stand-in, which is on no node. */
  machine?: Machine;
}

function isOnItsWay(view: View, pod: Pod, node: string): boolean {
  const { deletedAtMs } = pod.status;
  if (deletedAtMs !== undefined && pod.owner?.kind === "StatefulSet")
    return !view.reached(deletedAtMs + ARRIVES_WITHIN_MS);
  // To evict a surged pod brings no new one: its surge did.
  const tried = (type: "EvictPod" | "SurgePod") =>
    view.state.attempts.get(actionKey({ type, pod: podRefOf(pod), node }));
  const attempt = isReleased(pod) ? tried("SurgePod") : (tried("EvictPod") ?? tried("SurgePod"));
  if (!attempt || !isWorkload(pod) || attempt.outcome?.result === "failed") return false;
  const { action, outcome } = attempt;
  // A StatefulSet's next pod has the same name.
  if (action.type === "EvictPod" && action.pod.uid !== pod.uid) return false;
  // A successor that has been seen counts for itself.
  const isSuccessor = (other: Pod) => !other.surged && !isTerminating(other) && !other.status.ready;
  if (isReleased(pod) && hasReplica(view, pod, isSuccessor)) return false;
  const isCounted = action.type === "EvictPod" && action.service !== undefined;
  // From here on it has a stand-in.
  if (isCounted && isTerminating(pod)) return false;
  return !outcome || !view.reached(outcome.atMs + (isCounted ? SEEN_WITHIN_MS : REPLACED_WITHIN_MS));
}

/**
 * One for each evicted pod that a service is still short of. A busy control plane can show the successor before it
 * answers the eviction, or seconds after the pod has gone, so only a count says whether it has been seen.
 */
function standIns(view: View): Pod[] {
  const { attempts, pods, model } = view.state;
  const services = new Map<string, { size: number; left: PodRef[] }>();
  for (const { action, outcome } of attempts.in("EvictPod")) {
    if (action.type !== "EvictPod" || !action.service || action.service.kind === "StatefulSet") continue;
    if (outcome && (outcome.result === "failed" || view.reached(outcome.atMs + SEEN_WITHIN_MS))) continue;
    const service = memo(services, serviceKey(action.pod.namespace, action.service), () => ({ size: 0, left: [] }));
    service.size = Math.max(service.size, action.service.pods);
    const pod = pods.get(keyOf(action.pod));
    if (!pod || isTerminating(pod)) service.left.push(action.pod);
  }
  return [...services].flatMap(([key, { size, left }]) => {
    const replicas = [...model.byService.with(key)].filter(({ surged }) => !surged);
    const missing = size - replicas.filter((pod) => !isTerminating(pod)).length;
    if (missing <= 0) return [];
    const latest = latestAmong(view, replicas);
    return left.slice(0, missing).flatMap((ref): Pod[] => {
      const like = pods.get(keyOf(ref)) ?? latest;
      return like ? [{ ...like, ...ref, status: { phase: "Pending", ready: false } }] : [];
    });
  });
}

function latestAmong({ state }: View, pods: readonly Pod[]): Pod | undefined {
  const places = pods.map((pod) => state.pods.placeOf(keyOf(pod)) ?? 0);
  return pods[places.indexOf(places.reduce((a, b) => Math.max(a, b), 0))];
}

export const podsInTransit = (view: View): InTransit[] => [
  ...standIns(view).map((pod) => ({ pod })),
  ...machinesInRemoval(view.state).flatMap((machine) =>
    machine.pods.filter((pod) => isOnItsWay(view, pod, machine.subject.name)).map((pod) => ({ pod, machine })),
  ),
];
