import type { LogRecord } from "../../schemas/records.ts";
import { readView } from "../read.ts";
import type { Line, View } from "../store.ts";
import { Tail } from "../tail.ts";

/**
 * How far this process has verified a topic, from its newest keyframe on. With it a standby reads on without a search
 * of the whole topic, and takes over without reading again what it has already folded.
 */
export class Bookmark {
  readonly tail = new Tail();
  /** A record at or before the tail's head, and where it lies. A writer moves the tail on without it. */
  #anchor: { place: number; bytes: Buffer } | undefined;

  readonly visit = (record: LogRecord, { bytes, place }: Line): void => {
    if (this.#anchor && record.prev !== this.tail.head.hash) return;
    this.tail.add(record, bytes);
    this.#anchor = { place, bytes };
  };

  /** The view from the anchor on, if the topic still has that record in that place. */
  async narrow(view: View): Promise<View | undefined> {
    const anchor = this.#anchor;
    if (!anchor || anchor.place < view.first || anchor.place >= view.end) return undefined;
    for await (const [line] of view.lines(anchor.place, anchor.place + 1)) {
      if (!line?.bytes.equals(anchor.bytes)) break;
      return { first: anchor.place, end: view.end, stride: view.stride, lines: (from, to) => view.lines(from, to) };
    }
    return undefined;
  }

  /** Reads on to the end of the view. False if the topic is not the one that was read before. */
  async reachEnd(view: View, cluster: string): Promise<boolean> {
    const rest = await this.narrow(view);
    if (!rest) return false;
    let last: LogRecord | undefined;
    // From the head itself, which shows that the topic still has it.
    const from = { afterSeq: this.tail.head.seq - 1 };
    for await (const records of readView(rest, cluster, { from }, this.visit)) last = records.at(-1);
    return last?.hash === this.tail.head.hash;
  }
}
