import { commitmentProblemsOf } from "../../deciders/offers/commitment-problems.ts";
import type { Log } from "../../log/log.ts";
import { builtInCatalog } from "../../producers/catalog/built-in.ts";
import type { Dump } from "../../producers/dump/read.ts";
import { pricesAreEstimated } from "../../projections/cost.ts";
import { StateBuilder } from "../../projections/state-builder.ts";
import { isManaging, type State } from "../../projections/state.ts";
import { foldRead } from "../../runtime/journal.ts";
import { InputError } from "../../schemas/errors.ts";
import { counted } from "../../schemas/values/text.ts";
import { DAY, formatDuration, formatTime, HOUR, SECOND } from "../../schemas/values/time.ts";
import type { Arm, WhatIf, WhatIfRequest } from "../../schemas/what-if.ts";
import { settingsWithShares } from "../bill.ts";
import { settingsUnder, type Overrides } from "../dump-events.ts";
import { timesOf } from "../sift.ts";
import { lastTimeOf, momentOfDump, momentOfLog, readUntil, retimed, type SourceOptions } from "../source.ts";
import { resolveWhen, whenOf } from "../time.ts";
import { sampleTimes } from "../waste/series.ts";
import { playArm, type Setup } from "./arm.ts";
import { Changes, type Applied } from "./changes.ts";
import { Gauge, isListed } from "./gauge.ts";
import { problemsIn } from "./given.ts";
import { Recording } from "./recording.ts";
import { resultOf } from "./result.ts";

export const DEFAULT_LIMITS = { spanMs: 31 * DAY, nodes: 5000, pods: 1_000_000 };
/** How much of a log is replayed, and how long a dump is left to run, unless the request says. */
const LOG_SPAN_MS = DAY;
const DUMP_SPAN_MS = 2 * HOUR;

export interface WhatIfOptions extends Overrides {
  /** Besides the request's own `apply`. */
  files?: readonly Applied[];
  /** Rejects with its reason. */
  signal?: AbortSignal;
  /** `share` is of the whole work, from 0 to 1. */
  onProgress?: (progress: { arm: "recorded" | "baseline" | "changed"; share: number }) => void;
  /** `nodes` is the most at the start, and `pods` the most over the whole span. */
  limits?: Partial<typeof DEFAULT_LIMITS>;
}

const changesOf = ({ apply, set = [] }: WhatIfRequest, { files = [] }: WhatIfOptions): Promise<Changes> =>
  Changes.of([...files, ...(apply?.trim() ? [{ name: "apply", text: apply }] : [])], set);

function checkSpan(sinceMs: number, untilMs: number, { limits }: WhatIfOptions): void {
  const { spanMs } = { ...DEFAULT_LIMITS, ...limits };
  if (untilMs - sinceMs < SECOND)
    throw new InputError(`--until: ${formatTime(untilMs)} is not after the start, ${formatTime(sinceMs)}`);
  if (untilMs - sinceMs > spanMs)
    throw new InputError(
      `--since and --until are ${formatDuration(untilMs - sinceMs)} apart, and the most is ${formatDuration(spanMs)}`,
    );
}

function checkSize(nodes: number, pods: number, { limits }: WhatIfOptions): void {
  const most = { ...DEFAULT_LIMITS, ...limits };
  if (nodes > most.nodes)
    throw new InputError(`The cluster has ${nodes} nodes, and the most to simulate is ${most.nodes}`);
  if (pods > most.pods)
    throw new InputError(`There are more than ${counted(most.pods, "pod")} to simulate. A later --since may help`);
}

/** All that an arm needs of the state at the start, which a fold is about to change. */
function begin(state: State, sinceMs: number, untilMs: number, prices: Setup["prices"], options: WhatIfOptions) {
  checkSpan(sinceMs, untilMs, options);
  checkSize(state.nodes.size, state.pods.size, options);
  const facts = { ...state.facts, ...prices, settings: settingsUnder(options, state.facts.settings) };
  // Every arm is billed under the commitments of the start.
  const billing = { ...prices, settings: settingsWithShares(facts), shares: undefined };
  const gauge = () => new Gauge(state, billing, sampleTimes(sinceMs, untilMs));
  return {
    recording: new Recording({ ...state, facts: { ...facts, ...billing } }, sinceMs),
    problems: commitmentProblemsOf({ ...state, facts }),
    faults: problemsIn(state),
    gauges: { recorded: gauge(), baseline: gauge(), changed: gauge() },
    pricesEstimated: pricesAreEstimated({ ...state, facts }),
  };
}
type Begun = ReturnType<typeof begin>;

async function compare(begun: Begun, setup: Setup, changes: Changes, options: WhatIfOptions) {
  await changes.check(setup.recording, begun.faults, setup.prices.catalog);
  const isSame = changes.applied.size + changes.assignments.length === 0;
  const play = (arm: "baseline" | "changed") =>
    playArm(setup, {
      changes: arm === "changed" ? changes : undefined,
      gauge: begun.gauges[arm],
      signal: options.signal,
      onProgress: (share) =>
        options.onProgress?.({ arm, share: isSame ? share : (share + Number(arm === "changed")) / 2 }),
    });
  const baseline = await play("baseline");
  const changed = isSame ? baseline : await play("changed");
  return { setup, changes, baseline, changed, pricesEstimated: begun.pricesEstimated, problems: begun.problems };
}
export type Compared = Awaited<ReturnType<typeof compare>> & { recorded?: Arm; wasManaged?: boolean; lastMs?: number };

/** A cluster with no history: its pods stay as they are, and its `cronJobs` go on firing. */
export async function whatIfOfState(
  state: State,
  request: WhatIfRequest,
  options: WhatIfOptions & { cronJobs?: readonly unknown[] } = {},
): Promise<WhatIf> {
  if (request.since !== undefined)
    throw new InputError("--since needs a log with a history, and this shows one moment");
  const changes = await changesOf(request, options);
  const untilMs = resolveWhen(whenOf("--until", request.until) ?? { offsetMs: DUMP_SPAN_MS }, state.nowMs);
  const { catalog = await builtInCatalog(), prices } = state.facts;
  const begun = begin(state, state.nowMs, untilMs, { catalog, prices }, options);
  const setup = { recording: begun.recording, untilMs, prices: { catalog, prices }, hasHistory: false };
  return resultOf(await compare(begun, { ...setup, cronJobs: options.cronJobs ?? [] }, changes, options));
}

export const whatIfOfDump = async (dump: Dump, request: WhatIfRequest, options: WhatIfOptions & SourceOptions) =>
  whatIfOfState((await momentOfDump(dump, options)).state, request, options);

/** The demand that a log recorded, played in the simulator as things were and with the request's changes. */
export async function whatIfOfLog(log: Log, request: WhatIfRequest, options: WhatIfOptions = {}): Promise<WhatIf> {
  const [since, until] = [whenOf("--since", request.since), whenOf("--until", request.until)];
  const changes = await changesOf(request, options);
  const lastMs = await lastTimeOf(log);
  const untilMs = resolveWhen(until, lastMs);
  const askedMs = since ? resolveWhen(since, lastMs) : Math.min(untilMs, lastMs) - LOG_SPAN_MS;
  if (askedMs >= Math.min(untilMs, lastMs))
    throw new InputError(
      `--since: ${formatTime(askedMs)} is not before ${untilMs < lastMs ? "--until" : "the log's end"}, ${formatTime(Math.min(untilMs, lastMs))}`,
    );
  const { state: last } = await momentOfLog(log, { ...options, warn: () => undefined });
  const prices = { catalog: last.facts.catalog, prices: last.facts.prices };

  const builder = new StateBuilder();
  let begun: Begun | undefined;
  let wasManaged = true;
  const timeOf = await timesOf(log);
  for await (const records of readUntil(log, { from: { keyframeAtMs: askedMs } }, { untilMs })) {
    options.signal?.throwIfAborted();
    for (const record of retimed(records, timeOf)) {
      const { state } = builder;
      if (state && !begun && record.atMs > Math.max(askedMs, state.nowMs) && isListed(state))
        begun = begin(state, Math.max(askedMs, state.nowMs), untilMs, prices, options);
      if (!state || !begun) {
        foldRead(builder, record);
        continue;
      }
      wasManaged &&= isManaging(state);
      begun.gauges.recorded.note(state, record);
      begun.recording.note(state, record, () => foldRead(builder, record));
    }
    checkSize(0, begun?.recording.needs.all.length ?? 0, options);
    options.onProgress?.({ arm: "recorded", share: 0 });
  }
  const { state } = builder;
  if (!begun && untilMs < lastMs && state && isListed(state) && state.nowMs < untilMs)
    begun = begin(state, Math.max(askedMs, state.nowMs), untilMs, prices, options);
  if (!begun || !state) {
    if (untilMs < lastMs) throw new InputError(`--until: the log shows no cluster before ${formatTime(untilMs)}`);
    return whatIfOfState(last, { ...request, since: undefined }, options);
  }
  begun.recording.settle(state);
  const setup = { recording: begun.recording, untilMs, prices, cronJobs: [], hasHistory: true };
  const recorded = begun.gauges.recorded.finish(state);
  return resultOf({ ...(await compare(begun, setup, changes, options)), recorded, wasManaged, lastMs });
}
