import { deletePod } from "../api/deletion.ts";
import { controllerOf, isActive, isDeleting, ownedBy } from "../api/facts.ts";
import { selects } from "../api/matching.ts";
import type { Kinds, Pod } from "../api/objects.ts";
import type { Cluster } from "../cluster.ts";
import { ACTOR } from "../events.ts";
import { controlPods, createPod, withController } from "./owning.ts";
import { inOrderOfScaleDown } from "./scale-down-order.ts";

type ReplicaSet = Kinds["ReplicaSet"];

/** Keeps each ReplicaSet at its size. It releases a pod whose labels stop matching, and adopts an orphan that matches. */
export function runReplicaSets(cluster: Cluster): void {
  const sets = cluster.of("ReplicaSet");
  const setsIn = sets.indexBy((set) => set.metadata.namespace);
  const matches = (set: ReplicaSet, pod: Pod) => selects(set.spec.selector, pod.metadata.labels);
  const activeIn = (set: ReplicaSet) => cluster.podsOf(set.metadata.uid).filter(isActive);
  /** Only these are checked for release, so the pods of a dump written by hand stay with the owner that it names. */
  const relabelled = new Set<string>();
  /** The ReplicaSets that may find an orphan. */
  const adopting = new Set<string>();

  function claim(set: ReplicaSet, pods: Pod[]): void {
    for (const pod of pods)
      if (relabelled.delete(pod.metadata.uid) && isActive(pod) && !matches(set, pod))
        cluster.pods.put(withController(pod, undefined), ACTOR.workloads);
    if (!adopting.delete(set.metadata.uid)) return;
    for (const pod of cluster.podsSelected(set.metadata.namespace, set.spec.selector))
      if (!controllerOf(pod) && isActive(pod)) cluster.pods.put(withController(pod, ownedBy(set)[0]), ACTOR.workloads);
  }

  const queue = controlPods(cluster, "ReplicaSet", (set, pods) => {
    claim(set, pods);
    const active = activeIn(set);
    const surplus = active.length - set.spec.replicas;
    for (let made = 0; made < -surplus; made++) createPod(cluster, set, set.spec.template);
    if (surplus <= 0) return;
    const related = cluster.replicaSetsOf(controllerOf(set)?.uid ?? "").flatMap(activeIn);
    for (const pod of inOrderOfScaleDown(active, related, cluster.time.nowMs).slice(0, surplus))
      deletePod(cluster, pod, ACTOR.workloads);
  });

  sets.onChange(({ before, after, object }) => {
    if (!before) adopting.add(object.metadata.uid);
    if (!after) adopting.delete(object.metadata.uid);
  });
  cluster.pods.onChange(({ before, after, object }) => {
    if (!after) return void relabelled.delete(object.metadata.uid);
    const isRelabelled = before !== undefined && before.metadata.labels !== after.metadata.labels;
    if (isRelabelled) relabelled.add(after.metadata.uid);
    if (controllerOf(after) || !(isRelabelled || !before || controllerOf(before))) return;
    for (const set of setsIn(after.metadata.namespace ?? "")) {
      if (isDeleting(set) || !matches(set, after)) continue;
      adopting.add(set.metadata.uid);
      queue.add(set.metadata.uid);
    }
  });
}
