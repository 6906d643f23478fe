import { z } from "zod";
import { TimeMs } from "./values/scalars.ts";

/** A record of another log. Its hash ties the two logs together. */
const Position = z.object({ seq: z.int(), hash: z.string() });

/** Marks the writer of a lifeboat's log. */
export const Lifeboat = z.object({
  /** The log that could not be written, since when, and why. */
  standsInFor: z.string(),
  sinceMs: TimeMs,
  cause: z.string(),
  /** The last record of that log that the writer had read. Absent if it had read none. */
  after: Position.optional(),
});
export type Lifeboat = z.infer<typeof Lifeboat>;

/** One lifeboat's log, and where it lies. */
export const Voyage = z.object({
  id: z.string().regex(/^[\w-]{1,64}$/),
  host: z.string(),
  location: z.string(),
  /** When the cluster's log was lost, and when the lifeboat started. */
  sinceMs: TimeMs,
  launchedAtMs: TimeMs,
});
export type Voyage = z.infer<typeof Voyage>;

/** Up to this record, a lifeboat acted for the cluster. `head` is its last record, if its log was within reach. */
export const Gap = Voyage.extend({ head: Position.optional() });
export type Gap = z.infer<typeof Gap>;

/** Rows, as a keyframe has them, that a writer brings from the state of another log. */
export const Carried = z.object({ table: z.string(), rows: z.array(z.unknown()) });
export type Carried = z.infer<typeof Carried>;
