import type { CommandOf } from "../schemas/commands/index.ts";
import { keyOf } from "../schemas/objects/common.ts";
import { allowsSome, type Pdb } from "../schemas/objects/workloads.ts";
import type { EndPlan, EndTurn, Repack } from "../schemas/repack.ts";
import type { Reason } from "../schemas/verdicts.ts";
import { noteRepacked } from "./history.ts";
import { foldLaunchTransition } from "./launches.ts";
import { forgetSearches } from "./searches.ts";
import type { MutableState } from "./state.ts";

const DIGESTS_KEPT = 16;

export function startPlan(
  state: MutableState,
  id: string,
  { pool, remove, launch: all, launchNow = all.length, savingMicros, digest }: Repack,
): void {
  const [launch, later] = [all.slice(0, launchNow), all.slice(launchNow)];
  const claims = launch.map(({ claim }) => claim);
  state.plans.set(id, {
    id,
    pool,
    remove,
    savingMicros,
    digest,
    claims,
    movedAtMs: state.nowMs,
    started: [],
    ...(later.length > 0 && { later }),
  });
  foldLaunchTransition(state, id, { type: "Provision", launch });
}

export function notePlanRemoval(state: MutableState, plan: string, instanceId: string): void {
  state.plans.update(plan, (held) => ({
    ...held,
    movedAtMs: state.nowMs,
    started: [...held.started, instanceId],
    ...(held.later && { turns: [...(held.turns ?? []), { instanceId, startedAtMs: state.nowMs }] }),
  }));
}

export function notePlanLaunches(state: MutableState, { plan, launch }: CommandOf<"Provision">): void {
  const claims = launch.map(({ claim }) => claim);
  state.plans.update(plan ?? "", ({ later: before = [], turns, ...held }) => {
    const later = before.filter(({ claim }) => !claims.includes(claim));
    const rest = later.length > 0 && { later, turns: turns ?? [] };
    return { ...held, ...rest, claims: [...held.claims, ...claims], movedAtMs: state.nowMs };
  });
}

export function endTurn(state: MutableState, { plan, instanceId }: EndTurn): void {
  state.plans.update(plan, (held) => {
    const turn = held.turns?.find((each) => each.instanceId === instanceId);
    if (!turn) return held;
    const { turns = 0, totalMs = 0 } = held.pace ?? {};
    const pace = { turns: turns + 1, totalMs: totalMs + Math.max(state.nowMs - turn.startedAtMs, 0) };
    return { ...held, pace, turns: held.turns?.filter((each) => each !== turn) };
  });
}

export function notePlanRollBack(state: MutableState, instanceId: string, because: Reason): void {
  state.plans.update(state.removals.get(instanceId)?.plan ?? "", (plan) => ({
    ...plan,
    started: plan.started.filter((id) => id !== instanceId),
    undone: plan.undone ?? because,
  }));
}

export function endPlan(state: MutableState, { plan: id, because, predictedMicros, realisedMicros }: EndPlan): void {
  const plan = state.plans.get(id);
  if (!plan) return;
  state.plans.delete(id);
  forgetSearches(state, plan.pool);
  const isConsolidation = plan.remove.every(({ reason }) => reason.kind === "Underutilized");
  if (isConsolidation && plan.started.length > 0) noteRepacked(state, plan.pool);
  const isMiss = isConsolidation ? realisedMicros * 2 < predictedMicros : plan.started.length === 0;
  const { misses = 0, digests = [] } = state.setbacks.get(plan.pool) ?? {};
  // Only a move that the scheduler would not follow is bound to fail again.
  const undone = isConsolidation && because?.kind === "PodsDoNotFit" ? [plan.digest] : [];
  // A plan that gave way to new pods was not wrong, and earns only the shortest rest.
  const missed = because?.kind === "Nominated" ? 1 : misses + 1;
  state.setbacks.set(plan.pool, {
    misses: isMiss ? missed : 0,
    atMs: state.nowMs,
    digests: [...digests, ...undone].slice(-DIGESTS_KEPT),
    ...(isConsolidation && plan.undone?.kind === "PodsDoNotFit" && { gaveBack: true }),
  });
}

/** Keeps since when a PDB has allowed no eviction. Its own condition only seeds that. */
export function notePdb(state: MutableState, pdb: Pdb): void {
  const key = keyOf(pdb);
  const { status } = pdb;
  // In a dump, a status that is missing is estimated.
  if (status ? allowsSome(pdb) : state.facts.writer?.origin === "import") return state.pdbZeros.delete(key);
  if (!state.pdbZeros.has(key))
    state.pdbZeros.set(key, { sinceMs: Math.min(status?.noneSinceMs ?? state.nowMs, state.nowMs) });
}
