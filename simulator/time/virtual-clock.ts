import type { Clock } from "../../clients/clock.ts";
import type { VirtualTime } from "./virtual-time.ts";

/** One party's view of virtual time. */
export class VirtualClock implements Clock {
  readonly #bornAtMs: number;
  /** One listener a signal, however many sleep on it: listeners are slow to add and remove. */
  readonly #sleepers = new WeakMap<AbortSignal, Set<() => void>>();
  #skewMs = 0;

  constructor(private readonly time: VirtualTime) {
    this.#bornAtMs = time.nowMs;
  }

  nowMs(): number {
    return this.time.nowMs + this.#skewMs;
  }

  monotonicMs(): number {
    return this.time.nowMs - this.#bornAtMs;
  }

  /** Moves this party's wall time, either way. Its sleeps and its monotonic time go on as before. */
  jump(byMs: number): void {
    this.#skewMs += byMs;
  }

  /** As in Node, no sleep is shorter than a millisecond, so a loop of them cannot hold time still. */
  sleep(ms: number, signal?: AbortSignal): Promise<void> {
    if (signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const sleepers = signal && this.#sleepersOn(signal);
      const wake = () => {
        timer.cancel();
        sleepers?.delete(wake);
        resolve();
      };
      const timer = this.time.after(ms >= 1 ? ms : 1, wake);
      sleepers?.add(wake);
    });
  }

  #sleepersOn(signal: AbortSignal): Set<() => void> {
    const known = this.#sleepers.get(signal);
    if (known) return known;
    const sleepers = new Set<() => void>();
    this.#sleepers.set(signal, sleepers);
    signal.addEventListener("abort", () => sleepers.forEach((wake) => wake()), { once: true });
    return sleepers;
  }
}
