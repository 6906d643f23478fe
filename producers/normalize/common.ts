import type { z } from "zod";
import { textOf, type KubeConditions, type KubeTaint } from "../../schemas/kube/fields.ts";
import type { EditedMetadata, Metadata } from "../../schemas/kube/metadata.ts";
import type { Conditions } from "../../schemas/objects/common.ts";
import { compiled } from "../../schemas/values/compiled.ts";
import { own } from "../../schemas/values/scalars.ts";
import type { Taint } from "../../schemas/values/taints.ts";
import { TERMINATION_FINALIZER } from "../../schemas/well-known.ts";

/** Throws a ZodError, which `normalize` turns into a rejection. */
export const read = <T>(schema: z.ZodType<T>, raw: unknown): T => compiled(schema).parse(raw, { reportInput: true });

type Present<T> = { [K in keyof T]: null extends T[K] ? NonNullable<T[K]> | undefined : T[K] };

/** Without the keys that are null or undefined, so that it is the same after a trip through JSON. */
export function present<const T extends object>(fields: T): { -readonly [K in keyof T]: Present<T>[K] } {
  const result: Partial<T> = {};
  for (const key in fields) {
    const value = fields[key];
    if (value !== undefined && value !== null) result[key] = value;
  }
  return result as Present<T>;
}

export const nonEmpty = <T>(list: T[] | null | undefined): T[] | undefined => (list?.length ? list : undefined);

/** Sorted by key. `__proto__` is no legal name in Kubernetes, and is left out. */
export function sortedRecord<T>(entries: (readonly [string, T])[]): Record<string, T> {
  return Object.fromEntries(
    entries.filter(([key]) => key !== "__proto__").sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0)),
  );
}

export const annotationOf = ({ annotations }: Metadata, key: string): string | undefined =>
  annotations ? textOf(own(annotations, key)) : undefined;

export const identityOf = ({ name, uid }: Metadata) => ({ name, uid: uid ?? "" });
export const namespacedIdentityOf = (metadata: Metadata) => ({
  namespace: metadata.namespace || "default",
  ...identityOf(metadata),
});

export const lifetimeOf = (metadata: Metadata, finalizer: string = TERMINATION_FINALIZER) =>
  present({
    createdAtMs: metadata.creationTimestamp,
    deletedAtMs: metadata.deletionTimestamp,
    hasFinalizer: metadata.finalizers?.includes(finalizer) ?? false,
  });

export function provenanceOf({ generation, managedFields }: EditedMetadata) {
  const edits = (managedFields ?? []).filter(({ subresource }) => subresource !== "status");
  const newest = edits.sort((a, b) => (a.time ?? 0) - (b.time ?? 0)).at(-1);
  return present({ generation, fieldManager: newest?.manager || undefined });
}

export const conditionsOf = (conditions: KubeConditions): Conditions =>
  sortedRecord(
    (conditions ?? []).map(({ type, status, reason, lastTransitionTime }) => [
      type,
      present({ status: status ?? "Unknown", reason: reason || undefined, sinceMs: lastTransitionTime }),
    ]),
  );

export const taintsOf = (taints: KubeTaint[] | null | undefined): Taint[] =>
  (taints ?? []).map(({ key, value, effect }) => present({ key, value: value || undefined, effect }));
