export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const HOURS_A_MONTH = 730;

const UNIT_MS = { ns: 1e-6, us: 1e-3, µs: 1e-3, μs: 1e-3, ms: 1, s: SECOND, m: MINUTE, h: HOUR };
const GO_TERM = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h)/gu;
/** Go's limit: 2^63 nanoseconds. */
const LONGEST_MS = 9_223_372_036_854;

/** A duration that is not negative, as Go writes one: `90s`, `1.5h`, `1h30m`. Undefined if it is none. */
export function parseGoDuration(text: string): number | undefined {
  const terms = text.replace(/^\+/, "");
  if (terms === "0") return 0;
  if (terms === "" || terms.length > 64 || terms.replace(GO_TERM, "") !== "") return undefined;
  let ms = 0;
  for (const [, amount, unit] of text.matchAll(GO_TERM)) ms += Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  return ms <= LONGEST_MS ? Math.round(ms) : undefined;
}

/** A duration as NodePools take one: whole numbers of `s`, `m` and `h`. Undefined if it is none. */
export function parseDuration(text: string): number | undefined {
  return /^(\d+[smh])+$/.test(text) ? parseGoDuration(text) : undefined;
}

/** To the second, in the form that NodePools take: `10m`, `1h30m`, `0s`. */
export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / SECOND);
  const terms = [
    [Math.floor(seconds / 3600), "h"],
    [Math.floor(seconds / 60) % 60, "m"],
    [seconds % 60, "s"],
  ] as const;
  return terms.map(([amount, unit]) => (amount > 0 ? `${amount}${unit}` : "")).join("") || "0s";
}

/** RFC 3339 in UTC, with milliseconds only where there are some. */
export const formatTime = (ms: number): string => new Date(ms).toISOString().replace(".000Z", "Z");

/** Kubernetes keeps most times to the second. */
export const wholeSeconds = (ms: number): number => Math.floor(ms / SECOND) * SECOND;

/** `08:57:00` on the same UTC day as `nowMs`, else with its date. */
export function formatTimeNear(ms: number, nowMs: number): string {
  const stamp = formatTime(wholeSeconds(ms));
  return Math.floor(ms / DAY) === Math.floor(nowMs / DAY)
    ? stamp.slice(11, 19)
    : `${stamp.slice(0, 10)} ${stamp.slice(11, 19)}`;
}

export const formatDurationOrNever = (ms: number | "Never"): string => (ms === "Never" ? ms : formatDuration(ms));
