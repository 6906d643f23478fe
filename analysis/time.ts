import { InputError } from "../schemas/errors.ts";
import { timeOf } from "../schemas/kube/fields.ts";
import { DAY, formatTime, parseGoDuration } from "../schemas/values/time.ts";

/** A time as the user gave it: absolute, counted from a source's own time, or on the day of that time. */
export type When = { atMs: number } | { offsetMs: number } | { timeOfDayMs: number };

/** The forms that Kerf prints, all in UTC: a date, a time of day, or both. */
const PRINTED = /^(?=\d)(?:(\d{4}-\d\d-\d\d)(?: +|$))?(?:(\d\d?:\d\d)(:\d\d(?:\.\d+)?)?)? ?(?:UTC|Z)?$/;

function printedOf(text: string): When | undefined {
  const [whole, date, minute = "00:00", second = ":00"] = PRINTED.exec(text) ?? [];
  const ms = whole && timeOf(`${date ?? "1970-01-01"}T${minute.padStart(5, "0")}${second}Z`);
  if (typeof ms !== "number") return undefined;
  return date === undefined ? { timeOfDayMs: ms } : { atMs: ms };
}

function offsetOf(text: string): number | undefined {
  const [, sign, days, rest] = /^([+-])(?=[\d.])(?:(\d{1,5}(?:\.\d+)?)d)?(.*)$/.exec(text) ?? [];
  const restMs = rest ? parseGoDuration(rest) : 0;
  if (!sign || restMs === undefined) return undefined;
  return (sign === "-" ? -1 : 1) * Math.round(Number(days ?? 0) * DAY + restMs);
}

export function parseWhen(flag: string, text: string): When {
  const atMs = timeOf(text.toUpperCase().replace(" ", "T"));
  if (atMs !== undefined) return { atMs };
  const printed = printedOf(text.toUpperCase());
  if (printed) return printed;
  const offsetMs = offsetOf(text);
  if (offsetMs !== undefined) return { offsetMs };
  const problem = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?$/i.test(text)
    ? "has no time zone: add Z for UTC, or an offset such as +01:00"
    : "is not a time such as 2027-01-04T09:00:00Z, 09:00:00, -2h, +10m or -1d";
  throw new InputError(`${flag}: ${JSON.stringify(text)} ${problem}`);
}

export const whenOf = (flag: string, text: string | undefined): When | undefined =>
  text === undefined ? undefined : parseWhen(flag, text);

export function resolveWhen(when: When | undefined, defaultMs: number): number {
  if (!when) return defaultMs;
  if ("timeOfDayMs" in when) return Math.floor(defaultMs / DAY) * DAY + when.timeOfDayMs;
  return "atMs" in when ? when.atMs : defaultMs + when.offsetMs;
}

export const optionalTime = (ms: number | undefined): string | undefined =>
  ms === undefined ? undefined : formatTime(ms);
