import type { Budget } from "../schemas/objects/node-pool.ts";
import { nextFiring } from "../schemas/values/schedule.ts";
import { DAY } from "../schemas/values/time.ts";

/** Windows that overlap for longer than this are taken never to end. */
const HORIZON_MS = 32 * DAY;
const MOST_HOPS = 200;

/** Whether a scheduled budget is active, and when that next changes, if it does. */
export function windowAt(
  { schedule, durationMs }: NonNullable<Budget["window"]>,
  timezone: string,
  nowMs: number,
): { active: boolean; changesAtMs?: number } {
  /** A firing no later than `atMs` and less than `withinMs` before it. */
  const recentFiring = (atMs: number, withinMs: number): number | undefined => {
    const firing = nextFiring(schedule, timezone, atMs - withinMs);
    return firing !== undefined && firing <= atMs ? firing : undefined;
  };
  if (recentFiring(nowMs, durationMs) === undefined)
    return { active: false, changesAtMs: nextFiring(schedule, timezone, nowMs) };

  for (let atMs = nowMs, hops = 0; hops < MOST_HOPS && atMs < nowMs + HORIZON_MS; hops++) {
    // A firing in the later half of the window makes for a long hop, where there is one.
    const firing = recentFiring(atMs, Math.floor(durationMs / 2)) ?? recentFiring(atMs, durationMs);
    if (firing === undefined) return { active: true, changesAtMs: atMs };
    atMs = firing + durationMs;
  }
  return { active: true };
}
