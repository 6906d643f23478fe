import { BadLine, decode, NewerFormat } from "../log/codec.ts";
import type { Log } from "../log/log.ts";
import { findLog } from "../log/open.ts";
import { InputError } from "../schemas/errors.ts";
import type { LogRecord } from "../schemas/records.ts";

/** A log without its writer: opening that would fence the controller. */
export type LogReader = Pick<Log, "cluster" | "location" | "read" | "close">;

export interface ReaderOptions {
  /** Needed where the location holds the logs of several clusters. */
  cluster?: string;
  /** On Kafka, the observer's topic rather than the manager's. */
  observer?: boolean;
  /** By default, `process.emitWarning`. */
  warn?: (message: string) => void;
}

/** Opens a folder, an export or `kafka://host:port` for reading. */
export async function openReader(location: string, options: ReaderOptions = {}): Promise<LogReader> {
  const log = await findLog(location, {
    ...options,
    warn: options.warn ?? ((message) => process.emitWarning(message)),
  });
  return { cluster: log.cluster, location: log.location, read: (from) => log.read(from), close: () => log.close() };
}

/** One line of a log, or one message of its topic. It checks the hash and the schema, but not the chain. */
export function parseRecord(line: string | Uint8Array): LogRecord {
  try {
    return decode(Buffer.from(line));
  } catch (error) {
    if (error instanceof NewerFormat) throw new InputError(`A newer Kerf wrote this record: it ${error.message}`);
    throw error instanceof BadLine ? new InputError(`The record is damaged: ${error.message}`) : error;
  }
}
