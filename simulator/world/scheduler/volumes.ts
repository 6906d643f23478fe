import { annotationOf, isDeleting } from "../api/facts.ts";
import type { Claim, Node, Pod } from "../api/objects.ts";
import { attachable, canReach, claimsOf, classAllows, classOf, freeVolumesFor, isBound } from "../api/storage.ts";
import { provisionerOf, SELECTED_NODE } from "../api/storage.ts";
import type { Cluster } from "../cluster.ts";
import type { FilterPlugin, Host } from "./placement.ts";

function nodesFor(cluster: Cluster, claim: Claim | undefined): (node: Node) => boolean {
  if (!claim || isDeleting(claim)) return () => false;
  if (isBound(claim)) {
    const volume = cluster.volumes.get(claim.spec.volumeName);
    return (node) => volume !== undefined && canReach(node, volume);
  }
  const storageClass = classOf(cluster, claim);
  if (claim.spec.volumeName || storageClass?.volumeBindingMode !== "WaitForFirstConsumer") return () => false;
  const selected = annotationOf(claim, SELECTED_NODE);
  if (selected) return (node) => node.metadata.name === selected;
  const free = freeVolumesFor(cluster, claim);
  const provisions = provisionerOf(storageClass) !== undefined;
  return (node) => (provisions && classAllows(node, storageClass)) || free.some((volume) => canReach(node, volume));
}

function driverOf(cluster: Cluster, claim: Claim): string | undefined {
  if (isBound(claim)) return attachable(cluster, cluster.volumes.get(claim.spec.volumeName))?.driver;
  const storageClass = classOf(cluster, claim);
  return storageClass && provisionerOf(storageClass);
}

function isWithinLimits(cluster: Cluster, host: Host, pod: Pod, nominees: readonly Pod[]): boolean {
  const drivers = cluster.of("CSINode").get(host.node.metadata.name)?.spec.drivers ?? [];
  return drivers.every(({ name, allocatable }) => {
    const under = (pods: Pod[]) =>
      new Set(
        pods.flatMap((each) => claimsOf(cluster, each)).filter((claim) => claim && driverOf(cluster, claim) === name),
      );
    const held = under([...host.pods.values(), ...nominees]);
    const added = [...under([pod])].filter((claim) => !held.has(claim)).length;
    return added === 0 || held.size + added <= (allocatable?.count ?? Infinity);
  });
}

export const volumes: FilterPlugin = (pod, { cluster }) => {
  const checks = claimsOf(cluster, pod).map((claim) => nodesFor(cluster, claim));
  if (checks.length === 0) return undefined;
  return (host, nominees) => checks.every((check) => check(host.node)) && isWithinLimits(cluster, host, pod, nominees);
};
