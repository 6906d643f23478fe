import { LogDamaged, type Log } from "../../log/log.ts";
import type { RecordDetail, RecordPage, RecordRow, Verification } from "../../schemas/api/audit.ts";
import type { RequestOf } from "../../schemas/api/routes.ts";
import { commandId } from "../../schemas/commands/index.ts";
import { InputError } from "../../schemas/errors.ts";
import { EVENT_TYPES, type LogRecord } from "../../schemas/records.ts";
import { formatTime, MINUTE } from "../../schemas/values/time.ts";
import { selectRecords } from "../records.ts";
import { summarizeEvent } from "../summaries.ts";
import { resolveWhen, whenOf } from "../time.ts";
import { isOpening } from "./decision-parts.ts";
import { NotFound } from "./not-found.ts";

const PAGE = 100;
const FIRST_WINDOW_MS = 10 * MINUTE;
const TYPES = EVENT_TYPES.toSorted();
const TELLING_TYPES = TYPES.filter((type) => type !== "Tick" && type !== "KeyframeChunk");

const rowOf = ({ seq, atMs, type }: LogRecord, summary: string): RecordRow => ({
  seq,
  at: formatTime(atMs),
  type,
  summary,
});

/** Undefined if it is yet to come, or older than what the log keeps. */
export async function recordAt(log: Log, seq: number, signal: AbortSignal): Promise<LogRecord | undefined> {
  for await (const [oldest] of log.read({ signal })) {
    if (oldest && oldest.seq >= seq) return oldest.seq === seq ? oldest : undefined;
    break;
  }
  for await (const [record] of log.read({ from: { afterSeq: seq - 1 }, signal })) return record;
  return undefined;
}

export async function recordDetail(log: Log, seq: number, signal: AbortSignal): Promise<RecordDetail> {
  const record = await recordAt(log, seq, signal);
  if (!record) throw new NotFound(`The log holds no record ${seq}.`);
  const commandIds =
    record.type === "Decision"
      ? record.data.commands.flatMap((command, at) => (isOpening(command) ? commandId(record.data.sawSeq, at) : []))
      : [];
  return { ...rowOf(record, summarizeEvent(record)), record: { ...record }, commandIds };
}

interface Period {
  sinceMs: number;
  untilMs: number;
}

/** `until` is the moment on show, so `since` counts from it, unless both count from the log's end. */
export function periodOf(query: { since?: string; until?: string }, span: { first: string; last: string }): Period {
  const [since, until] = [whenOf("since", query.since), whenOf("until", query.until)];
  const [firstMs, lastMs] = [Date.parse(span.first), Date.parse(span.last)];
  const askedMs = resolveWhen(until, lastMs);
  const untilMs = Math.min(askedMs, lastMs);
  const sinceMs = since ? resolveWhen(since, until && "atMs" in until ? untilMs : lastMs) : firstMs;
  if (since && sinceMs > askedMs)
    throw new InputError(`since: ${formatTime(sinceMs)} is after the end of the search, ${formatTime(askedMs)}`);
  return { sinceMs: Math.max(sinceMs, firstMs), untilMs };
}

/** Newest first. A log reads only forwards, so it goes back in windows that grow, and stops once it has a page. */
export async function searchRecords(
  log: Log,
  { q = "", type, node, before = Infinity, limit = PAGE }: RequestOf<"records">["query"],
  { sinceMs, untilMs }: Period,
  signal: AbortSignal,
): Promise<RecordPage> {
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const types = type?.split(",").map((each) => each.trim()) ?? TELLING_TYPES;

  async function newestIn(fromMs: number, toMs: number): Promise<RecordRow[]> {
    const filter = { since: { atMs: fromMs }, until: { atMs: toMs }, types, node, signal };
    const { batches, summarize } = await selectRecords(log, filter);
    let found: LogRecord[] = [];
    const hasWords = (record: LogRecord) => {
      const text =
        `#${record.seq} ${formatTime(record.atMs)} ${record.type} ${summarize(record)} ${JSON.stringify(record.data)}`.toLowerCase();
      return words.every((word) => text.includes(word));
    };
    for await (const records of batches) {
      const matches = records.filter((record) => record.seq < before && (words.length === 0 || hasWords(record)));
      found = found.concat(matches).slice(-limit - 1);
    }
    return found.reverse().map((record) => rowOf(record, summarize(record)));
  }

  const rows: RecordRow[] = [];
  const last = before === Infinity ? undefined : await recordAt(log, before, signal);
  let toMs = Math.min(untilMs, last?.atMs ?? Infinity);
  // To know a machine's names takes the whole log, so that is read but once.
  for (let windowMs = node === undefined ? FIRST_WINDOW_MS : Infinity; toMs >= sinceMs; windowMs *= 4) {
    const fromMs = Math.max(sinceMs, toMs - windowMs);
    rows.push(...(await newestIn(fromMs, toMs)));
    if (rows.length > limit) return { records: rows.slice(0, limit), next: rows[limit - 1]?.seq, types: TYPES };
    toMs = fromMs - 1;
  }
  return { records: rows, types: TYPES };
}

export async function verifyChain(log: Log, signal: AbortSignal): Promise<Verification> {
  const found: Verification = { ok: true, records: 0 };
  try {
    for await (const records of log.read({ signal })) {
      const last = records.at(-1);
      found.firstSeq ??= records[0]?.seq;
      found.records += records.length;
      if (last) found.head = { seq: last.seq, at: formatTime(last.atMs), hash: last.hash };
    }
  } catch (error) {
    if (!(error instanceof LogDamaged)) throw error;
    return { ...found, ok: false, damage: { position: error.position, problem: error.problem } };
  }
  return found;
}
