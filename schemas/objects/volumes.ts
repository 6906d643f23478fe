import { z } from "zod";
import { identity, namespacedIdentity } from "./common.ts";
import { NodeSelectorTerm } from "./pod.ts";

export const VolumeAttachment = z.object({
  ...identity,
  nodeName: z.string(),
  driver: z.string(),
  volumeName: z.string().optional(),
  attached: z.boolean(),
});
export type VolumeAttachment = z.infer<typeof VolumeAttachment>;

export const VolumeClaim = z.object({
  ...namespacedIdentity,
  phase: z.enum(["Pending", "Bound", "Lost"]),
  deleting: z.boolean(),
  volumeName: z.string().optional(),
  storageClassName: z.string().optional(),
  accessModes: z.array(z.string()),
  /** The node that the scheduler chose for a volume still to be made. */
  selectedNode: z.string().optional(),
});
export type VolumeClaim = z.infer<typeof VolumeClaim>;

export const Volume = z.object({
  ...identity,
  /** Its CSI driver; `ebs.csi.aws.com` for an in-tree EBS volume. */
  driver: z.string().optional(),
  /** Any one term must match. Zone and region labels on the volume are merged in. */
  nodeAffinity: z.array(NodeSelectorTerm).optional(),
});
export type Volume = z.infer<typeof Volume>;

export const StorageClass = z.object({
  ...identity,
  /** Its provisioner; `ebs.csi.aws.com` for the in-tree EBS one. */
  driver: z.string(),
  waitsForFirstConsumer: z.boolean(),
  /** Any one term must match. */
  allowedTopologies: z.array(NodeSelectorTerm).optional(),
});
export type StorageClass = z.infer<typeof StorageClass>;

/** Named as its node. */
export const CsiNode = z.object({ ...identity, attachLimits: z.record(z.string(), z.int()) });
export type CsiNode = z.infer<typeof CsiNode>;
