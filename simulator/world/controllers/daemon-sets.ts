import { NOT_READY, UNREACHABLE } from "../api/admission.ts";
import { deletePod } from "../api/deletion.ts";
import { hasEnded, isHealthy } from "../api/facts.ts";
import { meetsAffinity, toleratesNode } from "../api/matching.ts";
import type { Pod } from "../api/objects.ts";
import type { PodSpec } from "../api/pod-spec.ts";
import type { Cluster } from "../cluster.ts";
import { ACTOR } from "../events.ts";
import { controlPods, createPod, trackOutdated } from "./owning.ts";

const DAEMON_TOLERATIONS = [
  ...[NOT_READY, UNREACHABLE].map((key) => ({ key, operator: "Exists", effect: "NoExecute" })),
  ...["disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"].map((name) => ({
    key: `node.kubernetes.io/${name}`,
    operator: "Exists",
    effect: "NoSchedule",
  })),
];

function pinnedTo(nodeName: string, spec: PodSpec): PodSpec {
  const matchFields = [{ key: "metadata.name", operator: "In" as const, values: [nodeName] }];
  const nodeAffinity = {
    ...spec.affinity?.nodeAffinity,
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchFields }] },
  };
  return { ...spec, affinity: { ...spec.affinity, nodeAffinity } };
}

/** The node that a DaemonSet's pod is on, or is meant for. */
export const targetOf = ({ spec }: Pod): string | undefined =>
  spec.nodeName ??
  spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms[0]?.matchFields?.[0]
    ?.values?.[0];

export function runDaemonSets(cluster: Cluster): void {
  const isOutdated = trackOutdated(cluster, "DaemonSet");
  const queue = controlPods(cluster, "DaemonSet", (set, pods) => {
    const { metadata, spec: given } = set.spec.template;
    const spec = { ...given, tolerations: [...(given.tolerations ?? []), ...DAEMON_TOLERATIONS] };
    const covered = new Set(pods.map(targetOf));
    const missing = cluster.nodes
      .all()
      .filter((node) => !covered.has(node.metadata.name) && meetsAffinity(node, spec) && toleratesNode(node, spec));
    for (const node of missing) createPod(cluster, set, { metadata, spec: pinnedTo(node.metadata.name, spec) });
    const next =
      missing.length === 0 && pods.every((pod) => isHealthy(pod) || isOutdated(pod)) && pods.find(isOutdated);
    for (const pod of pods) {
      const node = cluster.nodes.get(targetOf(pod));
      const misplaced = node ? !meetsAffinity(node, spec) : !pod.spec.nodeName;
      if (misplaced || hasEnded(pod) || pod === next) deletePod(cluster, pod, ACTOR.workloads);
    }
  });
  cluster.nodes.onChange(({ before, after }) => {
    if (before?.spec === after?.spec && before?.metadata.labels === after?.metadata.labels) return;
    for (const set of cluster.of("DaemonSet").all()) queue.add(set.metadata.uid);
  });
}
