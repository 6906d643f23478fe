import { z } from "zod";
import { KubeConditions, KubeTaint, listOf, optionalText, resources } from "./fields.ts";
import { Metadata } from "./metadata.ts";

export const KubeNode = z.object({
  metadata: Metadata,
  spec: z
    .object({ providerID: optionalText, unschedulable: z.boolean().nullish(), taints: listOf(KubeTaint) })
    .nullish(),
  status: z
    .object({ capacity: resources.nullish(), allocatable: resources.nullish(), conditions: KubeConditions })
    .nullish(),
});
