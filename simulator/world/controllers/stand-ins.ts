import { newPod } from "../api/admission.ts";
import { deletePod } from "../api/deletion.ts";
import { controllerOf, hasEnded, isActive, isDeleting } from "../api/facts.ts";
import { toleratesNode } from "../api/matching.ts";
import type { Pod } from "../api/objects.ts";
import type { Cluster } from "../cluster.ts";
import { ACTOR } from "../events.ts";
import { targetOf } from "./daemon-sets.ts";
import { HASH_LABEL, withController } from "./owning.ts";
import { inOrderOfScaleDown } from "./scale-down-order.ts";

/** Plays the owners that a dump lacks: each pod of theirs that is deleted comes back as a copy, to be scheduled. */
export function runStandIns(cluster: Cluster): void {
  function recreate(pod: Pod, kind: string): Pod | undefined {
    const { name: oldName, namespace, labels, annotations, ownerReferences } = pod.metadata;
    const { nodeName, ...spec } = pod.spec;
    if (kind === "DaemonSet") {
      const node = cluster.nodes.get(targetOf(pod));
      if (!node || isDeleting(node) || !toleratesNode(node, spec)) return undefined;
    }
    const prefix = `${controllerOf(pod)?.name ?? oldName}-`;
    const name = kind === "StatefulSet" ? oldName : cluster.freeName("Pod", prefix, namespace);
    if (cluster.pods.get(name, namespace) || !cluster.table("Namespace").get(namespace)) return undefined;
    const metadata = cluster.newMeta({ name, namespace, labels, annotations, ownerReferences });
    return cluster.pods.put(
      newPod(cluster, metadata, kind === "DaemonSet" ? { ...spec, nodeName } : spec),
      ACTOR.workloads,
    );
  }

  /** By UID, each pod that a stand-in for a ReplicaSet has released, as it was before. */
  const released = new Map<string, Pod>();
  const hashOn = (pod: Pod) => pod.metadata.labels[HASH_LABEL];

  /** A ReplicaSet releases a pod that loses its hash, and adopts it if that comes back. */
  function claim(was: Pod): void {
    const { uid } = was.metadata;
    const [pod, owner] = [cluster.pods.withUid(uid), controllerOf(was)];
    if (!pod || !owner || !isActive(pod)) return;
    const matches = hashOn(pod) === hashOn(was);
    if (matches !== released.has(uid)) return;
    cluster.pods.put(withController(pod, matches ? owner : undefined), ACTOR.workloads);
    if (!matches) {
      released.set(uid, was);
      recreate(was, owner.kind);
      return;
    }
    released.delete(uid);
    const active = cluster.podsOf(owner.uid).filter(isActive);
    const [surplus] = inOrderOfScaleDown(active, active, cluster.time.nowMs);
    if (surplus && active.length > (cluster.standIns.get(owner.uid) ?? 0))
      deletePod(cluster, cluster.pods.put(withController(surplus, undefined), ACTOR.workloads), ACTOR.workloads);
  }

  cluster.pods.onChange(({ before, after, object }) => {
    if (!after) released.delete(object.metadata.uid);
    if (!before || !after || hashOn(before) === hashOn(after)) return;
    const was = released.get(after.metadata.uid) ?? before;
    const owner = controllerOf(was);
    if (owner?.kind === "ReplicaSet" && cluster.standIns.has(owner.uid))
      cluster.time.after(cluster.settings.controllerMs, () => claim(was));
  });

  cluster.pods.onChange(({ before, after }) => {
    const owner = before && cluster.standIns.size > 0 ? controllerOf(before) : undefined;
    if (!before || !owner || !cluster.standIns.has(owner.uid)) return;
    const waitsUntilGone = owner.kind === "StatefulSet" || owner.kind === "DaemonSet";
    const isLost = waitsUntilGone ? !after : isActive(before) && (!after || (isDeleting(after) && !hasEnded(after)));
    if (isLost) cluster.time.after(cluster.settings.controllerMs, () => recreate(before, owner.kind));
  });
}
