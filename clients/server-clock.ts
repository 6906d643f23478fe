import { MINUTE, SECOND } from "../schemas/values/time.ts";

/** A slower answer may have lain unread, so it counts only where there is no other. */
const SLOWEST_ANSWER_MS = 2 * SECOND;
const HEARD_WITHIN_MS = MINUTE;

/** A server's time, from the `Date` header of its answers. */
export class ServerClock {
  #last?: { offsetMs: number; heardAtMs: number };

  constructor(private readonly monotonicMs: () => number) {}

  /** To be called as a request leaves. What it returns takes the answer's header. */
  asking(): (date: string | undefined) => void {
    const sentAtMs = this.monotonicMs();
    return (date) => {
      const [datedMs, heardAtMs] = [Date.parse(date ?? ""), this.monotonicMs()];
      const isSlow = heardAtMs - sentAtMs > SLOWEST_ANSWER_MS;
      if (Number.isNaN(datedMs) || (isSlow && this.nowMs() !== undefined)) return;
      // The header is cut to the second.
      this.#last = { offsetMs: datedMs + SECOND / 2 - heardAtMs, heardAtMs };
    };
  }

  /** Undefined unless it has been heard lately. */
  nowMs(): number | undefined {
    const [last, monotonicMs] = [this.#last, this.monotonicMs()];
    return last && monotonicMs - last.heardAtMs <= HEARD_WITHIN_MS ? monotonicMs + last.offsetMs : undefined;
  }
}
