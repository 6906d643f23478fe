import type {
  CsiNode,
  StorageClass,
  Volume,
  VolumeAttachment,
  VolumeClaim,
} from "../../../../schemas/objects/volumes.ts";
import { manifestOf, nodeSelectorOf, type Manifest } from "./parts.ts";

export const storageClassManifest = (storageClass: StorageClass): Manifest => ({
  ...manifestOf("StorageClass", storageClass),
  provisioner: storageClass.driver,
  volumeBindingMode: storageClass.waitsForFirstConsumer ? "WaitForFirstConsumer" : "Immediate",
  allowedTopologies: storageClass.allowedTopologies?.map(({ labels }) => ({
    matchLabelExpressions: labels.map(({ key, values }) => ({ key, values })),
  })),
});

/** Without the node that the scheduler chose for it, which it will choose again. */
export const volumeClaimManifest = (claim: VolumeClaim): Manifest => ({
  ...manifestOf("PersistentVolumeClaim", claim),
  spec: { accessModes: claim.accessModes, storageClassName: claim.storageClassName, volumeName: claim.volumeName },
  status: { phase: claim.phase },
});

export const volumeManifest = (volume: Volume, claim: VolumeClaim): Manifest => ({
  ...manifestOf("PersistentVolume", volume),
  spec: {
    accessModes: claim.accessModes,
    storageClassName: claim.storageClassName,
    claimRef: { name: claim.name, namespace: claim.namespace, uid: claim.uid },
    csi: volume.driver && { driver: volume.driver },
    nodeAffinity: volume.nodeAffinity && { required: nodeSelectorOf(volume.nodeAffinity) },
  },
});

export const attachmentManifest = (attachment: VolumeAttachment): Manifest => ({
  ...manifestOf("VolumeAttachment", attachment),
  spec: {
    attacher: attachment.driver,
    nodeName: attachment.nodeName,
    source: { persistentVolumeName: attachment.volumeName },
  },
  status: { attached: attachment.attached },
});

export const csiNodeManifest = (csiNode: CsiNode): Manifest => ({
  ...manifestOf("CSINode", csiNode),
  spec: { drivers: Object.entries(csiNode.attachLimits).map(([name, count]) => ({ name, allocatable: { count } })) },
});
