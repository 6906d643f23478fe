import { SECOND } from "../schemas/values/time.ts";
import type { Clock } from "./clock.ts";

/** Lets `burst` callers through at once, and then `perSecond`, in the order in which they came. */
export class TokenBucket {
  /** Below zero while callers wait. */
  #tokens: number;
  #countedAtMs: number;

  constructor(
    private readonly clock: Clock,
    private readonly rate: { burst: number; perSecond: number },
  ) {
    this.#tokens = rate.burst;
    this.#countedAtMs = clock.monotonicMs();
  }

  async take(signal?: AbortSignal): Promise<void> {
    const { burst, perSecond } = this.rate;
    const nowMs = this.clock.monotonicMs();
    this.#tokens = Math.min(burst, this.#tokens + ((nowMs - this.#countedAtMs) * perSecond) / SECOND) - 1;
    this.#countedAtMs = nowMs;
    if (this.#tokens < 0) await this.clock.sleep(Math.ceil((-this.#tokens * SECOND) / perSecond), signal);
  }
}
