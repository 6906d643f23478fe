import type { Log, LogWriter } from "../log/log.ts";
import { openLog, type OpenOptions } from "../log/open.ts";
import { InputError } from "../schemas/errors.ts";
import type { LogRecord } from "../schemas/records.ts";

/** Copies a log to an empty one, byte for byte. */
export class LogCopy {
  #writer: LogWriter | undefined;

  private constructor(readonly target: Log) {}

  static async open(location: string, options: OpenOptions): Promise<LogCopy> {
    const target = await openLog(location, options);
    try {
      for await (const records of target.read())
        if (records.length > 0)
          throw new InputError(`--log: ${location} already holds records: give an empty or new one`);
      await target.lock();
      return new LogCopy(target);
    } catch (error) {
      await target.close();
      throw error;
    }
  }

  /** Appends what the source has gained since the last call. */
  async catchUp(source: Log): Promise<void> {
    const afterSeq = this.#writer?.head.seq ?? 0;
    for await (const records of source.read(afterSeq > 0 ? { from: { afterSeq } } : {})) await this.#append(records);
  }

  close(): Promise<void> {
    return this.target.close();
  }

  async #append(records: readonly LogRecord[]): Promise<void> {
    for (const epoch of new Set(records.map((record) => record.epoch))) {
      // A record's epoch is part of its hash, and only a new writer raises it.
      while (!this.#writer || this.#writer.epoch < epoch) this.#writer = await this.target.openWriter();
      const writer = this.#writer;
      const own = records.filter((record) => record.epoch === epoch);
      await Promise.all(own.map((record) => writer.append([record], record.atMs)));
      if (writer.head.hash !== own.at(-1)?.hash)
        throw new Error(`Another writer has used ${this.target.location}, so the copy differs from the simulated log`);
    }
  }
}
