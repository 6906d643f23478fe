import { z } from "zod";
import { TimeMs } from "../values/scalars.ts";

/** Leave to disrupt one node. It counts from its grant until its cluster reports its end, or an operator releases it. */
export const Permit = z.object({
  id: z.string(),
  /** The cluster's ID. */
  cluster: z.string(),
  /** Only the writer that asked may use it, so that a cluster that has lost its log cannot use it twice. */
  term: z.string(),
  grantedAtMs: TimeMs,
});
export type Permit = z.infer<typeof Permit>;

/**
 * - `granted`: free to use.
 * - `reserved`: for a plan that waits for its replacements.
 * - `used`: its node is being removed.
 * - `inherited`: granted to an earlier writer, whose use of it this log does not know.
 * - `expired`: never used, and now it never will be.
 * - `ended`: the disruption is over.
 */
export const PermitState = z.enum(["granted", "reserved", "used", "inherited", "expired", "ended"]);
export type PermitState = z.infer<typeof PermitState>;

export const isOver = ({ state }: { state: PermitState }): boolean => state === "expired" || state === "ended";

/** A permit as its cluster's log has it. */
export const HeldPermit = z.object({
  id: z.string(),
  state: PermitState,
  /** When it was recorded, by the cluster's own clock. */
  sinceMs: TimeMs,
  plan: z.string().optional(),
  node: z.string().optional(),
  /** The machines that it answers for. */
  instances: z.array(z.string()).optional(),
});
export type HeldPermit = z.infer<typeof HeldPermit>;

/** Why the hub grants a cluster no more. */
export const Refusal = z.object({
  limit: z.string(),
  /** `nodes` or `clusters`: that many are in use. `turn`: others asked first. `unacknowledged`: some cluster is not bound yet. */
  cause: z.enum(["nodes", "clusters", "turn", "unacknowledged"]),
  allowed: z.int().optional(),
});
export type Refusal = z.infer<typeof Refusal>;
