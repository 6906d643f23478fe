/** What a hub shows. Times are RFC 3339, money is in US dollars an hour, and selectors are text. */
import { z } from "zod";
import { Mode } from "../records.ts";
import { Labels } from "../values/scalars.ts";
import { PermitState, Refusal } from "./permit.ts";
import { Change, HubCommand } from "./records.ts";
import { Rollout, RolloutState, WavePhase } from "./rollout.ts";
import { Holding } from "./shares.ts";

const Time = z.string();
/** A cluster's name, or its ID where two share the name. */
const ClusterRef = z.string();

export const FleetProblem = z.object({
  kind: z.enum([
    "Silent",
    "DuplicateName",
    "Unreadable",
    "NewerFormat",
    "ClockSkew",
    "Cluster",
    "PermitStuck",
    "ShareStuck",
    "Commitment",
    "TakesNoOrders",
    "OtherFleet",
    "Source",
    "Starting",
    "FleetLog",
  ]),
  message: z.string(),
});
export type FleetProblem = z.infer<typeof FleetProblem>;

const totals = {
  costPerHour: z.number(),
  /** Nodes with no known price, which the cost and the underuse leave out. */
  unpricedNodes: z.int(),
  /** Shown as underuse: the unrequested share of nodes that could go or are held. `kerf waste` tries a repack instead. */
  wastePerHour: z.number(),
  /** Requests as a share of what nodes can allocate, from 0 to 1. */
  utilization: z.object({ cpu: z.number(), memory: z.number() }),
  nodes: z.int(),
  pods: z.int(),
  pendingPods: z.int(),
  sickNodes: z.int(),
  blockedNodes: z.int(),
  /** Removals under way, for any reason. */
  disruptions: z.int(),
  launches: z.int(),
  alerts: z.int(),
};

export const ClusterStatus = z.object({
  /** Unique and lasting. Wherever a cluster is asked for, its name will do unless two share it. */
  id: z.string(),
  name: z.string(),
  labels: Labels,
  /** Absent, as `version` and `head` are, where nothing could be read. */
  mode: Mode.optional(),
  version: z.string().optional(),
  head: z.object({ seq: z.int(), hash: z.string() }).optional(),
  /** Where the hub found it. */
  source: z.string(),
  /** For files that no writer reports on: changes when they do. */
  revision: z.string().optional(),
  /** `recorded`: an export, a dump or a log that no writer reports on. `unreadable`: see its problems. */
  freshness: z.enum(["live", "silent", "recorded", "unreadable"]),
  /** The time of its figures. */
  heardAt: Time.optional(),
  /** Whether policy, freezes and rollouts reach it. */
  takesOrders: z.boolean(),
  ...totals,
  pricesEstimated: z.boolean(),
  /** `costPerHour` every two minutes for up to an hour, the present last. */
  costTrend: z.array(z.number()),
  blockers: z.array(z.object({ reason: z.string(), nodes: z.int(), costPerHour: z.number() })),
  /** Whether it has acknowledged a freeze that is in force. */
  frozen: z.boolean(),
  permits: z.object({ held: z.int(), wanted: z.int(), refusal: Refusal.optional() }),
  problems: z.array(FleetProblem),
});
export type ClusterStatus = z.infer<typeof ClusterStatus>;

const LimitUse = z.object({ limit: z.string(), allowed: z.int(), inUse: z.int() }).optional();

/** Fractions run from 0 to 1, and are of the whole commitment unless they say otherwise. */
export const CommitmentStatus = z.object({
  name: z.string(),
  kind: Holding.shape.kind,
  /** What it applies to, in words. */
  covers: z.string(),
  state: z.enum(["active", "expired"]),
  expiresAt: Time.optional(),
  costPerHour: z.number(),
  unusedPerHour: z.number(),
  /** The part that no cluster has been given. */
  unsharedPerHour: z.number(),
  /** How much of it the clusters' nodes use. */
  use: z.number(),
  /** How much it covers of the on-demand usage that it applies to. */
  coverage: z.number(),
  shares: z.array(
    z.object({
      cluster: ClusterRef,
      share: z.number(),
      costPerHour: z.number(),
      /** What its on-demand nodes come to, and what all its nodes that could be covered do. Both may be above 1. */
      uses: z.number(),
      couldUse: z.number(),
      /** Whether its log is known to hold this share, and nothing that it was given earlier. */
      acknowledged: z.boolean(),
      /** Only for a cluster that takes no orders: the part that its nodes keep from the others. */
      keptBack: z.number().optional(),
    }),
  ),
});
export type CommitmentStatus = z.infer<typeof CommitmentStatus>;

export const PolicyStatus = z.object({
  by: z.string(),
  at: Time,
  limits: z.array(
    z.object({
      name: z.string(),
      selector: z.string(),
      nodes: LimitUse,
      clusters: LimitUse,
      /** How many clusters it selects, and those that it does not bind yet. */
      selected: z.int(),
      pending: z.array(ClusterRef),
    }),
  ),
  commitments: z.array(CommitmentStatus),
});
export type PolicyStatus = z.infer<typeof PolicyStatus>;

export const PermitStatus = z.object({
  id: z.string(),
  cluster: ClusterRef,
  grantedAt: Time,
  /** `sent`: the cluster has not reported on it yet. */
  state: z.enum(["sent", ...PermitState.options]),
  node: z.string().optional(),
});
export type PermitStatus = z.infer<typeof PermitStatus>;

export const FreezeStatus = z.object({
  id: z.string(),
  reason: z.string(),
  selector: z.string(),
  state: z.enum(["scheduled", "active"]),
  from: Time,
  until: Time.optional(),
  timezone: z.string(),
  by: z.string(),
  at: Time,
  acknowledged: z.array(ClusterRef),
  /** Managed clusters that it selects and that have not acknowledged it. */
  pending: z.array(ClusterRef),
});
export type FreezeStatus = z.infer<typeof FreezeStatus>;

/** `pinned`: every cluster launches its former images, but not every one reports on its nodes. */
export const RollBackStage = z.enum(["underWay", "pinned", "done"]);
export type RollBackStage = z.infer<typeof RollBackStage>;

export const RolloutStatus = z.object({
  name: z.string(),
  image: z.string(),
  /** `rolledBack` from the moment that it is ordered. `rollBack` then says how far that has come. */
  state: RolloutState,
  rollBack: RollBackStage.optional(),
  /** What it is doing or waiting for, or why it stopped. */
  message: z.string(),
  by: z.string(),
  startedAt: Time,
  /** The index of the wave that it has reached. */
  wave: z.int(),
  waves: z.array(
    z.object({
      name: z.string(),
      selector: z.string(),
      soak: z.string(),
      state: z.enum(["pending", ...WavePhase.options, "done", "halted", "rolledBack"]),
      rollBack: RollBackStage.optional(),
      soakEndsAt: Time.optional(),
      /** `nodes` and `updated` are known only while the cluster is on trial, and `toReplace` in a roll-back. */
      clusters: z.array(
        z.object({
          cluster: ClusterRef,
          nodes: z.int().optional(),
          updated: z.int().optional(),
          toReplace: z.int().optional(),
          failed: z.int(),
        }),
      ),
    }),
  ),
  failures: Rollout.shape.failures,
});
export type RolloutStatus = z.infer<typeof RolloutStatus>;

export const FleetStatus = z.object({
  at: Time,
  /** `writer` holds the fleet log. A `standby` waits for it, and a `viewer` has none: neither takes changes. */
  hub: z.object({ role: z.enum(["writer", "standby", "viewer"]), version: z.string(), log: z.string().optional() }),
  /** Over `clusters`. With no selector, the cost includes any commitment that no cluster holds. */
  totals: z.object({ clusters: z.int(), ...totals }),
  clusters: z.array(ClusterStatus),
  policy: PolicyStatus.optional(),
  permits: z.array(PermitStatus),
  freezes: z.array(FreezeStatus),
  /** The newest first. */
  rollouts: z.array(RolloutStatus),
  /** Those of no one cluster. */
  problems: z.array(FleetProblem),
});
export type FleetStatus = z.infer<typeof FleetStatus>;

/** One thing that an operator or the hub did. */
export const AuditEntry = z.object({
  seq: z.int(),
  at: Time,
  /** `hub` for what it decided by itself. */
  by: z.string(),
  message: z.string(),
  action: z.union([Change, HubCommand]),
  hash: z.string(),
});
export type AuditEntry = z.infer<typeof AuditEntry>;

export const ShownChange = AuditEntry.extend({
  /** The whole of what `message` cuts short, a line each. */
  details: z.array(z.string()),
});
export type ShownChange = z.infer<typeof ShownChange>;
