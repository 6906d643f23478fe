import type { CommandOf } from "../schemas/commands/index.ts";
import type { Result } from "../schemas/decisions.ts";
import { countFailure } from "./breakers.ts";
import { notePlanRemoval } from "./repack.ts";
import type { MutableState } from "./state.ts";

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
  }));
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
