import type { Machine } from "../../../projections/machines.ts";
import { podRefOf } from "../../../schemas/commands/common.ts";
import type { Action } from "../../../schemas/commands/index.ts";
import { isDaemon, isTerminating, type Pod } from "../../../schemas/objects/pod.ts";
import type { Hold } from "../../../schemas/reasons/holds.ts";
import { SECOND, wholeSeconds } from "../../../schemas/values/time.ts";
import { failureOf } from "../../core/attempts.ts";
import type { Context } from "../../core/context.ts";
import { evictionHold, podsToEvict, tierOf } from "../../core/evictions.ts";
import { isTolerant, podProtection, samplePods } from "../../core/pods.ts";
import { hasReturned, isOnItsWayOut, mayGoDown, tolerantOn } from "../../core/tolerant-pods.ts";
import { hardestFirst } from "../../scheduling/moves.ts";
import type { WorkflowContext } from "../context.ts";
import { awaitsRoom, holdForRoom, isPaced } from "./room.ts";
import { outageAmong, surge } from "./surges.ts";
import { drainDeadlineOf, lastEvictionMsOf } from "./timing.ts";
import { tolerantTurn } from "./tolerant.ts";

export interface DrainProgress {
  /** What the drain waits for. Absent once it is done. */
  hold?: Hold;
  /** Whether every pod that must leave is on its way, or is a DaemonSet's that nothing holds. */
  allGo: boolean;
}

const followsFreely = (context: Context, pod: Pod): boolean => isDaemon(pod) && !evictionHold(context, pod);

/** Whether it is clear from the start that no pod will hold the drain. */
export const isVacant = (context: Context, machine: Machine): boolean =>
  podsToEvict(context, machine).every((pod) => followsFreely(context, pod)) &&
  !machine.pods.some((pod) => podProtection(context, pod));

/** Deletes a pod at the last moment that leaves it its grace period. Returns whether that moment has come. */
function enforceDeadline(
  context: WorkflowContext,
  machine: Machine,
  pod: Pod,
  node: string,
  deadlineMs: number,
): boolean {
  const lastMomentMs = deadlineMs - pod.shape.gracePeriodMs;
  // To delete one that has come back since then would only bring the next.
  if (hasReturned(machine, pod) && (pod.createdAtMs ?? 0) >= wholeSeconds(lastMomentMs)) return false;
  if (!context.reached(lastMomentMs)) return false;
  const gracePeriodSeconds = Math.max(1, Math.floor((deadlineMs - context.state.nowMs) / SECOND));
  const endsInTime = (pod.status.deletedAtMs ?? Infinity) <= Math.max(deadlineMs, context.state.nowMs) + 2 * SECOND;
  if (!endsInTime) context.outbox.want({ type: "DeletePod", pod: podRefOf(pod), node, gracePeriodSeconds });
  return true;
}

/** Gives what holds the pod, or else whether it goes now: a repack may have it wait for a place. */
function evict(context: WorkflowContext, machine: Machine, pod: Pod, node: string): Hold | boolean {
  const admitted = context.gate.evictions.admit(pod, machine, {
    needsPlace: isPaced(machine),
    hasTime: !context.reached(lastEvictionMsOf(machine, pod)),
  });
  if (admitted === "surge") return surge(context, pod, node);
  if (admitted !== true) return admitted;
  const eviction: Action = {
    type: "EvictPod",
    pod: podRefOf(pod),
    node,
    unprotected: pod.doNotDisrupt === true ? undefined : pod.doNotDisrupt,
    service: context.gate.evictions.serviceSizeOf(pod),
    tolerant: isTolerant(pod) ? { onNode: tolerantOn(machine).length, started: !mayGoDown(machine, pod) } : undefined,
  };
  context.outbox.want(eviction);
  const failure = failureOf(context, eviction);
  if (!failure) context.gate.evictions.count(pod);
  return failure ?? true;
}

/** The first tier that still has pods. One that waits for room keeps only the daemons that it may need. */
function firstTier(pods: readonly Pod[], waiting: readonly Pod[]): Pod[] {
  const waitingTier = Math.min(...waiting.map(tierOf));
  const free = pods.filter((pod) => (isDaemon(pod) ? tierOf(pod) < waitingTier : !waiting.includes(pod)));
  const tier = Math.min(...free.map(tierOf));
  return free.filter((pod) => tierOf(pod) === tier);
}

/** Evicts the pods whose turn it is, and deletes those whose time is up. */
export function drain(context: WorkflowContext, machine: Machine, node: string): DrainProgress {
  const deadlineMs = drainDeadlineOf(machine) ?? Infinity;
  const pods = hardestFirst(podsToEvict(context, machine));
  if (pods.length === 0) {
    // A pod that is not evicted can still ask for the node to stay.
    const hold = context.reached(deadlineMs)
      ? undefined
      : machine.pods.map((pod) => podProtection(context, pod)).find(Boolean);
    return { hold, allGo: !hold };
  }
  const going = new Set(
    pods.filter((pod) => enforceDeadline(context, machine, pod, node, deadlineMs) || isTerminating(pod)),
  );
  const waiting = pods.filter((pod) => !going.has(pod) && awaitsRoom(context, machine, pod));
  const tier = firstTier(pods, waiting);
  const turn = tier.some(isTolerant) ? tolerantTurn(context, machine, tier) : { pods: tier };
  let { hold } = turn;
  // A tolerant pod is not asked twice, but has used its allowance all the same.
  for (const pod of tier.filter((each) => isTolerant(each) && !going.has(each) && isOnItsWayOut(context, each))) {
    context.gate.evictions.count(pod);
    going.add(pod);
  }
  for (const pod of turn.pods.filter((each) => !going.has(each))) {
    const result = evict(context, machine, pod, node);
    if (result === true) going.add(pod);
    else if (result) hold ??= result;
  }
  if (waiting.length > 0) hold ??= holdForRoom(machine, waiting);
  return {
    hold: hold ?? { kind: "Draining", pods: samplePods(pods), outage: outageAmong(context, machine, going) },
    allGo: !hold && pods.every((pod) => going.has(pod) || followsFreely(context, pod)),
  };
}
