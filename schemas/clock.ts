import { z } from "zod";
import { TimeMs } from "./values/scalars.ts";

/** A pod that moved a node's clock. */
export const ClockMove = z.object({
  atMs: TimeMs,
  pod: z.string(),
  change: z.enum(["bound", "left"]),
  owner: z.object({ kind: z.string(), name: z.string() }).optional(),
});
export type ClockMove = z.infer<typeof ClockMove>;

/** A node's `lastPodEventTime`, and why it is what it is. */
export const PodClock = z.object({
  firstSeenAtMs: TimeMs,
  /** Absent while no pod has moved it. */
  lastPodEventAtMs: TimeMs.optional(),
  /** Whether a workload pod is known to have been bound there. */
  used: z.boolean(),
  /** Whether the NodeClaim's own value has been taken, which happens once. */
  seeded: z.boolean(),
  /** The latest few, oldest first. The log has them all. */
  moves: z.array(ClockMove),
});
export type PodClock = z.infer<typeof PodClock>;
