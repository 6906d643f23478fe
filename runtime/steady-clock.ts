import type { Clock } from "../clients/clock.ts";
import { HOUR, SECOND } from "../schemas/values/time.ts";

/** Clocks that differ by less agree. The API server tells its time only to the second. */
const AGREE_WITHIN_MS = 5 * SECOND;
/** One odd answer moves nothing. */
const CONFIRMED_AFTER_MS = 30 * SECOND;
/** A false time that is too late ends nodes, and one that is too early only delays. So a later one must last. */
const LATER_AFTER_MS = HOUR;

const agree = (aMs: number, bMs: number): boolean => Math.abs(aMs - bMs) <= AGREE_WITHIN_MS;

/** How far each clock is ahead of Kerf's time. */
export interface Skews {
  host: number;
  reference?: number;
}

/**
 * Kerf's time. It is set once and then runs on the monotonic clock, so a step of the host's clock does not reach it.
 * It moves only in `review`, towards a reference: the clock whose timestamps Kerf compares with its own.
 */
export class SteadyClock implements Clock {
  /** Each offset is a time less the monotonic clock's, and so stays the same until that time steps. */
  #offsetMs: number;
  /** The host's offset when it last agreed with Kerf's time. */
  #trustedOffsetMs: number;
  #isSet = false;
  /** Where the reference has been pointing, and since when. */
  #pull?: { offsetMs: number; sinceMs: number };
  #isDisputed = false;

  /** `referenceMs` gives undefined while the reference is not heard from. Without one, the host's clock serves. */
  constructor(
    private readonly host: Clock,
    private readonly onDispute: (skews: Skews) => void,
    private readonly referenceMs: () => number | undefined = () => host.nowMs(),
  ) {
    this.#offsetMs = this.#trustedOffsetMs = host.nowMs() - host.monotonicMs();
  }

  nowMs(): number {
    return Math.floor(this.host.monotonicMs() + this.#offsetMs);
  }

  monotonicMs(): number {
    return this.host.monotonicMs();
  }

  sleep(ms: number, signal?: AbortSignal): Promise<void> {
    return this.host.sleep(ms, signal);
  }

  get skews(): Skews {
    const [nowMs, referenceMs] = [this.nowMs(), this.referenceMs()];
    return { host: this.host.nowMs() - nowMs, reference: referenceMs === undefined ? undefined : referenceMs - nowMs };
  }

  /** Compares the clocks, and returns how far Kerf's time has moved. `loggedAtMs` is the time of the log's last record. */
  review(loggedAtMs: number | undefined): number {
    const [monotonicMs, hostMs, referenceMs] = [this.monotonicMs(), this.host.nowMs(), this.referenceMs()];
    if (referenceMs === undefined) {
      this.#pull = undefined;
      this.#noteDispute();
      return 0;
    }
    const before = this.#offsetMs;
    // Of two clocks that agree, the host's is the finer.
    const wantedMs = agree(hostMs, referenceMs) ? hostMs : referenceMs;
    if (!this.#isSet) {
      const isHostPlausible = loggedAtMs !== undefined && hostMs >= loggedAtMs - AGREE_WITHIN_MS;
      this.#offsetMs = (isHostPlausible ? Math.min(hostMs, wantedMs) : wantedMs) - monotonicMs;
      this.#isSet = true;
    } else if (this.#isConvinced(wantedMs - monotonicMs, wantedMs === hostMs)) this.#offsetMs = wantedMs - monotonicMs;
    if (agree(hostMs, this.nowMs())) this.#trustedOffsetMs = hostMs - monotonicMs;
    this.#noteDispute();
    return Math.round(this.#offsetMs - before);
  }

  /** Tells of each once, though a skew may hover at the limit. */
  #noteDispute(): void {
    const { skews } = this;
    const worstMs = Math.max(Math.abs(skews.host), Math.abs(skews.reference ?? 0));
    if (worstMs <= AGREE_WITHIN_MS) this.#isDisputed = false;
    if (worstMs <= 2 * AGREE_WITHIN_MS || this.#isDisputed) return;
    this.#isDisputed = true;
    this.onDispute(skews);
  }

  #isConvinced(offsetMs: number, doesHostAgree: boolean): boolean {
    const isLater = offsetMs > this.#offsetMs;
    if (agree(offsetMs, this.#offsetMs) || (isLater && !doesHostAgree)) {
      this.#pull = undefined;
      return false;
    }
    if (!this.#pull || !agree(offsetMs, this.#pull.offsetMs)) this.#pull = { offsetMs, sinceMs: this.monotonicMs() };
    // The host's clock has been right all along, and the reference has come back to it.
    const isReturn = agree(offsetMs, this.#trustedOffsetMs);
    return this.monotonicMs() - this.#pull.sinceMs >= (isLater && !isReturn ? LATER_AFTER_MS : CONFIRMED_AFTER_MS);
  }
}
