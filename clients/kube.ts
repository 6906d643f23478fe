import type { KubeKind } from "../schemas/kube-kinds.ts";

export interface Ref {
  kind: KubeKind;
  name: string;
  namespace?: string;
}

export interface Page {
  items: unknown[];
  resourceVersion: string;
  continueToken?: string;
}

export interface WatchEvent {
  type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  object: unknown;
}

/**
 * The API server. Objects are plain JSON, to be read through schemas/. Every call has a deadline, is tried once, and
 * fails with a `CallError` whose code is the Status reason: `NotFound`, `Conflict`, `AlreadyExists`, `Invalid`,
 * `Forbidden`, `Expired` (any 410), `DisruptionBudget` (an eviction that a PDB refuses), and so on. `NotFound` is
 * said of one object, and `NotServed` of a whole kind or path.
 */
export interface KubeClient {
  /** One page of a consistent list across all namespaces. */
  list(kind: KubeKind, options?: { fieldSelector?: string; continueToken?: string }): Promise<Page>;
  /**
   * Delivers changes after `resourceVersion`. Resolves when the server ends the watch in good order or `signal` aborts;
   * rejects when it breaks or goes silent.
   */
  watch(
    kind: KubeKind,
    resourceVersion: string,
    onEvent: (event: WatchEvent) => void,
    signal: AbortSignal,
    fieldSelector?: string,
  ): Promise<void>;
  /** Undefined if there is no such object. */
  get(ref: Ref): Promise<unknown>;
  /** `object` needs no apiVersion or kind. Returns what was stored. */
  create(ref: Ref, object: object): Promise<unknown>;
  /** A JSON merge patch. A `metadata.uid` or `metadata.resourceVersion` in it is a precondition. Returns the result. */
  patch(ref: Ref, patch: object, subresource?: "status"): Promise<unknown>;
  delete(ref: Ref, options: { uid: string; gracePeriodSeconds?: number }): Promise<void>;
  evict(pod: { namespace: string; name: string; uid: string }): Promise<void>;
  /** Fails with `Conflict` if the pod has a node already. */
  bind(pod: { namespace: string; name: string; uid: string }, nodeName: string): Promise<void>;
  /** The time by its clock, if it has told that lately. It makes no request. */
  serverTimeMs?(): number | undefined;
}

export async function* pagesOf(kube: KubeClient, kind: KubeKind, fieldSelector?: string): AsyncGenerator<unknown[]> {
  let continueToken: string | undefined;
  do {
    const page = await kube.list(kind, { fieldSelector, continueToken });
    yield page.items;
    continueToken = page.continueToken;
  } while (continueToken);
}

export async function listAll(kube: KubeClient, kind: KubeKind, fieldSelector?: string): Promise<unknown[]> {
  const items: unknown[] = [];
  for await (const page of pagesOf(kube, kind, fieldSelector)) items.push(...page);
  return items;
}
