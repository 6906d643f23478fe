import type { ClockMove } from "../clock.ts";
import { assertNever } from "../errors.ts";
import type { RemovalStep } from "../removal.ts";
import { countOf, formatAmount } from "../values/scalars.ts";
import { counted, listed } from "../values/text.ts";
import { formatDuration, formatTimeNear } from "../values/time.ts";
import type { Progress, Reason, Verdict } from "../verdicts.ts";
import { describeBuffer } from "./buffer-wording.ts";
import { describeCosts } from "./costs-wording.ts";
import { describeFixed } from "./fixed.ts";
import { describeFleetHold } from "./fleet-wording.ts";
import type { Hold, Sample } from "./holds.ts";
import { describeFits } from "./rejection-wording.ts";
import type { QuietTime } from "./removal.ts";
import { describeRepack, hourly } from "./repack-wording.ts";
import {
  describeCount,
  describeInterruption,
  describeOutage,
  describeSickness,
  describeSilence,
} from "./repair-wording.ts";
import { describeSurge, SURGE_OBSTACLES } from "./surge-wording.ts";
import { describeAvoided, describeShift } from "./zone-wording.ts";

type Of<Kind extends (Reason | Hold)["kind"]> = Extract<Reason | Hold, { kind: Kind }>;

export const named = ({ names, count }: Sample): string => listed(names, count);

export const describeMove = ({ pod, change, atMs }: ClockMove, nowMs: number): string =>
  `${pod} ${change === "left" ? "left" : "was bound"} at ${formatTimeNear(atMs, nowMs)}`;

function describeQuiet({ sinceMs, source, move, afterMs, setting }: QuietTime, nowMs: number): string {
  const since = formatTimeNear(sinceMs, nowMs);
  const limit = `${setting} is ${formatDuration(afterMs)}.`;
  if (source === "launch") return `It is still starting, and no pending pod has needed it since ${since}.`;
  if (setting === "kerf.dev/unused-after") return `No pod has used it since ${since}; ${limit}`;
  if (source === "initialization")
    return `Empty, and no pod has moved its clock since it was initialized at ${since}; ${limit}`;
  if (source === "pod" && move?.change === "left") return `Empty since ${describeMove(move, nowMs)}; ${limit}`;
  if (source === "pod" && move) return `Empty, and its clock last moved when ${describeMove(move, nowMs)}; ${limit}`;
  const lastKnown = move ? ` (${describeMove(move, nowMs)})` : "";
  return `Empty, and its NodeClaim puts the last pod event at ${since}${lastKnown}; ${limit}`;
}

function describeBudget({ pool, index, budget, timezone, allowed, total, disrupting, notReady }: Of<"Budget">): string {
  const { nodes, window } = budget;
  const when = window ? ` for ${formatDuration(window.durationMs)} from "${window.schedule}" ${timezone}` : "";
  const taken = [disrupting > 0 && `${disrupting} being removed`, notReady > 0 && `${notReady} not Ready`].filter(
    (part) => part !== false,
  );
  const rule = `Due to go, but budgets[${index}] of NodePool ${pool} (nodes: ${formatAmount(nodes)}${when})`;
  if (allowed === 0) return `${rule} allows no disruption.`;
  if (countOf(nodes, 1) === 0) return `${rule} never opens, so expired nodes go one at a time, with ${listed(taken)}.`;
  return `${rule} allows ${allowed} of ${counted(total, "node")} at a time, with ${listed(taken)}.`;
}

function describeBusy({ sinceMs, source, move, afterMs }: QuietTime, nowMs: number): string {
  const last =
    source === "pod" && move
      ? describeMove(move, nowMs)
      : `Its last pod event was at ${formatTimeNear(sinceMs, nowMs)}`;
  return `${last}; consolidateAfter is ${formatDuration(afterMs)}.`;
}

function describePdb({ pod, pdbs, blocks }: Of<"PodDisruptionBudget">, nowMs: number): string {
  if (pdbs.length > 1)
    return `${pod} is under more than one PodDisruptionBudget (${listed(pdbs)}), so it cannot be evicted.`;
  const pdb = `PodDisruptionBudget ${listed(pdbs)}`;
  if (!blocks) return `${pdb} allows no eviction of ${pod} now.`;
  if (blocks.sinceMs === undefined) return `${pdb} can never allow the eviction of ${pod}.`;
  const unready = blocks.unready.count > 0 ? ` Not ready: ${named(blocks.unready)}.` : "";
  return `${pdb}, which covers ${pod}, has allowed no eviction since ${formatTimeNear(blocks.sinceMs, nowMs)}.${unready}`;
}

function describePolicy({ pool, setting, pods }: Of<"Policy">): string {
  const holds = pods.count > 0 ? `It runs ${named(pods)}` : "It is empty";
  if (setting === "consolidationPolicy") return `${holds}, and NodePool ${pool} removes only empty nodes (WhenEmpty).`;
  return `${holds}, and ${setting} is Never in NodePool ${pool}.`;
}

function describeNotManaged({ cause, name = "" }: Of<"NotManaged">): string {
  return {
    NoClaim: "It has no NodeClaim, so Kerf leaves it alone.",
    ForeignClass: `Its class is a ${name} and not an EC2NodeClass, so Kerf leaves it alone.`,
    StaticPool: `NodePool ${name} is static (it sets replicas), and that release of Kerf left static pools alone.`,
    PoolMissing: name
      ? `Its NodePool ${name} is missing, so Kerf leaves it alone.`
      : "It belongs to no NodePool, so Kerf leaves it alone.",
    ForeignInstance: `Instance ${name} is not tagged as this cluster's, so Kerf leaves it alone.`,
  }[cause];
}

function describeNoFit({ pools, avoidedZones }: Of<"NoInstanceType">): string {
  if (pools.length === 0) return "It fits no node, and there is no NodePool.";
  const isSaid = pools.some(({ obstacle }) => obstacle?.kind === "ZonesAvoided");
  const avoided = avoidedZones && !isSaid ? ` For now, ${describeAvoided(avoidedZones)}.` : "";
  return `No pool fits it. ${describeFits(pools)}${avoided}`;
}

const ORPHANS = {
  NodeClaim: "Its instance is tagged for this cluster, but has no NodeClaim.",
  Node: "Its Node is gone.",
  instance: "Its instance is gone.",
};

/** One or two sentences. Times on the day of `nowMs` go without their date. */
export function describeReason(reason: Reason | Hold, nowMs: number): string {
  switch (reason.kind) {
    case "ConsolidateAfter":
      return reason.occupied ? describeBusy(reason, nowMs) : describeQuiet(reason, nowMs);
    case "Empty":
    case "Unused":
      return describeQuiet(reason, nowMs);
    case "Underutilized":
    case "Drifted":
    case "Expired":
    case "PodsDoNotFit":
    case "NoCheaperOption":
    case "AwaitingReplacement":
    case "Queued":
    case "PodStays":
    case "NotRestartable":
    case "AwaitingCompletion":
    case "Prepaid":
    case "BackOff":
      return describeRepack(reason, nowMs);
    case "Permit":
    case "Freeze":
    case "RolloutHalted":
    case "AwaitingHub":
      return describeFleetHold(reason, nowMs);
    case "ScaledDown":
    case "Static":
    case "Standalone":
      return describeFixed(reason);
    case "Deleted":
      return `Its ${reason.object} was deleted at ${formatTimeNear(reason.atMs, nowMs)}.`;
    case "NeverReady":
      if (reason.ask?.resource !== undefined)
        return `It did not report ${reason.ask.resource} within ${formatDuration(reason.afterMs)}.`;
      return `It was not ${reason.stage.toLowerCase()} within ${formatDuration(reason.afterMs)}.`;
    case "Orphaned":
      return ORPHANS[reason.missing];
    case "Budget":
      return describeBudget(reason);
    case "PodDisruptionBudget":
      return reason.noSurge
        ? `${describePdb(reason, nowMs)} It has kerf.dev/surge: always, but ${SURGE_OBSTACLES[reason.noSurge]}.`
        : describePdb(reason, nowMs);
    case "Surging":
    case "SurgeFailed":
      return describeSurge(reason, nowMs);
    case "DoNotDisrupt": {
      const until = reason.untilMs === undefined ? "" : ` until ${formatTimeNear(reason.untilMs, nowMs)}`;
      return `${reason.pod ? `Pod ${reason.pod}` : "The Node"} has karpenter.sh/do-not-disrupt${until}.`;
    }
    case "Policy":
      return describePolicy(reason);
    case "NotEvaluated":
      return `It runs ${named(reason.pods)}. Kerf has not yet looked for a cheaper place for ${reason.pods.count > 1 ? "them" : "it"}.`;
    case "NotManaged":
      return describeNotManaged(reason);
    case "NotInitialized":
      return reason.waitingFor ? `It is starting, and waits for ${reason.waitingFor}.` : "It is not initialized yet.";
    case "Nominated":
      return reason.ofPlan
        ? `It is kept for its plan, which has yet to move ${named(reason.pods)}.`
        : `${named(reason.pods)} should land on it.`;
    case "Buffer":
    case "BufferRoom":
    case "BufferUnresolved":
      return describeBuffer(reason, nowMs);
    case "RisingDemand":
      return `Demand in NodePool ${reason.pool} keeps rising, and is expected to need it within a boot.`;
    case "SwingingDemand":
      return `It is empty, and to remove it would save ${hourly(reason.priceMicros)}. ${describeCosts(reason.costs)}`;
    case "Paused":
      return `kerf.dev/pause stops ${reason.concern} ${reason.pool ? `in NodePool ${reason.pool}` : "by default"}.`;
    case "ZonalShift":
      return describeShift(reason, nowMs);
    case "Lifeboat":
      return "Kafka is away, so Kerf only provisions, repairs and handles interruptions.";
    case "StaleView":
      return `Kerf disrupts nothing while its view ${reason.source ? `of ${reason.source} ` : ""}is stale: ${reason.cause}.`;
    case "Invalid":
      return `${reason.object} ${reason.key} is invalid: ${reason.problem.field}: ${reason.problem.message}.`;
    case "KarpenterRunning":
      return `Karpenter is running (${reason.evidence} ${reason.name}), so Kerf stands down.`;
    case "OrphanBreaker":
      return `It looks orphaned, but so do ${reason.orphans} of ${reason.instances} instances. That is more like a restored etcd or a copied cluster name than a leak, so Kerf collects none.`;
    case "Unclaimed":
      return "It has no NodeClaim, but is so new that one may yet show.";
    case "Provisioning":
      return `It should land on ${reason.claim}${reason.instanceType ? ` (${reason.instanceType})` : ""}, which is being launched.`;
    case "FitsNode":
      return reason.overdue
        ? `By Kerf's model it fits ${reason.node}, but kube-scheduler has not put it there: see the scheduler's Events on the pod.`
        : `It fits ${reason.node}, and waits for kube-scheduler.`;
    case "Deploying":
      return "Its deploy is going on, and the old pods should make room for it sooner than a new node would.";
    case "Batching":
      return "It is about to be planned, with the other pods that are arriving.";
    case "NoInstanceType":
      return describeNoFit(reason);
    case "LaunchesDidNotHelp":
      return `${counted(reason.launches, "node")} came up for it and it landed on none, so it causes no launch until ${formatTimeNear(reason.untilMs, nowMs)}.`;
    case "CannotLaunch":
      return `It launches nothing: ${reason.obstacle.detail}.`;
    case "Draining":
      return reason.outage
        ? `${named(reason.pods)} must leave first. ${reason.outage.pod} is its workload's last ready pod, and no successor can start first, as ${SURGE_OBSTACLES[reason.outage.cause]}.`
        : `${named(reason.pods)} must leave first.`;
    case "VolumesAttached":
      return `${named(reason.volumes)} must detach first.`;
    case "Unhealthy":
      return reason.sickness ? describeSickness(reason.sickness, nowMs) : "The Node has kerf.dev/repair: now.";
    case "Interrupted":
      return describeInterruption(reason, nowMs);
    case "RepairAfter":
      return describeSickness(reason, nowMs);
    case "RepairBreaker":
      return `It is due for repair, but ${describeCount(reason)}. That looks like one fault in many nodes, so the repair breaker holds.`;
    case "Outage":
      return describeOutage(reason, nowMs);
    case "Silent":
      return describeSilence(reason, nowMs);
    case "RepairCancelled":
      return `Its repair is called off: ${reason.because === "recovered" ? "it is healthy again" : "a setting no longer allows it"}.`;
    case "AwaitingRoom":
      return `It waits for room for ${named(reason.pods)}, until ${formatTimeNear(reason.untilMs, nowMs)} at most.`;
    case "Paced": {
      const awaited = reason.starting.count > 0 ? named(reason.starting) : "the last one's replacement";
      return `${reason.pod} has no PodDisruptionBudget, so only ${reason.allowed} of its workload's ${counted(reason.pods, "pod")} may be unready at a time. It waits for ${awaited} to be ready.`;
    }
    case "Recovering":
      return "It is healthy just now, so no pod is moved unless it fails again.";
    case "ShutdownForced":
      return "EC2 has been told to force the termination. Its pods and volumes stay until the instance is off.";
    case "CallFailed":
      return `${reason.action} failed, and is being retried: ${reason.code}: ${reason.message}.`;
    default:
      return assertNever(reason);
  }
}

export const STEP_WORDS: Record<RemovalStep, string> = {
  taint: "Tainting",
  drain: "Draining",
  volumes: "Waiting for volumes",
  terminate: "Terminating",
  shutdown: "Shutting down",
  release: "Releasing the Node and NodeClaim",
};

function describeProgress({ step, sinceMs, overdue, hold }: Progress, nowMs: number): string {
  const sentence = `${STEP_WORDS[step]} since ${formatTimeNear(sinceMs, nowMs)}${overdue ? ", which is overdue" : ""}.`;
  return hold ? `${sentence} ${describeReason(hold, nowMs)}` : sentence;
}

export function describeVerdict({ reason, progress, due }: Verdict, nowMs: number): string {
  const why = [due && describeRepack(due, nowMs), describeReason(reason, nowMs)].filter(Boolean).join(" ");
  return progress ? `${why} ${describeProgress(progress, nowMs)}` : why;
}
