import { setTimeout } from "node:timers/promises";

/** All time that the controller sees, so that a simulation can supply its own. */
export interface Clock {
  /** Wall time, which may jump. */
  nowMs(): number;
  /** For deadlines: never jumps, and has no meaning across processes. */
  monotonicMs(): number;
  /** Resolves after the delay, or as soon as `signal` aborts. Never rejects. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
  nowMs: () => Date.now(),
  monotonicMs: () => performance.now(),
  sleep: (ms, signal) => setTimeout(ms, undefined, { signal }).catch(() => undefined),
};
