import type { ServerResponse } from "node:http";
import { counted } from "../../schemas/values/text.ts";
import { SECOND } from "../../schemas/values/time.ts";
import type { Hub } from "../hub.ts";
import { Refusal } from "./refusal.ts";

/** Below the time after which proxies drop a silent connection. */
const HEARTBEAT_MS = 15 * SECOND;
/** A simulated hub's seconds pass faster than a page can draw them. */
const GATHER_MS = SECOND / 2;

interface Stream {
  response: ServerResponse;
  selector: string | undefined;
  isAllowed: () => Promise<boolean>;
  /** What it was last sent. */
  sent?: string;
}

/** Sends the status to each listener as it changes. A slow listener misses some, so nothing piles up for it. */
export class Streams {
  readonly #streams = new Set<Stream>();
  #stop?: () => void;

  constructor(
    private readonly fleet: Pick<Hub, "status" | "subscribe">,
    private readonly limit: number,
  ) {}

  get size(): number {
    return this.#streams.size;
  }

  /** Throws what `add` would run into, while it can still be answered as an error. */
  check(selector: string | undefined): void {
    if (this.size >= this.limit)
      throw new Refusal("Busy", `This server keeps ${counted(this.limit, "stream")} at most. Poll /api/status.`);
    this.fleet.status(selector);
  }

  add(stream: Stream): void {
    const { response } = stream;
    if (response.destroyed) return;
    response.writeHead(200, { "content-type": "text/event-stream; charset=utf-8", "x-accel-buffering": "no" });
    this.#streams.add(stream);
    this.#stop ??= this.#start();
    response.on("drain", () => this.#send([stream])).once("close", () => this.#remove(stream));
    this.#send([stream]);
  }

  close(): void {
    for (const stream of this.#streams) this.#remove(stream);
  }

  #start(): () => void {
    let due: NodeJS.Timeout | undefined;
    const sendAll = () => {
      due = undefined;
      this.#send(this.#streams);
    };
    const unsubscribe = this.fleet.subscribe(() => (due ??= setTimeout(sendAll, GATHER_MS)));
    const heartbeat = setInterval(() => this.#streams.forEach((stream) => void this.#beat(stream)), HEARTBEAT_MS);
    return () => {
      unsubscribe();
      clearTimeout(due);
      clearInterval(heartbeat);
    };
  }

  /** A token that has been withdrawn ends its streams. */
  async #beat(stream: Stream): Promise<void> {
    if (!(await stream.isAllowed())) this.#remove(stream);
    else if (this.#streams.has(stream) && !stream.response.writableNeedDrain) stream.response.write(":\n\n");
  }

  #remove(stream: Stream): void {
    this.#streams.delete(stream);
    stream.response.end();
    if (this.size > 0) return;
    this.#stop?.();
    this.#stop = undefined;
  }

  #send(streams: Iterable<Stream>): void {
    const bySelector = new Map<string | undefined, string>();
    for (const stream of streams) {
      const { response, selector } = stream;
      if (response.writableNeedDrain || response.writableEnded) continue;
      try {
        const text =
          bySelector.get(selector) ?? `event: status\ndata: ${JSON.stringify(this.fleet.status(selector))}\n\n`;
        bySelector.set(selector, text);
        if (text !== stream.sent) response.write((stream.sent = text));
      } catch {
        // This runs on a timer, where a throw would end the process. The listener asks again, and is told the cause.
        this.#remove(stream);
      }
    }
  }
}
