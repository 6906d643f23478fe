import { MINUTE } from "../../schemas/values/time.ts";
import type { LogAddress } from "../hub.ts";
import type { Refusal } from "./refusal.ts";
import type { Thread } from "./thread.ts";

const IDLE_MS = 2 * MINUTE;

interface OpenLog {
  /** The same for each of its revisions. */
  name: string;
  thread: Thread;
  questions: number;
  idle?: NodeJS.Timeout;
}

/** Threads that each keep a log open between questions. Files that have changed get a new one. */
export class OpenLogs {
  /** The least recently used first. */
  readonly #open = new Map<string, OpenLog>();

  constructor(private readonly start: (address: LogAddress) => Thread) {}

  get size(): number {
    return this.#open.size;
  }

  /** Undefined while all `places` are taken by other logs that are in use. */
  use<T>(address: LogAddress, places: number, work: (thread: Thread) => Promise<T>): Promise<T> | undefined {
    const name = JSON.stringify([address.location, address.cluster, address.observer]);
    const key = `${name} ${address.revision ?? ""}`;
    for (const [other, log] of this.#open)
      if (log.name === name && other !== key && log.questions === 0) void this.#drop(other);
    if (this.#open.get(key)?.thread.hasEnded) void this.#drop(key);
    if (!this.#open.has(key) && this.#open.size >= places) {
      const unused = this.#unused();
      if (unused === undefined) return undefined;
      void this.#drop(unused);
    }
    const log = this.#open.get(key) ?? { name, thread: this.start(address), questions: 0 };
    this.#open.delete(key);
    this.#open.set(key, log);
    clearTimeout(log.idle);
    log.questions++;
    return work(log.thread).finally(() => {
      if (--log.questions === 0 && this.#open.get(key) === log)
        log.idle = setTimeout(() => void this.#drop(key), IDLE_MS).unref();
    });
  }

  /** Closes one, if possible one that is not in use. */
  giveWay(because: Refusal): void {
    const [oldest] = this.#open.keys();
    const key = this.#unused() ?? oldest;
    if (key !== undefined) void this.#drop(key, because);
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.#open.keys(), (key) => this.#drop(key)));
  }

  #unused(): string | undefined {
    return [...this.#open].find(([, { questions }]) => questions === 0)?.[0];
  }

  async #drop(key: string, because?: Refusal): Promise<void> {
    const log = this.#open.get(key);
    this.#open.delete(key);
    clearTimeout(log?.idle);
    await log?.thread.end(because);
  }
}
