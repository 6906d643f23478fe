import type { LogRecord } from "../schemas/records.ts";
import { BadLine, decode, hashHolds, NewerFormat, peek } from "./codec.ts";
import { LogDamaged } from "./log.ts";
import type { Line } from "./store.ts";

export const positionOf = (line: Line, seq: number | undefined): string =>
  `${line.source} ${line.index}${seq === undefined ? "" : ` (seq ${seq})`}`;

export const missing = (from: number, to: number): string =>
  from === to ? `record ${from} is missing` : `records ${from} to ${to} are missing`;

export function breakBetween(last: LogRecord | undefined, record: LogRecord): string | undefined {
  if (!last) return (record.seq === 1) === (record.prev === "") ? undefined : "only record 1 has no record before it";
  if (record.seq > last.seq + 1) return missing(last.seq + 1, record.seq - 1);
  if (record.seq <= last.seq) return `record ${record.seq} follows record ${last.seq}`;
  if (record.prev !== last.hash) return "the record is not chained to the one before";
  if (record.atMs < last.atMs && record.type !== "ClockStepped") return "time runs backwards";
  if (record.epoch < last.epoch) return `writer ${record.epoch} wrote after writer ${last.epoch}`;
  return undefined;
}

/** Turns consecutive lines into records, checking each by itself and against the one before. */
export class Chain {
  #last: LogRecord | undefined;

  constructor(private readonly cluster: string) {}

  next(line: Line): LogRecord {
    let record: LogRecord | undefined;
    try {
      record = decode(line.bytes);
      if (record.cluster !== this.cluster)
        throw new BadLine(`the record is of cluster ${JSON.stringify(record.cluster)}, not "${this.cluster}"`);
      const problem = breakBetween(this.#last, record);
      if (problem) throw new BadLine(problem);
      return (this.#last = record);
    } catch (error) {
      const position = positionOf(line, this.#last ? this.#last.seq + 1 : peek(line.bytes)?.seq);
      if (error instanceof NewerFormat)
        throw new NewerFormat(`A newer Kerf wrote this log: the record at ${position} ${error.message}. Upgrade Kerf.`);
      throw error instanceof BadLine
        ? new LogDamaged(position, error.message, !record && hashHolds(line.bytes))
        : error;
    }
  }
}
