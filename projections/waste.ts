import { isFinished, isWorkload, type Pod } from "../schemas/objects/pod.ts";
import { keyOf } from "../schemas/objects/common.ts";
import { settingOf } from "../schemas/settings.ts";
import { MINUTE } from "../schemas/values/time.ts";
import { subjectKey, type Verdict } from "../schemas/verdicts.ts";
import { rateOf, type BlockerCost, type BlockerKind } from "../schemas/waste.ts";
import { ANNOTATION } from "../schemas/well-known.ts";
import { commitmentsOf } from "./bill/commitments.ts";
import { tabOf } from "./bill/index.ts";
import { usageOfMachine, usagesOf } from "./bill/usage.ts";
import { isPrepaid, priceOf } from "./cost.ts";
import { isBilled, machinesOf, type Machine } from "./machines.ts";
import { movesByOwner, ownerOf, type OwnerMoves } from "./moves.ts";
import type { State } from "./state.ts";
import { idleShareOf } from "./usage.ts";

/** A clock with less than this to run is not what keeps a node. */
const ALMOST_UP_MS = MINUTE;

export type Culprit = Pick<BlockerCost, "kind" | "name">;
export const culpritKey = ({ kind, name }: Culprit): string => `${kind} ${name}`;

/** The workload that a pod belongs to, such as `Deployment shop/cart`, since that is what a person edits. */
export function workloadOf(pod: Pod): string {
  const { owner, namespace, labels } = pod;
  if (!owner) return `Pod ${keyOf(pod)}`;
  const suffix = `-${labels["pod-template-hash"] ?? ""}`;
  if (owner.kind === "ReplicaSet" && suffix !== "-" && owner.name.endsWith(suffix))
    return `Deployment ${namespace}/${owner.name.slice(0, -suffix.length)}`;
  return ownerOf({ pod: keyOf(pod), owner });
}

export const isResetting = ({ everyMs, lastAtMs }: OwnerMoves, afterMs: number, nowMs: number): boolean =>
  everyMs !== undefined && everyMs < afterMs && nowMs - lastAtMs <= afterMs;

/** A workload whose pods keep landing on this node, each sooner after the last than `afterMs`. */
export function resetterOf(state: State, { subject }: Machine, afterMs: number): OwnerMoves | undefined {
  return movesByOwner(state.clocks.get(subject.name)?.moves ?? []).findLast((each) =>
    isResetting(each, afterMs, state.nowMs),
  );
}

/** The resetter of a node that runs nothing else, and so would be empty and gone without it. */
export function soleResetterOf(state: State, machine: Machine): OwnerMoves | undefined {
  const { pool, pods } = machine;
  const after = pool && (settingOf(state.facts.settings, pool, "emptyAfter") ?? pool.consolidateAfter);
  const resetter = typeof after === "number" ? resetterOf(state, machine, after) : undefined;
  if (!resetter) return undefined;
  const isOther = (pod: Pod) => ownerOf({ pod: keyOf(pod), owner: pod.owner }) !== resetter.owner;
  return pods.some((pod) => isWorkload(pod) && !isFinished(pod) && isOther(pod)) ? undefined : resetter;
}

/** The reason of a verdict, or what protects a pod from the drain that it tells of. */
export function causeOf({ reason, progress }: Verdict) {
  const hold = progress?.hold;
  return hold?.kind === "PodDisruptionBudget" || hold?.kind === "DoNotDisrupt" ? hold : reason;
}

/** What a verdict puts a node's idle capacity down to. Undefined where the node is needed, or not yet judged. */
export function culpritOf(state: State, machine: Machine, given: Verdict): Culprit | undefined {
  const { verdict, untilMs, due } = given;
  const pool = `NodePool ${machine.poolName ?? "(none)"}`;
  const of = (kind: BlockerKind, name = pool): Culprit => ({ kind, name });
  const resetting = (resetter: OwnerMoves | undefined) => resetter && of("ClockResets", resetter.owner);
  const ofPod = (key: string) => {
    const pod = state.pods.get(key);
    return pod ? workloadOf(pod) : `Pod ${key}`;
  };
  const inItsTurn = of(due ? "Leaving" : "Underutilized");
  const cause = causeOf(given);
  switch (cause.kind) {
    case "Empty":
    case "Unused":
    case "Underutilized":
    case "Unhealthy":
      return of(cause.kind);
    case "RepairAfter":
    case "RepairBreaker":
    case "Outage":
      return of("Unhealthy");
    case "ConsolidateAfter": {
      if (cause.setting === ANNOTATION.unusedAfter) return of("Unused");
      const isAlmostUp = cause.sinceMs + cause.afterMs <= state.nowMs + ALMOST_UP_MS;
      const clock = isAlmostUp
        ? of(cause.occupied ? "Underutilized" : "Empty")
        : of(cause.kind, `${pool} ${cause.setting}`);
      return resetting(resetterOf(state, machine, cause.afterMs)) ?? clock;
    }
    case "Policy":
      return resetting(soleResetterOf(state, machine)) ?? of(cause.kind, `${pool} ${cause.setting}`);
    // A budget that running drains use up, and a PDB at a passing zero, only set the pace.
    case "Budget":
      if (verdict === "wait" && untilMs === undefined) return cause.reason === "Empty" ? of("Empty") : inItsTurn;
      return of(cause.kind, `${pool} budgets[${cause.index}]`);
    case "PodDisruptionBudget":
      return verdict === "wait" ? inItsTurn : of(cause.kind, `PodDisruptionBudget ${cause.pdbs.join(", ")}`);
    case "DoNotDisrupt":
      return of(cause.kind, cause.pod === undefined ? `Nodes of ${pool}` : ofPod(cause.pod));
    case "PodStays":
    case "NotRestartable":
      return of(cause.kind, ofPod(cause.pod));
    case "AwaitingCompletion":
      return of("NotRestartable", ofPod(cause.pod));
    case "Paused":
      return of(cause.kind, `${pool} ${ANNOTATION.pause}`);
    case "Invalid":
      return of(cause.kind, `${cause.object} ${cause.key}`);
    case "ZonalShift":
      return of("Paused", `The zonal shift from ${cause.zone}`);
    case "Freeze":
      return of("Fleet", `Freeze ${cause.freeze}`);
    case "RolloutHalted":
      return of("Fleet", `Rollout ${cause.rollout}`);
    case "AwaitingHub":
      return of("Fleet", "The hub");
    case "Permit":
      return cause.reason === "Empty" ? of("Empty") : inItsTurn;
    case "Queued":
    case "BackOff":
    case "Surging":
    case "SurgeFailed":
    case "AwaitingReplacement":
      return inItsTurn;
    default:
      return verdict === "remove" ? of("Leaving") : undefined;
  }
}

/** Makes a function that gives up a share of a machine, on top of those before it, and says what the bill falls by. */
function saverOf(state: State): (machine: Machine, share: number) => number {
  const commitments = commitmentsOf(state);
  if (commitments.length === 0) return (machine, share) => Math.round((priceOf(state, machine) ?? 0) * share);
  const tab = tabOf(commitments, usagesOf(state));
  return (machine, share) => {
    const [before, usage] = [tab.uncoveredMicros, usageOfMachine(state, machine)];
    if (usage && !isPrepaid(machine)) tab.add(usage, -share);
    return Math.round(before - tab.uncoveredMicros);
  };
}

/**
 * What the idle part of each held node costs, by the blocker in its recorded verdict, largest first. It searches for
 * nothing, so it is cheap enough to run every few seconds, and it counts room that no repack could recover.
 */
export function wasteByBlocker(state: State): BlockerCost[] {
  const sums = new Map<string, Culprit & { nodeCount: number; micros: number }>();
  const savedBy = saverOf(state);
  for (const machine of machinesOf(state)) {
    const verdict = state.verdicts.get(subjectKey(machine.subject))?.verdict;
    const culprit = verdict && isBilled(machine) ? culpritOf(state, machine, verdict) : undefined;
    if (!culprit) continue;
    const share = culprit.kind === "Unhealthy" ? 1 : idleShareOf(machine);
    const sum = sums.get(culpritKey(culprit)) ?? { ...culprit, nodeCount: 0, micros: 0 };
    sum.nodeCount++;
    sum.micros += savedBy(machine, share);
    sums.set(culpritKey(culprit), sum);
  }
  return [...sums.values()]
    .filter(({ micros }) => micros > 0)
    .sort((a, b) => b.micros - a.micros)
    .map(({ micros, ...sum }) => ({ ...sum, ...rateOf(micros) }));
}
