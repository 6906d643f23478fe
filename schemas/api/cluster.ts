import { z } from "zod";
import { WorkloadRef } from "../accounts.ts";
import { BillView } from "../bill.ts";
import { BufferView } from "../buffer-view.ts";
import { Subject } from "../verdicts.ts";
import { Amounts, LIMITS, PerHour, Time, TimeParameter, VerdictKind } from "./common.ts";
import { PlanView } from "./plan.ts";

export const AtQuery = z.object({ at: TimeParameter.optional() });

export const WasteQuery = AtQuery.extend({
  by: z.string().max(400).optional().describe("`namespace` or `label=KEY`: adds `groups`, each team's cost and waste"),
  since: TimeParameter.optional().describe("Where the series begins, counted from `at`. By default -1h"),
});

export const NodeMark = z
  .enum(["surging", "ahead", "steered", "shedding", "buffer", "committed", "reserved"])
  .describe(
    "surging: a pod of it waits for its successor. ahead: bought or kept for rising demand. steered: a soft taint keeps new pods away. shedding: a scale-down takes its pods first. buffer: it holds a CapacityBuffer's room. committed: a commitment pays for some of it. reserved: it is in a capacity reservation",
  );
export type NodeMark = z.infer<typeof NodeMark>;

/** Kept small, since a cluster may have thousands. `/explain` has the rest. */
export const NodeTile = z.object({
  name: z.string().describe("The Node's, else its NodeClaim's, else its instance's"),
  phase: z.enum(["launching", "ready", "sick", "leaving"]),
  instanceType: z.string().optional(),
  spot: z.literal(true).optional(),
  pricePerHour: PerHour.optional(),
  priceEstimated: z.literal(true).optional(),
  cpu: z.int().describe("Requests, in percent of allocatable"),
  memory: z.int().describe("Requests, in percent of allocatable"),
  pods: z.int().describe("Workload pods, without those of DaemonSets"),
  verdict: VerdictKind,
  reason: z.string(),
  until: Time.optional(),
  heldBy: z.string().optional().describe("The PDB, workload, budget or setting behind its verdict"),
  marks: z.array(NodeMark).optional(),
});
export type NodeTile = z.infer<typeof NodeTile>;

export const PoolView = z.object({
  name: z.string().describe("Empty for the nodes that are in no NodePool"),
  nodes: z.int(),
  costPerHour: PerHour,
  problem: z.string().optional().describe("What holds the whole pool"),
  zones: z.array(z.object({ name: z.string(), nodes: z.array(NodeTile) })),
});
export type PoolView = z.infer<typeof PoolView>;

export const BlockerView = z.object({
  reason: z.string(),
  name: z.string().describe("The PDB, workload, budget or setting that blocks"),
  message: z.string(),
  remedy: z.string().optional(),
  wastePerHour: PerHour.describe("The underuse of its nodes. `/waste` has what lifting it saves"),
  nodeCount: z.int(),
  nodes: z.array(z.string()),
  workloads: z.array(WorkloadRef).describe("Those whose pods it protects there"),
});
export type BlockerView = z.infer<typeof BlockerView>;

export const PendingPodView = z.object({
  name: z.string(),
  since: Time.optional(),
  reason: z.string(),
  message: z.string(),
  stuck: z.boolean().describe("No node is on its way for it"),
});
export type PendingPodView = z.infer<typeof PendingPodView>;

export const AlertView = z.object({ ...Subject.shape, reason: z.string(), message: z.string() });
export type AlertView = z.infer<typeof AlertView>;

export const RunningView = z.object({
  commandId: z.string(),
  reason: z.string(),
  since: Time,
  step: z.string(),
  nodes: z.array(z.string()),
});
export type RunningView = z.infer<typeof RunningView>;

export const SurgeView = z.object({
  pod: z.string(),
  node: z.string().optional(),
  since: Time,
  undoing: z.boolean().describe("It is going back to its ReplicaSet"),
});
export type SurgeView = z.infer<typeof SurgeView>;

/** What a log covers: the ends of a time slider. Both are one time for a dump. */
export const Span = z.object({ first: Time, last: Time, lastSeq: z.int() });
export type Span = z.infer<typeof Span>;

export const ClusterView = z.object({
  cluster: z.string(),
  at: Time,
  seq: z.int(),
  span: Span,
  recorded: z.boolean().describe("False for a dump, which has no history and no records"),
  mode: z.enum(["observe", "manage"]).optional(),
  lost: z.array(z.object({ source: z.string(), since: Time, cause: z.string() })).describe("Watches that are down"),
  costPerHour: PerHour.describe("The bill: the commitments, and what they leave of the nodes whose price is known"),
  bill: BillView.optional(),
  pricesEstimated: z.boolean(),
  unpricedNodes: z.int(),
  wastePerHour: PerHour.describe(
    "The underuse: the idle share of each node that is held or could go. `/waste` has the waste",
  ),
  nodeCount: z.int(),
  podCount: z.int().describe("Without those that have finished"),
  allocatable: Amounts,
  requested: Amounts,
  pools: z.array(PoolView),
  blockers: z.array(BlockerView).describe("What holds nodes: up to 50, the one with most underuse first"),
  alertCount: z.int(),
  alerts: z.array(AlertView).describe("Verdicts that somebody should look at: up to 200, those of pods last"),
  pendingPodCount: z.int(),
  pendingPods: z.array(PendingPodView).describe("Up to 200, the stuck ones first"),
  buffers: z.array(BufferView).optional().describe("CapacityBuffers, dearest first, where there are any"),
  running: z.array(RunningView).describe("Disruptions under way"),
  surges: z.array(SurgeView).describe("Pods that serve until their successors are ready, oldest first"),
  plan: PlanView.optional().describe("Only for a dump"),
  warnings: z.array(z.string()).optional().describe("What a command would warn of as it read the dump"),
});
export type ClusterView = z.infer<typeof ClusterView>;

export const SeriesQuery = z.object({
  since: TimeParameter.optional().describe("By default a day before `until`"),
  until: TimeParameter.optional(),
  points: z.coerce.number().int().min(2).max(LIMITS.seriesPoints).optional().describe("At most this many"),
});

export const SeriesPoint = z.object({
  at: Time,
  costPerHour: PerHour,
  nodes: z.int(),
  pendingPods: z.int(),
  allocatable: Amounts,
  requested: Amounts,
});
export type SeriesPoint = z.infer<typeof SeriesPoint>;

export const DisruptionMark = z.object({
  at: Time,
  commandId: z.string(),
  reason: z.string(),
  nodes: z.int(),
  launches: z.int(),
  savingPerHour: PerHour.optional(),
  advice: z.boolean().describe("Kerf carried out nothing"),
  external: z.boolean().describe("Somebody else had stopped or terminated the instance already"),
  marks: z.array(NodeMark).describe("What bore on it"),
  summary: z.string(),
});
export type DisruptionMark = z.infer<typeof DisruptionMark>;

export const Series = z.object({
  span: Span,
  partial: z.boolean().describe("Its older part is still being read: ask again"),
  points: z.array(SeriesPoint).describe("Oldest first. Each holds until the next"),
  disruptions: z.array(DisruptionMark).describe("Oldest first; the newest 500"),
  purchases: z.array(DisruptionMark).describe("Likewise, the launches that were ahead of demand or for a buffer"),
});
export type Series = z.infer<typeof Series>;
