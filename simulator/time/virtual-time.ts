import { setImmediate } from "node:timers/promises";
import { Heap } from "./heap.ts";

/** How often the real event loop gets a turn, so that signals and output are not starved. */
const STEPS_PER_TURN = 4096;

export class Timer {
  constructor(
    readonly atMs: number,
    readonly order: number,
    public action: (() => void) | undefined,
  ) {}

  cancel(): void {
    this.action = undefined;
  }
}

export interface RunOptions {
  /** Where time stands afterwards, unless `stopWhen` comes first. */
  untilMs: number;
  /** Called once a timer has fired and every promise that it woke has gone as far as it can. */
  afterStep?: () => void;
  /** Asked before the first step and after each. */
  stopWhen?: () => boolean;
}

/** Node runs a tick that was queued from a promise continuation only when no other continuation is left. */
const promisesDrained = () => new Promise<void>((resolve) => process.nextTick(resolve));

/**
 * Time that moves only from one timer to the next, in whole milliseconds. Timers of one instant fire in the order in
 * which they were set. Code that runs under it must wait on nothing else: no real timer, file or socket.
 */
export class VirtualTime {
  readonly #timers = new Heap<Timer>((a, b) => a.atMs < b.atMs || (a.atMs === b.atMs && a.order < b.order));
  #nowMs: number;
  #timersSet = 0;
  #running = false;

  constructor(readonly startMs: number) {
    this.#nowMs = startMs;
  }

  get nowMs(): number {
    return this.#nowMs;
  }

  at(atMs: number, action: () => void): Timer {
    const timer = new Timer(atMs > this.#nowMs ? Math.ceil(atMs) : this.#nowMs, this.#timersSet++, action);
    this.#timers.push(timer);
    return timer;
  }

  after(delayMs: number, action: () => void): Timer {
    return this.at(this.#nowMs + delayMs, action);
  }

  /** Resolves to whether `stopWhen` ended the run. Rejects with whatever a timer or a hook throws. */
  async run({ untilMs, afterStep, stopWhen }: RunOptions): Promise<boolean> {
    if (this.#running) throw new Error("Virtual time is already running");
    this.#running = true;
    try {
      await setImmediate();
      for (let steps = 1; !stopWhen?.(); steps++) {
        if (!this.#fireNext(untilMs)) {
          if (untilMs > this.#nowMs && untilMs < Infinity) this.#nowMs = untilMs;
          return false;
        }
        await (steps % STEPS_PER_TURN === 0 ? setImmediate() : promisesDrained());
        afterStep?.();
      }
      return true;
    } finally {
      this.#running = false;
    }
  }

  async runFor(durationMs: number): Promise<void> {
    await this.run({ untilMs: this.#nowMs + durationMs });
  }

  /** Runs until `work` settles, and settles as it did. */
  async finish<T>(work: Promise<T>, limitMs: number): Promise<T> {
    let settled = false;
    const settle = () => (settled = true);
    work.then(settle, settle);
    if (await this.run({ untilMs: this.#nowMs + limitMs, stopWhen: () => settled })) return work;
    throw new Error(`Not finished after ${limitMs} ms of virtual time`);
  }

  #fireNext(untilMs: number): boolean {
    for (let timer = this.#timers.peek(); timer && timer.atMs <= untilMs; timer = this.#timers.peek()) {
      this.#timers.pop();
      if (!timer.action) continue;
      this.#nowMs = timer.atMs;
      timer.action();
      return true;
    }
    return false;
  }
}
