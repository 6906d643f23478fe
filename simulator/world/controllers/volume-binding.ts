import { LABEL } from "../../../schemas/well-known.ts";
import { newClaim } from "../api/admission.ts";
import { deleteObject } from "../api/deletion.ts";
import { annotationOf, ownedBy } from "../api/facts.ts";
import type { Claim, Kinds, Node, Volume } from "../api/objects.ts";
import { canReach, classAllows, classOf, freeVolumesFor, isBound, needsAttaching } from "../api/storage.ts";
import { provisionerOf, SELECTED_NODE } from "../api/storage.ts";
import type { Region } from "../aws/region.ts";
import type { Cluster } from "../cluster.ts";
import { ACTOR } from "../events.ts";

/** Binds claims to volumes that exist, or provisions one: at once, or in the zone that the scheduler has chosen. */
export function runVolumeBinding(cluster: Cluster, region: Region): void {
  const { claims, volumes } = cluster;
  const provisionedAtMs = new Map<string, number>();

  function provision(claim: Claim, storageClass: Kinds["StorageClass"], node: Node | undefined): Volume | undefined {
    const { uid } = claim.metadata;
    const driver = provisionerOf(storageClass);
    if (!driver) return undefined;
    const atMs = provisionedAtMs.get(uid) ?? cluster.time.nowMs + cluster.settings.provisionMs;
    provisionedAtMs.set(uid, atMs);
    if (!queue.isDue(uid, atMs)) return undefined;
    provisionedAtMs.delete(uid);
    const near = node ?? cluster.nodes.all().find((each) => classAllows(each, storageClass));
    const allowed = storageClass.allowedTopologies?.[0]?.matchLabelExpressions[0]?.values;
    const zone = near?.metadata.labels[LABEL.zone] ?? allowed?.[0] ?? region.zones[0]?.name ?? "";
    const matchExpressions = [{ key: LABEL.zone, operator: "In" as const, values: [zone] }];
    return {
      metadata: cluster.newMeta({ name: `pvc-${uid}` }),
      spec: {
        accessModes: claim.spec.accessModes,
        capacity: claim.spec.resources?.requests,
        storageClassName: storageClass.metadata.name,
        persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
        csi: { driver, volumeHandle: `vol-${cluster.random.stream("volumes").text(17)}` },
        ...(needsAttaching(cluster, driver) && {
          nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
        }),
      },
    };
  }

  function volumeFor(claim: Claim): Volume | undefined {
    if (claim.spec.volumeName) return volumes.get(claim.spec.volumeName);
    const storageClass = classOf(cluster, claim);
    const selected = annotationOf(claim, SELECTED_NODE);
    const node = cluster.nodes.get(selected);
    if (selected && !node) {
      const { [SELECTED_NODE]: gone, ...annotations } = claim.metadata.annotations ?? {};
      claims.put({ ...claim, metadata: { ...claim.metadata, annotations } }, ACTOR.volumes);
    }
    if (!node && storageClass?.volumeBindingMode === "WaitForFirstConsumer") return undefined;
    const free = freeVolumesFor(cluster, claim).find((volume) => !node || canReach(node, volume));
    return free ?? (storageClass && provision(claim, storageClass, node));
  }

  const queue = cluster.control(claims, (claim) => {
    const volume = isBound(claim) ? undefined : volumeFor(claim);
    if (!volume) return;
    const { name, namespace, uid } = claim.metadata;
    volumes.put({ ...volume, spec: { ...volume.spec, claimRef: { name, namespace, uid } } }, ACTOR.volumes);
    const spec = { ...claim.spec, volumeName: volume.metadata.name };
    claims.put({ ...claim, spec, status: { phase: "Bound" } }, ACTOR.volumes);
  });
  const retryUnbound = ({ by }: { by: string }) => {
    if (by !== ACTOR.volumes) for (const claim of claims.all()) if (!isBound(claim)) queue.add(claim.metadata.uid);
  };
  volumes.onChange(retryUnbound);
  cluster.of("StorageClass").onChange(retryUnbound);

  const released = cluster.queue((name) => {
    const volume = volumes.get(name);
    if (volume?.spec.persistentVolumeReclaimPolicy === "Delete") deleteObject(cluster, volume, ACTOR.volumes);
  });
  claims.onChange(({ after, object }) => after ?? released.add(object.spec.volumeName));

  const ephemerals = cluster.queue((uid) => {
    const pod = cluster.pods.withUid(uid);
    for (const { name: volumeName = "", ephemeral } of pod?.spec.volumes ?? []) {
      if (!pod || !ephemeral) continue;
      const { namespace } = pod.metadata;
      const name = `${pod.metadata.name}-${volumeName}`;
      if (claims.get(name, namespace)) continue;
      const metadata = cluster.newMeta({ name, namespace, ownerReferences: ownedBy(pod) });
      claims.put(newClaim(cluster, metadata, ephemeral.volumeClaimTemplate.spec), ACTOR.volumes);
    }
  });
  cluster.pods.onChange(({ before, object }) => {
    if (!before && object.spec.volumes?.some(({ ephemeral }) => ephemeral)) ephemerals.add(object.metadata.uid);
  });
}
