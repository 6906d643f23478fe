/** The workloads that make pods from a template. Only dumps are read for these fields. */
import { z } from "zod";
import { KubeConditions, listOf, name, time } from "./fields.ts";
import { Metadata } from "./metadata.ts";
import { KubePodSpec } from "./pod.ts";
import { KubeVolumeClaim } from "./volumes.ts";

export const TEMPLATED_KINDS = { Deployment: "apps/v1", StatefulSet: "apps/v1", Job: "batch/v1" } as const;
export type TemplatedKind = keyof typeof TEMPLATED_KINDS;

const count = z.int32().nonnegative().nullish();
const flag = z.boolean().nullish();

/** What says how many pods it wants. */
export const KubeWorkloadSize = z.object({
  metadata: Metadata,
  spec: z.object({
    replicas: count,
    paused: flag,
    ordinals: z.object({ start: count }).nullish(),
    parallelism: count,
    completions: count,
    suspend: flag,
  }),
  status: z.object({ succeeded: count, completionTime: time, conditions: KubeConditions }).nullish(),
});
export type KubeWorkloadSize = z.infer<typeof KubeWorkloadSize>;

const claimSpec = KubeVolumeClaim.shape.spec.loose();
export type KubeClaimSpec = z.infer<typeof claimSpec>;

export const KubeWorkloadTemplate = z.object({
  spec: z.object({ template: z.object({ metadata: Metadata.pick({ labels: true }).nullish(), spec: KubePodSpec }) }),
});

/** The claims that are made for each of its pods. */
export const KubeWorkloadClaims = z.object({
  spec: z.object({
    volumeClaimTemplates: listOf(z.object({ metadata: z.object({ name }), spec: claimSpec })),
    template: z.object({
      spec: z.object({
        volumes: listOf(
          z.looseObject({
            name,
            ephemeral: z.object({ volumeClaimTemplate: z.object({ spec: claimSpec }) }).nullish(),
          }),
        ),
      }),
    }),
  }),
});
