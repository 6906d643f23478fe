import { z } from "zod";
import { ANNOTATION } from "../well-known.ts";
import { KubeConditions, KubeTaint, listOf, optionalText, resources } from "./fields.ts";
import { Metadata } from "./metadata.ts";
import { nodeRepairText } from "./repair-settings.ts";

export const NodeRepair = z.object({
  metadata: z.object({ annotations: z.object({ [ANNOTATION.repair]: nodeRepairText.nullish() }).nullish() }),
});

export const KubeNode = z.object({
  metadata: Metadata,
  spec: z
    .object({ providerID: optionalText, unschedulable: z.boolean().nullish(), taints: listOf(KubeTaint) })
    .nullish(),
  status: z
    .object({ capacity: resources.nullish(), allocatable: resources.nullish(), conditions: KubeConditions })
    .nullish(),
});
