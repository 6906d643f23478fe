/** What `explain` adds for a workload, a pod and a pool. */
import { z } from "zod";
import { PerHour, Time, VerdictKind } from "./api/common.ts";
import { WORKLOAD_KINDS } from "./workload-name.ts";

export const WorkloadRef = z.object({ kind: z.enum(WORKLOAD_KINDS), namespace: z.string(), name: z.string() });

const Cost = PerHour.describe("The share of its nodes' bill that its requests account for, as in kerf waste --by");

export const MoveKind = z.enum(["eviction", "surge", "interruption", "repair", "lost", "drain", "deletion", "failure"]);
export const EndingKind = z.enum([
  "rollout",
  "scale-down",
  "steered-scale-down",
  "surge-undone",
  "finished",
  "failed",
  "deleted",
]);

/** Pods that one cause befell at about one time. */
export const Episode = z.object({
  at: Time,
  seq: z.int().optional(),
  kind: z.enum([...MoveKind.options, ...EndingKind.options, "wait"]),
  by: z.enum(["kerf", "karpenter", "ec2", "other"]).optional().describe("Who caused a move"),
  reason: z.string().optional().describe("Kerf's or Karpenter's word for it"),
  message: z.string(),
  commandId: z.string().optional().describe("Kerf's decision"),
  podCount: z.int(),
  longestSeconds: z.number().optional(),
  pods: z.array(
    z.object({
      name: z.string(),
      from: z.string().optional().describe("The node that it left"),
      successor: z.string().optional(),
      to: z.string().optional().describe("The node that it, or its successor, landed on"),
      seconds: z
        .number()
        .optional()
        .describe("How long it waited; or after it left, until its successor was ready, which a surge makes 0"),
      ongoing: z.literal(true).optional().describe("It still waits"),
    }),
  ),
});
export type Episode = z.infer<typeof Episode>;

export const HeldNodes = z.object({
  reason: z.enum(["PodDisruptionBudget", "DoNotDisrupt", "NotRestartable", "PodStays", "SurgeFailed"]),
  by: z.string().describe("The PDB, annotation or toleration"),
  message: z.string(),
  remedies: z.array(z.string()),
  nodes: z.array(z.string()),
  nodesPerHour: PerHour.describe("What those nodes cost in all, whoever else runs there"),
});
export type HeldNodes = z.infer<typeof HeldNodes>;

export const AccountedNode = z.object({
  name: z.string(),
  nodePool: z.string().optional(),
  instanceType: z.string().optional(),
  zone: z.string().optional(),
  capacityType: z.string().optional(),
  pods: z.int(),
  costPerHour: PerHour.optional().describe("That of the workload's pods there, or for a pool that of the node"),
  verdict: VerdictKind.optional(),
  reason: z.string().optional(),
});
export type AccountedNode = z.infer<typeof AccountedNode>;

export const WorkloadAccount = WorkloadRef.extend({
  replicas: z.int().optional().describe("What a Deployment asks for"),
  podCount: z.int().describe("Without those that have finished"),
  pendingPodCount: z.int(),
  costPerHour: Cost,
  costPerMonth: z.number(),
  unpricedPodCount: z.int().describe("Pods on nodes with no known price, which the cost leaves out"),
  pods: z.array(
    z.object({
      name: z.string(),
      node: z.string().optional(),
      status: z.enum(["Pending", "Starting", "Ready", "Surging", "Terminating", "Succeeded", "Failed"]),
      costPerHour: Cost.optional(),
      message: z.string().optional().describe("Why it is pending"),
    }),
  ),
  nodes: z.array(AccountedNode),
  holds: z.array(HeldNodes),
  since: Time.optional().describe("Where the log begins. A dump has no history"),
  movedPodCount: z.int(),
  waitedPodCount: z.int(),
  moves: z.array(Episode).describe("Oldest first, as are the next two"),
  waits: z.array(Episode),
  endings: z.array(Episode).describe("Pods that ended without being moved, as in a rollout"),
});
export type WorkloadAccount = z.infer<typeof WorkloadAccount>;

export const PodAccount = z.object({
  node: z.string().optional(),
  nodePool: z.string().optional(),
  workloads: z.array(WorkloadRef).describe("A CronJob's pod has two"),
  costPerHour: Cost.optional(),
});
export type PodAccount = z.infer<typeof PodAccount>;

export const PoolLaunch = z.object({
  at: Time,
  nodeClaim: z.string(),
  instanceType: z.string().optional(),
  zone: z.string().optional(),
  capacityType: z.string().optional(),
  pricePerHour: PerHour.optional(),
  by: z.enum(["kerf", "karpenter"]).optional(),
  why: z.string(),
  boughtAhead: z.boolean(),
  commandId: z.string().optional(),
  status: z.enum(["launching", "running", "cancelled", "gone"]),
});
export type PoolLaunch = z.infer<typeof PoolLaunch>;

export const PoolAccount = z.object({
  costPerHour: PerHour.describe("Its nodes' part of the bill"),
  costPerMonth: z.number(),
  unpricedNodeCount: z.int(),
  nodes: z.array(AccountedNode),
  launchCount: z.int(),
  launches: z.array(PoolLaunch).describe("Those that were made, oldest first"),
});
export type PoolAccount = z.infer<typeof PoolAccount>;

/** Something that acts on a node, pod or pool without being its verdict. */
export const Influence = z.object({
  kind: z.enum(["buy-ahead", "steering", "surge", "commitment", "buffer"]),
  message: z.string(),
});
export type Influence = z.infer<typeof Influence>;
