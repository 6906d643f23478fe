import { z } from "zod";
import { Writer } from "../records.ts";
import { Labels, PriceMicros, TimeMs } from "../values/scalars.ts";
import { SECOND } from "../values/time.ts";
import { Report } from "./report.ts";
import { Footprint } from "./shares.ts";

export const SUMMARY_VERSION = 1;
export const SUMMARY_EVERY_MS = 5 * SECOND;
export const SILENT_AFTER_MS = 30 * SECOND;
export const LARGEST_SUMMARY_BYTES = 512 * 1024;

const Count = z.int().nonnegative();
const Use = z.object({ requested: z.number().nonnegative(), allocatable: z.number().nonnegative() });

export const Figures = z.object({
  /** Its view is not whole, or it has no prices yet. */
  isPartial: z.boolean().optional(),
  nodes: Count,
  pods: Count,
  pendingPods: Count,
  sickNodes: Count,
  /** Removals under way, for any reason. */
  disruptions: Count,
  launches: Count,
  /** Verdicts that somebody should look at. */
  alerts: Count,
  costMicros: PriceMicros,
  /** Nodes with no known price, which the cost leaves out. */
  unpricedNodes: Count.optional(),
  /** The part of the cost which is its shares of the fleet's commitments. Absent where it holds none. */
  sharedMicros: PriceMicros.optional(),
  wasteMicros: PriceMicros,
  pricesEstimated: z.boolean(),
  cpuMillis: Use,
  memoryBytes: Use,
  /** The commonest reasons for which nodes stay, the dearest first. */
  blockers: z.array(z.object({ reason: z.string(), nodes: Count, costMicros: PriceMicros })),
  /** Nodes that something which can be lifted holds. Without it, those of `blockers` are counted. */
  blockedNodes: Count.optional(),
  /** By rollout: the nodes of classes that it pins to their former images, and that run another. */
  offPin: z.array(z.object({ rollout: z.string(), nodes: Count })).optional(),
  /** What keeps Kerf from acting, in words. */
  problems: z.array(z.string()),
});
export type Figures = z.infer<typeof Figures>;

/** What every writer publishes every few seconds. */
export const Summary = z.object({
  v: z.literal(SUMMARY_VERSION),
  name: z.string().regex(/^[A-Za-z0-9][\w.-]{0,99}$/),
  labels: Labels,
  writer: Writer,
  /** When it was made, by the writer's clock. */
  atMs: TimeMs.min(0).max(8e15),
  /** Sequence number 0 from a cluster that was refused the log of its name. */
  head: z.object({ seq: z.int(), hash: z.string() }),
  figures: Figures,
  report: Report.optional(),
  /** From a writer that has no report, once it has had a whole view. */
  footprint: Footprint.optional(),
});
export type Summary = z.infer<typeof Summary>;
