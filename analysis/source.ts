import type { Log, ReadOptions } from "../log/log.ts";
import { findLog, isLog, type FindOptions } from "../log/open.ts";
import { readDumps, type Dump } from "../producers/dump/read.ts";
import { fold, type Foldable } from "../projections/fold.ts";
import { Folder } from "../projections/reader.ts";
import { emptyState, type MutableState, type State } from "../projections/state.ts";
import { foldRead } from "../runtime/journal.ts";
import { InputError } from "../schemas/errors.ts";
import type { Event, LogRecord } from "../schemas/records.ts";
import { formatTime } from "../schemas/values/time.ts";
import { changesIn, IMPORTER, overrideEvents, TICK, type Overrides } from "./dump-events.ts";
import { resolveWhen, type When } from "./time.ts";

export interface SourceOptions extends FindOptions, Overrides {
  at?: When;
}

/** A cluster at one time, and how it came to be so. */
export interface Moment {
  /** As of a tick at that time. */
  state: State;
  /** Whether its records are a log's, so that their numbers can be looked up. */
  isRecorded: boolean;
  /** The records up to that time, from the newest keyframe at or before `sinceMs`, else from the oldest kept. */
  history(sinceMs?: number): AsyncIterable<Foldable[]> | Iterable<Foldable[]>;
}

/** Folds events that are in no log. */
function suppose(state: MutableState, events: readonly Event[], atMs: number): Foldable[] {
  return events.map((event) => {
    const record = { ...event, cluster: state.cluster, seq: state.seq + 1, atMs };
    fold(state, record);
    return record;
  });
}

export async function momentOfDump(dump: Dump, options: SourceOptions): Promise<Moment> {
  const atMs = resolveWhen(options.at, dump.newestAtMs ?? Date.now());
  const state = { ...emptyState(), cluster: options.cluster ?? "default" };
  const events: Event[] = [
    { type: "WriterStarted", data: IMPORTER },
    ...(await overrideEvents(state, options)),
    ...changesIn(dump, state, options.warn),
  ];
  const records = suppose(state, events, Math.min(dump.newestAtMs ?? atMs, atMs));
  suppose(state, [TICK], atMs);
  return { state, isRecorded: false, history: () => [records] };
}

/** Ends before the first record that fails the test. */
export async function* readWhile(log: Log, options: ReadOptions, test: (record: LogRecord) => boolean) {
  for await (const records of log.read(options)) {
    const end = records.findIndex((record) => !test(record));
    yield end < 0 ? records : records.slice(0, end);
    if (end >= 0) return;
  }
}

/** The time of a log's last record, from which relative times count. */
export async function lastTimeOf(log: Log): Promise<number> {
  let lastMs: number | undefined;
  for await (const records of log.read({ from: { keyframeAtMs: Infinity } })) lastMs = records.at(-1)?.atMs ?? lastMs;
  if (lastMs === undefined) throw new InputError(`The log at ${log.location} holds no records yet`);
  return lastMs;
}

export const withoutKeyframe = (log: Log): InputError =>
  new InputError(`The log at ${log.location} holds neither its first record nor a whole keyframe to start from`);

async function foldUntil(log: Log, untilMs: number): Promise<MutableState> {
  const folder = new Folder();
  for await (const records of log.read({ from: { keyframeAtMs: untilMs } })) {
    for (const record of records) {
      if (record.atMs > untilMs && folder.state) return folder.state;
      foldRead(folder, record);
      if (record.atMs > untilMs && folder.state) {
        const start = formatTime(record.atMs);
        throw new InputError(`--at: ${formatTime(untilMs)} is before the log at ${log.location} begins, at ${start}`);
      }
    }
  }
  if (!folder.state) throw withoutKeyframe(log);
  return folder.state;
}

export async function momentOfLog(log: Log, options: SourceOptions): Promise<Moment> {
  const { at } = options;
  const untilMs = at && ("atMs" in at ? at.atMs : resolveWhen(at, await lastTimeOf(log)));
  const state = await foldUntil(log, untilMs ?? Infinity);
  const lastSeq = state.seq;
  suppose(state, [...(await overrideEvents(state, options)), TICK], untilMs ?? state.nowMs);
  const history = (sinceMs?: number) => {
    const from = sinceMs === undefined ? undefined : { keyframeAtMs: Math.min(sinceMs, state.nowMs) };
    return readWhile(log, { from }, ({ seq }) => seq <= lastSeq);
  };
  return { state, isRecorded: true, history };
}

export async function withLog<T>(location: string, options: FindOptions, use: (log: Log) => Promise<T>): Promise<T> {
  const log = await findLog(location, options);
  try {
    return await use(log);
  } finally {
    await log.close();
  }
}

/** Reads one log or export, or any number of dumps as one. */
export async function withMoment<T>(
  sources: readonly string[],
  options: SourceOptions,
  use: (moment: Moment) => T | Promise<T>,
): Promise<T> {
  for (const source of sources) {
    if (source === "-" || !(await isLog(source))) continue;
    if (sources.length > 1)
      throw new InputError(`${source} is a log, which cannot be read together with other sources`);
    return withLog(source, options, async (log) => use(await momentOfLog(log, options)));
  }
  return use(await momentOfDump(await readDumps(sources, options), options));
}
