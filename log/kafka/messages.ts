import type { Message } from "kafkajs";
import type { Line } from "../store.ts";
import type { Fetched, FetchedMessage } from "./internals.ts";

/** On each piece of a split record, as "2/5". */
export const PART_HEADER = "kerf-part";
const BATCH_OVERHEAD_BYTES = 128;
const MESSAGE_OVERHEAD_BYTES = 64;
const NOTHING = Buffer.alloc(0);

/** Kafka's limit is on a batch, so lines are packed into batches below it, and split where one alone is too large. */
export function batchesOf(lines: readonly Buffer[], maxBatchBytes: number): Message[][] {
  const pieceBytes = maxBatchBytes - BATCH_OVERHEAD_BYTES - MESSAGE_OVERHEAD_BYTES;
  const batches: Message[][] = [];
  let room = 0;
  for (const line of lines) {
    const parts = Math.ceil(line.length / pieceBytes);
    for (let part = 1; part <= parts; part++) {
      const value = line.subarray((part - 1) * pieceBytes, part * pieceBytes);
      if (value.length > room) {
        batches.push([]);
        room = pieceBytes;
      }
      batches.at(-1)?.push({ partition: 0, value, headers: parts > 1 ? { [PART_HEADER]: `${part}/${parts}` } : {} });
      room -= value.length + MESSAGE_OVERHEAD_BYTES;
    }
  }
  return batches;
}

/** The broker sends markers and aborted transactions too, and leaves it to the reader to drop them. */
export function committed({ messages, abortedTransactions }: Fetched): FetchedMessage[] {
  const ahead = abortedTransactions.toSorted((a, b) => Number(a.firstOffset) - Number(b.firstOffset));
  const aborting = new Set<string>();
  return messages.filter(({ offset, key, isControlRecord, batchContext: { producerId, inTransaction } }) => {
    for (let next; (next = ahead[0]) && Number(next.firstOffset) <= Number(offset); ahead.shift())
      aborting.add(next.producerId);
    const isAbortMarker = isControlRecord && key?.readInt16BE(2) === 0;
    if (isAbortMarker) aborting.delete(producerId);
    return !isControlRecord && !(inTransaction && aborting.has(producerId));
  });
}

/** Joins split records. Pieces that do not add up come out as they are, for the hash check to report. */
export class Joiner {
  #pieces: Buffer[] = [];
  #firstOffset = 0;
  #hasStarted = false;

  constructor(private readonly source: string) {}

  get isMidRecord(): boolean {
    return this.#pieces.length > 0;
  }

  add(message: FetchedMessage, lines: Line[]): void {
    const [part, parts] = message.headers[PART_HEADER]?.toString().split("/") ?? ["1", "1"];
    // A read may start in the middle of a record, which belongs to the offset of its first piece.
    if (part !== "1" && !this.#hasStarted) return;
    this.#hasStarted = true;
    if (part === "1") this.flush(lines);
    if (!this.isMidRecord) this.#firstOffset = Number(message.offset);
    this.#pieces.push(message.value ?? NOTHING);
    if (part === parts) this.flush(lines);
  }

  flush(lines: Line[]): void {
    const [first, second] = this.#pieces;
    if (!first) return;
    const bytes = second ? Buffer.concat(this.#pieces) : first;
    lines.push({ bytes, place: this.#firstOffset, source: this.source, index: this.#firstOffset });
    this.#pieces = [];
  }
}
