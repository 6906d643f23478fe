import { messageOf } from "../schemas/errors.ts";
import type { Event, LogRecord } from "../schemas/records.ts";
import { encode } from "./codec.ts";
import type { Head, LogWriter } from "./log.ts";
import type { Tail } from "./tail.ts";

export interface Entry {
  record: LogRecord;
  bytes: Buffer;
}

export interface Sink {
  /** Resolves once the entries are durable. Calls never overlap, and none follows a failure. */
  commit(entries: Entry[]): Promise<void>;
  /** Housekeeping once the tail has taken in a commit. It never fails. */
  tidy?(): Promise<void>;
  close(): Promise<void>;
}

interface Waiting {
  entries: Entry[];
  resolve: (records: LogRecord[]) => void;
  reject: (error: Error) => void;
}

const asError = (error: unknown) => (error instanceof Error ? error : new Error(messageOf(error)));

/** Seals events in call order, and commits whatever gathered during the last commit as one group. */
export class GroupWriter implements LogWriter {
  readonly epoch: number;
  #lastSealed: Head;
  #waiting: Waiting[] = [];
  #draining: Promise<void> | undefined;
  #failure: Error | undefined;
  #closing: Promise<void> | undefined;

  /** `lastEpoch` is that of the writer before, which may have left no record. */
  constructor(
    private readonly cluster: string,
    private readonly tail: Tail,
    private readonly sink: Sink,
    lastEpoch = 0,
  ) {
    this.epoch = Math.max(tail.epoch, lastEpoch) + 1;
    this.#lastSealed = tail.head;
  }

  get head(): Head {
    return this.tail.head;
  }

  get growth(): LogWriter["growth"] {
    return this.tail.growth;
  }

  async append(events: readonly Event[], atMs: number): Promise<LogRecord[]> {
    if (this.#failure) throw this.#failure;
    const entries = this.#seal(events, Math.floor(atMs));
    return new Promise((resolve, reject) => {
      this.#waiting.push({ entries, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  /** Appends that were already accepted are committed first; later ones fail with `reason`. */
  close(reason = new Error("The log writer is closed")): Promise<void> {
    this.#failure ??= reason;
    return (this.#closing ??= Promise.resolve(this.#draining).then(() => this.sink.close()));
  }

  #seal(events: readonly Event[], atMs: number): Entry[] {
    const { cluster, epoch } = this;
    try {
      return events.map((event) => {
        const last = this.#lastSealed;
        const stampMs = last.seq === 0 || event.type === "ClockStepped" ? atMs : Math.max(atMs, last.atMs);
        const entry = encode(event, { cluster, epoch, seq: last.seq + 1, atMs: stampMs, prev: last.hash });
        this.#lastSealed = entry.record;
        return entry;
      });
    } catch (error) {
      throw (this.#failure = asError(error));
    }
  }

  async #drain(): Promise<void> {
    // Lets calls made in the same turn join the first group.
    await Promise.resolve();
    while (this.#waiting.length > 0) {
      const group = this.#waiting.splice(0);
      const entries = group.flatMap((call) => call.entries);
      try {
        if (entries.length > 0) await this.sink.commit(entries);
      } catch (error) {
        this.#failure = asError(error);
        for (const call of [...group, ...this.#waiting.splice(0)]) call.reject(this.#failure);
        break;
      }
      for (const { record, bytes } of entries) this.tail.add(record, bytes);
      await this.sink.tidy?.();
      for (const call of group) call.resolve(call.entries.map(({ record }) => record));
    }
    this.#draining = undefined;
  }
}
