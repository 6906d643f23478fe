import { z } from "zod";
import { command } from "./commands/common.ts";
import { Usage } from "./commitment.ts";
import { PlannedNode } from "./launch.ts";
import { Finding, RepackReason } from "./reasons/repack.ts";
import { RemovalTarget } from "./removal.ts";
import { DurationMs, PriceMicros, TimeMs } from "./values/scalars.ts";
import { Reason } from "./verdicts.ts";

export const RepackTarget = RemovalTarget.extend({
  node: z.string(),
  reason: RepackReason,
  /** At list price. */
  priceMicros: PriceMicros,
  /** What it is billed as, where there are commitments. */
  usage: Usage.optional(),
  /** How many of the plan's launches, from the first, must be up before it drains. All of them, if absent. */
  needs: z.int().optional(),
});
export type RepackTarget = z.infer<typeof RepackTarget>;

/** Opens a plan: any N nodes of a pool into any M. As advice, it opens none. */
export const Repack = command("Repack", {
  pool: z.string(),
  /** In the order in which to drain them, which may take several waves of the budget. */
  remove: z.array(RepackTarget).min(1),
  /** Those of them that the budgets and PDBs let start as things stand. */
  firstWave: z.array(z.string()),
  launch: z.array(PlannedNode),
  /** How many of those start at once, if not all. The others follow as the drains come to need them. */
  launchNow: z.int().optional(),
  /** Over the whole plan. Negative where replacements cost more. */
  savingMicros: z.int(),
  /** Where each pod is expected to land: a Node, or a claim of `launch`. */
  moves: z.array(z.object({ pod: z.string(), from: z.string(), to: z.string() })),
  /** The best other choices of nodes, and why each lost. */
  alternatives: z.array(
    z.object({ nodes: z.int(), launches: z.int(), savingMicros: z.int(), evictions: z.int(), lost: z.string() }),
  ),
  /** Stands for its nodes and what it launches, to know the same move again. */
  digest: z.string(),
});
export type Repack = z.infer<typeof Repack>;

export const EndPlan = command("EndPlan", {
  plan: z.string(),
  /** Absent if every node went. */
  because: Reason.optional(),
  predictedMicros: z.int(),
  /** What the nodes that went cost, less what those that were launched and took pods do. */
  realisedMicros: z.int(),
});
export type EndPlan = z.infer<typeof EndPlan>;

/** A node of a plan is gone, and PDBs would let the next one go. */
export const EndTurn = command("EndTurn", { plan: z.string(), instanceId: z.string() });
export type EndTurn = z.infer<typeof EndTurn>;

/** A plan under way, as folded from the log. */
export const RunningRepack = Repack.pick({ pool: true, remove: true, savingMicros: true, digest: true }).extend({
  id: z.string(),
  /** The launches that it has started. */
  claims: z.array(z.string()),
  /** The launches that it has yet to start, in order. */
  later: z.array(PlannedNode).optional(),
  /** While there are such: the turns that have not ended, oldest first. */
  turns: z.array(z.object({ instanceId: z.string(), startedAtMs: TimeMs })).optional(),
  /** The turns that have ended, and how long they took together. */
  pace: z.object({ turns: z.int(), totalMs: DurationMs }).optional(),
  /** When it began, or last started a removal or a launch. */
  movedAtMs: TimeMs,
  /** The instances whose removal it has started. */
  started: z.array(z.string()),
  /** Why one of those was rolled back. */
  undone: Reason.optional(),
});
export type RunningRepack = z.infer<typeof RunningRepack>;

/** What came of one search. It is folded from advice too, or an observer would search again on every pass. */
export const SearchNote = z.object({
  pool: z.string(),
  concern: z.enum(["consolidation", "rotation"]),
  /** The state that this round began on. A node is examined once a round. */
  roundSeq: z.int(),
  complete: z.boolean(),
  /** What the candidates cost beyond what their pods need. */
  wasteMicros: z.int(),
  /** Empty where `SearchFinished` has given them. */
  findings: z.array(z.object({ node: z.string(), finding: Finding.optional() })),
  found: z.boolean(),
});
export type SearchNote = z.infer<typeof SearchNote>;

export const searchKey = ({ pool, concern }: Pick<SearchNote, "pool" | "concern">): string => `${pool} ${concern}`;

export const Search = SearchNote.omit({ findings: true, found: true }).extend({
  atMs: TimeMs,
  /** Rounds in a row that found no plan. */
  fruitless: z.int(),
});
export type Search = z.infer<typeof Search>;

export const Examined = z.object({
  concern: SearchNote.shape.concern,
  seq: z.int(),
  atMs: TimeMs,
  finding: Finding.optional(),
});

/** A pool's plans in a row that saved much less than predicted, and the moves among them. */
export const Setbacks = z.object({
  misses: z.int(),
  atMs: TimeMs,
  digests: z.array(z.string()),
  /** Whether the last plan gave a node back because its pods no longer fitted. */
  gaveBack: z.literal(true).optional(),
});
