import { setImmediate } from "node:timers/promises";
import { onTestFinished } from "vitest";
import type { Clock } from "../../clients/clock.ts";
import type { ProducerContext } from "../../producers/producer.ts";
import type { Observation } from "../../schemas/observations.ts";

export const START_MS = Date.parse("2027-01-04T09:00:00Z");

/** A clock that moves only when told to. */
export function virtualClock() {
  let elapsedMs = 0;
  const sleepers = new Set<{ untilMs: number; wake(): void }>();
  const clock: Clock = {
    nowMs: () => START_MS + elapsedMs,
    monotonicMs: () => elapsedMs,
    sleep: (ms, signal) =>
      new Promise((resolve) => {
        const wake = () => {
          sleepers.delete(sleeper);
          signal?.removeEventListener("abort", wake);
          resolve();
        };
        const sleeper = { untilMs: elapsedMs + ms, wake };
        sleepers.add(sleeper);
        signal?.addEventListener("abort", wake);
        if (signal?.aborted) wake();
      }),
  };
  async function advance(ms: number) {
    const endMs = elapsedMs + ms;
    for (;;) {
      await setImmediate();
      const [next] = [...sleepers].sort((a, b) => a.untilMs - b.untilMs);
      if (!next || next.untilMs > endMs) break;
      elapsedMs = next.untilMs;
      next.wake();
    }
    elapsedMs = endMs;
  }
  return { clock, advance };
}

/** A context in virtual time. `after(ms)` lets that time pass, and gives what has been emitted since the last call. */
export function virtualContext() {
  const { clock, advance } = virtualClock();
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const events: Observation[] = [];
  const context: ProducerContext = {
    clock,
    signal: stop.signal,
    emit: (emitted) => void events.push(...emitted),
    drained: async () => undefined,
  };
  return { context, stop, after: (ms: number) => advance(ms).then(() => events.splice(0)) };
}

/** An event in a few words: its type, and whichever of these fields it has. */
export function brief({ type, data }: Observation): string {
  const { name, key, id, state, cause, liveIn } = data as Record<string, unknown>;
  return [type, name, key, id, state, cause, liveIn].filter(Boolean).join(" ").trim();
}
