/**
 * The last tier of a drain. The scheduler may put a tolerant pod's replacement on the node that it has just left, and
 * often does, since that node is nearly empty. So such pods are evicted one by one, and again if they return, until a
 * moment comes at which none on the node is ready. The tries are counted, and end.
 */
import type { Machine } from "../projections/machines.ts";
import { TRIES_REST_MS } from "../projections/removal.ts";
import { podRefOf } from "../schemas/commands/common.ts";
import { actionKey } from "../schemas/commands/index.ts";
import { keyOf } from "../schemas/objects/common.ts";
import { isFinished, isTerminating, type Pod } from "../schemas/objects/pod.ts";
import type { Hold } from "../schemas/reasons/holds.ts";
import { isForced } from "../schemas/reasons/repack.ts";
import type { Tries } from "../schemas/removal.ts";
import { SECOND, wholeSeconds } from "../schemas/values/time.ts";
import { shieldsNothing, SHORTEST_DRAIN_MS } from "./drain-timing.ts";
import { attachedVolumes } from "./drain-volumes.ts";
import type { Pass } from "./pass.ts";
import { evictionHold, isTolerant } from "./pods.ts";

/** Each pod has one try by itself, and one with its replacement kept from starting. These are for bad luck. */
const SPARE_TRIES = 3;
const PENDING_EVICTIONS_APART_MS = SECOND;
/** Enough to outlast the usual grace period twice. */
const MOST_PENDING_EVICTIONS = 60;
const EVICTION_SEEN_WITHIN_MS = 10 * SECOND;

export const tolerantOn = ({ pods }: Machine): Pod[] =>
  pods.filter((pod) => isTolerant(pod) && !isFinished(pod) && !isTerminating(pod));

export const hasReturned = ({ removal }: Machine, pod: Pod): boolean =>
  isTolerant(pod) && (pod.createdAtMs ?? 0) >= wholeSeconds(removal?.taintedAtMs ?? Infinity);

/** A pod that has come back may go down with the node, unless it serves or is using its grace period. */
export const mayGoDown = (machine: Machine, pod: Pod): boolean =>
  hasReturned(machine, pod) && !pod.status.ready && !(isTerminating(pod) && pod.status.phase === "Running");

/** Whether it is terminating, or is about to be seen so. */
export function isOnItsWayOut(pass: Pass, pod: Pod): boolean {
  if (isTerminating(pod)) return true;
  const key = actionKey({ type: "EvictPod", pod: podRefOf(pod), node: pod.status.nodeName ?? "" });
  const { action, outcome } = pass.state.attempts.get(key) ?? {};
  if (action?.type !== "EvictPod" || action.pod.uid !== pod.uid) return false;
  return !outcome || (outcome.result === "done" && !pass.reached(outcome.atMs + EVICTION_SEEN_WITHIN_MS));
}

/** The tries that still count: a rest, or a pod that has left for good, starts them afresh. */
function triesOn(pass: Pass, machine: Machine): Tries | undefined {
  const tries = pass.state.tries.get(machine.subject.name);
  const counts = tries && tolerantOn(machine).length >= tries.fewest && !pass.reached(tries.lastAtMs + TRIES_REST_MS);
  return counts ? tries : undefined;
}

/** A pod that is back and must leave, on a node whose tries are used up. */
export function podThatStays(pass: Pass, machine: Machine): Pod | undefined {
  const tries = triesOn(pass, machine);
  if (!tries || tries.started < 2 * tries.fewest + SPARE_TRIES) return undefined;
  return tolerantOn(machine).find((pod) => !mayGoDown(machine, pod) && !isOnItsWayOut(pass, pod));
}

/**
 * A replacement that starts faster than its predecessor stops leaves no moment to terminate. Once the tries have shown
 * that, replacements that land here are evicted before they start, provided that this can lead to the end.
 */
function toKeepFromStarting(pass: Pass, machine: Machine, leaving: readonly Pod[]): Pod[] {
  const tries = triesOn(pass, machine);
  if (!tries || tries.started <= tries.fewest || tries.pending >= MOST_PENDING_EVICTIONS) return [];
  const canEnd = leaving.every((pod) => isOnItsWayOut(pass, pod) || !evictionHold(pass, pod));
  if (!canEnd || !pass.reached(tries.lastAtMs + PENDING_EVICTIONS_APART_MS)) return [];
  return tolerantOn(machine).filter(
    (pod) => mayGoDown(machine, pod) && pod.status.phase === "Pending" && !isOnItsWayOut(pass, pod),
  );
}

/** Which pods to evict now, where only these tolerant ones are left to go, or else what they wait for. */
export function tolerantTurn(pass: Pass, machine: Machine, leaving: readonly Pod[]): { pods: Pod[]; hold?: Hold } {
  const staying = podThatStays(pass, machine);
  if (staying) return { pods: [], hold: { kind: "PodStays", pod: keyOf(staying) } };
  const { reason, taintedAtMs = Infinity } = machine.removal ?? {};
  const present = leaving.filter((pod) => !isOnItsWayOut(pass, pod));
  // A drain that has only a minute or two cannot afford to take them singly.
  if (reason && (shieldsNothing(reason) || isForced(reason))) return { pods: present };

  const unstarted = toKeepFromStarting(pass, machine, leaving);
  if (present.length < leaving.length) return { pods: unstarted };
  // A try is wasted while something else still keeps the instance.
  const volumes = attachedVolumes(pass, machine);
  if (volumes || !pass.reached(taintedAtMs + SHORTEST_DRAIN_MS)) return { pods: [], hold: volumes };
  const oldestFirst = present.toSorted((a, b) => (a.createdAtMs ?? 0) - (b.createdAtMs ?? 0));
  const next = oldestFirst.find((pod) => !evictionHold(pass, pod)) ?? oldestFirst[0];
  return { pods: next ? [next, ...unstarted] : unstarted };
}
