import { z } from "zod";
import { Costs } from "../history.ts";
import { Problem } from "../objects/common.ts";
import { Budget, BudgetReason, Concern } from "../objects/node-pool.ts";
import { Source, WatchedKind } from "../observations.ts";
import { SurgeFailure, SurgeObstacle } from "../surge.ts";
import { PriceMicros, TimeMs } from "../values/scalars.ts";
import { reason } from "./common.ts";
import { FIXED_HOLDS } from "./fixed.ts";
import { FLEET_HOLDS } from "./fleet.ts";
import { quietTime } from "./removal.ts";
import { REPACK_HOLDS } from "./repack.ts";
import { BreakerCount, Outage, Sickness } from "./repair.ts";

/** Up to three names, and how many there are in all. */
export const Sample = z.object({ names: z.array(z.string()), count: z.int() });
export type Sample = z.infer<typeof Sample>;
export const sampleOf = (names: readonly string[]): Sample => ({ names: names.slice(0, 3), count: names.length });

const pool = z.string();

/** Why a node stays. */
export const HOLD_REASONS = [
  reason("ConsolidateAfter", { ...quietTime, occupied: z.literal(true).optional() }),
  ...REPACK_HOLDS,
  ...FLEET_HOLDS,
  ...FIXED_HOLDS,
  reason("Budget", {
    pool,
    index: z.int(),
    budget: Budget,
    timezone: z.string(),
    allowed: z.int(),
    total: z.int(),
    disrupting: z.int(),
    notReady: z.int(),
    reason: BudgetReason,
  }),
  reason("PodDisruptionBudget", {
    pod: z.string(),
    pdbs: z.array(z.string()),
    /** Present where it blocks and does not just delay: since when it has allowed nothing, and which pods are why. */
    blocks: z.object({ sinceMs: TimeMs.optional(), unready: Sample }).optional(),
    /** Why `kerf.dev/surge: always` does not get the pod past it. */
    noSurge: SurgeObstacle.optional(),
  }),
  /** The pod serves until a successor is ready, or `untilMs`. Without that time, its surge is being undone. */
  reason("Surging", { pod: z.string(), untilMs: TimeMs.optional() }),
  /** The pod is its Deployment's last ready one, and its surge is not tried again before `untilMs`. */
  reason("SurgeFailed", { pod: z.string(), cause: SurgeFailure, untilMs: TimeMs }),
  /** `pod` is absent where the annotation is on the Node. */
  reason("DoNotDisrupt", { pod: z.string().optional(), untilMs: TimeMs.optional() }),
  reason("Policy", {
    pool,
    setting: z.enum(["consolidationPolicy", "consolidateAfter", "kerf.dev/empty-after", "kerf.dev/unused-after"]),
    pods: Sample,
  }),
  reason("NotEvaluated", { pods: Sample }),
  reason("NotManaged", {
    /** Only older logs have `StaticPool`. */
    cause: z.enum(["NoClaim", "ForeignClass", "StaticPool", "PoolMissing", "ForeignInstance"]),
    /** The class, pool or instance in question. */
    name: z.string().optional(),
  }),
  reason("NotInitialized", { waitingFor: z.string().optional() }),
  /** Pods are expected to land on it. With `ofPlan` they are all that its plan has yet to move, here or elsewhere. */
  reason("Nominated", { pods: Sample, ofPlan: z.literal(true).optional() }),
  /** It runs no workload, but holds room for CapacityBuffers. With none named, one has yet to be read. */
  reason("Buffer", { buffers: Sample, chunks: z.int() }),
  /** It is empty, but the forecast counts on its room. */
  reason("RisingDemand", { pool }),
  /** It is empty, but to remove it and buy it again would cost more than to keep it. */
  reason("SwingingDemand", { priceMicros: PriceMicros, costs: Costs }),
  reason("Paused", { pool, concern: Concern }),
  /** It is in that zone. With `pod`, it is not, but every other ready replica of that pod is. */
  reason("ZonalShift", { zone: z.string(), endsAtMs: TimeMs.optional(), pod: z.string().optional() }),
  /** `source` is absent where the log itself is behind. */
  reason("StaleView", { source: Source.optional(), cause: z.string() }),
  /** Kafka is away, and Kerf writes to the lifeboat's log. */
  reason("Lifeboat", {}),
  reason("Invalid", { object: WatchedKind, key: z.string(), problem: Problem }),
  /** So many instances look orphaned that something else must be wrong. */
  reason("OrphanBreaker", { orphans: z.int(), instances: z.int() }),
  /** It has no claim, but is too young to be called an orphan. */
  reason("Unclaimed", {}),
  reason("RepairAfter", Sickness.shape),
  reason("RepairBreaker", BreakerCount.shape),
  reason("Outage", Outage.shape),
  /** A repair is called off: the node is healthy again, or repair has been switched off for it. */
  reason("RepairCancelled", { because: z.enum(["recovered", "setting"]) }),
  reason("KarpenterRunning", { evidence: z.enum(["Lease", "Pod"]), name: z.string() }),
] as const;

/** What a removal that is under way waits for. */
export const STEP_REASONS = [
  reason("Draining", {
    pods: Sample,
    /** One of them that is the last ready pod of its service, and why no successor starts first. */
    outage: z.object({ pod: z.string(), cause: SurgeObstacle }).optional(),
  }),
  reason("VolumesAttached", { volumes: Sample }),
  /** A sick or interrupted node keeps these pods until there is room for them, but only until `untilMs`. */
  reason("AwaitingRoom", { pods: Sample, untilMs: TimeMs }),
  /** The pod's service has no PDB, and as many of its `pods` as are `allowed` to be are not ready. */
  reason("Paced", { pod: z.string(), pods: z.int(), allowed: z.int(), starting: Sample }),
  /** The node under repair is healthy just now, but its clock still runs. */
  reason("Recovering", {}),
  /** The kubelet of a node under repair is silent, but counts as dead only at `untilMs`. */
  reason("Silent", { sinceMs: TimeMs, untilMs: TimeMs }),
  reason("ShutdownForced", {}),
  reason("CallFailed", { action: z.string(), code: z.string(), message: z.string() }),
] as const;

export const Hold = z.discriminatedUnion("kind", [...HOLD_REASONS, ...STEP_REASONS]);
export type Hold = z.infer<typeof Hold>;
