import { z } from "zod";
import { Labels } from "./values/scalars.ts";

const Metadata = z.object({
  name: z.string(),
  namespace: z.string().optional(),
  uid: z.string(),
  resourceVersion: z.string(),
  generation: z.int().optional(),
  deletionTimestamp: z.string().optional(),
  labels: Labels.default({}),
  annotations: Labels.default({}),
  finalizers: z.array(z.string()).default([]),
  ownerReferences: z.array(z.looseObject({ uid: z.string() })).default([]),
});

/** What an actuator reads of an object just before it writes. List items keep their other fields, to be written back. */
export const LiveObject = z.object({
  metadata: Metadata,
  spec: z
    .object({
      providerID: z.string().optional(),
      nodeName: z.string().optional(),
      taints: z.array(z.looseObject({ key: z.string(), effect: z.string() })).default([]),
    })
    .prefault({}),
  status: z
    .looseObject({
      phase: z.string().optional(),
      providerID: z.string().optional(),
      resources: z.record(z.string(), z.unknown()).optional(),
      conditions: z
        .array(z.looseObject({ type: z.string(), status: z.string(), lastTransitionTime: z.string().nullish() }))
        .default([]),
    })
    .prefault({}),
});
export type LiveObject = z.infer<typeof LiveObject>;
