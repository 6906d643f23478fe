import type { NodeClass } from "../schemas/objects/node-class.ts";
import type { NodePool } from "../schemas/objects/node-pool.ts";
import { sameValue } from "../schemas/values/canonical.ts";
import type { MutableState } from "./state.ts";

export const FAILURES_TO_TRIP = 2;

export function countFailure(state: MutableState, pool: string | undefined, claim: string): void {
  if (pool === undefined || !state.pools.has(pool)) return;
  const { failures = 0, trips = 0, lastAtMs = -Infinity } = state.breakers.get(pool) ?? {};
  // Nodes that were launched together and fail together are one trip.
  const isNewTrip = (state.launches.get(claim)?.startedAtMs ?? state.nowMs) >= lastAtMs;
  state.breakers.set(pool, {
    pool,
    failures: failures + 1,
    trips: failures < FAILURES_TO_TRIP ? 1 : trips + Number(isNewTrip),
    lastAtMs: state.nowMs,
    lastClaim: claim,
  });
}

// An edit may be the mend, so the pool gets to try again at once. Call these before the table is changed.

export function resetOnPoolEdit(state: MutableState, pool: NodePool): void {
  const before = state.pools.get(pool.name);
  if (!sameValue(before?.template, pool.template))
    for (const table of [state.breakers, state.setbacks]) table.delete(pool.name);
  if (before?.generation !== pool.generation || !sameValue(before?.settings, pool.settings)) {
    state.searches.deleteWhere((search) => search.pool === pool.name);
  }
}

export function resetOnClassEdit(state: MutableState, { name, digest }: NodeClass): void {
  if (state.classes.get(name)?.digest === digest) return;
  state.breakers.deleteWhere(({ pool }) => state.pools.get(pool)?.template.nodeClassRef.name === name);
}
