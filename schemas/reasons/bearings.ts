/** Which reasons mean trouble. The table names every kind, so a new one does not compile until it has been judged. */
import type { Reason } from "../verdicts.ts";
import type { BlockerKind } from "../waste.ts";

/** A `block` is something that somebody can lift, as opposed to a node being needed, or waiting for its turn. */
type Bearing = "block" | "ill" | "other";

const BEARINGS: Record<Reason["kind"] | BlockerKind, Bearing> = {
  PodDisruptionBudget: "block",
  DoNotDisrupt: "block",
  Budget: "block",
  PodStays: "block",
  NotRestartable: "block",
  AwaitingCompletion: "block",
  SurgeFailed: "block",
  Freeze: "block",
  RolloutHalted: "block",
  AwaitingHub: "block",
  Paused: "block",
  Invalid: "block",
  StaleView: "block",
  ZonalShift: "block",
  Unhealthy: "ill",
  RepairAfter: "ill",
  RepairBreaker: "ill",
  Outage: "ill",
  Empty: "other",
  Unused: "other",
  Underutilized: "other",
  Drifted: "other",
  Expired: "other",
  ScaledDown: "other",
  Deleted: "other",
  NeverReady: "other",
  Interrupted: "other",
  Orphaned: "other",
  ConsolidateAfter: "other",
  PodsDoNotFit: "other",
  NoCheaperOption: "other",
  AwaitingReplacement: "other",
  Queued: "other",
  Prepaid: "other",
  BackOff: "other",
  Permit: "other",
  Static: "other",
  Standalone: "other",
  Surging: "other",
  Policy: "other",
  NotEvaluated: "other",
  NotManaged: "other",
  NotInitialized: "other",
  Nominated: "other",
  Buffer: "other",
  RisingDemand: "other",
  SwingingDemand: "other",
  Lifeboat: "other",
  OrphanBreaker: "other",
  Unclaimed: "other",
  RepairCancelled: "other",
  KarpenterRunning: "other",
  Provisioning: "other",
  FitsNode: "other",
  Batching: "other",
  Deploying: "other",
  NoInstanceType: "other",
  LaunchesDidNotHelp: "other",
  CannotLaunch: "other",
  BufferRoom: "other",
  BufferUnresolved: "other",
  // Blockers that stand for several reasons.
  Fleet: "block",
  ClockResets: "other",
  Leaving: "other",
};

/** By text, because a cluster of another version may report a kind that this one does not know. */
const BY_KIND = new Map<string | undefined, Bearing>(Object.entries(BEARINGS));

export const isBlock = (kind: string | undefined): boolean => BY_KIND.get(kind) === "block";
export const isIll = (kind: string | undefined): boolean => BY_KIND.get(kind) === "ill";
