import { deleteObject, deletePod } from "../api/deletion.ts";
import {
  annotationOf,
  controllerOf,
  isActive,
  isDeleting,
  isHealthy,
  isReady,
  ownedBy,
  shareOf,
} from "../api/facts.ts";
import type { Kinds, Pod } from "../api/objects.ts";
import type { Cluster } from "../cluster.ts";
import { ACTOR } from "../events.ts";
import { controlPods, createPod, HASH_LABEL, hashOf, withLabels } from "./owning.ts";

type Deployment = Kinds["Deployment"];
type ReplicaSet = Kinds["ReplicaSet"];

const OLD_REVISIONS_KEPT = 10;

/** Unbound before bound, pending before running, unready before ready, cheap before dear, crowded first, new first. */
function inOrderOfDeletion(pods: Pod[]): Pod[] {
  const onNode = new Map<string | undefined, number>();
  const ranked = pods.map((pod, age) => {
    const { nodeName } = pod.spec;
    onNode.set(nodeName, (onNode.get(nodeName) ?? 0) + 1);
    const progress = Number(Boolean(nodeName)) + Number(pod.status.phase === "Running") + Number(isReady(pod));
    const cost = Number(annotationOf(pod, "controller.kubernetes.io/pod-deletion-cost")) || 0;
    return { pod, progress, cost, age };
  });
  const crowd = (pod: Pod) => onNode.get(pod.spec.nodeName) ?? 0;
  return ranked
    .sort((a, b) => a.progress - b.progress || a.cost - b.cost || crowd(b.pod) - crowd(a.pod) || b.age - a.age)
    .map(({ pod }) => pod);
}

export function replicaSetFor(cluster: Cluster, deployment: Deployment, replicas: number, hash: string): ReplicaSet {
  const { metadata, spec } = deployment;
  const template = withLabels(spec.template, { [HASH_LABEL]: hash });
  const selector = { ...spec.selector, matchLabels: { ...spec.selector.matchLabels, [HASH_LABEL]: hash } };
  return {
    metadata: cluster.newMeta({
      name: `${metadata.name}-${hash}`,
      namespace: metadata.namespace,
      labels: template.metadata.labels,
      ownerReferences: ownedBy(deployment),
    }),
    spec: { replicas, selector, template },
  };
}

export function runDeployments(cluster: Cluster): void {
  const sets = cluster.of("ReplicaSet");
  const setsOf = sets.indexBy((set) => controllerOf(set)?.uid);
  const podsOf = (set: ReplicaSet) => cluster.podsOf(set.metadata.uid);
  const healthyIn = (set: ReplicaSet) => Math.min(podsOf(set).filter(isHealthy).length, set.spec.replicas);
  const sum = (list: ReplicaSet[], of: (set: ReplicaSet) => number) => list.reduce((total, set) => total + of(set), 0);
  const resize = (set: ReplicaSet, replicas: number) => {
    if (replicas !== set.spec.replicas) sets.put({ ...set, spec: { ...set.spec, replicas } }, ACTOR.workloads);
  };

  function roll({ spec }: Deployment, current: ReplicaSet, old: ReplicaSet[]): void {
    const { maxSurge = "25%", maxUnavailable = "25%" } = spec.strategy?.rollingUpdate ?? {};
    const surge = shareOf(maxSurge, spec.replicas, Math.ceil);
    const unavailable = shareOf(maxUnavailable, spec.replicas, Math.floor) || (surge === 0 ? 1 : 0);
    const oldReplicas = sum(old, (set) => set.spec.replicas);
    resize(current, Math.min(spec.replicas, Math.max(current.spec.replicas, spec.replicas + surge - oldReplicas)));
    // A ReplicaSet deletes its unready pods first, so this never leaves fewer healthy ones than are needed.
    let spare = oldReplicas + healthyIn(current) - (spec.replicas - unavailable);
    for (const set of old) {
      const cut = Math.max(Math.min(spare, set.spec.replicas), 0);
      spare -= cut;
      resize(set, set.spec.replicas - cut);
    }
  }

  const deployments = cluster.control(cluster.of("Deployment"), (deployment) => {
    if (isDeleting(deployment)) return;
    const { replicas, template, strategy } = deployment.spec;
    const all = setsOf(deployment.metadata.uid);
    const current =
      all.find((set) => hashOf(set.spec.template) === hashOf(template)) ??
      sets.put(replicaSetFor(cluster, deployment, 0, hashOf(template)), ACTOR.workloads);
    const old = all.filter((set) => set !== current);
    const isInUse = (set: ReplicaSet) => set.spec.replicas > 0 || podsOf(set).length > 0;
    if (!old.some(isInUse)) {
      resize(current, replicas);
      for (const set of old.slice(0, -OLD_REVISIONS_KEPT)) deleteObject(cluster, set, ACTOR.workloads);
    } else if (strategy?.type === "Recreate") for (const set of old) resize(set, 0);
    else
      roll(
        deployment,
        current,
        old.toSorted((a, b) => Number(healthyIn(a) > 0) - Number(healthyIn(b) > 0)),
      );
  });

  controlPods(cluster, "ReplicaSet", (set, pods) => {
    const active = pods.filter(isActive);
    const surplus = active.length - set.spec.replicas;
    for (let made = 0; made < -surplus; made++) createPod(cluster, set, set.spec.template);
    if (surplus > 0)
      for (const pod of inOrderOfDeletion(active).slice(0, surplus)) deletePod(cluster, pod, ACTOR.workloads);
    const owner = controllerOf(set)?.uid;
    if (owner && setsOf(owner).length > 1) deployments.add(owner);
  });
  sets.onChange(({ after, object }) => after ?? deployments.add(controllerOf(object)?.uid));
}
