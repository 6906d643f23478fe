import { digestOf } from "../../../schemas/values/canonical.ts";
import { deleteObject } from "../api/deletion.ts";
import { hasEnded, hasTaint, isDeleting, isReady, OUT_OF_SERVICE } from "../api/facts.ts";
import type { Kinds } from "../api/objects.ts";
import { attachable, attachablesOf, claimNamesOf, type Attachable } from "../api/storage.ts";
import type { SimInstance } from "../aws/instances.ts";
import type { Cluster } from "../cluster.ts";
import { ACTOR, type Actor } from "../events.ts";

type Attachment = Kinds["VolumeAttachment"];

/** Attaches volumes where pods need them, and detaches them once their node has let go, or is given up on. */
export function runAttachDetach(cluster: Cluster, instanceOf: (nodeName: string) => SimInstance | undefined): void {
  const { attachments, settings, time } = cluster;
  const attachmentsOn = attachments.indexBy(({ spec }) => spec.nodeName);
  const podsClaiming = cluster.pods.index(
    (pod) => pod.spec.volumes,
    (pod) => claimNamesOf(pod).map((name) => `${pod.metadata.namespace ?? ""}/${name}`),
  );
  const claimsFor = cluster.claims.indexBy(({ spec }) => spec.volumeName);
  /** What each node last said that it has mounted. It outlives the Node. */
  const mounted = new Map<string, string[] | undefined>();
  const declaredOutBy = new Map<string, Actor>();
  const unwantedSinceMs = new Map<string, number>();

  function isMounted({ spec }: Attachment): boolean {
    const id = attachable(cluster, cluster.volumes.get(spec.source.persistentVolumeName))?.id;
    return id !== undefined && (mounted.get(spec.nodeName)?.includes(id) ?? false);
  }

  function release(attachment: Attachment, volumeName: string): void {
    const { nodeName } = attachment.spec;
    const node = cluster.nodes.get(nodeName);
    const sinceMs = unwantedSinceMs.get(attachment.metadata.uid) ?? time.nowMs;
    unwantedSinceMs.set(attachment.metadata.uid, sinceMs);
    const isGivenUp = () => !(node && isReady(node)) && queue.isDue(volumeName, sinceMs + settings.forceDetachMs);
    if (!isMounted(attachment) || hasTaint(node, OUT_OF_SERVICE) || isGivenUp())
      deleteObject(cluster, attachment, ACTOR.volumes);
  }

  function attach({ volume, driver, id }: Attachable, nodeName: string): void {
    const name = `csi-${digestOf([id, nodeName])}`;
    const metadata = cluster.newMeta({ name, finalizers: [`external-attacher/${driver.replaceAll(".", "-")}`] });
    const spec = { attacher: driver, nodeName, source: { persistentVolumeName: volume.metadata.name } };
    attachments.put({ metadata, spec, status: { attached: false } }, ACTOR.volumes);
  }

  const queue = cluster.queue((volumeName) => {
    const wantedOn = new Set(
      claimsFor(volumeName)
        .flatMap(({ metadata }) => podsClaiming(`${metadata.namespace ?? ""}/${metadata.name}`))
        .flatMap((pod) => (hasEnded(pod) ? [] : (pod.spec.nodeName ?? []))),
    );
    for (const attachment of cluster.attachmentsOf(volumeName)) {
      if (wantedOn.delete(attachment.spec.nodeName)) unwantedSinceMs.delete(attachment.metadata.uid);
      else release(attachment, volumeName);
    }
    const wanted = attachable(cluster, cluster.volumes.get(volumeName));
    const isShared = wanted?.volume.spec.accessModes?.some((mode) => mode.endsWith("Many"));
    for (const nodeName of wantedOn)
      if (wanted && cluster.nodes.get(nodeName) && (isShared || cluster.attachmentsOf(volumeName).length === 0))
        attach(wanted, nodeName);
  });

  function announceDetach(attachment: Attachment, deletedBy: Actor): void {
    const { nodeName, source } = attachment.spec;
    const forced = isMounted(attachment);
    const declared = forced && deletedBy === ACTOR.volumes && hasTaint(cluster.nodes.get(nodeName), OUT_OF_SERVICE);
    const by = (declared ? declaredOutBy.get(nodeName) : undefined) ?? deletedBy;
    const volume = source.persistentVolumeName ?? "";
    cluster.hooks.emit("detach", { volume, nodeName, forced, instance: instanceOf(nodeName), by });
  }

  attachments.onChange(({ before, after, object, by }) => {
    const { uid } = object.metadata;
    const later = (delayMs: number, finish: (attachment: Attachment) => void) =>
      time.after(delayMs, () => {
        const attachment = attachments.withUid(uid);
        if (attachment) finish(attachment);
      });
    queue.add(object.spec.source.persistentVolumeName);
    if (before && !isDeleting(before) && (!after || isDeleting(after))) announceDetach(object, by);
    if (!after) unwantedSinceMs.delete(uid);
    else if (isDeleting(after)) later(settings.detachMs, (each) => attachments.remove(each, ACTOR.volumes));
    else if (!after.status.attached)
      later(settings.attachMs, (each) => attachments.put({ ...each, status: { attached: true } }, ACTOR.volumes));
  });
  cluster.pods.onChange(({ object }) => {
    if (object.spec.nodeName) for (const { volume } of attachablesOf(cluster, object)) queue.add(volume.metadata.name);
  });
  cluster.claims.onChange(({ object }) => queue.add(object.spec.volumeName));
  cluster.nodes.onChange(({ before, after, object, by }) => {
    const { name } = object.metadata;
    if (after) mounted.set(name, after.status.volumesInUse);
    if (hasTaint(after, OUT_OF_SERVICE) && !hasTaint(before, OUT_OF_SERVICE)) declaredOutBy.set(name, by);
    for (const { spec } of attachmentsOn(name)) queue.add(spec.source.persistentVolumeName);
  });
}
