import { z } from "zod";

/** Milliseconds since 1970, UTC. */
export const TimeMs = z.int();
export const DurationMs = z.int().nonnegative();
/** A duration that the user may switch off. */
export const DurationOrNever = z.union([DurationMs, z.literal("Never")]);
export type DurationOrNever = z.infer<typeof DurationOrNever>;

/** Millionths of a US dollar an hour. */
export const PriceMicros = z.int().nonnegative();
export const toMicros = (dollars: number): number => Math.round(dollars * 1e6);
export const toDollars = (micros: number): number => micros / 1e6;

export const Labels = z.record(z.string(), z.string());
export type Labels = z.infer<typeof Labels>;

/** Looks up a key that a user chose, which may be `constructor`. */
export function own<T>(record: Readonly<Record<string, T>>, key: string): T | undefined {
  const value = record[key];
  // All that a plain object inherits is functions and `__proto__`, and asking about every key is slow.
  const mayBeInherited = typeof value === "function" || key === "__proto__";
  return mayBeInherited && !Object.hasOwn(record, key) ? undefined : value;
}

/** The API server sends keys in order, and seeing that they are is much quicker than sorting them. */
export function sortedKeysOf(record: object): string[] {
  const keys = Object.keys(record);
  return keys.every((key, index) => index === 0 || (keys[index - 1] ?? key) < key) ? keys : keys.sort();
}

/** A count, or a percentage of some total. */
export const CountOrPercent = z.union([
  z.object({ count: z.int().nonnegative() }),
  z.object({ percent: z.int().nonnegative() }),
]);
export type CountOrPercent = z.infer<typeof CountOrPercent>;

/** Percentages round up, for budgets and PDBs alike. */
export function countOf(amount: CountOrPercent, total: number): number {
  return "count" in amount ? amount.count : Math.ceil((amount.percent * total) / 100);
}

export const formatAmount = (amount: CountOrPercent): string =>
  "count" in amount ? `${amount.count}` : `${amount.percent}%`;
