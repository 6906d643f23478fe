import type { CommandOf } from "../schemas/commands/index.ts";
import type { Result } from "../schemas/decisions.ts";
import { isFinished, type Pod } from "../schemas/objects/pod.ts";
import { HOUR } from "../schemas/values/time.ts";
import { countFailure } from "./breakers.ts";
import { notePlanRemoval } from "./repack.ts";
import type { MutableState } from "./state.ts";

/** Tries are forgotten this long after the last. */
export const TRIES_REST_MS = 6 * HOUR;

export const longestGraceOf = (pods: readonly Pod[]): number =>
  Math.max(0, ...pods.map((pod) => (isFinished(pod) ? 0 : pod.shape.gracePeriodMs)));

export function startRemovals(state: MutableState, id: string, { remove, plan }: CommandOf<"Disrupt">): void {
  for (const target of remove) {
    if (target.reason.kind === "NeverReady")
      countFailure(state, target.pool, target.claim ?? target.instanceId, target.reason.ask);
    if (plan !== undefined) notePlanRemoval(state, plan, target.instanceId);
    const times = { startedAtMs: state.nowMs, stepAtMs: state.nowMs };
    state.removals.set(target.instanceId, { ...target, ...times, id, plan, step: "taint", notFound: 0 });
  }
}

export function advanceRemoval(state: MutableState, { instanceId, step }: CommandOf<"AdvanceRemoval">): void {
  state.removals.update(instanceId, (removal) => ({
    ...removal,
    step,
    stepAtMs: state.nowMs,
    taintedAtMs: step === "taint" ? undefined : (removal.taintedAtMs ?? state.nowMs),
    ...(removal.taintedAtMs === undefined && {
      longestGraceMs: longestGraceOf(state.pods.in(removal.node)),
      absent: removal.absent && { ...removal.absent, sinceTaintMs: 0 },
    }),
  }));
}

export function noteRoom(state: MutableState, { instanceId, pods }: CommandOf<"NoteRoom">): void {
  state.removals.update(instanceId, (removal) => {
    const left = state.pods.in(removal.node).filter(({ uid }) => removal.withRoom?.includes(uid));
    return { ...removal, withRoom: [...left.map(({ uid }) => uid), ...pods] };
  });
}

/** Tries outlast a removal that is rolled back, so that the next does not begin them all over at once. */
export function countTry({ tries, nodes, nowMs }: MutableState, { node, tolerant }: CommandOf<"EvictPod">): void {
  if (!tolerant || !nodes.has(node)) return;
  const before = tries.get(node);
  const goesOn = before && tolerant.onNode >= before.fewest && nowMs < before.lastAtMs + TRIES_REST_MS;
  const { fewest, started, pending } = goesOn ? before : { fewest: tolerant.onNode, started: 0, pending: 0 };
  tries.set(node, {
    fewest,
    started: started + Number(tolerant.started),
    pending: pending + Number(!tolerant.started),
    lastAtMs: nowMs,
  });
}

export function noteTermination(state: MutableState, instanceId: string, { result, code }: Result): void {
  if (result === "failed" && code !== "InvalidInstanceID.NotFound") return;
  const answer = ({ done: "accepted", unknown: "unknown", failed: "not-found" } as const)[result];
  state.removals.update(instanceId, (removal) => {
    const earlier = removal.terminate?.result;
    if (earlier === "accepted" || (earlier === "not-found" && answer === earlier)) return removal;
    return { ...removal, terminate: { result: answer, atMs: state.nowMs }, notFound: 0 };
  });
}

export function countNotFound(state: MutableState, instanceId: string): void {
  state.removals.update(instanceId, (removal) => ({ ...removal, notFound: removal.notFound + 1 }));
}

export function resetNotFound(state: MutableState, instanceId: string): void {
  state.removals.update(instanceId, (removal) => ({ ...removal, notFound: 0 }));
}
