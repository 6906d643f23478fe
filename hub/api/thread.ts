import { Worker } from "node:worker_threads";
import type { ApiError } from "../../schemas/api/common.ts";
import type { ClusterRouteName, RequestOf } from "../../schemas/api/routes.ts";
import { messageOf } from "../../schemas/errors.ts";
import { formatDuration } from "../../schemas/values/time.ts";
import type { LogAddress } from "../hub.ts";
import { Refusal } from "./refusal.ts";

export interface Question<Name extends ClusterRouteName = ClusterRouteName> {
  route: Name;
  request: RequestOf<Name>;
}

/** Without a question, it withdraws the one of that ID. */
export interface ToThread {
  id: number;
  question?: Question;
}
/** An answer comes as JSON, so that the main thread neither copies its objects nor writes them out. */
export type FromThread = { id: number; json: string } | { id: number; failure: ApiError } | { warning: string };

export interface ThreadOptions {
  address: LogAddress;
  /** Beside a controller, whose loop comes first. */
  yields: boolean;
  heapMebibytes: number;
}

export interface Channel {
  postMessage(message: ToThread): void;
  terminate(): Promise<unknown>;
}
export type Spawn = (
  options: ThreadOptions,
  onMessage: (message: FromThread) => void,
  onEnd: (cause: unknown) => void,
) => Channel;

export const spawnWorker: Spawn = (options, onMessage, onEnd) =>
  new Worker(new URL("./worker.js", import.meta.url), {
    workerData: options,
    resourceLimits: { maxOldGenerationSizeMb: options.heapMebibytes },
  })
    .on("message", onMessage)
    .on("error", onEnd)
    .on("exit", () => onEnd("it ended"));

/** One thread with one log open. */
export class Thread {
  hasEnded = false;
  readonly #channel: Channel;
  readonly #asked = new Map<number, (answer: string | Refusal) => void>();
  #nextId = 0;

  constructor(spawn: Spawn, options: ThreadOptions, warn: (message: string) => void) {
    const onMessage = (message: FromThread) => {
      if ("warning" in message) return warn(message.warning);
      const answer = "json" in message ? message.json : new Refusal(message.failure.error, message.failure.message);
      this.#asked.get(message.id)?.(answer);
    };
    const onEnd = (cause: unknown) =>
      void this.end(new Refusal("Unavailable", `The thread that read this log has failed: ${messageOf(cause)}`));
    this.#channel = spawn(options, onMessage, onEnd);
  }

  /** Settles once the thread is done with the question. One that overruns ends the thread, as nothing else stops it. */
  ask(question: Question, limitMs: number, signal: AbortSignal): Promise<string> {
    const id = this.#nextId++;
    const overrun = `A question about this log took more than ${formatDuration(limitMs)}. Ask about a shorter time, or use the command line, which has no limit.`;
    const timer = setTimeout(() => void this.end(new Refusal("Unavailable", overrun)), limitMs);
    const withdraw = () => this.#channel.postMessage({ id });
    signal.addEventListener("abort", withdraw);
    return new Promise((resolve, reject) => {
      this.#asked.set(id, (answer) => {
        this.#asked.delete(id);
        clearTimeout(timer);
        signal.removeEventListener("abort", withdraw);
        if (typeof answer === "string") resolve(answer);
        else reject(answer);
      });
      this.#channel.postMessage({ id, question });
    });
  }

  async end(because = new Refusal("Unavailable", "The log has been closed. Ask again.")): Promise<void> {
    this.hasEnded = true;
    for (const settle of this.#asked.values()) settle(because);
    await this.#channel.terminate();
  }
}
