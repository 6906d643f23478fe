import type { Clock } from "../../clients/clock.ts";
import { messageOf } from "../../schemas/errors.ts";

/**
 * How long the log has been away, less how long it has been back. So one that flaps but is mostly down still calls for
 * the lifeboat, and one that fails again just after a return is not waited for as long.
 */
export class Outage {
  /** While the log is away: since when by the wall clock, and why. */
  present: { sinceMs: number; cause: string } | undefined;
  #awayMs = 0;
  #asOfMs: number;

  constructor(
    private readonly clock: Clock,
    private readonly limitMs: number,
  ) {
    this.#asOfMs = clock.monotonicMs();
  }

  /** Zero once the lifeboat is due. */
  get leftMs(): number {
    this.#advance();
    return this.limitMs - this.#awayMs;
  }

  noteFailure(error: unknown): void {
    this.#advance();
    this.present = { sinceMs: this.present?.sinceMs ?? Math.floor(this.clock.nowMs()), cause: messageOf(error) };
  }

  /** Only a new record shows that the log works: one that can be read may still refuse every append. */
  noteRecord(): void {
    this.#advance();
    this.present = undefined;
  }

  #advance(): void {
    const passedMs = this.clock.monotonicMs() - this.#asOfMs;
    this.#awayMs = Math.min(Math.max(0, this.#awayMs + (this.present ? passedMs : -passedMs)), this.limitMs);
    this.#asOfMs += passedMs;
  }
}
