import { FAILURES_TO_TRIP } from "../../projections/breakers.ts";
import { rejectedKey } from "../../projections/state.ts";
import type { Breaker } from "../../schemas/launch.ts";
import { isEc2Class, type NodePool } from "../../schemas/objects/node-pool.ts";
import type { PoolObstacle } from "../../schemas/reasons/pending.ts";
import { settingOf } from "../../schemas/settings.ts";
import { formatTime, HOUR, MINUTE, wholeSeconds } from "../../schemas/values/time.ts";
import { pauseOf } from "../emptiness.ts";
import { offersOf } from "../offers/index.ts";
import type { Pass } from "../pass.ts";
import type { PoolOffers } from "../scheduling/plan-types.ts";
import { headroomOf } from "./usage.ts";

export const isTripped = (breaker: Breaker | undefined): breaker is Breaker =>
  (breaker?.failures ?? 0) >= FAILURES_TO_TRIP;

/** A tripped pool rests, longer each time, and then tries one node at a time until one joins. */
function breakerObstacle(pass: Pass, pool: NodePool): PoolObstacle | undefined {
  const breaker = pass.state.breakers.get(pool.name);
  if (!isTripped(breaker)) return undefined;
  const untilMs = breaker.lastAtMs + Math.min(5 * MINUTE * 2 ** Math.min(breaker.trips - 1, 4), HOUR);
  const cause = `its last ${breaker.failures} nodes never joined (the latest was ${breaker.lastClaim})`;
  if (!pass.reached(untilMs))
    return {
      kind: "LaunchBreaker",
      detail: `${cause}, so it rests until ${formatTime(wholeSeconds(untilMs))} or its next edit`,
    };
  return pass.state.launches.in(pool.name).some(({ plan, startedAtMs }) => plan && startedAtMs >= untilMs)
    ? { kind: "LaunchBreaker", detail: `${cause}, so it tries one at a time` }
    : undefined;
}

function ownObstacle(pass: Pass, pool: NodePool): PoolObstacle | undefined {
  const { state } = pass;
  const problem = state.rejected.get(rejectedKey("NodePool", pool.name))?.problem;
  if (problem) return { kind: "Invalid", detail: `${problem.field}: ${problem.message}` };
  if (pool.replicas !== undefined || !isEc2Class(pool.template.nodeClassRef))
    return { kind: "NotManaged", detail: "Kerf does not manage it" };
  if (pool.deletedAtMs !== undefined) return { kind: "Deleting", detail: "it is being deleted" };
  if (pauseOf(state, pool, "provisioning")) return { kind: "Paused", detail: "kerf.dev/pause stops provisioning" };
  return breakerObstacle(pass, pool);
}

export interface PoolStanding {
  name: string;
  obstacle?: PoolObstacle;
  /** Present where there is no obstacle. Computed on demand, since most passes have no pod to plan. */
  offering?: () => PoolOffers;
}

function standingOf(pass: Pass, pool: NodePool): PoolStanding {
  const { state } = pass;
  const { name } = pool;
  const obstacle = ownObstacle(pass, pool);
  if (obstacle) return { name, obstacle };
  // Offers come back by themselves when a sold-out one is forgotten.
  for (const { untilMs } of state.soldOut.values()) pass.reached(untilMs);
  const found = offersOf(state, pool);
  if ("problem" in found) return { name, obstacle: { kind: found.problem, detail: found.detail } };
  const offering = () => {
    const headroom = headroomOf(pass, pool);
    if (isTripped(state.breakers.get(name))) headroom.nodes = Math.min(headroom.nodes ?? 1, 1);
    return { pool, offers: found.offers, headroom, preferences: settingOf(state.facts.settings, pool, "preferences") };
  };
  return { name, offering };
}

/** Whether each pool can launch, those that were never readable included. */
export function poolStandings(pass: Pass): PoolStanding[] {
  const { pools, rejected } = pass.state;
  const unread = rejected.values().filter(({ kind, key }) => kind === "NodePool" && !pools.has(key));
  return [
    ...pools.values().map((pool) => standingOf(pass, pool)),
    ...unread.map(({ key, problem }) => ({
      name: key,
      obstacle: { kind: "Invalid", detail: `${problem.field}: ${problem.message}` } as const,
    })),
  ];
}
