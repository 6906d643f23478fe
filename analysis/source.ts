import { commitmentProblemsOf } from "../deciders/offers/commitment-problems.ts";
import type { Header } from "../log/codec.ts";
import type { Log, ReadOptions } from "../log/log.ts";
import { findLog, isLog, type FindOptions } from "../log/open.ts";
import type { TimeOf } from "../log/set-backs.ts";
import { readDumps, type Dump } from "../producers/dump/read.ts";
import { fold, type Foldable } from "../projections/fold.ts";
import { StateBuilder } from "../projections/state-builder.ts";
import { emptyState, type MutableState, type State } from "../projections/state.ts";
import { foldRead } from "../runtime/journal.ts";
import { InputError } from "../schemas/errors.ts";
import { FLEET_LOG } from "../schemas/fleet/records.ts";
import type { Event } from "../schemas/records.ts";
import { formatTime } from "../schemas/values/time.ts";
import { changesIn, IMPORTER, overrideEvents, TICK, type Overrides } from "./dump-events.ts";
import { replicasIn, replicaWarnings, type Replicas } from "./replicas/index.ts";
import { lastHeader, sift, timesOf, type Sieve } from "./sift.ts";
import { resolveWhen, type When } from "./time.ts";

/** A controller ticks at least every 15 s. */
const LONGEST_SILENCE_MS = 20_000;

export interface SourceOptions extends FindOptions, Overrides {
  at?: When;
  /** Takes a dump's pods that were made from templates, in place of a warning. With `false`, none are made. */
  onReplicas?: ((replicas: Replicas) => void) | false;
}

/** A cluster at one time, and how it came to be so. */
export interface Moment {
  /** As of a tick at that time. */
  state: State;
  /** Whether its records are a log's, so that their numbers can be looked up. */
  isRecorded: boolean;
  /** Whether a controller saw just this: it ran at that time, and under these prices and settings. */
  isAsRecorded: boolean;
  /** The records up to that time, from the newest keyframe at or before `sinceMs`, else from the oldest kept. */
  history(sinceMs?: number): AsyncIterable<Foldable[]> | Iterable<Foldable[]>;
  /** At least those of the records up to that time that the sieve takes. Far quicker than `history`. */
  sift(sieve: Sieve, from?: ReadOptions["from"]): AsyncIterable<Iterable<Foldable>> | Iterable<Foldable[]>;
}

/** Told how far long work has come: the records done, of all. */
export type OnProgress = (progress: { records: number; total: number }) => void;

/** Folds events that are in no log. */
function suppose(state: MutableState, events: readonly Event[], atMs: number): Foldable[] {
  return events.map((event) => {
    const record = { ...event, cluster: state.cluster, seq: state.seq + 1, atMs };
    fold(state, record);
    return record;
  });
}

function replicaEvents(dump: Dump, state: State, { warn, onReplicas }: SourceOptions): Event[] {
  if (onReplicas === false) return [];
  const replicas = replicasIn(dump, state, warn);
  if (onReplicas) onReplicas(replicas);
  else for (const warning of replicaWarnings(replicas)) warn(warning);
  return replicas.events;
}

export async function momentOfDump(dump: Dump, options: SourceOptions): Promise<Moment> {
  const atMs = resolveWhen(options.at, dump.newestAtMs ?? Date.now());
  const state = { ...emptyState(), cluster: options.cluster ?? "default" };
  const events: Event[] = [
    { type: "WriterStarted", data: IMPORTER },
    ...(await overrideEvents(state, options)),
    ...changesIn(dump, state, options.warn),
  ];
  const takenAtMs = Math.min(dump.newestAtMs ?? atMs, atMs);
  const observed = suppose(state, events, takenAtMs);
  const records = observed.concat(suppose(state, replicaEvents(dump, state, options), takenAtMs));
  suppose(state, [TICK], atMs);
  return { state, isRecorded: false, isAsRecorded: false, history: () => [records], sift: () => [records] };
}

/** Ends before the first record that is after `untilMs` or `lastSeq`. */
export async function* readUntil(log: Log, options: ReadOptions, { untilMs = Infinity, lastSeq = Infinity }) {
  const timeOf = untilMs === Infinity ? undefined : await timesOf(log);
  for await (const records of log.read(options)) {
    const end = records.findIndex((record) => record.seq > lastSeq || (timeOf && timeOf(record) > untilMs));
    yield end < 0 ? records : records.slice(0, end);
    if (end >= 0) return;
  }
}

/** A log's last record, found without decoding the others. */
export async function headOf(log: Log): Promise<Header> {
  const head = await lastHeader(log);
  if (!head) throw new InputError(`The log at ${log.location} holds no records yet`);
  return head;
}

/** The time from which relative times count. */
export const lastTimeOf = async (log: Log): Promise<number> => (await headOf(log)).atMs;

/** `--since` and `--until` as times. */
export async function spanOf(log: Log, { since, until }: { since?: When; until?: When }) {
  const lastMs = [since, until].some((when) => when && !("atMs" in when)) ? await lastTimeOf(log) : 0;
  const sinceMs = since ? resolveWhen(since, lastMs) : -Infinity;
  const untilMs = until ? resolveWhen(until, lastMs) : Infinity;
  if (sinceMs > untilMs)
    throw new InputError(`--since is after --until: ${formatTime(sinceMs)} is later than ${formatTime(untilMs)}`);
  return { sinceMs, untilMs };
}

export const withoutKeyframe = (log: Log): InputError =>
  new InputError(`The log at ${log.location} holds neither its first record nor a whole keyframe to start from`);

export function checkOfCluster(log: Log): void {
  if (log.cluster === FLEET_LOG)
    throw new InputError(`The log at ${log.location} is the fleet's own: name a cluster's`);
}

async function foldUntil(log: Log, untilMs: number): Promise<MutableState> {
  const builder = new StateBuilder();
  const timeOf = untilMs === Infinity ? undefined : await timesOf(log);
  for await (const records of log.read({ from: { keyframeAtMs: untilMs } })) {
    for (const record of records) {
      const isLate = timeOf && timeOf(record) > untilMs;
      if (isLate && builder.state) return builder.state;
      foldRead(builder, record);
      if (isLate && builder.state) {
        const start = formatTime(record.atMs);
        throw new InputError(`--at: ${formatTime(untilMs)} is before the log at ${log.location} begins, at ${start}`);
      }
    }
  }
  if (!builder.state) throw withoutKeyframe(log);
  return builder.state;
}

/** So that a record from a false future ends no story early. */
export function* retimed<T extends Foldable>(records: Iterable<T>, timeOf: TimeOf): Generator<T> {
  for (const record of records) yield timeOf(record) === record.atMs ? record : { ...record, atMs: timeOf(record) };
}

/** How a moment looks back on the log that it was folded from. */
export const pastOf = (log: Log, lastSeq: number, nowMs: number): Omit<Moment, "state" | "isAsRecorded"> => ({
  isRecorded: true,
  async *history(sinceMs) {
    const from = sinceMs === undefined ? undefined : { keyframeAtMs: Math.min(sinceMs, nowMs) };
    const timeOf = await timesOf(log);
    for await (const records of readUntil(log, { from }, { lastSeq })) yield [...retimed(records, timeOf)];
  },
  async *sift(sieve, from) {
    const timeOf = await timesOf(log);
    for await (const records of sift(log, sieve, { from, lastSeq })) yield retimed(records, timeOf);
  },
});

export async function momentOfLog(log: Log, options: SourceOptions): Promise<Moment> {
  checkOfCluster(log);
  const { at } = options;
  const untilMs = at && ("atMs" in at ? at.atMs : resolveWhen(at, await lastTimeOf(log)));
  const state = await foldUntil(log, untilMs ?? Infinity);
  const lastSeq = state.seq;
  const overrides = await overrideEvents(state, options);
  const isRunning = state.facts.writer?.origin !== "import" && (untilMs ?? 0) < state.nowMs + LONGEST_SILENCE_MS;
  suppose(state, [...overrides, TICK], untilMs ?? state.nowMs);
  return { state, isAsRecorded: isRunning && overrides.length === 0, ...pastOf(log, lastSeq, state.nowMs) };
}

export async function withLog<T>(location: string, options: FindOptions, use: (log: Log) => Promise<T>): Promise<T> {
  const log = await findLog(location, options);
  try {
    return await use(log);
  } finally {
    await log.close();
  }
}

/** Undefined if they are all dumps. */
export async function logAmong(sources: readonly string[]): Promise<string | undefined> {
  for (const source of sources) {
    if (!(await isLog(source))) continue;
    if (sources.length > 1)
      throw new InputError(`${source} is a log, which cannot be read together with other sources`);
    return source;
  }
  return undefined;
}

/** The malformed ones of a config that was given have been named as it was read. */
export function warnOfCommitments(state: State, { settings, warn }: SourceOptions): void {
  for (const { problem, message } of commitmentProblemsOf(state))
    if (!settings || problem !== "Malformed") warn(message);
}

/** Reads one log or export, or any number of dumps as one. */
export async function withMoment<T>(
  sources: readonly string[],
  options: SourceOptions,
  use: (moment: Moment) => T | Promise<T>,
): Promise<T> {
  const location = await logAmong(sources);
  const useWarned = (moment: Moment) => {
    warnOfCommitments(moment.state, options);
    return use(moment);
  };
  if (location !== undefined)
    return withLog(location, options, async (log) => useWarned(await momentOfLog(log, options)));
  return useWarned(await momentOfDump(await readDumps(sources, options), options));
}
