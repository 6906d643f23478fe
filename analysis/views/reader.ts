import { setTimeout } from "node:timers/promises";
import type { Log } from "../../log/log.ts";
import type { Dump } from "../../producers/dump/read.ts";
import { LIMITS } from "../../schemas/api/common.ts";
import type { ClusterRouteName, RequestOf, ResponseOf } from "../../schemas/api/routes.ts";
import { InputError } from "../../schemas/errors.ts";
import { DAY, formatTime, SECOND } from "../../schemas/values/time.ts";
import { momentOfDump, momentOfLog, type SourceOptions } from "../source.ts";
import { parseWhen, resolveWhen } from "../time.ts";
import { periodOf, recordDetail, searchRecords, verifyChain } from "./audit.ts";
import { clusterView } from "./cluster.ts";
import { decisionView } from "./decision.ts";
import { dumpView } from "./dump-view.ts";
import { Follower } from "./follower.ts";
import { NotFound } from "./not-found.ts";
import { presentMoment } from "./present.ts";
import { sampleOf, thinned } from "./samples.ts";
import { poolSettings } from "./settings.ts";
import { storyOf } from "./story.ts";
import { Trials } from "./trials.ts";
import { workloadsView } from "./workloads.ts";

const MARKS_LISTED = 500;
/** After this, a series is answered with what has been read. */
const SERIES_WAIT_MS = 3 * SECOND;

/** Answers the API's questions about one cluster. */
export type Views = {
  [Name in ClusterRouteName]: (request: RequestOf<Name>, signal: AbortSignal) => Promise<ResponseOf<Name>>;
};

export interface Reader {
  views: Views;
  /** The same for as long as the answers are. Undefined where that is not known. */
  version(): number | undefined;
  close(): Promise<void>;
}

const timeOf = (name: string, text: string | undefined, lastMs: number, defaultMs = lastMs): number =>
  text === undefined ? defaultMs : resolveWhen(parseWhen(name, text), lastMs);

const loadWhatIf = () => import("../what-if/index.ts");

export function logReader(log: Log, options: SourceOptions): Reader {
  let opening: Promise<Follower> | undefined;
  let current: Follower | undefined;
  const trials = new Trials();

  /** One that has failed is opened again, which either mends it or gives the cause. */
  async function follower(): Promise<Follower> {
    if (current?.failure !== undefined) {
      current.close();
      opening = current = undefined;
    }
    try {
      return (current = await (opening ??= Follower.of(log)));
    } catch (error) {
      opening = undefined;
      throw error;
    }
  }

  /** `pastMs` is undefined for the present, which any later time stands for too. */
  async function locate(at: string | undefined) {
    const live = await follower();
    const span = await live.span();
    const atMs = timeOf("at", at, live.state.nowMs, Infinity);
    if (atMs < Date.parse(span.first))
      throw new InputError(`at: ${formatTime(atMs)} is before the log begins, at ${span.first}`);
    return { live, span, pastMs: atMs < live.state.nowMs ? atMs : undefined };
  }

  const pastMoment = (atMs: number) => momentOfLog(log, { ...options, at: { atMs } });

  async function momentAt(at: string | undefined) {
    const { live, pastMs } = await locate(at);
    return pastMs === undefined ? presentMoment(log, live.state) : pastMoment(pastMs);
  }

  const views: Views = {
    async cluster({ query }) {
      const { live, span, pastMs } = await locate(query.at);
      if (pastMs === undefined) return clusterView(live.state, span, true);
      const { state } = await pastMoment(pastMs);
      // Its last record is the tick that brought it to that time, which is in no log.
      return { ...clusterView(state, span, true), seq: state.seq - 1 };
    },
    async series({ query }) {
      const { live, span } = await locate(undefined);
      const lastMs = live.state.nowMs;
      const untilMs = Math.min(timeOf("until", query.until, lastMs), lastMs);
      const wantedMs = timeOf("since", query.since, lastMs, untilMs - DAY);
      if (wantedMs > untilMs) throw new InputError("since is after until");
      const sinceMs = Math.min(Math.max(wantedMs, Date.parse(span.first)), untilMs);
      const partial = await Promise.race([
        // What happened at that very time may lie before a keyframe of the same time.
        live.sampleSince(sinceMs - 1).then(() => false),
        setTimeout(SERIES_WAIT_MS, true, { ref: false }),
      ]);
      const { points, marks } = live.samples;
      const within = marks.filter(({ atMs }) => atMs >= sinceMs && atMs <= untilMs).map(({ value }) => value);
      return {
        span,
        partial,
        points: thinned([...points, sampleOf(live.state)], sinceMs, untilMs, query.points ?? LIMITS.seriesPoints),
        disruptions: within.filter(({ nodes }) => nodes > 0).slice(-MARKS_LISTED),
        purchases: within.filter(({ nodes }) => nodes === 0).slice(-MARKS_LISTED),
      };
    },
    explain: async ({ query }) => storyOf(await momentAt(query.at), query.name, query.namespace),
    async workloads({ query }) {
      const { live, pastMs } = await locate(query.at);
      return workloadsView(pastMs === undefined ? live.state : (await pastMoment(pastMs)).state, query.q);
    },
    decision: async ({ params, query }, signal) =>
      decisionView(log, params.command, (await locate(query.at)).pastMs ?? Infinity, signal),
    async settings({ query }) {
      const { live, pastMs } = await locate(query.at);
      return poolSettings(pastMs === undefined ? live.state : (await pastMoment(pastMs)).state);
    },
    async waste({ query }, signal) {
      const { live, pastMs } = await locate(query.at);
      const read = () => (pastMs === undefined ? presentMoment(log, live.state) : pastMoment(pastMs));
      return trials.waste(query, { version: pastMs ?? live.state.seq, isPresent: pastMs === undefined, read }, signal);
    },
    whatIf: async ({ body }, signal) => (await loadWhatIf()).whatIfOfLog(log, body, { signal }),
    async records({ query }, signal) {
      const { span } = await locate(undefined);
      return searchRecords(log, query, periodOf(query, span), signal);
    },
    record: ({ params }, signal) => recordDetail(log, params.seq, signal),
    verify: (_, signal) => verifyChain(log, signal),
  };
  return {
    views,
    version: () => (current?.failure === undefined ? current?.state.seq : undefined),
    async close() {
      (await opening?.catch(() => undefined))?.close();
      await log.close();
    },
  };
}

/** `warnings` are those of reading it. */
export function dumpReader(dump: Dump, options: SourceOptions, warnings: readonly string[] = []): Reader {
  const trials = new Trials();
  const taken = { atMs: dump.newestAtMs ?? Date.now() };
  const span = { first: formatTime(taken.atMs), last: formatTime(taken.atMs), lastSeq: 0 };
  const momentAt = (at?: string, warn: SourceOptions["warn"] = () => undefined) =>
    momentOfDump(dump, { ...options, warn, at: { atMs: timeOf("at", at, taken.atMs) } });
  const unrecorded = () =>
    Promise.reject(new NotFound("A dump has no records. To make a history of dumps, run kerf import on each."));
  const views: Views = {
    async cluster({ query }) {
      const all = new Set(warnings);
      const { state } = await momentAt(query.at, (warning) => void all.add(warning));
      return dumpView(state, span, all);
    },
    series: async () => ({
      span,
      partial: false,
      points: [sampleOf((await momentAt()).state).value],
      disruptions: [],
      purchases: [],
    }),
    explain: async ({ query }) => storyOf(await momentAt(query.at), query.name, query.namespace),
    workloads: async ({ query }) => workloadsView((await momentAt(query.at)).state, query.q),
    decision: unrecorded,
    settings: async ({ query }) => poolSettings((await momentAt(query.at)).state),
    async waste({ query }, signal) {
      const version = timeOf("at", query.at, taken.atMs);
      return trials.waste(query, { version, isPresent: false, read: () => momentAt(query.at) }, signal);
    },
    whatIf: async ({ body }, signal) => (await loadWhatIf()).whatIfOfDump(dump, body, { ...options, signal }),
    records: () => Promise.resolve({ records: [], types: [] }),
    record: unrecorded,
    verify: unrecorded,
  };
  return { views, version: () => 0, close: () => Promise.resolve() };
}
