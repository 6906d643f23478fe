import { newClaim } from "../api/admission.ts";
import { deletePod } from "../api/deletion.ts";
import { hasEnded, isHealthy } from "../api/facts.ts";
import type { Kinds, Pod } from "../api/objects.ts";
import type { Cluster } from "../cluster.ts";
import { ACTOR } from "../events.ts";
import { controlPods, createPod, trackOutdated, withLabels } from "./owning.ts";

const ordinalOf = ({ metadata: { name } }: Pod): number => Number(name.slice(name.lastIndexOf("-") + 1));

function createMember(cluster: Cluster, set: Kinds["StatefulSet"], ordinal: number): void {
  const { namespace } = set.metadata;
  const podName = `${set.metadata.name}-${ordinal}`;
  if (cluster.pods.get(podName, namespace)) return;
  const claimed = (set.spec.volumeClaimTemplates ?? []).map(({ metadata, spec }) => {
    const name = metadata?.name ?? "data";
    const claimName = `${name}-${podName}`;
    if (!cluster.claims.get(claimName, namespace))
      cluster.claims.put(newClaim(cluster, cluster.newMeta({ name: claimName, namespace }), spec), ACTOR.workloads);
    return { name, persistentVolumeClaim: { claimName } };
  });
  const { metadata, spec } = withLabels(set.spec.template, {
    "statefulset.kubernetes.io/pod-name": podName,
    "apps.kubernetes.io/pod-index": `${ordinal}`,
  });
  const others = spec.volumes?.filter((volume) => !claimed.some(({ name }) => name === volume.name)) ?? [];
  createPod(cluster, set, { metadata, spec: { ...spec, volumes: [...claimed, ...others] } }, podName);
}

export function runStatefulSets(cluster: Cluster): void {
  const isOutdated = trackOutdated(cluster, "StatefulSet");
  controlPods(cluster, "StatefulSet", (set, pods) => {
    const ordered = set.spec.podManagementPolicy === "OrderedReady";
    const members = new Map(pods.map((pod) => [ordinalOf(pod), pod]));
    for (let ordinal = 0; ordinal < set.spec.replicas; ordinal++) {
      const pod = members.get(ordinal);
      if (!pod) createMember(cluster, set, ordinal);
      else if (hasEnded(pod)) deletePod(cluster, pod, ACTOR.workloads);
      if (ordered && !(pod && isHealthy(pod))) return;
    }
    const highestFirst = pods.toSorted((a, b) => ordinalOf(b) - ordinalOf(a));
    const surplus = highestFirst.filter((pod) => ordinalOf(pod) >= set.spec.replicas);
    for (const pod of ordered ? surplus.slice(0, 1) : surplus) deletePod(cluster, pod, ACTOR.workloads);
    const next = highestFirst.find(isOutdated);
    if (next && surplus.length === 0 && pods.length === set.spec.replicas && pods.every(isHealthy))
      deletePod(cluster, next, ACTOR.workloads);
  });
}
