import { z } from "zod";
import { VolumeClaim } from "../objects/volumes.ts";
import { listOf, name, optionalText, text } from "./fields.ts";
import { Metadata } from "./metadata.ts";
import { KubeNodeSelector } from "./selectors.ts";

export const KubeVolumeAttachment = z.object({
  metadata: Metadata,
  spec: z.object({
    nodeName: name,
    attacher: name,
    source: z.object({ persistentVolumeName: optionalText }).nullish(),
  }),
  status: z.object({ attached: z.boolean().nullish() }).nullish(),
});

export const KubeVolumeClaim = z.object({
  metadata: Metadata,
  spec: z.object({ volumeName: optionalText, storageClassName: optionalText, accessModes: listOf(z.string()) }),
  status: z.object({ phase: VolumeClaim.shape.phase.nullish() }).nullish(),
});

export const KubeVolume = z.object({
  metadata: Metadata,
  spec: z.object({
    csi: z.object({ driver: name }).nullish(),
    awsElasticBlockStore: z.object({}).nullish(),
    nodeAffinity: z.object({ required: KubeNodeSelector.nullish() }).nullish(),
  }),
});

export const KubeStorageClass = z.object({
  metadata: Metadata,
  provisioner: name,
  volumeBindingMode: z.enum(["Immediate", "WaitForFirstConsumer"]).nullish(),
  allowedTopologies: listOf(
    z.object({ matchLabelExpressions: listOf(z.object({ key: name, values: z.array(text) })) }),
  ),
});

export const KubeCsiNode = z.object({
  metadata: Metadata,
  spec: z
    .object({ drivers: listOf(z.object({ name, allocatable: z.object({ count: z.int().nullish() }).nullish() })) })
    .nullish(),
});
