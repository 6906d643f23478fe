/** A log's time can go back, at a `ClockStepped` record. Each later keyframe lists those places, so seeking still works. */
import type { SetBack } from "../schemas/clock-step.ts";
import type { EventOf } from "../schemas/records.ts";
import { SECOND } from "../schemas/values/time.ts";
import { peek } from "./codec.ts";
import type { Head } from "./log.ts";
import { keyframeData } from "./seek.ts";
import type { View } from "./store.ts";

/** A record's time for the purpose of finding it. It never decreases. */
export type TimeOf = (record: { seq: number; atMs: number }) => number;

async function setBacksIn(view: View): Promise<readonly SetBack[]> {
  for (let high = view.end; high > view.first; high -= view.stride) {
    let newest: ReturnType<typeof keyframeData>;
    for await (const lines of view.lines(Math.max(view.first, high - view.stride), high)) {
      for (const { bytes } of lines)
        if (peek(bytes)?.type === "KeyframeStarted") newest = keyframeData(bytes) ?? newest;
      if (view.hasWholeKeyframes) break;
    }
    if (newest) return newest.setBacks ?? [];
  }
  return [];
}

/** Records of a false future count as made at the moment that the time went back to. */
export async function timesIn(view: View): Promise<TimeOf> {
  const setBacks = await setBacksIn(view);
  return ({ seq, atMs }) => setBacks.reduce((ms, back) => (back.seq > seq ? Math.min(ms, back.atMs) : ms), atMs);
}

/** Up to this, records just keep the last one's time until the clock has caught up. */
const LARGEST_UNRECORDED_MS = 2 * SECOND;

/** What a writer must record if its time is behind the log's, or has just moved forward by `movedMs`. */
export function stepToRecord(
  head: Omit<Head, "hash">,
  nowMs: number,
  movedMs: number,
): EventOf<"ClockStepped"> | undefined {
  const byMs = head.atMs - nowMs > LARGEST_UNRECORDED_MS ? nowMs - head.atMs : Math.max(movedMs, 0);
  return head.seq > 0 && Math.abs(byMs) > LARGEST_UNRECORDED_MS ? { type: "ClockStepped", data: { byMs } } : undefined;
}
