import { EventEmitter, once } from "node:events";
import { LIMITS } from "../../schemas/api/common.ts";
import { counted } from "../../schemas/values/text.ts";
import { SECOND } from "../../schemas/values/time.ts";
import type { LogAddress } from "../hub.ts";
import { OpenLogs } from "./open-logs.ts";
import { Refusal } from "./refusal.ts";
import { spawnWorker, Thread, type Question, type Spawn } from "./thread.ts";

export type Limits = Record<keyof typeof LIMITS, number>;

export interface ReadersOptions {
  limits: Limits;
  yields: boolean;
  warn: (message: string) => void;
  spawn?: Spawn;
}

/**
 * Opens clusters' logs on demand, a few at a time, each in a thread. A search would hold up the other questions about
 * its log, so a what-if gets a thread to itself. So do a log's trials of waste, in a place that no what-if needs.
 */
export class Readers {
  readonly #views = new OpenLogs((address) => this.#start(address));
  readonly #trials = new OpenLogs((address) => this.#start(address));
  readonly #whatIfs = new Set<Thread>();
  readonly #events = new EventEmitter().setMaxListeners(0);
  /** Counted apart, so that those who wait for a slow trial crowd out no view. */
  readonly #waiting = { views: 0, trials: 0 };
  #isClosed = false;

  constructor(private readonly options: ReadersOptions) {}

  get openLogs(): number {
    return this.#views.size;
  }

  get whatIfs(): number {
    return this.#whatIfs.size;
  }

  /** Gives the answer as JSON. */
  async ask(address: LogAddress, question: Question, signal: AbortSignal): Promise<string> {
    signal.throwIfAborted();
    if (question.route === "whatIf") return this.#whatIf(address, question, signal);
    const { waitingRequests } = this.options.limits;
    const lane = question.route === "waste" ? "trials" : "views";
    if (this.#waiting[lane] >= waitingRequests)
      throw new Refusal("Busy", `${counted(waitingRequests, "request")} wait for logs already. Try again shortly.`);
    this.#waiting[lane]++;
    try {
      let answer: Promise<string> | undefined;
      while (!(answer = this.#send(address, question, signal))) await once(this.#events, "idle", { signal });
      return await answer.finally(() => this.#events.emit("idle"));
    } finally {
      this.#waiting[lane]--;
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([
      this.#views.close(),
      this.#trials.close(),
      ...Array.from(this.#whatIfs, (thread) => thread.end()),
    ]);
  }

  #start(address: LogAddress): Thread {
    if (this.#isClosed) throw new Refusal("Unavailable", "Kerf is stopping.");
    const { spawn = spawnWorker, yields, limits, warn } = this.options;
    return new Thread(spawn, { address, yields, heapMebibytes: limits.threadMebibytes }, warn);
  }

  /** Undefined while there is no place for the log. */
  #send(address: LogAddress, question: Question, signal: AbortSignal): Promise<string> | undefined {
    const { openLogs, requestSeconds, whatIfSeconds } = this.options.limits;
    const within = (seconds: number) => (thread: Thread) => thread.ask(question, seconds * SECOND, signal);
    return question.route === "waste"
      ? this.#trials.use(address, this.#placesLeft(), within(whatIfSeconds))
      : this.#views.use(address, openLogs, within(requestSeconds));
  }

  /** The places that no what-if has. With none, it refuses. */
  #placesLeft(): number {
    const { whatIfs } = this.options.limits;
    if (this.#whatIfs.size >= whatIfs)
      throw new Refusal("Busy", `This server runs ${counted(whatIfs, "what-if")} at a time. Try again shortly.`);
    return whatIfs - this.#whatIfs.size;
  }

  async #whatIf(address: LogAddress, question: Question, signal: AbortSignal): Promise<string> {
    if (this.#trials.size >= this.#placesLeft())
      this.#trials.giveWay(new Refusal("Busy", "A what-if has taken the place of this trial. Try again shortly."));
    const thread = this.#start(address);
    this.#whatIfs.add(thread);
    signal.addEventListener("abort", () => void thread.end());
    try {
      return await thread.ask(question, this.options.limits.whatIfSeconds * SECOND, signal);
    } finally {
      await thread.end();
      this.#whatIfs.delete(thread);
      this.#events.emit("idle");
    }
  }
}
