import { StateBuilder } from "../../projections/state-builder.ts";
import { usageOf } from "../../projections/usage.ts";
import { SECOND, wholeSeconds } from "../../schemas/values/time.ts";
import type { Usage } from "../../schemas/waste.ts";
import type { Moment } from "../source.ts";

const POINTS = 60;

/** Up to sixty times from `sinceMs` to `untilMs`, evenly spaced and at least a second apart. */
export function sampleTimes(sinceMs: number, untilMs: number): number[] {
  const steps = Math.min(POINTS - 1, Math.floor((untilMs - sinceMs) / SECOND));
  const between = (step: number) => Math.max(wholeSeconds(sinceMs + ((untilMs - sinceMs) * step) / steps), sinceMs);
  return [...Array.from({ length: Math.max(steps, 0) }, (_, step) => between(step)), untilMs];
}

/** When a log first has a whole state that lists the cluster. Undefined if it never has. */
export async function firstKnownMs(moment: Moment): Promise<number | undefined> {
  const builder = new StateBuilder();
  for await (const records of moment.history()) {
    for (const record of records) {
      builder.add(record);
      const { state } = builder;
      if (state && record.type === "Tick" && !state.lost.has("Node") && !state.lost.has("Pod")) return record.atMs;
    }
  }
  return undefined;
}

/** Capacity against requests up to a moment, at its prices. */
export async function usageSeries(moment: Moment, sinceMs = -Infinity, signal?: AbortSignal): Promise<Usage[]> {
  const { facts, nowMs } = moment.state;
  if (!moment.isRecorded) return [];
  const firstMs = sinceMs >= nowMs ? nowMs : await firstKnownMs(moment);
  if (firstMs === undefined) return [];
  const times = sampleTimes(Math.max(sinceMs, firstMs), nowMs).slice(0, -1);
  const series: Usage[] = [];

  /** Stops once it has passed two keyframes between samples, since to seek the next one is then quicker. */
  async function sampleFrom(fromMs: number): Promise<void> {
    const builder = new StateBuilder();
    const sampleBefore = (atMs: number) => {
      for (let next; builder.state && (next = times[series.length]) !== undefined && next < atMs;)
        series.push(usageOf({ ...builder.state, facts, nowMs: next }));
    };
    let keyframes = 0;
    for await (const records of moment.history(fromMs)) {
      signal?.throwIfAborted();
      for (const record of records) {
        const before = series.length;
        sampleBefore(record.atMs);
        if (series.length > before) keyframes = 0;
        if (record.type === "KeyframeEnded" && record.atMs > fromMs) keyframes++;
        if (series.length === times.length || (keyframes > 1 && times[series.length] !== fromMs)) return;
        builder.add(record);
      }
    }
    sampleBefore(Infinity);
    // With no state to sample there is no use in asking again.
    times.length = series.length;
  }

  for (let next; (next = times[series.length]) !== undefined;) await sampleFrom(next);
  return [...series, usageOf(moment.state)];
}
