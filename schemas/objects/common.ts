import { z } from "zod";
import { TimeMs } from "../values/scalars.ts";

/** What identifies a Kubernetes object. `uid` is empty for a manifest that was never applied. */
export const identity = { name: z.string(), uid: z.string() };
export const namespacedIdentity = { namespace: z.string(), ...identity };

/** The key of an object in its table: `name`, or `namespace/name`. */
export const keyOf = ({ namespace, name }: { namespace?: string; name: string }): string =>
  namespace === undefined ? name : `${namespace}/${name}`;

export function splitKey(key: string): { namespace?: string; name: string } {
  const slash = key.indexOf("/");
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

export const lifetime = {
  createdAtMs: TimeMs.optional(),
  /** `metadata.deletionTimestamp`. */
  deletedAtMs: TimeMs.optional(),
  /** Whether it has Karpenter's termination finalizer for its kind. */
  hasFinalizer: z.boolean(),
};

/** Which edit this is, and the field manager that last wrote its spec or annotations. */
export const provenance = { generation: z.int().optional(), fieldManager: z.string().optional() };

export const ConditionStatus = z.enum(["True", "False", "Unknown"]);

export const Condition = z.object({
  status: ConditionStatus,
  reason: z.string().optional(),
  /** `lastTransitionTime`. */
  sinceMs: TimeMs.optional(),
});
export type Condition = z.infer<typeof Condition>;

/** By type. */
export const Conditions = z.record(z.string(), Condition);
export type Conditions = z.infer<typeof Conditions>;

export const isTrue = (conditions: Conditions, type: string): boolean => conditions[type]?.status === "True";

/** A condition as Kerf writes one. */
export const ConditionUpdate = z.object({
  type: z.string(),
  status: ConditionStatus,
  reason: z.string(),
  message: z.string().optional(),
});
export type ConditionUpdate = z.infer<typeof ConditionUpdate>;

export const differsFrom = (conditions: Conditions, { type, status, reason }: ConditionUpdate): boolean =>
  conditions[type]?.status !== status || conditions[type].reason !== reason;

/** What is wrong with an object, such as `spec.disruption.consolidateAfter` and why. */
export const Problem = z.object({ field: z.string(), message: z.string() });
export type Problem = z.infer<typeof Problem>;
