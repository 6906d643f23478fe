import type { LogRecord } from "../schemas/records.ts";
import type { Head, LogWriter } from "./log.ts";
import { readView } from "./read.ts";
import type { View } from "./store.ts";

/** What a writer must know of the records so far. */
export class Tail {
  head: Head = { seq: 0, atMs: 0, hash: "" };
  epoch = 0;
  /** Where the newest complete keyframe starts. */
  keyframeSeq: number | undefined;
  #keyframeAtMs: number | undefined;
  #keyframeBytes = 0;
  #bytesSinceKeyframe = 0;
  #unfinished: { seq: number; asOfSeq: number; bytes: number } | undefined;

  get growth(): LogWriter["growth"] {
    return {
      keyframeBytes: this.#keyframeBytes,
      bytesSinceKeyframe: this.#bytesSinceKeyframe,
      keyframeAtMs: this.#keyframeAtMs,
    };
  }

  add(record: LogRecord, line: Buffer): void {
    const { seq, atMs, hash } = record;
    const bytes = line.length + 1;
    this.head = { seq, atMs, hash };
    this.epoch = record.epoch;
    this.#bytesSinceKeyframe += bytes;

    const keyframe = this.#unfinished;
    if (keyframe) keyframe.bytes += bytes;
    if (record.type === "KeyframeChunk") return;
    this.#unfinished = record.type === "KeyframeStarted" ? { seq, asOfSeq: record.data.asOfSeq, bytes } : undefined;
    if (record.type !== "KeyframeEnded" || keyframe?.asOfSeq !== record.data.asOfSeq) return;
    if (record.data.chunks !== seq - keyframe.seq - 1) return;
    this.keyframeSeq = keyframe.seq;
    this.#keyframeAtMs = atMs;
    this.#keyframeBytes = keyframe.bytes;
    this.#bytesSinceKeyframe = 0;
  }
}

/** Verifies everything from the newest keyframe on, so that nothing is ever appended to a tail that cannot be read. */
export async function readTail(view: View | undefined, cluster: string): Promise<Tail> {
  const tail = new Tail();
  if (!view) return tail;
  const batches = readView(view, cluster, { from: { keyframeAtMs: Infinity } }, (record, { bytes }) =>
    tail.add(record, bytes),
  );
  while (!(await batches.next()).done);
  return tail;
}
