import type { Log } from "../../log/log.ts";
import type { Dump } from "../../producers/dump/read.ts";
import type { State } from "../../projections/state.ts";
import { DAY, HOUR } from "../../schemas/values/time.ts";
import type { Arm, WhatIf, WhatIfRequest } from "../../schemas/what-if.ts";
import { lastTimeOf, momentOfDump, momentOfLog, type SourceOptions } from "../source.ts";
import { resolveWhen, whenOf } from "../time.ts";
import { playArm } from "./arm.ts";
import { Changes, type Applied } from "./changes.ts";
import { checkNoSince, checkSince, replayOfLog, replayOfState, type Replay, type ReplayOptions } from "./replay.ts";
import { resultOf } from "./result.ts";

/** How much of a log is replayed, and how long a dump is left to run, unless the request says. */
const LOG_SPAN_MS = DAY;
const DUMP_SPAN_MS = 2 * HOUR;

export interface WhatIfOptions extends ReplayOptions {
  /** Besides the request's own `apply`. */
  files?: readonly Applied[];
  /** `share` is of the whole work, from 0 to 1. */
  onProgress?: (progress: { arm: "recorded" | "baseline" | "changed"; share: number }) => void;
}

const changesOf = ({ apply, set = [] }: WhatIfRequest, { files = [] }: WhatIfOptions): Promise<Changes> =>
  Changes.of([...files, ...(apply?.trim() ? [{ name: "apply", text: apply }] : [])], set);

async function compare(
  { setup, newGauge, pricesEstimated, problems, faults }: Replay,
  changes: Changes,
  options: WhatIfOptions,
) {
  await changes.check(setup.recording, faults, setup.prices.catalog);
  const isSame = changes.applied.size + changes.assignments.length === 0;
  const play = (arm: "baseline" | "changed") =>
    playArm(setup, {
      changes: arm === "changed" ? changes : undefined,
      gauge: newGauge(),
      signal: options.signal,
      onProgress: (share) =>
        options.onProgress?.({ arm, share: isSame ? share : (share + Number(arm === "changed")) / 2 }),
    });
  const baseline = await play("baseline");
  const changed = isSame ? baseline : await play("changed");
  return { setup, changes, baseline, changed, pricesEstimated, problems };
}
export type Compared = Awaited<ReturnType<typeof compare>> & { recorded?: Arm; wasManaged?: boolean; lastMs?: number };

/** A cluster with no history: its pods stay as they are, and its `cronJobs` go on firing. */
export async function whatIfOfState(
  state: State,
  request: WhatIfRequest,
  options: WhatIfOptions & { cronJobs?: readonly unknown[] } = {},
): Promise<WhatIf> {
  checkNoSince(request.since);
  const changes = await changesOf(request, options);
  const untilMs = resolveWhen(whenOf("--until", request.until) ?? { offsetMs: DUMP_SPAN_MS }, state.nowMs);
  return resultOf(await compare(await replayOfState(state, untilMs, options), changes, options));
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
  checkSince(askedMs, untilMs, lastMs);
  const { state: last } = await momentOfLog(log, { ...options, warn: () => undefined });
  const prices = { catalog: last.facts.catalog, prices: last.facts.prices };
  const onRead = () => options.onProgress?.({ arm: "recorded", share: 0 });
  const replay = await replayOfLog(log, { sinceMs: askedMs, untilMs, lastMs, prices, onRead }, options);
  if (!replay) return whatIfOfState(last, { ...request, since: undefined }, options);
  const { arm: recorded, wasManaged } = replay.recorded;
  return resultOf({ ...(await compare(replay, changes, options)), recorded, wasManaged, lastMs });
}
