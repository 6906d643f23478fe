import type { Log } from "../../log/log.ts";
import type { State } from "../../projections/state.ts";
import { InputError } from "../../schemas/errors.ts";
import type { Savings } from "../../schemas/savings.ts";
import { counted } from "../../schemas/values/text.ts";
import { formatDuration, formatTime } from "../../schemas/values/time.ts";
import { lastTimeOf, momentOfLog, warnOfCommitments, type SourceOptions } from "../source.ts";
import { resolveWhen, whenOf } from "../time.ts";
import { checkNoSince, checkSince, replayOfLog } from "../what-if/replay.ts";
import type { Estimate, SavingsOptions } from "./estimate.ts";
import { estimateOfMoment } from "./of-moment.ts";
import { estimateOfReplay } from "./of-replay.ts";
import { reportOf } from "./report.ts";
import { firstSince, MOST_WORK, Spans, USUAL_WORK } from "./work.ts";

/** Times are RFC 3339, or relative to a log's last record. */
export interface SavingsRequest {
  since?: string;
  until?: string;
}

/** `cronJobs` are those of the dump, as they were written. */
export async function savingsOfState(
  state: State,
  { since, until }: SavingsRequest,
  options: SavingsOptions & { cronJobs?: readonly unknown[] } = {},
): Promise<Savings> {
  checkNoSince(since);
  if (until !== undefined) throw new InputError("--until needs a log with a history, and this shows one moment");
  return reportOf(await estimateOfMoment(state, options.cronJobs ?? [], options));
}

async function refuseIfTooLong(spans: Spans, sinceMs: number, { nodes, nowMs }: State): Promise<void> {
  if ((await spans.workSince(sinceMs)) <= MOST_WORK) return;
  const earliestMs = await spans.earliestWithin(MOST_WORK);
  const later = earliestMs === undefined ? "" : `Start at ${formatTime(earliestMs)} or later, or leave`;
  const span = formatDuration(nowMs - Math.max(sinceMs, spans.firstMs));
  throw new InputError(
    `--since: ${span} of ${counted(nodes.size, "node")} would take too long to simulate. ${later || "Leave"} --since out for a quick answer`,
  );
}

/** Without `since`, as much of the log's last week as can be simulated in a minute or two. */
export async function savingsOfLog(
  log: Log,
  request: SavingsRequest,
  options: SavingsOptions & SourceOptions,
): Promise<Savings> {
  const [since, until] = [whenOf("--since", request.since), whenOf("--until", request.until)];
  const lastMs = await lastTimeOf(log);
  const untilMs = Math.min(resolveWhen(until, lastMs), lastMs);
  const { atMs: firstMs } = await firstSince(log, 0);
  if (untilMs < firstMs) throw new InputError(`--until: the log begins only at ${formatTime(firstMs)}`);
  const askedMs = since && resolveWhen(since, lastMs);
  if (askedMs !== undefined) checkSince(askedMs, untilMs, lastMs);
  const { state } = await momentOfLog(log, { ...options, at: untilMs < lastMs ? { atMs: untilMs } : undefined });
  warnOfCommitments(state, options);
  const ofMoment = () => estimateOfMoment(state, [], options);
  if (state.pools.size === 0) return reportOf(await ofMoment());

  const spans = new Spans(log, state, firstMs, (await firstSince(log, untilMs)).seq);
  if (askedMs !== undefined) await refuseIfTooLong(spans, askedMs, state);
  const sinceMs = askedMs ?? (await spans.earliestWithin(USUAL_WORK));
  const saying = (estimate: Estimate, reason: string) => ({ ...estimate, reasons: [...estimate.reasons, reason] });
  if (sinceMs === undefined) {
    const earliestMs = await spans.earliestWithin(MOST_WORK);
    const slowly = earliestMs === undefined ? "" : ` With time to spare, use --since ${formatTime(earliestMs)}.`;
    const reason = `The log is too much to play again quickly, so only its last moment was used.${slowly}`;
    return reportOf(saying(await ofMoment(), reason));
  }

  const prices = { catalog: state.facts.catalog, prices: state.facts.prices };
  const fromMs = Math.max(sinceMs, firstMs);
  const onRead = (atMs: number) =>
    options.onProgress?.("reading the log", Math.max(atMs - fromMs, 0) / (untilMs - fromMs || 1));
  const replay = await replayOfLog(log, { sinceMs, untilMs, lastMs, prices, onRead }, options);
  if (!replay) return reportOf(await ofMoment());
  const estimate = await estimateOfReplay(replay, state, await spans.workSince(sinceMs), options);
  const isCut = askedMs === undefined && sinceMs > firstMs;
  const cut = `To answer quickly, only the end of the log's ${formatDuration(untilMs - firstMs)} was used. --since plays more.`;
  return reportOf(isCut ? saying(estimate, cut) : estimate);
}
