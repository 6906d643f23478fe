/** What can be told of an object that has not been checked, and may be malformed. */
import { KUBE_KINDS } from "../../schemas/kube-kinds.ts";
import { isMapping, textOf } from "../../schemas/kube/fields.ts";
import type { WatchedKind } from "../../schemas/observations.ts";

export function valueAt(raw: unknown, ...path: string[]): unknown {
  return path.reduce((value, key) => (isMapping(value) ? value[key] : undefined), raw);
}

/** Undefined where it is empty, too. */
export const textAt = (raw: unknown, ...path: string[]): string | undefined =>
  textOf(valueAt(raw, ...path)) || undefined;

export function rawKeyOf(kind: WatchedKind, raw: unknown): string {
  const name = textAt(raw, "metadata", "name") ?? "(no name)";
  return KUBE_KINDS[kind].namespaced ? `${textAt(raw, "metadata", "namespace") ?? "default"}/${name}` : name;
}
