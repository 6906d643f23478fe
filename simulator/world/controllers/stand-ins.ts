import { newPod } from "../api/admission.ts";
import { controllerOf, hasEnded, isActive, isDeleting } from "../api/facts.ts";
import { toleratesNode } from "../api/matching.ts";
import type { Pod } from "../api/objects.ts";
import type { Cluster } from "../cluster.ts";
import { ACTOR } from "../events.ts";
import { targetOf } from "./daemon-sets.ts";

/** Plays the owners that a dump lacks: each pod of theirs that is deleted comes back as a copy, to be scheduled. */
export function runStandIns(cluster: Cluster): void {
  function recreate(pod: Pod, kind: string): void {
    const { name: oldName, namespace, labels, annotations, ownerReferences } = pod.metadata;
    const { nodeName, ...spec } = pod.spec;
    if (kind === "DaemonSet") {
      const node = cluster.nodes.get(targetOf(pod));
      if (!node || isDeleting(node) || !toleratesNode(node, spec)) return;
    }
    const prefix = `${controllerOf(pod)?.name ?? oldName}-`;
    const name = kind === "StatefulSet" ? oldName : cluster.freeName("Pod", prefix, namespace);
    if (cluster.pods.get(name, namespace) || !cluster.table("Namespace").get(namespace)) return;
    const metadata = cluster.newMeta({ name, namespace, labels, annotations, ownerReferences });
    cluster.pods.put(newPod(cluster, metadata, kind === "DaemonSet" ? { ...spec, nodeName } : spec), ACTOR.workloads);
  }

  cluster.pods.onChange(({ before, after }) => {
    const owner = before && cluster.standIns.size > 0 ? controllerOf(before) : undefined;
    if (!before || !owner || !cluster.standIns.has(owner.uid)) return;
    const waitsUntilGone = owner.kind === "StatefulSet" || owner.kind === "DaemonSet";
    const isLost = waitsUntilGone ? !after : isActive(before) && (!after || (isDeleting(after) && !hasEnded(after)));
    if (isLost) cluster.time.after(cluster.settings.controllerMs, () => recreate(before, owner.kind));
  });
}
