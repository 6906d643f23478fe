import { z } from "zod";
import { Resources } from "../values/resources.ts";
import { Labels, TimeMs } from "../values/scalars.ts";
import { Conditions, identity, lifetime } from "./common.ts";
import { claimSpec } from "./node-pool.ts";

export const NodeClaim = z.object({
  ...identity,
  ...lifetime,
  ...claimSpec,
  labels: Labels,
  /** Those under `kerf.dev/` and `karpenter.sh/`, where state that must outlive a log is kept, and the class's hash. */
  annotations: Labels,
  requests: Resources,
  /** `karpenter.sh/nodeclaim-termination-timestamp`. */
  drainDeadlineMs: TimeMs.optional(),
  providerId: z.string().optional(),
  nodeName: z.string().optional(),
  imageId: z.string().optional(),
  capacity: Resources,
  allocatable: Resources,
  lastPodEventAtMs: TimeMs.optional(),
  conditions: Conditions,
});
export type NodeClaim = z.infer<typeof NodeClaim>;
