import { latest } from "../../schemas/memo.ts";
import type { Budget } from "../../schemas/objects/node-pool.ts";
import { nextFiring } from "../../schemas/values/schedule.ts";
import { DAY } from "../../schemas/values/time.ts";

/** Windows that overlap for longer than this are taken never to end. */
const HORIZON_MS = 32 * DAY;
const MOST_HOPS = 200;
const GAPS_KEPT = 8;

type Window = NonNullable<Budget["window"]>;

const lastGaps = latest<{ fromMs: number; firingMs: number | undefined }[]>();

/** Cron arithmetic in a time zone is slow, and pass after pass asks about the same few gaps between firings. */
function firingsOf(window: Window, timezone: string): (afterMs: number) => number | undefined {
  const gaps = lastGaps(window, [timezone], () => []);
  return (afterMs) => {
    const known = gaps.find(({ fromMs, firingMs = Infinity }) => fromMs <= afterMs && afterMs < firingMs);
    if (known) return known.firingMs;
    const firingMs = nextFiring(window.schedule, timezone, afterMs);
    if (gaps.push({ fromMs: afterMs, firingMs }) > GAPS_KEPT) gaps.shift();
    return firingMs;
  };
}

/** Whether a scheduled budget is active, and when that next changes, if it does. */
export function windowAt(window: Window, timezone: string, nowMs: number): { active: boolean; changesAtMs?: number } {
  const { durationMs } = window;
  const firingAfter = firingsOf(window, timezone);
  /** A firing no later than `atMs` and less than `withinMs` before it. */
  const recentFiring = (atMs: number, withinMs: number): number | undefined => {
    const firing = firingAfter(atMs - withinMs);
    return firing !== undefined && firing <= atMs ? firing : undefined;
  };
  if (recentFiring(nowMs, durationMs) === undefined) return { active: false, changesAtMs: firingAfter(nowMs) };

  for (let atMs = nowMs, hops = 0; hops < MOST_HOPS && atMs < nowMs + HORIZON_MS; hops++) {
    // A firing in the later half of the window makes for a long hop, where there is one.
    const firing = recentFiring(atMs, Math.floor(durationMs / 2)) ?? recentFiring(atMs, durationMs);
    if (firing === undefined) return { active: true, changesAtMs: atMs };
    atMs = firing + durationMs;
  }
  return { active: true };
}
