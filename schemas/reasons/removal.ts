import { z } from "zod";
import { ClockMove } from "../clock.ts";
import { DurationMs, TimeMs } from "../values/scalars.ts";

export function reason<Kind extends string, Shape extends z.ZodRawShape>(kind: Kind, shape: Shape) {
  return z.object({ kind: z.literal(kind), ...shape });
}

/** How long a node has been empty, and how long it may be. */
export const quietTime = {
  sinceMs: TimeMs,
  /** What set `sinceMs`: a pod, the value found on the NodeClaim, the node's initialization, or its launch no longer being needed. */
  source: z.enum(["pod", "claim", "initialization", "launch"]),
  /** The last pod known to have moved the clock. */
  move: ClockMove.optional(),
  afterMs: DurationMs,
  setting: z.enum(["consolidateAfter", "kerf.dev/empty-after", "kerf.dev/unused-after"]),
};
export type QuietTime = z.infer<z.ZodObject<typeof quietTime>>;

/** Why a node goes. */
export const REMOVAL_REASONS = [
  reason("Empty", quietTime),
  reason("Unused", quietTime),
  /** Somebody other than Kerf deleted it. */
  reason("Deleted", { object: z.enum(["Node", "NodeClaim"]), atMs: TimeMs }),
  reason("NeverReady", { stage: z.enum(["Launched", "Registered", "Initialized"]), afterMs: DurationMs }),
  reason("Orphaned", { missing: z.enum(["NodeClaim", "Node", "instance"]) }),
] as const;

export const RemovalReason = z.discriminatedUnion("kind", REMOVAL_REASONS);
export type RemovalReason = z.infer<typeof RemovalReason>;
