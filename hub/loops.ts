import { setMaxListeners } from "node:events";
import type { Clock } from "../clients/clock.ts";
import { messageOf } from "../schemas/errors.ts";

/** Work that repeats side by side until it is stopped, and that no failure ends. */
export class Loops {
  readonly #stopped = new AbortController();
  readonly #running: Promise<void>[] = [];

  constructor(
    private readonly clock: Clock,
    private readonly warn: (message: string) => void,
  ) {
    setMaxListeners(0, this.#stopped.signal);
  }

  /** Resolves after the first time. A failure is told once for as long as it lasts. */
  repeat(everyMs: number, work: (signal: AbortSignal) => Promise<void> | void): Promise<void> {
    const { signal } = this.#stopped;
    let isFailing = false;
    const fail = (error: unknown) => {
      if (!isFailing && !signal.aborted) this.warn(messageOf(error));
      isFailing = true;
    };
    const attempt = async () => {
      try {
        if (!signal.aborted) await work(signal);
        isFailing = false;
      } catch (error) {
        fail(error);
      }
    };
    const first = attempt();
    const goOn = async () => {
      for (await first; !signal.aborted; await attempt()) await this.clock.sleep(everyMs, signal);
    };
    this.#running.push(goOn());
    return first;
  }

  async stop(): Promise<void> {
    this.#stopped.abort();
    await Promise.all(this.#running);
  }
}
