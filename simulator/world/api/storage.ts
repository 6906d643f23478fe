/** From pods to their claims and volumes. */
import { parseQuantity } from "../../../schemas/values/resources.ts";
import { LABEL } from "../../../schemas/well-known.ts";
import type { Cluster } from "../cluster.ts";
import { meetsSelector } from "./matching.ts";
import type { Claim, Kinds, Node, Pod, Volume } from "./objects.ts";

export const EBS_DRIVER = "ebs.csi.aws.com";
export const EBS_ZONE_LABEL = "topology.ebs.csi.aws.com/zone";
export const SELECTED_NODE = "volume.kubernetes.io/selected-node";
const NEVER_ATTACHED = ["efs.csi.aws.com", "fsx.csi.aws.com", "s3.csi.aws.com"];

export function claimNamesOf({ metadata, spec }: Pod): string[] {
  return (spec.volumes ?? []).flatMap(({ name = "", persistentVolumeClaim, ephemeral }) =>
    ephemeral ? `${metadata.name}-${name}` : (persistentVolumeClaim?.claimName ?? []),
  );
}

/** Undefined in place of one that does not exist. */
export const claimsOf = (cluster: Cluster, pod: Pod): (Claim | undefined)[] =>
  claimNamesOf(pod).map((name) => cluster.claims.get(name, pod.metadata.namespace));

export const isBound = (claim: Claim | undefined): boolean => claim?.status.phase === "Bound";

export const classOf = (cluster: Cluster, claim: Claim) => cluster.of("StorageClass").get(claim.spec.storageClassName);

/** Undefined for a class that provisions nothing. */
export function provisionerOf({ provisioner }: Kinds["StorageClass"]): string | undefined {
  if (provisioner === "kubernetes.io/no-provisioner") return undefined;
  return provisioner === "kubernetes.io/aws-ebs" ? EBS_DRIVER : provisioner;
}

export function needsAttaching(cluster: Cluster, driver: string): boolean {
  return cluster.of("CSIDriver").get(driver)?.spec.attachRequired ?? !NEVER_ATTACHED.includes(driver);
}

export interface Attachable {
  volume: Volume;
  driver: string;
  /** As a Node's `volumesInUse` has it. */
  id: string;
}

export function attachable(cluster: Cluster, volume: Volume | undefined): Attachable | undefined {
  const driver = volume?.spec.csi?.driver ?? (volume?.spec.awsElasticBlockStore && EBS_DRIVER);
  if (!volume || !driver || !needsAttaching(cluster, driver)) return undefined;
  return { volume, driver, id: `kubernetes.io/csi/${driver}^${volume.spec.csi?.volumeHandle ?? volume.metadata.name}` };
}

export function attachablesOf(cluster: Cluster, pod: Pod): Attachable[] {
  if (!pod.spec.volumes) return [];
  return claimsOf(cluster, pod).flatMap(
    (claim) => attachable(cluster, cluster.volumes.get(claim?.spec.volumeName)) ?? [],
  );
}

export function canReach(node: Node, { metadata, spec }: Volume): boolean {
  const zones = metadata.labels[LABEL.zone]?.split("__");
  const zone = node.metadata.labels[LABEL.zone];
  return meetsSelector(node, spec.nodeAffinity?.required) && (!zones || !zone || zones.includes(zone));
}

export function classAllows(node: Node, { allowedTopologies = [] }: Kinds["StorageClass"]): boolean {
  const allows = ({ key, values }: { key: string; values: string[] }) =>
    values.includes(node.metadata.labels[key] ?? "");
  return allowedTopologies.length === 0 || allowedTopologies.some((term) => term.matchLabelExpressions.every(allows));
}

/** The existing volumes that the claim could bind to, smallest first. */
export function freeVolumesFor(cluster: Cluster, { metadata, spec }: Claim): Volume[] {
  const bytes = (text = "0") => parseQuantity("storage", text) ?? 0;
  const suits = ({ spec: { claimRef, storageClassName = "", accessModes, capacity } }: Volume) =>
    (!claimRef || (!claimRef.uid && claimRef.name === metadata.name && claimRef.namespace === metadata.namespace)) &&
    storageClassName === (spec.storageClassName ?? "") &&
    (spec.accessModes ?? []).every((mode) => accessModes?.includes(mode)) &&
    bytes(capacity?.storage) >= bytes(spec.resources?.requests?.storage);
  return cluster.volumes
    .all()
    .filter(suits)
    .sort((a, b) => bytes(a.spec.capacity?.storage) - bytes(b.spec.capacity?.storage));
}
