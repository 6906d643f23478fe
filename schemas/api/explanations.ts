import { z } from "zod";
import { Influence, PodAccount, PoolAccount, WorkloadAccount, WorkloadRef } from "../accounts.ts";
import { WORKLOAD_KINDS } from "../workload-name.ts";
import { RecordRow } from "./audit.ts";
import { NodeMark } from "./cluster.ts";
import { Amounts, ClusterParameters, Name, PerHour, Time, TimeParameter, VerdictKind } from "./common.ts";

export const ExplainQuery = z.object({
  name: Name.describe(
    "A node, NodeClaim, instance, namespace/pod, NodePool or command, or a workload such as deployment/web; also one that is gone",
  ),
  namespace: Name.optional().describe("That of a workload or pod whose name does not say"),
  at: TimeParameter.optional(),
});

export const LifeEvent = z.object({
  at: Time,
  seq: z.int().optional(),
  kind: z.enum(["launch", "pod", "clock", "condition", "verdict", "drain", "gone", "other"]),
  summary: z.string(),
  commandId: z.string().optional().describe("The decision behind it, where it is one that has a view"),
  outcome: z.string().optional(),
  knownAs: z.string().optional().describe("The name to ask by at that time, where its Node had none yet"),
});
export type LifeEvent = z.infer<typeof LifeEvent>;

export const PodRow = Amounts.extend({
  name: z.string(),
  owner: z.string().optional(),
  workload: WorkloadRef.optional(),
  daemon: z.boolean(),
  ready: z.boolean(),
  doNotDisrupt: z.boolean(),
});
export type PodRow = z.infer<typeof PodRow>;

export const MachineFacts = z.object({
  node: z.string().optional(),
  nodeClaim: z.string().optional(),
  instanceId: z.string().optional(),
  nodePool: z.string().optional(),
  instanceType: z.string().optional(),
  zone: z.string().optional(),
  capacityType: z.string().optional(),
  pricePerHour: PerHour.optional(),
  paidPerHour: PerHour.optional().describe("Its part of the bill, where there are commitments"),
  marginalPerHour: PerHour.optional().describe("What the bill would fall by without it"),
  priceEstimated: z.boolean(),
  lastPodEventTime: Time.optional(),
  unhealthySince: Time.optional(),
  allocatable: Amounts.optional(),
  requested: Amounts.optional(),
});

export const Story = z.object({
  kind: z.enum(["Node", "NodeClaim", "NodePool", "Pod", "Instance", "CapacityBuffer", "Command", ...WORKLOAD_KINDS]),
  name: z.string(),
  at: Time,
  gone: z.boolean(),
  verdict: VerdictKind.optional(),
  reason: z.string().optional(),
  until: Time.optional().describe("When time alone changes the verdict. Count down from `at`, the cluster's own clock"),
  message: z.string(),
  evidence: z.array(z.string()),
  remedies: z.array(z.string()).describe("What would change it"),
  commandId: z.string().optional().describe("The decision that removes it, or that it was last part of"),
  machine: MachineFacts.optional(),
  pods: z.array(PodRow),
  influences: z.array(Influence),
  workload: WorkloadAccount.optional().describe(
    "Each list holds up to 500, the newest of those in time, and an episode 20 pods",
  ),
  pod: PodAccount.optional(),
  pool: PoolAccount.optional().describe("With the newest 500 launches"),
  timeline: z.array(LifeEvent).describe("Oldest first; the newest 500"),
  timelineOmitted: z.int(),
  explanation: z.record(z.string(), z.unknown()).describe("The same as kerf explain -o json tells it"),
});
export type Story = z.infer<typeof Story>;

export const WorkloadsQuery = z.object({
  q: z.string().max(512).optional().describe("Words that must all be in kind/namespace/name"),
  at: TimeParameter.optional(),
});

export const Workloads = z.object({
  at: Time,
  count: z.int(),
  workloads: z
    .array(
      WorkloadAccount.pick({
        kind: true,
        namespace: true,
        name: true,
        podCount: true,
        pendingPodCount: true,
        costPerHour: true,
      }).extend({ nodeCount: z.int() }),
    )
    .describe("The dearest 500"),
});
export type Workloads = z.infer<typeof Workloads>;

export const DecisionParameters = ClusterParameters.extend({
  command: z.string().regex(/^\d{1,15}\.\d{1,9}$/, "a command's ID looks like 1234.0"),
});

export const DecisionNode = z.object({
  name: z.string(),
  role: z.enum(["removed", "launched", "receiving"]),
  instanceType: z.string().optional(),
  zone: z.string().optional(),
  capacityType: z.string().optional(),
  pricePerHour: PerHour.optional(),
  priceEstimated: z.boolean(),
  cpu: z.int().optional().describe("Requests, in percent of allocatable"),
  memory: z.int().optional(),
  pods: z.int(),
});
export type DecisionNode = z.infer<typeof DecisionNode>;

export const PodMove = z.object({
  pod: z.string(),
  from: z.string().optional(),
  plannedTo: z.string().optional(),
  landedOn: z.string().optional().describe("Where its successor was bound"),
  successor: z.string().optional().describe("The pod that its owner made as it left"),
  surged: z.literal(true).optional().describe("Its successor was started first"),
});
export type PodMove = z.infer<typeof PodMove>;

export const Bearing = z.object({ mark: NodeMark, nodes: z.array(z.string()) });
export type Bearing = z.infer<typeof Bearing>;

export const DecisionView = z.object({
  commandId: z.string(),
  seq: z.int(),
  at: Time,
  endedAt: Time.optional(),
  reason: z.string(),
  status: z.enum(["advice", "running", "done", "abandoned"]),
  external: z.boolean().describe("Somebody else had stopped or terminated the instance already"),
  message: z.string(),
  evidence: z.array(z.string()),
  nodePool: z.string().optional(),
  before: z.array(DecisionNode).describe("The nodes that it touches, when it was made"),
  after: z.array(DecisionNode).describe("When it ended; until then, as planned"),
  moves: z.array(PodMove),
  bearings: z.array(Bearing).describe("What bore on it, and on which of the nodes that it removes or launches"),
  predictedSavingPerHour: PerHour.optional(),
  realisedSavingPerHour: PerHour.optional(),
  alternatives: z.array(
    z.object({ nodes: z.int(), launches: z.int(), evictions: z.int(), savingPerHour: PerHour, lost: z.string() }),
  ),
  records: z.array(RecordRow).describe("The first 500"),
});
export type DecisionView = z.infer<typeof DecisionView>;
