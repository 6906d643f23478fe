/** Reads a source into what arms are played from. */
import { commitmentProblemsOf } from "../../deciders/offers/commitment-problems.ts";
import type { Log } from "../../log/log.ts";
import { builtInCatalog } from "../../producers/catalog/built-in.ts";
import { pricesAreEstimated } from "../../projections/cost.ts";
import { StateBuilder } from "../../projections/state-builder.ts";
import { isManaging, type State } from "../../projections/state.ts";
import { foldRead } from "../../runtime/journal.ts";
import { InputError } from "../../schemas/errors.ts";
import { counted } from "../../schemas/values/text.ts";
import { DAY, formatDuration, formatTime, MINUTE, SECOND } from "../../schemas/values/time.ts";
import { settingsWithShares } from "../bill.ts";
import { settingsUnder, type Overrides } from "../dump-events.ts";
import { timesOf } from "../sift.ts";
import { readUntil, retimed } from "../source.ts";
import { sampleTimes } from "../waste/series.ts";
import { Gauge, isListed, openingOf } from "./gauge.ts";
import { problemsIn } from "./given.ts";
import { Recording } from "./recording.ts";
import type { Setup } from "./script.ts";

export const DEFAULT_LIMITS = { spanMs: 31 * DAY, nodes: 5000, pods: 1_000_000 };
/** A controller ticks at least every 15 s, so none watched the cluster in a longer silence than this. */
const UNWATCHED_AFTER_MS = 2 * MINUTE;

export interface ReplayOptions extends Overrides {
  /** Rejects with its reason. */
  signal?: AbortSignal;
  /** `nodes` is the most at the start, and `pods` the most over the whole span. */
  limits?: Partial<typeof DEFAULT_LIMITS>;
}

function checkSpan(sinceMs: number, untilMs: number, { limits }: ReplayOptions): void {
  const { spanMs } = { ...DEFAULT_LIMITS, ...limits };
  if (untilMs - sinceMs < SECOND)
    throw new InputError(`--until: ${formatTime(untilMs)} is not after the start, ${formatTime(sinceMs)}`);
  if (untilMs - sinceMs > spanMs)
    throw new InputError(
      `--since and --until are ${formatDuration(untilMs - sinceMs)} apart, and the most is ${formatDuration(spanMs)}`,
    );
}

function checkSize(nodes: number, pods: number, { limits }: ReplayOptions): void {
  const most = { ...DEFAULT_LIMITS, ...limits };
  if (nodes > most.nodes)
    throw new InputError(`The cluster has ${nodes} nodes, and the most to simulate is ${most.nodes}`);
  if (pods > most.pods)
    throw new InputError(`There are more than ${counted(most.pods, "pod")} to simulate. A later --since may help`);
}

/** All that an arm needs of the state at the start, which a fold is about to change. */
function begin(state: State, sinceMs: number, untilMs: number, prices: Setup["prices"], options: ReplayOptions) {
  checkSpan(sinceMs, untilMs, options);
  checkSize(state.nodes.size, state.pods.size, options);
  const facts = { ...state.facts, ...prices, settings: settingsUnder(options, state.facts.settings) };
  // Every arm is billed under the commitments of the start.
  const billing = { ...prices, settings: settingsWithShares(facts), shares: undefined };
  const opening = openingOf(state, billing);
  const recording = new Recording({ ...state, facts: { ...facts, ...billing } }, sinceMs);
  const setup: Setup = { recording, untilMs, prices, cronJobs: [], hasHistory: true };
  return {
    setup,
    opening,
    /** Each arm takes one of its own. */
    newGauge: () => new Gauge(opening, sampleTimes(sinceMs, untilMs)),
    problems: commitmentProblemsOf({ ...state, facts }),
    faults: problemsIn(state),
    pricesEstimated: pricesAreEstimated({ ...state, facts }),
  };
}
export type Replay = ReturnType<typeof begin>;

/** A cluster with no history: its pods stay as they are, and its `cronJobs` go on firing. */
export async function replayOfState(
  state: State,
  untilMs: number,
  options: ReplayOptions & { cronJobs?: readonly unknown[] },
): Promise<Replay> {
  const { catalog = await builtInCatalog(), prices } = state.facts;
  const replay = begin(state, state.nowMs, untilMs, { catalog, prices }, options);
  return { ...replay, setup: { ...replay.setup, cronJobs: options.cronJobs ?? [], hasHistory: false } };
}

export interface LogSpan {
  /** The span starts later where the log does. */
  sinceMs: number;
  untilMs: number;
  /** The time of the log's last record. */
  lastMs: number;
  prices: Setup["prices"];
  /** Told the time that the reading has come to. */
  onRead?: (atMs: number) => void;
}

/** With what the log says happened. Undefined where the log shows one moment only. */
export async function replayOfLog(log: Log, span: LogSpan, options: ReplayOptions) {
  const { untilMs, lastMs, prices } = span;
  const builder = new StateBuilder();
  let begun: { replay: Replay; gauge: Gauge } | undefined;
  const beginAt = (state: State) => {
    const replay = begin(state, Math.max(span.sinceMs, state.nowMs), untilMs, prices, options);
    return { replay, gauge: replay.newGauge() };
  };
  let [wasManaged, unwatchedMs] = [true, 0];
  const timeOf = await timesOf(log);
  for await (const records of readUntil(log, { from: { keyframeAtMs: span.sinceMs } }, { untilMs })) {
    options.signal?.throwIfAborted();
    for (const record of retimed(records, timeOf)) {
      const { state } = builder;
      const silentMs = record.atMs - Math.max(span.sinceMs, state?.nowMs ?? Infinity);
      if (state && !begun && silentMs > 0 && isListed(state)) begun = beginAt(state);
      if (!state || !begun) {
        foldRead(builder, record);
        continue;
      }
      wasManaged &&= isManaging(state);
      if (silentMs > UNWATCHED_AFTER_MS) unwatchedMs += silentMs;
      begun.gauge.note(state, record);
      begun.replay.setup.recording.note(state, record, () => foldRead(builder, record));
    }
    checkSize(0, begun?.replay.setup.recording.needs.all.length ?? 0, options);
    span.onRead?.(builder.state?.nowMs ?? span.sinceMs);
  }
  const { state } = builder;
  if (!begun && untilMs < lastMs && state && isListed(state) && state.nowMs < untilMs) begun = beginAt(state);
  if (!begun || !state) {
    if (untilMs < lastMs) throw new InputError(`--until: the log shows no cluster before ${formatTime(untilMs)}`);
    return undefined;
  }
  const { replay, gauge } = begun;
  replay.setup.recording.settle(state);
  return { ...replay, recorded: { gauge, arm: gauge.finish(state), wasManaged, unwatchedMs } };
}
export type LogReplay = NonNullable<Awaited<ReturnType<typeof replayOfLog>>>;

export function checkSince(sinceMs: number, untilMs: number, lastMs: number): void {
  const endMs = Math.min(untilMs, lastMs);
  if (sinceMs < endMs) return;
  const end = untilMs < lastMs ? "--until" : "the log's end";
  throw new InputError(`--since: ${formatTime(sinceMs)} is not before ${end}, ${formatTime(endMs)}`);
}

export function checkNoSince(since: string | undefined): void {
  if (since !== undefined) throw new InputError("--since needs a log with a history, and this shows one moment");
}
