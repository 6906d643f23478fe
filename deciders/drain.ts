import { isDeleting, type Machine } from "../projections/machines.ts";
import { podRefOf } from "../schemas/commands/common.ts";
import type { Action } from "../schemas/commands/index.ts";
import { keyOf } from "../schemas/objects/common.ts";
import { isFinished, isStatic, isTerminating, isWorkload, type Pod } from "../schemas/objects/pod.ts";
import { sampleOf, type Hold } from "../schemas/reasons/holds.ts";
import { isForced } from "../schemas/reasons/repack.ts";
import { MINUTE, SECOND, wholeSeconds } from "../schemas/values/time.ts";
import type { Pass } from "./pass.ts";
import { isActive, podProtection, ridesOut, samplePods, tierOf } from "./pods.ts";
import { forcedDeadlineOf } from "./drain-timing.ts";
import { hardestFirst } from "./repack/room.ts";

/** How long a forced drain still asks, before it deletes. */
const LAST_CHANCE_MS = MINUTE;

/**
 * A pod that tolerates the taint can come straight back. A DaemonSet's always would, so it stays. A workload's is asked
 * to leave once, and only one created after the node was tainted goes down with it.
 */
function mustLeave(pod: Pod, taintedAtMs = Infinity): boolean {
  if (isStatic(pod)) return false;
  return !ridesOut(pod) || (isWorkload(pod) && (pod.createdAtMs ?? 0) < wholeSeconds(taintedAtMs));
}

export const podsToEvict = (pass: Pass, { pods, removal }: Machine): Pod[] =>
  pods.filter((pod) => mustLeave(pod, removal?.taintedAtMs) && isActive(pass, pod));

/** When the pods must be gone, whatever protects them. Only the user, a repair or an interruption sets one. */
export function drainDeadlineOf(machine: Machine): number | undefined {
  const deadlines = [usersDeadlineOf(machine), forcedDeadlineOf(machine)].filter((atMs) => atMs !== undefined);
  return deadlines.length > 0 ? Math.min(...deadlines) : undefined;
}

function usersDeadlineOf({ claim, node, removal, pods }: Machine): number | undefined {
  if (claim?.drainDeadlineMs !== undefined) return claim.drainDeadlineMs;
  const reason = removal?.reason;
  // A taint that came off, as in a hand-back to Karpenter, starts the drain anew.
  const drainingSinceMs = removal?.taintedAtMs;
  if (drainingSinceMs !== undefined && reason?.kind === "Expired" && reason.forced) {
    return drainingSinceMs + LAST_CHANCE_MS + Math.max(0, ...pods.map(({ shape }) => shape.gracePeriodMs));
  }
  // Consolidation gives way rather than force anything, and expiry has its own time to.
  const isPatient = reason?.kind === "Underutilized" || reason?.kind === "Expired";
  const fromMs = claim?.deletedAtMs ?? node?.deletedAtMs ?? (isPatient ? undefined : drainingSinceMs);
  const graceMs = claim?.terminationGracePeriodMs;
  return fromMs === undefined || graceMs === undefined ? undefined : fromMs + graceMs;
}

/** Deletes a pod at the last moment that leaves it its grace period. Returns whether that moment has come. */
function enforceDeadline(pass: Pass, pod: Pod, node: string, deadlineMs: number): boolean {
  if (!pass.reached(deadlineMs - pod.shape.gracePeriodMs)) return false;
  const gracePeriodSeconds = Math.max(1, Math.floor((deadlineMs - pass.state.nowMs) / SECOND));
  const endsInTime = (pod.status.deletedAtMs ?? Infinity) <= Math.max(deadlineMs, pass.state.nowMs) + 2 * SECOND;
  if (!endsInTime) pass.want({ type: "DeletePod", pod: podRefOf(pod), node, gracePeriodSeconds });
  return true;
}

/** A plan never evicts a pod that has nowhere to go. A drain that must finish does. */
const isPaced = (machine: Machine): boolean =>
  machine.removal?.plan !== undefined && !isDeleting(machine) && !isForced(machine.removal.reason);

function evict(pass: Pass, machine: Machine, pod: Pod, node: string): Hold | undefined {
  const hold = podProtection(pass, pod) ?? pass.allowances.hold(pod);
  if (hold && isPaced(machine)) pass.pacing.reserve(pod, machine);
  if (hold) return hold;
  if (isPaced(machine) && !pass.pacing.admit(pod, machine)) return undefined;
  const eviction: Action = {
    type: "EvictPod",
    pod: podRefOf(pod),
    node,
    unprotected: pod.doNotDisrupt === true ? undefined : pod.doNotDisrupt,
  };
  pass.want(eviction);
  // An eviction in flight has used its allowance too, though the PDB's status may not show it yet.
  const failure = pass.failureOf(eviction);
  if (!failure) pass.allowances.spend(pod);
  return failure;
}

/** Evicts the first tier that still has pods. Gives what the drain waits for, or nothing once it is done. */
export function drain(pass: Pass, machine: Machine, node: string): Hold | undefined {
  const deadlineMs = drainDeadlineOf(machine);
  const pods = hardestFirst(podsToEvict(pass, machine));
  const tier = Math.min(...pods.map(tierOf));
  let hold: Hold | undefined;
  for (const pod of pods) {
    if (deadlineMs !== undefined && enforceDeadline(pass, pod, node, deadlineMs)) continue;
    if (tierOf(pod) !== tier || isTerminating(pod)) continue;
    const podHold = evict(pass, machine, pod, node);
    hold ??= podHold;
  }
  if (pods.length > 0) return hold ?? { kind: "Draining", pods: samplePods(pods) };
  // A pod that is not evicted can still ask for the node to stay.
  if (deadlineMs !== undefined && pass.reached(deadlineMs)) return undefined;
  return machine.pods.map((pod) => podProtection(pass, pod)).find(Boolean);
}

/** Volumes that must detach first. Those of pods that stay on the node never will, and are not waited for. */
export function attachedVolumes({ state }: Pass, { node, pods }: Machine): Hold | undefined {
  const attachments = state.attachments.in(node?.name);
  if (attachments.length === 0) return undefined;
  const pinned = new Set(
    pods
      .filter((pod) => !isFinished(pod))
      .flatMap(({ namespace, volumeClaims = [] }) =>
        volumeClaims.map((name) => state.volumeClaims.get(keyOf({ namespace, name }))?.volumeName),
      ),
  );
  const awaited = attachments.flatMap(({ volumeName }) =>
    volumeName === undefined || pinned.has(volumeName) ? [] : [volumeName],
  );
  return awaited.length > 0 ? { kind: "VolumesAttached", volumes: sampleOf(awaited) } : undefined;
}
