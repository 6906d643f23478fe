import { z } from "zod";
import { RemovalReason } from "./reasons/removal.ts";
import { DurationMs, TimeMs } from "./values/scalars.ts";

export const RemovalStep = z.enum(["taint", "drain", "volumes", "terminate", "shutdown", "release"]);
export type RemovalStep = z.infer<typeof RemovalStep>;

/** One machine that a command removes. */
export const RemovalTarget = z.object({
  instanceId: z.string(),
  node: z.string().optional(),
  claim: z.string().optional(),
  pool: z.string().optional(),
});
export type RemovalTarget = z.infer<typeof RemovalTarget>;

/** The workflow that removes one machine, as folded from the log. */
export const Removal = RemovalTarget.extend({
  /** The command that started it. */
  id: z.string(),
  reason: RemovalReason,
  /** The plan that it is part of. */
  plan: z.string().optional(),
  startedAtMs: TimeMs,
  step: RemovalStep,
  stepAtMs: TimeMs,
  /** When the taint was seen on the Node. */
  taintedAtMs: TimeMs.optional(),
  /** The longest grace period among its pods at that moment. */
  longestGraceMs: DurationMs.optional(),
  /** When a sick or interrupted node stopped waiting for its replacement, put off by Kerf's absences since. */
  drainFromMs: TimeMs.optional(),
  /** For how long Kerf has been unable to act since the start, and since the taint. No deadline of its own counts that. */
  absent: z.object({ sinceStartMs: DurationMs, sinceTaintMs: DurationMs }).optional(),
  /** By UID: those of the pods that wait for room elsewhere for which it has been found. */
  withRoom: z.array(z.string()).optional(),
  /** What came of the latest request to terminate that was not plainly refused. */
  terminate: z.object({ result: z.enum(["accepted", "unknown", "not-found"]), atMs: TimeMs }).optional(),
  /** Look-ups by ID in a row, since that request, that EC2 answered with NotFound. */
  notFound: z.int(),
});
export type Removal = z.infer<typeof Removal>;

/** The evictions of a node's tolerant pods, which tolerate the disrupted taint, since their number last fell. */
export const Tries = z.object({
  /** The fewest such pods that an eviction has found on the node. */
  fewest: z.int(),
  /** Evictions of pods that had started. */
  started: z.int(),
  /** Evictions of pods that had not. */
  pending: z.int(),
  lastAtMs: TimeMs,
});
export type Tries = z.infer<typeof Tries>;
