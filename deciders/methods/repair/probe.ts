/** After an outage's first turn, no silent node is terminated until something shows that a new one would fare better. */
import { isTerminated, type Machine } from "../../../projections/machines.ts";
import { isReady } from "../../../schemas/objects/node.ts";
import type { Removal } from "../../../schemas/removal.ts";
import { HOUR, MINUTE } from "../../../schemas/values/time.ts";
import { LABEL } from "../../../schemas/well-known.ts";
import type { View } from "../../core/view.ts";
import { takenBy } from "../../offers/usage.ts";
import { RECONNECTS_WITHIN_MS } from "./clock.ts";

/** A repair that has launched nothing by now needs nothing, or can get nothing. */
const LAUNCHES_WITHIN_MS = 5 * MINUTE;
/** Longer than a pool rests after launches that failed to join, so the next is tried within it. */
const FAILURE_COUNTS_MS = 2 * HOUR;

const readyOf = ({ machines }: View): Machine[] =>
  machines.filter((machine) => machine.node !== undefined && isReady(machine.node) && !isTerminated(machine));

const areNeighbours = (a: Machine, b: Machine): boolean =>
  a.poolName === b.poolName || a.labels[LABEL.zone] === b.labels[LABEL.zone];

/** What has just let one node be heard may let the silent ones be heard next. */
const isSettled = (view: View, { node }: Machine): boolean =>
  view.reached((node?.conditions.Ready?.sinceMs ?? 0) + RECONNECTS_WITHIN_MS);

export const hasReadyNeighbour = (view: View, machine: Machine): boolean =>
  readyOf(view).some((other) => areNeighbours(machine, other) && isSettled(view, other));

/** Whether its pool's limits leave no room for another like it. */
function fillsPool({ machines }: View, machine: Machine): boolean {
  const standing = machines.filter((other) => other.poolName === machine.poolName && !isTerminated(other));
  return Object.entries(machine.pool?.limits ?? {}).some(
    ([name, limit]) =>
      [...standing, machine].reduce((sum, { node }) => sum + takenBy(node?.capacity ?? {}, name), 0) > limit,
  );
}

/**
 * Whether a repair waits in vain for a Ready neighbour, since none is being launched. It then goes on if its pods have
 * somewhere to go: to nodes elsewhere, or into the room that it frees under the pool's limits.
 */
export function isProbeOver(view: View, machine: Machine, { startedAtMs }: Removal): boolean {
  if (!view.reached(startedAtMs + LAUNCHES_WITHIN_MS)) return false;
  const ready = readyOf(view);
  if (ready.some((other) => areNeighbours(machine, other))) return false;
  const isAnyReady = ready.some((other) => isSettled(view, other));
  // With no Ready node at all, a launch in any pool is the test.
  const counts = ({ pool }: { pool?: string }) => !isAnyReady || pool === machine.poolName;
  const { launches, breakers } = view.state;
  const hasFailed = breakers
    .values()
    .some((row) => counts(row) && row.ask?.resource === undefined && !view.reached(row.lastAtMs + FAILURE_COUNTS_MS));
  if (hasFailed || launches.values().some(counts)) return false;
  return isAnyReady || fillsPool(view, machine);
}
