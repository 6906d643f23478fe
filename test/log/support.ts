import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { Log, ReadOptions } from "../../log/log.ts";
import { openLog, type OpenOptions } from "../../log/open.ts";
import type { Event, LogRecord } from "../../schemas/records.ts";

export const note = (key: string): Event => ({ type: "NodeRemoved", data: { key } });
export const notes = (count: number, text = "node") => Array.from({ length: count }, (_, i) => note(`${text}-${i}`));

export const keyframe = (asOfSeq: number, chunks = 1, rows: unknown[] = ["row"]): Event[] => [
  { type: "KeyframeStarted", data: { asOfSeq } },
  ...Array.from({ length: chunks }, (): Event => ({ type: "KeyframeChunk", data: { table: "nodes", rows } })),
  { type: "KeyframeEnded", data: { asOfSeq, chunks } },
];

export async function readAll(log: Log, options?: ReadOptions, into: LogRecord[] = []) {
  for await (const batch of log.read(options)) into.push(...batch);
  return into;
}

export const seqsFrom = async (log: Log, from?: ReadOptions["from"]) =>
  (await readAll(log, { from })).map(({ seq }) => seq);

export const range = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, i) => first + i);

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), "kerf-log-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const segmentsOf = (folder: string) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(".ndjson"))
    .sort()
    .map((name) => join(folder, name));

/** Opens a log that is closed when the test ends. */
export async function testLog(location: string, options: Partial<OpenOptions> = {}) {
  const log = await openLog(location, { cluster: "prod", warn() {}, ...options });
  onTestFinished(() => log.close());
  return log;
}
