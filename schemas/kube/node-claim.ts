import { z } from "zod";
import { KubeConditions, KubeTaint, listOf, name, optionalText, resources, time } from "./fields.ts";
import { Metadata } from "./metadata.ts";
import { durationOrNeverText, durationText } from "./pool-settings.ts";
import { KubeRequirement } from "./selectors.ts";

/** What a pool's template and a NodeClaim's spec have in common. */
export const KubeClaimSpec = z.object({
  nodeClassRef: z.object({ group: name, kind: name, name }),
  requirements: z.array(KubeRequirement),
  taints: listOf(KubeTaint),
  startupTaints: listOf(KubeTaint),
  expireAfter: durationOrNeverText.nullish(),
  terminationGracePeriod: durationText.nullish(),
});
export type KubeClaimSpec = z.infer<typeof KubeClaimSpec>;

export const KubeNodeClaim = z.object({
  metadata: Metadata,
  spec: KubeClaimSpec.extend({ resources: z.object({ requests: resources.nullish() }).nullish() }),
  status: z
    .object({
      providerID: optionalText,
      nodeName: optionalText,
      imageID: optionalText,
      capacity: resources.nullish(),
      allocatable: resources.nullish(),
      lastPodEventTime: time,
      conditions: KubeConditions,
    })
    .nullish(),
});
