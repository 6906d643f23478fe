/** Where a pool's demand is heading. */
import { SAMPLE_MS, sampleStartOf } from "../../projections/history.ts";
import type { DemandSpan } from "../../schemas/history.ts";
import type { NodePool } from "../../schemas/objects/node-pool.ts";
import { HOUR } from "../../schemas/values/time.ts";
import { bootMsOf, demandOf, spansOf, spansSince } from "./history.ts";
import type { View } from "./view.ts";

/** A trend is looked for over this many boots, twice: from a rise of minutes to a wave of a day. */
const TREND_SCALES = [1, 4, 16];
/** Fewer steps than this may be one burst that fell across two samples. */
const FEWEST_STEPS = 3;
/** A pool that has stood still for this long has no free moves to wait for. It covers a wave of a day. */
const REMEMBERED_MS = 26 * HOUR;

/** How much demand is expected to add. */
export interface Rise {
  perBoot: number;
  inAll: number;
}

const levelAt = (spans: readonly DemandSpan[], atMs: number): number => spansSince(spans, atMs)[0]?.high ?? 0;

/** Compares the two halves of a stretch of time that ends now. */
function riseOver(spans: readonly DemandSpan[], nowMs: number, halfMs: number, bootMs: number): Rise | undefined {
  const [start = 0, middle = 0, end = 0] = [2, 1, 0].map((back) => levelAt(spans, nowMs - back * halfMs));
  let [steps, highest] = [0, start];
  for (const { high } of spansSince(spans, nowMs - 2 * halfMs))
    if (high > highest) [steps, highest] = [steps + 1, high];
  const [early, late] = [middle - start, end - middle];
  // Demand that has fallen back from its peak has stopped rising.
  if (early <= 0 || late <= 0 || steps < FEWEST_STEPS || highest - end > late / 2) return undefined;
  // A rise that slows is expected to go on slowing. One that does not is expected to add as much again.
  const pace = Math.min(late / early, 1) ** 2;
  return { perBoot: (pace * Math.min(late, 2 * early) * bootMs) / halfMs, inAll: pace * (end - start) };
}

/** How a pool's demand is rising, if it keeps rising. */
export function riseOf({ state, reached }: View, pool: NodePool): Rise | undefined {
  const spans = spansOf(state, pool);
  const nowMs = sampleStartOf(state.nowMs);
  const bootMs = bootMsOf(state, pool);
  const changedAtMs = spans.at(-1)?.fromMs ?? 0;
  const halves = TREND_SCALES.map((scale) => scale * Math.max(bootMs, 2 * SAMPLE_MS)).filter(
    // A rise that has paused for half of a half has ended at that scale.
    (halfMs) => nowMs - changedAtMs <= halfMs / 2,
  );
  if (spans.length <= FEWEST_STEPS || halves.length === 0) return undefined;
  reached(nowMs + SAMPLE_MS);
  const rises = halves.flatMap((halfMs) => riseOver(spans, nowMs, halfMs, bootMs) ?? []);
  const [shortest] = rises;
  if (!shortest) return undefined;

  const demand = demandOf(state, pool);
  // Demand is not expected to pass an earlier peak until it has.
  const toPeak = Math.max(...spans.map(({ high }) => high)) - demand || Infinity;
  const inAll = Math.min(Math.max(...rises.map((rise) => rise.inAll)), toPeak);
  // A long trend says nothing of the next boot where the last one saw no rise.
  const lately = Math.max(demand - levelAt(spans, nowMs - bootMs), 0);
  return { perBoot: Math.min(Math.round(shortest.perBoot), lately, inAll), inAll };
}

/** Whether demand is at its lowest for some steps, and its next step is not overdue. */
export function hasKeptFalling({ state }: View, pool: NodePool): boolean {
  const last = spansOf(state, pool).slice(-FEWEST_STEPS - 1);
  const [, first] = last;
  const latest = last.at(-1);
  if (!first || !latest || last.length <= FEWEST_STEPS) return false;
  const isLowest = last.every(({ low }) => low >= latest.low);
  return isLowest && sampleStartOf(state.nowMs) - latest.fromMs <= latest.fromMs - first.fromMs;
}

/** How far demand may fall: to the lowest that it has lately been. Undefined in a pool that has hardly moved. */
export function expectedFallOf({ state, reached }: View, pool: NodePool): number | undefined {
  const spans = spansOf(state, pool);
  const isMoving = spans.length > FEWEST_STEPS && !reached((spans.at(-FEWEST_STEPS)?.fromMs ?? 0) + REMEMBERED_MS);
  if (!isMoving) return undefined;
  const lately = spansSince(spans, (spans.at(-1)?.fromMs ?? 0) - REMEMBERED_MS);
  return demandOf(state, pool) - Math.min(...lately.map(({ low }) => low));
}
