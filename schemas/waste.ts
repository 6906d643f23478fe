import { z } from "zod";
import { BillView } from "./bill.ts";
import { BufferView } from "./buffer-view.ts";
import { toDollars } from "./values/scalars.ts";
import { HOURS_A_MONTH } from "./values/time.ts";

/** What an amount of waste is put down to. Most are the reasons of verdicts. */
export const BlockerKind = z.enum([
  /** Nothing holds these: Kerf would remove or repack them now, or is doing so. */
  "Empty",
  "Unused",
  "Underutilized",
  "Leaving",
  "Unhealthy",
  /** A workload whose pods come more often than the clock runs out. */
  "ClockResets",
  "ConsolidateAfter",
  "Budget",
  /** A freeze, a halted rollout, or a hub that has not been heard from. */
  "Fleet",
  "PodDisruptionBudget",
  "DoNotDisrupt",
  "PodStays",
  "NotRestartable",
  "Policy",
  "Paused",
  "Invalid",
]);
export type BlockerKind = z.infer<typeof BlockerKind>;

/**
 * What it takes for waste to go. `kerf`: only that Kerf manages the cluster. `time`: also that a clock runs out, or a
 * drain ends. `edit`: that somebody changes something. `repair`: a new node, which costs the same.
 */
export const FreedBy = z.enum(["kerf", "time", "edit", "repair"]);
export type FreedBy = z.infer<typeof FreedBy>;

export { HOURS_A_MONTH };

/** In US dollars. */
const rate = { perHour: z.number(), perMonth: z.number() };
export const rateOf = (micros: number) => ({
  perHour: toDollars(micros),
  perMonth: Math.round(toDollars(micros) * HOURS_A_MONTH * 100) / 100,
});

/** A kind and a name together identify a blocker. */
export const BlockerCost = z.object({
  kind: BlockerKind,
  /** The object to change, such as `PodDisruptionBudget shop/cart` or `NodePool default budgets[1]`. */
  name: z.string(),
  nodeCount: z.int(),
  ...rate,
});
export type BlockerCost = z.infer<typeof BlockerCost>;

export const Blocker = BlockerCost.extend({
  /** One line, for a table or a chart. */
  title: z.string(),
  why: z.string(),
  /** Any one of them is enough, and the best comes first. */
  fixes: z.array(z.string()),
  /** Why Karpenter leaves these nodes, where it runs them and their objects show that. */
  karpenter: z.string().nullish(),
  /** `price`: whole nodes that nothing needs. `repack`: a share of what a trial repack saves, which is an estimate. */
  basis: z.enum(["price", "repack"]),
  /** The most that any of its nodes takes. */
  freedBy: FreedBy,
  /** When time alone ends it, if nothing else happens. */
  until: z.string().nullish(),
  /** The titles of what else holds some of these nodes. Their dollars are counted here only. */
  alsoHeldBy: z.array(z.string()),
  /** Dearest first. */
  nodes: z.array(z.object({ name: z.string(), instanceType: z.string().nullish(), perHour: z.number() })),
});
export type Blocker = z.infer<typeof Blocker>;

/** A team's part of the bill, and of the waste. In US dollars. */
export const CostGroup = z.object({
  /** That of a row that is no team is in brackets, such as `(idle)`. */
  name: z.string(),
  /**
   * `unlabelled`: pods of no team. `idle`: room that no pod requests, and the waste that nothing holds. `settings`: the
   * waste that NodePools, Nodes and the fleet cause. `commitment`, `reservations`: what is paid for and runs nothing.
   */
  kind: z.enum(["team", "unlabelled", "idle", "settings", "commitment", "reservations"]),
  /** Those on a node, DaemonSets' included. */
  pods: z.int(),
  /** The price of what its pods and its CapacityBuffers request. */
  costPerMonth: z.number(),
  /** The waste that it causes. That is mostly idle room, so it can be more than its cost. */
  wastePerMonth: z.number(),
  /** The blockers behind that waste, largest first. */
  causes: z.array(z.object({ title: z.string(), perMonth: z.number() })),
});
export type CostGroup = z.infer<typeof CostGroup>;

/** Capacity is what nodes have allocatable. Requests are those of the pods on them, DaemonSets' included. */
export const Usage = z.object({
  at: z.string(),
  nodes: z.int(),
  costPerHour: z.number(),
  cpuCapacityCores: z.number(),
  cpuRequestedCores: z.number(),
  memoryCapacityBytes: z.number(),
  memoryRequestedBytes: z.number(),
});
export type Usage = z.infer<typeof Usage>;

/** What `kerf waste -o json` prints. */
export const Waste = z.object({
  at: z.string(),
  cost: z.object(rate),
  /** Unused commitment is in this and in `cost`, and no blocker's waste. */
  bill: BillView.optional(),
  /** The sum of the blockers. */
  waste: z.object(rate),
  /** The waste in parts, which add up to it. */
  freedBy: z.record(FreedBy, z.object(rate)),
  /** Whether Kerf manages the cluster already. */
  managed: z.boolean(),
  pricesEstimated: z.boolean(),
  /** Largest first. No dollar is under two of them. */
  blockers: z.array(Blocker),
  /** With `--by`. Teams come first, dearest first. They add up to `cost` and `waste`, to the cent. */
  groups: z.array(CostGroup).optional(),
  /** Room that CapacityBuffers keep, where there are any. It is no part of the waste. */
  chosen: z.array(BufferView).optional(),
  /** What the figures leave out, and what else is worth knowing. */
  notes: z.array(z.string()),
  usage: Usage,
  /** Evenly spaced, oldest first. Empty for a dump. */
  series: z.array(Usage),
});
export type Waste = z.infer<typeof Waste>;
