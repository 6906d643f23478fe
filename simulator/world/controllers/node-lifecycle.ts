import { SECOND } from "../../../schemas/values/time.ts";
import { LABEL } from "../../../schemas/well-known.ts";
import { NOT_READY, UNREACHABLE } from "../api/admission.ts";
import { deletePod } from "../api/deletion.ts";
import { conditionOf, isDeleting, isReady, withCondition } from "../api/facts.ts";
import type { Taint } from "../api/fields.ts";
import { tolerationOf } from "../api/matching.ts";
import type { Node } from "../api/objects.ts";
import type { Cluster } from "../cluster.ts";
import { ACTOR } from "../events.ts";

const MONITOR_PERIOD_MS = 5 * SECOND;
/** Within a zone, one failed node gets its NoExecute taint in this time. */
const EVICTION_PACE_MS = 10 * SECOND;

const UNSCHEDULABLE = "node.kubernetes.io/unschedulable";
const CONDITION_TAINTS = {
  MemoryPressure: "node.kubernetes.io/memory-pressure",
  DiskPressure: "node.kubernetes.io/disk-pressure",
  PIDPressure: "node.kubernetes.io/pid-pressure",
  NetworkUnavailable: "node.kubernetes.io/network-unavailable",
};
const MANAGED = new Set([NOT_READY, UNREACHABLE, UNSCHEDULABLE, ...Object.values(CONDITION_TAINTS)]);

/** Keeps each node's taints, and the readiness of its pods, in line with its conditions. */
export function runNodeLifecycle(cluster: Cluster): void {
  const evictsAtMs = new Map<string, number>();
  const zoneFreeAtMs = new Map<string | undefined, number>();
  const failingSinceMs = new Map<string, number>();

  function shouldEvict({ metadata: { uid, labels }, spec }: Node): boolean {
    if (spec.taints?.some(({ key, effect }) => MANAGED.has(key) && effect === "NoExecute")) return true;
    const sinceMs = failingSinceMs.get(uid) ?? cluster.time.nowMs;
    failingSinceMs.set(uid, sinceMs);
    if (!queue.isDue(uid, sinceMs + MONITOR_PERIOD_MS)) return false;
    let atMs = evictsAtMs.get(uid);
    if (atMs === undefined) {
      atMs = Math.max(cluster.time.nowMs, zoneFreeAtMs.get(labels[LABEL.zone]) ?? 0);
      evictsAtMs.set(uid, atMs);
      zoneFreeAtMs.set(labels[LABEL.zone], atMs + EVICTION_PACE_MS);
    }
    return queue.isDue(uid, atMs);
  }

  const queue = cluster.control(cluster.nodes, (node) => {
    const wanted: Taint[] = Object.entries(CONDITION_TAINTS)
      .filter(([type]) => conditionOf(node, type)?.status === "True")
      .map(([, key]) => ({ key, effect: "NoSchedule" }));
    if (node.spec.unschedulable) wanted.push({ key: UNSCHEDULABLE, effect: "NoSchedule" });
    if (isReady(node)) {
      failingSinceMs.delete(node.metadata.uid);
      evictsAtMs.delete(node.metadata.uid);
    } else {
      const key = conditionOf(node, "Ready")?.status === "Unknown" ? UNREACHABLE : NOT_READY;
      wanted.push({ key, effect: "NoSchedule" });
      if (shouldEvict(node)) wanted.push({ key, effect: "NoExecute", timeAdded: cluster.now });
      for (const pod of cluster.podsOn(node.metadata.name).filter(isReady))
        cluster.pods.put(withCondition(pod, { type: "Ready", status: "False" }, cluster.now), ACTOR.lifecycle);
    }
    const held = node.spec.taints ?? [];
    const isAmong = (taints: Taint[], { key, effect }: Taint) =>
      taints.some((t) => t.key === key && t.effect === effect);
    const kept = held.filter((taint) => !MANAGED.has(taint.key) || isAmong(wanted, taint));
    const added = wanted.filter((taint) => !isAmong(held, taint));
    if (added.length > 0 || kept.length < held.length)
      cluster.nodes.put({ ...node, spec: { ...node.spec, taints: [...kept, ...added] } }, ACTOR.lifecycle);
  });
}

/** Deletes pods that do not tolerate their node's NoExecute taints, or no longer do. */
export function runTaintEviction(cluster: Cluster): void {
  const taintedSinceMs = new Map<string, number>();
  const evicting = (node: Node | undefined) => node?.spec.taints?.filter(({ effect }) => effect === "NoExecute") ?? [];

  const queue = cluster.queue((uid) => {
    const pod = cluster.pods.withUid(uid);
    const taints = evicting(cluster.nodes.get(pod?.spec.nodeName));
    if (!pod || isDeleting(pod) || taints.length === 0) return void taintedSinceMs.delete(uid);
    const sinceMs = taintedSinceMs.get(uid) ?? cluster.time.nowMs;
    taintedSinceMs.set(uid, sinceMs);
    const seconds = taints.map((taint) => {
      const toleration = tolerationOf(pod.spec, taint);
      return toleration ? (toleration.tolerationSeconds ?? Infinity) : 0;
    });
    if (queue.isDue(uid, sinceMs + Math.min(...seconds) * SECOND))
      deletePod(cluster, pod, ACTOR.taints, { reason: "DeletionByTaintManager" });
  });
  cluster.nodes.onChange(({ before, after, object }) => {
    if (before?.spec === after?.spec || evicting(before).length + evicting(after).length === 0) return;
    for (const pod of cluster.podsOn(object.metadata.name)) queue.add(pod.metadata.uid);
  });
  cluster.pods.onChange(({ object }) => {
    if (evicting(cluster.nodes.get(object.spec.nodeName)).length > 0) queue.add(object.metadata.uid);
  });
}
