import { z } from "zod";
import { AdmissionClasses } from "../../../producers/dump/admission.ts";
import { normalize } from "../../../producers/normalize/index.ts";
import { valueAt } from "../../../producers/normalize/raw.ts";
import { CLASS_STAMP, readStamp, writeStamp } from "../../../schemas/digests.ts";
import { PlacementGroup } from "../../../schemas/objects/hardware.ts";
import { LABEL } from "../../../schemas/well-known.ts";
import { isKind } from "../api/admission.ts";
import { annotationOf, controllerOf, isActive, isReady, ownedBy } from "../api/facts.ts";
import type { Owner } from "../api/fields.ts";
import type { KubeObject, Pod } from "../api/objects.ts";
import { ensureNamespace, find } from "../api/writes.ts";
import type { Cluster } from "../cluster.ts";
import { RECORDED_ANNOTATION, replicaSetFor } from "../controllers/deployments.ts";
import { HASH_LABEL } from "../controllers/owning.ts";
import { ACTOR } from "../events.ts";
import { classNamed } from "../nodes/node-class.ts";
import type { Parts } from "../parts.ts";
import { SIM_ANNOTATION } from "../settings.ts";
import { adoptInstance, adoptNode } from "./adopt.ts";
import { objectOf, refOf } from "./manifests.ts";
import { learnReservations } from "./reservations.ts";
import { withCarriedTemplate } from "./restore/buffers.ts";
import { deploymentManifest } from "./restore/pods.ts";

/** They tell of processes that do not run here. */
const SKIPPED_KINDS = new Set(["Lease", "Event"]);

const ClassStatus = z.object({
  subnets: z.array(z.object({ id: z.string(), zone: z.string(), zoneID: z.string().optional() })),
});

export const subnetsIn = (nodeClass: unknown) =>
  ClassStatus.safeParse(valueAt(nodeClass, "status")).data?.subnets ?? [];

/** As it is, status included. */
export function store(cluster: Cluster, object: KubeObject): void {
  const { metadata } = object;
  const held = find(cluster, refOf(object));
  const made = cluster.newMeta(metadata);
  const table = cluster.table(object.kind ?? "");
  table.put(
    { ...object, metadata: { ...made, ...metadata, uid: held?.metadata.uid ?? (metadata.uid || made.uid) } },
    ACTOR.scenario,
  );
}

/** A dump that was written by hand names owners without their UIDs. */
function linkOwners(cluster: Cluster, object: KubeObject): void {
  const { namespace = "", ownerReferences } = object.metadata;
  const linked = (owner: Owner): Owner => {
    const held = find(cluster, { ...owner, namespace })?.metadata.uid;
    return { ...owner, uid: held ?? (owner.uid || `${owner.kind}/${namespace}/${owner.name}`) };
  };
  if (!ownerReferences?.some((owner) => linked(owner).uid !== owner.uid)) return;
  const metadata = { ...object.metadata, ownerReferences: ownerReferences.map(linked) };
  cluster.table(object.kind ?? "").put({ ...object, metadata }, ACTOR.scenario);
}

/** Without its ReplicaSet, a Deployment would make every pod a second time. */
function restoreReplicaSet(cluster: Cluster, owner: Owner, { metadata }: Pod): boolean {
  const hash = metadata.labels[HASH_LABEL] ?? owner.name.slice(owner.name.lastIndexOf("-") + 1);
  const deployment = cluster.of("Deployment").get(owner.name.slice(0, -hash.length - 1), metadata.namespace);
  if (owner.kind !== "ReplicaSet" || !deployment || annotationOf(deployment, RECORDED_ANNOTATION)) return false;
  const set = replicaSetFor(cluster, deployment, cluster.podsOf(owner.uid).filter(isActive).length, hash);
  const identity = { uid: owner.uid, name: owner.name, ownerReferences: ownedBy(deployment) };
  cluster.of("ReplicaSet").put({ ...set, metadata: { ...set.metadata, ...identity } }, ACTOR.scenario);
  return true;
}

function settle(cluster: Cluster, pod: Pod): void {
  const owner = controllerOf(pod);
  const isOrphan = owner && owner.kind !== "Node" && !cluster.table(owner.kind).withUid(owner.uid);
  if (isOrphan && isActive(pod) && !restoreReplicaSet(cluster, owner, pod))
    cluster.standIns.set(owner.uid, (cluster.standIns.get(owner.uid) ?? 0) + 1);
  const node = cluster.nodes.get(pod.spec.nodeName);
  const saysUnready = pod.status.conditions?.some(({ type, status }) => type === "Ready" && status === "False");
  if (pod.status.phase === "Running" && saysUnready && isActive(pod) && node && isReady(node)) {
    const annotations = { ...pod.metadata.annotations, [SIM_ANNOTATION.ready]: "false" };
    cluster.pods.put({ ...pod, metadata: { ...pod.metadata, annotations } }, ACTOR.scenario);
  }
}

/** The zones are those of the classes' subnets. Where no class shows any, they include those of the nodes. */
function learnRegion({ cluster, region }: Parts): void {
  const labels = cluster.nodes.all().map(({ metadata }) => metadata.labels);
  const name = labels.find((each) => each[LABEL.region])?.[LABEL.region] ?? region.name;
  const subnets = cluster.table("EC2NodeClass").all().flatMap(subnetsIn);
  const zones = new Map(subnets.map(({ zone, zoneID }) => [zone, zoneID]));
  if (zones.size === 0) {
    if (name === region.name) for (const zone of region.zones) zones.set(zone.name, zone.id);
    for (const { [LABEL.zone]: zone, [LABEL.zoneId]: id } of labels) if (zone) zones.set(zone, id ?? zones.get(zone));
  }
  for (const { id, zone } of subnets) region.placeSubnet(id, zone);
  region.name = name;
  if (zones.size > 0)
    region.zones = [...zones].sort(([a], [b]) => (a < b ? -1 : 1)).map(([zone, id]) => ({ name: zone, id }));
}

function learnPlacementGroups({ cluster, placementGroups }: Parts): void {
  for (const nodeClass of cluster.table("EC2NodeClass").all()) {
    const group = PlacementGroup.safeParse(valueAt(nodeClass, "status", "placementGroup")).data;
    const name = classNamed(cluster, nodeClass.metadata.name)?.placementGroupTerm?.name;
    if (group) placementGroups.define({ ...group, name, strategy: group.strategy ?? "" });
  }
}

/** `kerf dump` leaves out a Deployment's template. */
function withTemplate(raw: unknown): unknown {
  const isBare = refOf(raw).kind === "Deployment" && valueAt(raw, "spec", "template") === undefined;
  const read = isBare ? normalize("Deployment", raw) : undefined;
  return read?.ok ? deploymentManifest(read.entity) : raw;
}

/** The simulated cluster's endpoint and security groups are not the real ones, and that is no drift. */
function withoutAccountsStamp(object: KubeObject): KubeObject {
  const text = annotationOf(object, CLASS_STAMP);
  if (text === undefined) return object;
  const kept = Object.entries(readStamp(text)).filter(([field]) => !/^(cluster|status\.securityGroups)@/.test(field));
  const annotations = { ...object.metadata.annotations, [CLASS_STAMP]: writeStamp(Object.fromEntries(kept)) };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** Stores the objects as they are, statuses included, and puts a machine behind each node. */
export function loadDump(parts: Parts, raw: readonly unknown[]): void {
  const { cluster } = parts;
  const objects = [...raw, ...AdmissionClasses.among(raw).inferred]
    .filter((each) => !SKIPPED_KINDS.has(refOf(each).kind))
    .flatMap(withCarriedTemplate)
    .map(withTemplate)
    .map(objectOf)
    .map(withoutAccountsStamp);
  const stored = () => [...new Set(objects.flatMap((object) => find(cluster, refOf(object)) ?? []))];
  for (const object of objects) store(cluster, object);
  for (const { metadata } of objects) ensureNamespace(cluster, metadata.namespace);
  for (const object of stored()) linkOwners(cluster, object);
  for (const object of stored()) if (isKind(object, "Pod")) settle(cluster, object);
  learnRegion(parts);
  learnPlacementGroups(parts);

  const claims = new Map(
    cluster
      .of("NodeClaim")
      .all()
      .map((claim) => [claim.status?.providerID, claim]),
  );
  claims.delete(undefined);
  for (const object of stored())
    if (isKind(object, "Node")) adoptNode(parts, object, claims.get(object.spec.providerID));
  for (const claim of claims.values()) adoptInstance(parts, undefined, claim);
  learnReservations(parts);
}
