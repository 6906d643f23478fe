import { z } from "zod";
import { remembering } from "./remembering.ts";
import { own } from "./scalars.ts";

/** Amounts by resource name: `cpu` in thousandths of a core, every other in whole units such as bytes. */
export const Resources = z.record(z.string(), z.int().nonnegative());
export type Resources = z.infer<typeof Resources>;

const QUANTITY = /^\+?(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?\d{1,3}))?$/;
const DECIMAL_EXPONENT: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const BINARY_SUFFIXES = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

function exactAmountOf(text: string, decimals: number): number | undefined {
  const match = text.length <= 64 ? QUANTITY.exec(text) : null;
  if (!match) return undefined;
  const [, whole = "", fraction = "", binary = "", decimal = "", exponent = "0"] = match;
  const digits = BigInt(whole + fraction) << BigInt(10 * (BINARY_SUFFIXES.indexOf(binary) + 1));
  const power = (DECIMAL_EXPONENT[decimal] ?? Number(exponent)) - fraction.length + decimals;
  const scale = 10n ** BigInt(Math.abs(power));
  const amount = power >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  return Math.min(Number(amount), Number.MAX_SAFE_INTEGER);
}

const thousandthsOf = remembering((text) => exactAmountOf(text, 3));
const unitsOf = remembering((text) => exactAmountOf(text, 0));

/**
 * A Kubernetes quantity in the unit of that resource, rounded up as the scheduler does. Undefined if it is none, or
 * negative. Amounts past 2^53 (8 PiB) are capped there.
 */
export const parseQuantity = (resource: string, text: string): number | undefined =>
  resource === "cpu" ? thousandthsOf(text) : unitsOf(text);

/** An exact quantity, as short as it can be written. */
export function formatQuantity(resource: string, amount: number): string {
  if (resource === "cpu") return amount % 1000 === 0 ? `${amount / 1000}` : `${amount}m`;
  if (amount === 0 || !/memory|storage|^hugepages-/.test(resource)) return `${amount}`;
  const power = BINARY_SUFFIXES.findLastIndex((_, index) => amount % 1024 ** (index + 1) === 0) + 1;
  return `${amount / 1024 ** power}${BINARY_SUFFIXES[power - 1] ?? ""}`;
}

export const amountOf = (resources: Resources, name: string): number => own(resources, name) ?? 0;

function combine(a: Resources, b: Resources, merge: (a: number, b: number) => number): Resources {
  // Not a spread: V8 is several times slower to add a key to a spread copy.
  const result: Resources = Object.assign({}, a);
  for (const name in b) result[name] = merge(amountOf(a, name), b[name] ?? 0);
  return result;
}

export const addResources = (a: Resources, b: Resources): Resources =>
  combine(a, b, (x, y) => Math.min(x + y, Number.MAX_SAFE_INTEGER));
/** Stops at zero. */
export const subtractResources = (a: Resources, b: Resources): Resources => combine(a, b, (x, y) => Math.max(x - y, 0));
export const maxResources = (a: Resources, b: Resources): Resources => combine(a, b, Math.max);

/** As the API server takes them. */
export const quantitiesOf = (resources: Resources): Record<string, string> =>
  Object.fromEntries(Object.entries(resources).map(([name, amount]) => [name, formatQuantity(name, amount)]));
