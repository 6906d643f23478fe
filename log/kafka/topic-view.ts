import { setTimeout as sleep } from "node:timers/promises";
import type { Line, View } from "../store.ts";
import { EARLIEST, type Fetched, LATEST, READ_COMMITTED, READ_UNCOMMITTED } from "./internals.ts";
import { committed, Joiner } from "./messages.ts";
import type { Partition } from "./partition.ts";

const FIRST_FETCH_BYTES = 16 << 10;
const FETCH_BYTES = 2 << 20;
const SETTLE_TRIES = 40;
const SETTLE_PAUSE_MS = 25;

/** A topic's committed records as a reader found them. Each offset is one place. */
export class TopicView implements View {
  readonly stride = 10_000;
  #last: { from: number; to: number; fetched: Fetched } | undefined;

  private constructor(
    private readonly partition: Partition,
    readonly first: number,
    readonly end: number,
    /** False if an open transaction may hide records beyond `end`. */
    readonly isSettled: boolean,
    private readonly onClose?: () => void,
  ) {}

  /** A commit is acknowledged before its marker is written, so this waits a moment for what was sent to be settled. */
  static async of(partition: Partition, onClose?: () => void): Promise<TopicView> {
    const first = await partition.offset(EARLIEST, READ_COMMITTED);
    const sent = await partition.offset(LATEST, READ_UNCOMMITTED);
    for (let tries = 1; ; tries++) {
      const settled = await partition.offset(LATEST, READ_COMMITTED);
      if (settled >= sent || tries === SETTLE_TRIES)
        return new TopicView(partition, first, settled, settled >= sent, onClose);
      await sleep(SETTLE_PAUSE_MS);
    }
  }

  async *lines(from: number, to: number): AsyncGenerator<Line[]> {
    const joiner = new Joiner(`${this.partition.topic} offset`);
    const isWanted = (offset: number) => offset < to || (joiner.isMidRecord && offset < this.end);
    // Seeking wants only the first line, so fetches start small.
    for (let next = from, bytes = FIRST_FETCH_BYTES; isWanted(next); bytes = Math.min(bytes * 8, FETCH_BYTES)) {
      const fetched = await this.#fetch(next, bytes);
      const lines: Line[] = [];
      for (const message of committed(fetched)) {
        const offset = Number(message.offset);
        if (offset >= next && isWanted(offset)) joiner.add(message, lines);
      }
      // Markers and aborted records count too: the last offset is never a record's.
      next = Math.max(next, Number(fetched.messages.at(-1)?.offset ?? -1) + 1);
      if (!isWanted(next)) joiner.flush(lines);
      if (lines.length > 0) yield lines;
    }
  }

  close(): Promise<void> {
    this.onClose?.();
    return Promise.resolve();
  }

  /** A broker sends whole batches, so the last steps of a search all ask for the same one. */
  async #fetch(offset: number, maxBytes: number): Promise<Fetched> {
    if (this.#last && this.#last.from <= offset && offset <= this.#last.to) return this.#last.fetched;
    const fetched = await this.partition.fetch(offset, maxBytes, offset >= this.end);
    const [from, to] = [Number(fetched.messages[0]?.offset), Number(fetched.messages.at(-1)?.offset)];
    this.#last = { from, to, fetched };
    return fetched;
  }
}
