import { z } from "zod";
import { InterruptionCause } from "../interruption.ts";
import { DurationMs, TimeMs } from "../values/scalars.ts";

/** The condition that brings a node's repair soonest, and how long it is tolerated. */
export const Sickness = z.object({
  condition: z.string(),
  reasons: z.array(z.string()),
  sinceMs: TimeMs,
  afterMs: DurationMs,
  /** It has been healthy in between. */
  relapsed: z.literal(true).optional(),
});
export type Sickness = z.infer<typeof Sickness>;

/** What the repair breaker counts in one scope. It holds a repair that would leave `count` above `allowed`. */
export const BreakerCount = z.object({
  /** `pool` and `zone` count unhealthy nodes; `hour` counts the cluster's repairs, the one in question included. */
  scope: z.enum(["pool", "zone", "hour"]),
  name: z.string().optional(),
  count: z.int(),
  allowed: z.int(),
  total: z.int(),
});
export type BreakerCount = z.infer<typeof BreakerCount>;

/** Other nodes failed together with this one, so the fault may not be its own. */
export const Outage = z.object({
  condition: z.string(),
  /** How many others did, and how many of those have recovered. */
  others: z.int(),
  recovered: z.int(),
  /** `healing`: one has just recovered. `unexplained`: most have not. `turn`: one has just been repaired. */
  because: z.enum(["healing", "unexplained", "turn"]),
  /** Absent where the repair waits for a node of its pool or zone to be Ready. */
  untilMs: TimeMs.optional(),
});
export type Outage = z.infer<typeof Outage>;

export const interrupted = { cause: InterruptionCause, endsAtMs: TimeMs.optional() };

/** What a sick node's NodeClaim says of it. */
export const Prognosis = Sickness.extend({ repair: z.enum(["Scheduled", "Started", "Held", "Off"]) });
export type Prognosis = z.infer<typeof Prognosis>;
