import { z } from "zod";
import { TimeMs } from "./values/scalars.ts";

/** The `source.component` of the Events that Karpenter publishes. */
export const KARPENTER_COMPONENT = "karpenter";
/** The field selector for them. */
export const KARPENTER_EVENTS = `source=${KARPENTER_COMPONENT}`;

/** What Karpenter said of an object, in a Kubernetes Event. No decision depends on it. */
export const KarpenterEvent = z.object({
  /** `name` is the object's key. */
  subject: z.object({ kind: z.enum(["Node", "NodeClaim", "NodePool", "EC2NodeClass", "Pod"]), name: z.string() }),
  reason: z.string(),
  message: z.string(),
  warning: z.boolean(),
  /** When Karpenter last said it, and how often it had by then. */
  saidAtMs: TimeMs,
  count: z.int(),
});
export type KarpenterEvent = z.infer<typeof KarpenterEvent>;
