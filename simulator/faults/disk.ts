import type { Log, LogWriter } from "../../log/log.ts";
import type { Event, LogRecord } from "../../schemas/records.ts";
import type { Random } from "../random.ts";
import type { VirtualTime } from "../time/virtual-time.ts";
import type { Life } from "./life.ts";
import { DISK_FULL, type Weather } from "./weather.ts";

const APPEND_MS = 2;

export interface DiskParts {
  time: VirtualTime;
  random: Random;
  weather: Weather;
  life: Life;
  /** Undefined for a log that several processes can reach, as on Kafka. */
  lockId: string | undefined;
  /** Called as an append leaves the process. What it returns hears of the records once they are stored. */
  onAppend(events: readonly Event[]): (records: LogRecord[]) => void;
}

function writerOf(inner: LogWriter, parts: DiskParts): LogWriter {
  const { time, random, weather, life } = parts;
  let hasFailed = false;
  let lastDueMs = 0;
  async function append(events: readonly Event[], atMs: number): Promise<LogRecord[]> {
    const onStored = parts.onAppend(events);
    lastDueMs = Math.max(lastDueMs, time.nowMs + APPEND_MS + (weather.diskMs && random.between(0, weather.diskMs)));
    await new Promise<void>((resolve) => time.at(lastDueMs, resolve));
    // The append that finds the disk full may still be stored.
    const isStored = !hasFailed && (!weather.isDiskFull || random.chance(0.5));
    hasFailed ||= weather.isDiskFull;
    const records = isStored ? await inner.append(events, atMs) : [];
    onStored(records);
    if (hasFailed) throw new Error(DISK_FULL);
    return records;
  }
  return {
    epoch: inner.epoch,
    get head() {
      return inner.head;
    },
    get growth() {
      return inner.growth;
    },
    append: (events, atMs) => life.step(() => append(events, atMs)),
    close: () => life.unlessDead(() => inner.close()),
  };
}

/** The log as one process reaches it: appends take time, and fail as the weather has it. */
export function diskLog(log: Log, parts: DiskParts): Log {
  const { life, weather, lockId } = parts;
  return {
    cluster: log.cluster,
    location: log.location,
    read: (options) => log.read(options),
    lock: () => Promise.resolve(lockId),
    openWriter: () =>
      life.unlessDead(async () => {
        if (weather.isDiskFull) throw new Error(DISK_FULL);
        return writerOf(await log.openWriter(), parts);
      }),
    close: () => Promise.resolve(),
  };
}
