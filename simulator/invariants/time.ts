import type { LogRecord } from "../../schemas/records.ts";
import { formatDuration, SECOND } from "../../schemas/values/time.ts";
import type { Sent } from "../faults/process.ts";
import type { Evidence } from "./evidence.ts";

const FURTHEST_OFF_MS = 10 * SECOND;

/** The world's API server always tells the true time, so no clock of Kerf's hosts excuses a pass at a false one. */
export function checkTime({ fail }: Evidence, { type, seq, atMs }: LogRecord, sent: Sent): void {
  const offMs = atMs - sent.atMs;
  if (type !== "Tick" || Math.abs(offMs) <= FURTHEST_OFF_MS) return;
  fail("time", `the pass at record ${seq} is ${formatDuration(Math.abs(offMs))} ${offMs < 0 ? "behind" : "ahead"}`);
}
