/** What a NodeClaim remembers of the pool and class that it came from. */
import { z } from "zod";
import { canonicalJson, digestOf } from "./values/canonical.ts";
import type { Labels } from "./values/scalars.ts";

export const POOL_STAMP = "kerf.dev/pool-digests";
export const CLASS_STAMP = "kerf.dev/class-digests";

const LONGEST_VALUE = 100;
const MOST_ENTRIES = 100;

/** A field's value, short enough to keep: null where it is unset, and entry by entry where it is a mapping. */
const Digest = z.union([z.null(), z.string(), z.record(z.string(), z.string())]);
export type Digest = z.infer<typeof Digest>;

/**
 * By `FIELD@VERSION`. A release that digests a field in a new way must raise its version: what a stamp lacks is
 * unknown, and so drifts nothing.
 */
const Stamp = z.record(z.string(), Digest);
export type Stamp = z.infer<typeof Stamp>;

export const fieldOfKey = (key: string): string => key.slice(0, key.lastIndexOf("@"));

/** One that is absent or cannot be read says nothing. */
export function readStamp(text: string | undefined): Stamp {
  try {
    return text === undefined ? {} : Stamp.parse(JSON.parse(text));
  } catch {
    return {};
  }
}

export const writeStamp = (stamp: Stamp): string => canonicalJson(stamp);

export const hashed = (digest: string): string => `sha256:${digest}`;

const shortened = (text: string): string => (text.length > LONGEST_VALUE ? hashed(digestOf(text)) : text);

export const valueDigest = (value: string | number | boolean | undefined): Digest =>
  value === undefined ? null : shortened(`${value}`);

export function mappingDigest(mapping: Labels): Digest {
  const entries = Object.entries(mapping);
  if (entries.length > MOST_ENTRIES) return hashed(digestOf(mapping));
  return Object.fromEntries(entries.map(([key, value]) => [key, shortened(value)]));
}

function inOrder(value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => canonicalJson(inOrder(item))).sort();
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inOrder(item)]));
}

/** The same for values that differ only in the order of their lists. */
export const unorderedDigestOf = (value: unknown): string => digestOf(inOrder(value));

/** Karpenter's hash of a pool or class, which Kerf reads and never writes. */
export const KarpenterHash = z.object({ hash: z.string(), version: z.string() });
export type KarpenterHash = z.infer<typeof KarpenterHash>;

export const POOL_HASH = "karpenter.sh/nodepool-hash";
export const CLASS_HASH = "karpenter.k8s.aws/ec2nodeclass-hash";

export const karpenterHashIn = (
  annotations: Record<string, unknown> | null | undefined,
  key: string,
): KarpenterHash | undefined =>
  KarpenterHash.safeParse({ hash: annotations?.[key], version: annotations?.[`${key}-version`] }).data;
