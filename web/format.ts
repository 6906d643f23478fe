import { DAY, HOUR, HOURS_A_MONTH, MINUTE, SECOND } from "../schemas/values/time.ts";

/** Stands where a figure is not known, which is never the same as zero. */
export const UNKNOWN = "–";
export { HOURS_A_MONTH };
const GIB = 2 ** 30;

type Figure = number | null | undefined;

function formatter(options: Intl.NumberFormatOptions) {
  const format = new Intl.NumberFormat("en-US", { signDisplay: "negative", ...options });
  return (value: Figure) => (value === undefined || value === null ? UNKNOWN : format.format(value).replace("-", "−"));
}

const currency = (digits: number) =>
  formatter({ style: "currency", currency: "USD", minimumFractionDigits: digits, maximumFractionDigits: digits });
const [cents, mills] = [currency(2), currency(3)];

export const wholeDollars = currency(0);
export const count = formatter({ maximumFractionDigits: 0 });
export const decimal = formatter({ maximumFractionDigits: 2 });
export const tenths = formatter({ maximumFractionDigits: 1 });
export const rough = formatter({ maximumFractionDigits: 1, notation: "compact" });
export const percent = formatter({ style: "percent", maximumFractionDigits: 0 });

/** With as many digits as its size deserves: small instances differ by tenths of a cent. */
export function dollars(value: Figure): string {
  const size = Math.abs(value ?? 0);
  if (size >= 1000) return wholeDollars(value);
  return size > 0 && size < 1 ? mills(value) : cents(value);
}

/** A price, marked where it is an estimate. */
export const price = (value: Figure, isEstimate = false): string =>
  `${isEstimate && typeof value === "number" ? "~" : ""}${dollars(value)}`;

export const dollarTick = (value: number): string => (Number.isInteger(value) ? `$${rough(value)}` : cents(value));
export const monthly = (perHour: Figure): string =>
  typeof perHour === "number" ? wholeDollars(perHour * HOURS_A_MONTH) : UNKNOWN;
export const signed = (value: number, format: (value: number) => string): string =>
  value > 0 ? `+${format(value)}` : format(value);
export const toCores = (cpuMillis: number): number => cpuMillis / 1000;
export const toGib = (bytes: number): number => bytes / GIB;
export const share = (part: number, whole: number): number | undefined => (whole > 0 ? part / whole : undefined);
export const plural = (amount: number, noun: string): string => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** Its two largest units: `45s`, `7m 20s`, `3d 4h`. */
export function span(ms: number): string {
  const whole = Math.max(0, Math.round(ms / SECOND)) * SECOND;
  const terms = [
    [Math.floor(whole / DAY), "d"],
    [Math.floor((whole % DAY) / HOUR), "h"],
    [Math.floor((whole % HOUR) / MINUTE), "m"],
    [(whole % MINUTE) / SECOND, "s"],
  ] as const;
  const first = terms.findIndex(([amount]) => amount > 0);
  if (first < 0) return "0s";
  const shown = terms.slice(first, first + 2).filter(([amount]) => amount > 0);
  return shown.map(([amount, unit]) => `${amount}${unit}`).join(" ");
}

/** Times are in UTC, as in Kerf's messages, so that a pasted link reads the same for everyone. */
export const stamp = (ms: number): string => new Date(ms).toISOString().slice(0, 19).replace("T", " ");

/** `ip-10-0-1-13` for `ip-10-0-1-13.ec2.internal`. */
export const shortName = (node: string): string => node.replace(/\.(ec2|[a-z0-9-]+\.compute)\.internal$/, "");

/** `Pod disruption budget` for `PodDisruptionBudget`. */
export const words = (name: string): string =>
  name.replace(/(?<=[a-z])[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);

export const asSentence = (text: string): string => text.replace(/(?<![.?!])$/, ".");
