/** What the controllers of pods have in common. */
import { digestOf } from "../../../schemas/values/canonical.ts";
import type { WorkQueue } from "../../time/work-queue.ts";
import { contradictsRuntime, newPod } from "../api/admission.ts";
import { controllerOf, isDeleting, ownedBy } from "../api/facts.ts";
import type { Owner } from "../api/fields.ts";
import type { Kinds, KubeObject, Pod } from "../api/objects.ts";
import type { PodTemplate } from "../api/pod-spec.ts";
import type { Cluster } from "../cluster.ts";
import { ACTOR } from "../events.ts";

/** Calls `reconcile` when an object of the kind, or one of its pods, has changed. */
export function controlPods<Kind extends keyof Kinds>(
  cluster: Cluster,
  kind: Kind,
  reconcile: (owner: Kinds[Kind], pods: Pod[]) => void,
): WorkQueue {
  const queue = cluster.control(cluster.of(kind), (owner) => {
    if (!isDeleting(owner)) reconcile(owner, cluster.podsOf(owner.metadata.uid));
  });
  cluster.pods.onChange(({ before, object }) => {
    const owner = controllerOf(object) ?? (before && controllerOf(before));
    if (owner?.kind === kind) queue.add(owner.uid);
  });
  return queue;
}

export function createPod(cluster: Cluster, owner: KubeObject, template: PodTemplate, fixedName?: string): void {
  if (contradictsRuntime(cluster, template.spec)) return;
  const { namespace } = owner.metadata;
  const { labels, annotations } = template.metadata;
  const generateName = `${owner.metadata.name}-`;
  const name = fixedName ?? cluster.freeName("Pod", generateName, namespace);
  const ownerReferences = ownedBy(owner);
  const metadata = cluster.newMeta({ name, generateName, namespace, labels, annotations, ownerReferences });
  cluster.pods.put(newPod(cluster, metadata, template.spec), ACTOR.workloads);
}

/** The pod under another controller, or none. Its other owners stay. */
export function withController(pod: Pod, controller: Owner | undefined): Pod {
  const { ownerReferences: before = [], ...metadata } = pod.metadata;
  const ownerReferences = [...before.filter((owner) => !owner.controller), ...(controller ? [controller] : [])];
  return { ...pod, metadata: { ...metadata, ...(ownerReferences.length > 0 && { ownerReferences }) } };
}

export const HASH_LABEL = "pod-template-hash";
const hashes = new WeakMap<PodTemplate, string>();

/** The same for a Deployment's template and for its ReplicaSet's. */
export function hashOf(template: PodTemplate): string {
  let hash = hashes.get(template);
  if (!hash) {
    const { labels, annotations = {} } = template.metadata;
    hash = digestOf([{ ...labels, [HASH_LABEL]: "" }, annotations, template.spec]).slice(0, 10);
    hashes.set(template, hash);
  }
  return hash;
}

export const withLabels = (template: PodTemplate, labels: Record<string, string>): PodTemplate => ({
  ...template,
  metadata: { ...template.metadata, labels: { ...template.metadata.labels, ...labels } },
});

/** Tells the pods made before their owner's template last changed. Those of a dump count as up to date. */
export function trackOutdated(cluster: Cluster, kind: "StatefulSet" | "DaemonSet"): (pod: Pod) => boolean {
  const outdated = new Set<string>();
  cluster.of(kind).onChange(({ before, after }) => {
    if (!before || !after || after.spec.updateStrategy?.type === "OnDelete") return;
    if (hashOf(before.spec.template) === hashOf(after.spec.template)) return;
    for (const pod of cluster.podsOf(after.metadata.uid)) outdated.add(pod.metadata.uid);
  });
  cluster.pods.onChange(({ after, object }) => after ?? outdated.delete(object.metadata.uid));
  return (pod) => outdated.has(pod.metadata.uid);
}
