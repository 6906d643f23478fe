/**
 * The last tier of a drain. The scheduler may put a tolerant pod's replacement on the node that it has just left, and
 * often does, since that node is nearly empty. So such pods are evicted one by one, and again if they return, until a
 * moment comes at which none on the node is ready. The tries are counted, and end.
 */
import type { Machine } from "../../../projections/machines.ts";
import { keyOf } from "../../../schemas/objects/common.ts";
import type { Pod } from "../../../schemas/objects/pod.ts";
import type { Hold } from "../../../schemas/reasons/holds.ts";
import { isForced } from "../../../schemas/reasons/repack.ts";
import { SECOND } from "../../../schemas/values/time.ts";
import type { Context } from "../../core/context.ts";
import { evictionHold } from "../../core/evictions.ts";
import { shieldsNothing } from "../../core/removal-reasons.ts";
import { isOnItsWayOut, mayGoDown, podThatStays, tolerantOn, triesOn } from "../../core/tolerant-pods.ts";
import { SHORTEST_DRAIN_MS } from "./timing.ts";
import { attachedVolumes } from "./volumes.ts";

const PENDING_EVICTIONS_APART_MS = SECOND;
/** Evictions of pending pods end after this many, which is twice the usual grace period. */
const MOST_PENDING_EVICTIONS = 60;

/**
 * A replacement that starts faster than its predecessor stops leaves no moment to terminate. Once the tries have shown
 * that, replacements that land here are evicted before they start, provided that this can lead to the end.
 */
function toKeepFromStarting(context: Context, machine: Machine, leaving: readonly Pod[]): Pod[] {
  const tries = triesOn(context, machine);
  if (!tries || tries.started <= tries.fewest || tries.pending >= MOST_PENDING_EVICTIONS) return [];
  const canEnd = leaving.every((pod) => isOnItsWayOut(context, pod) || !evictionHold(context, pod));
  if (!canEnd || !context.reached(tries.lastAtMs + PENDING_EVICTIONS_APART_MS)) return [];
  return tolerantOn(machine).filter(
    (pod) => mayGoDown(machine, pod) && pod.status.phase === "Pending" && !isOnItsWayOut(context, pod),
  );
}

/** Which pods to evict now, where only these tolerant ones are left to go, or else what they wait for. */
export function tolerantTurn(
  context: Context,
  machine: Machine,
  leaving: readonly Pod[],
): { pods: Pod[]; hold?: Hold } {
  const staying = podThatStays(context, machine);
  if (staying) return { pods: [], hold: { kind: "PodStays", pod: keyOf(staying) } };
  const { reason, taintedAtMs = Infinity } = machine.removal ?? {};
  const present = leaving.filter((pod) => !isOnItsWayOut(context, pod));
  // A drain that has only a minute or two cannot afford to take them singly.
  if (reason && (shieldsNothing(reason) || isForced(reason))) return { pods: present };

  const unstarted = toKeepFromStarting(context, machine, leaving);
  if (present.length < leaving.length) return { pods: unstarted };
  // A try is wasted while something else still keeps the instance.
  const volumes = attachedVolumes(context, machine);
  if (volumes || !context.reached(taintedAtMs + SHORTEST_DRAIN_MS)) return { pods: [], hold: volumes };
  const oldestFirst = present.toSorted((a, b) => (a.createdAtMs ?? 0) - (b.createdAtMs ?? 0));
  const next = oldestFirst.find((pod) => !evictionHold(context, pod)) ?? oldestFirst[0];
  return { pods: next ? [next, ...unstarted] : unstarted };
}
