import { hash } from "node:crypto";

type Fields = Record<string, unknown>;

const isObject = (value: unknown): value is Fields => typeof value === "object" && value !== null;

function withSortedKeys(value: unknown): unknown {
  if (!isObject(value)) return value;
  if (Array.isArray(value)) return value.map(withSortedKeys);
  // Assigning to `__proto__` makes a key only where there is no prototype.
  const sorted: Fields = Object.hasOwn(value, "__proto__") ? (Object.create(null) as Fields) : {};
  for (const key of Object.keys(value).sort()) sorted[key] = withSortedKeys(value[key]);
  return sorted;
}

/** JSON that is the same for equal JSON values, whatever the order of their keys. */
export const canonicalJson = (value: unknown): string => JSON.stringify(withSortedKeys(value));

function sameItems(a: unknown[], b: unknown[]): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (!sameValue(a[index], b[index])) return false;
  return true;
}

function sameFields(a: Fields, b: Fields): boolean {
  let unmatched = 0;
  for (const key in a) {
    const value = a[key];
    if (value === undefined) continue;
    if (!Object.hasOwn(b, key) || !sameValue(value, b[key])) return false;
    unmatched++;
  }
  for (const key in b) if (b[key] !== undefined) unmatched--;
  return unmatched === 0;
}

/** Equality of JSON values, whatever the order of their keys. Shared parts cost nothing to compare. */
export function sameValue(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (!isObject(a) || !isObject(b)) return false;
  if (Array.isArray(a)) return Array.isArray(b) && sameItems(a, b);
  return !Array.isArray(b) && sameFields(a, b);
}

/** 16 hexadecimal digits that stand for a value. */
export const digestOf = (value: unknown): string => hash("sha256", canonicalJson(value)).slice(0, 16);
