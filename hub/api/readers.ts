import { EventEmitter, once } from "node:events";
import { LIMITS } from "../../schemas/api/common.ts";
import { counted } from "../../schemas/values/text.ts";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import type { LogAddress } from "../hub.ts";
import { Refusal } from "./refusal.ts";
import { spawnWorker, Thread, type Question, type Spawn } from "./thread.ts";

const IDLE_MS = 2 * MINUTE;
/** Each is a search that would hold up the other questions about its log, and counts as a what-if. */
const HEAVY: readonly Question["route"][] = ["whatIf", "waste"];

export type Limits = Record<keyof typeof LIMITS, number>;

export interface ReadersOptions {
  limits: Limits;
  yields: boolean;
  warn: (message: string) => void;
  spawn?: Spawn;
}

interface OpenLog {
  thread: Thread;
  questions: number;
  idle?: NodeJS.Timeout;
}

/** Opens clusters' logs on demand, a few at a time, each in a thread. A what-if gets a thread to itself. */
export class Readers {
  /** The least recently used first. */
  readonly #open = new Map<string, OpenLog>();
  readonly #whatIfs = new Set<Thread>();
  readonly #events = new EventEmitter().setMaxListeners(0);
  #questions = 0;
  #isClosed = false;

  constructor(private readonly options: ReadersOptions) {}

  get openLogs(): number {
    return this.#open.size;
  }

  get whatIfs(): number {
    return this.#whatIfs.size;
  }

  /** Gives the answer as JSON. */
  async ask(address: LogAddress, question: Question, signal: AbortSignal): Promise<string> {
    signal.throwIfAborted();
    if (HEAVY.includes(question.route)) return this.#whatIf(address, question, signal);
    const { waitingRequests, requestSeconds } = this.options.limits;
    if (this.#questions >= waitingRequests)
      throw new Refusal("Busy", `${counted(waitingRequests, "request")} wait for logs already. Try again shortly.`);
    const key = JSON.stringify([address.location, address.cluster, address.observer]);
    this.#questions++;
    try {
      let log: OpenLog | undefined;
      while (!(log = this.#take(key, address))) await once(this.#events, "idle", { signal });
      return await log.thread.ask(question, requestSeconds * SECOND, signal).finally(() => this.#release(key, log));
    } finally {
      this.#questions--;
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([
      ...Array.from(this.#open.keys(), (key) => this.#drop(key)),
      ...Array.from(this.#whatIfs, (thread) => thread.end()),
    ]);
  }

  #start(address: LogAddress): Thread {
    if (this.#isClosed) throw new Refusal("Unavailable", "Kerf is stopping.");
    const { spawn = spawnWorker, yields, limits, warn } = this.options;
    return new Thread(spawn, { address, yields, heapMebibytes: limits.threadMebibytes }, warn);
  }

  async #whatIf(address: LogAddress, question: Question, signal: AbortSignal): Promise<string> {
    const { whatIfs, whatIfSeconds } = this.options.limits;
    if (this.#whatIfs.size >= whatIfs)
      throw new Refusal("Busy", `This server runs ${counted(whatIfs, "what-if")} at a time. Try again shortly.`);
    const thread = this.#start(address);
    this.#whatIfs.add(thread);
    signal.addEventListener("abort", () => void thread.end());
    try {
      return await thread.ask(question, whatIfSeconds * SECOND, signal);
    } finally {
      await thread.end();
      this.#whatIfs.delete(thread);
    }
  }

  /** Undefined while every place is taken by another log that is in use. */
  #take(key: string, address: LogAddress): OpenLog | undefined {
    if (this.#open.get(key)?.thread.hasEnded) void this.#drop(key);
    if (!this.#open.has(key) && this.#open.size >= this.options.limits.openLogs) {
      const [unused] = [...this.#open].find(([, { questions }]) => questions === 0) ?? [];
      if (unused === undefined) return undefined;
      void this.#drop(unused);
    }
    const log = this.#open.get(key) ?? { thread: this.#start(address), questions: 0 };
    this.#open.delete(key);
    this.#open.set(key, log);
    clearTimeout(log.idle);
    log.questions++;
    return log;
  }

  #release(key: string, log: OpenLog): void {
    if (--log.questions > 0) return;
    if (this.#open.get(key) === log) log.idle = setTimeout(() => void this.#drop(key), IDLE_MS).unref();
    this.#events.emit("idle");
  }

  async #drop(key: string): Promise<void> {
    const log = this.#open.get(key);
    this.#open.delete(key);
    clearTimeout(log?.idle);
    await log?.thread.end();
  }
}
