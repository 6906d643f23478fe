import type { Machine } from "../../projections/machines.ts";
import { TRIES_REST_MS } from "../../projections/removal.ts";
import { podRefOf } from "../../schemas/commands/common.ts";
import { actionKey } from "../../schemas/commands/index.ts";
import { isFinished, isTerminating, type Pod } from "../../schemas/objects/pod.ts";
import type { Tries } from "../../schemas/removal.ts";
import { SECOND, wholeSeconds } from "../../schemas/values/time.ts";
import { isTolerant } from "./pods.ts";
import type { View } from "./view.ts";

/** Each pod has one try by itself, and one with its replacement kept from starting. These are for bad luck. */
const SPARE_TRIES = 3;
const EVICTION_SEEN_WITHIN_MS = 10 * SECOND;

export const tolerantOn = ({ pods }: Machine): Pod[] =>
  pods.filter((pod) => isTolerant(pod) && !isFinished(pod) && !isTerminating(pod));

export const hasReturned = ({ removal }: Machine, pod: Pod): boolean =>
  isTolerant(pod) && (pod.createdAtMs ?? 0) >= wholeSeconds(removal?.taintedAtMs ?? Infinity);

/** A pod that has come back may go down with the node, unless it serves or is using its grace period. */
export const mayGoDown = (machine: Machine, pod: Pod): boolean =>
  hasReturned(machine, pod) && !pod.status.ready && !(isTerminating(pod) && pod.status.phase === "Running");

/** Whether it is terminating, or is about to be seen so. */
export function isOnItsWayOut(view: View, pod: Pod): boolean {
  if (isTerminating(pod)) return true;
  const key = actionKey({ type: "EvictPod", pod: podRefOf(pod), node: pod.status.nodeName ?? "" });
  const { action, outcome } = view.state.attempts.get(key) ?? {};
  if (action?.type !== "EvictPod" || action.pod.uid !== pod.uid) return false;
  return !outcome || (outcome.result === "done" && !view.reached(outcome.atMs + EVICTION_SEEN_WITHIN_MS));
}

/** The tries that still count: a rest, or a pod that has left for good, starts them afresh. */
export function triesOn(view: View, machine: Machine): Tries | undefined {
  const tries = view.state.tries.get(machine.subject.name);
  const counts = tries && tolerantOn(machine).length >= tries.fewest && !view.reached(tries.lastAtMs + TRIES_REST_MS);
  return counts ? tries : undefined;
}

/** A pod that is back and must leave, on a node whose tries are used up. */
export function podThatStays(view: View, machine: Machine): Pod | undefined {
  const tries = triesOn(view, machine);
  if (!tries || tries.started < 2 * tries.fewest + SPARE_TRIES) return undefined;
  return tolerantOn(machine).find((pod) => !mayGoDown(machine, pod) && !isOnItsWayOut(view, pod));
}
