import { z } from "zod";
import { InputError } from "../../../schemas/errors.ts";
import { isKind, mergePatch, validated, withoutNulls } from "../api/admission.ts";
import type { KubeObject } from "../api/objects.ts";
import { create, ensureNamespace, find, namespaceOf, update, type ObjectRef } from "../api/writes.ts";
import type { Actor } from "../events.ts";
import type { Parts } from "../parts.ts";
import { adoptNode } from "./adopt.ts";

/** The cluster itself writes into the specs of these. */
const MERGED_KINDS = new Set(["Pod", "Node", "PersistentVolume", "PersistentVolumeClaim"]);

const Identity = z.object({
  kind: z.string().min(1),
  metadata: z.object({ name: z.string().min(1), namespace: z.string().nullish() }),
});

export function refOf(manifest: unknown): ObjectRef {
  const { data, error } = Identity.safeParse(manifest);
  if (!data) throw new InputError(`A manifest needs ${error.issues[0]?.path.join(".") || "to be a mapping"}`);
  const { kind, metadata } = data;
  return { kind, name: metadata.name, namespace: namespaceOf(kind, metadata.namespace ?? undefined) };
}

/** A checked copy with the API server's defaults. */
export function objectOf(manifest: unknown): KubeObject {
  const { kind, namespace = null } = refOf(manifest);
  return validated(kind, mergePatch(withoutNulls(manifest), { metadata: { namespace } }));
}

/** `kubectl apply`: labels and annotations that an earlier apply set and this one lacks go, and those of others stay. */
export class Applier {
  readonly #lastApplied = new Map<string, KubeObject["metadata"]>();

  constructor(private readonly parts: Parts) {}

  apply(manifest: unknown, by: Actor): KubeObject {
    const { cluster } = this.parts;
    const ref = refOf(manifest);
    const given = objectOf(manifest);
    const before = find(cluster, ref);
    ensureNamespace(cluster, ref.namespace);
    const after = before ? update(cluster, before, this.#merged(before, given), by) : create(cluster, ref, given, by);
    if (!before && isKind(after, "Node")) adoptNode(this.parts, after);
    this.#lastApplied.set(after.metadata.uid, given.metadata);
    return after;
  }

  #merged(before: KubeObject, given: KubeObject): unknown {
    const last = this.#lastApplied.get(before.metadata.uid);
    const dropped = (keys: object = {}) => Object.fromEntries(Object.keys(keys).map((key) => [key, null]));
    const metadata = [
      { labels: dropped(last?.labels), annotations: dropped(last?.annotations) },
      given.metadata,
    ].reduce(mergePatch, before.metadata);
    const spec = MERGED_KINDS.has(before.kind ?? "") ? mergePatch(before.spec, given.spec) : given.spec;
    return { ...given, metadata, spec };
  }
}
