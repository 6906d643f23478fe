import { z } from "zod";
import { RemovalReason } from "./reasons/removal.ts";
import { TimeMs } from "./values/scalars.ts";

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
  /** When a sick or interrupted node stopped waiting for its replacement. */
  drainFromMs: TimeMs.optional(),
  /** What came of the latest request to terminate that was not plainly refused. */
  terminate: z.object({ result: z.enum(["accepted", "unknown", "not-found"]), atMs: TimeMs }).optional(),
  /** Look-ups by ID in a row, since that request, that EC2 answered with NotFound. */
  notFound: z.int(),
});
export type Removal = z.infer<typeof Removal>;
