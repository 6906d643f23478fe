import { z } from "zod";
import { KUBE_KINDS, type KubeKind } from "../schemas/kube-kinds.ts";
import { SECOND } from "../schemas/values/time.ts";
import { CallError, hasCode } from "./call-error.ts";
import { findKubeTarget } from "./kube-config.ts";
import { statusError } from "./kube-errors.ts";
import { KubeHttp, type KubeRequest } from "./kube-http.ts";
import type { KubeClient, Ref } from "./kube.ts";

const PAGE_SIZE = 500;
const STATUS_ATTEMPTS = 5;
const AS_KERF = "?fieldManager=kerf";

/**
 * The server is asked to end each watch after `watchMs`, so even a quiet one says something by then. One that has said
 * nothing for `silenceMs` is broken.
 */
const TIMING = { callMs: 20 * SECOND, listMs: 60 * SECOND, watchMs: 20 * SECOND, silenceMs: 26 * SECOND };

const List = z.object({
  metadata: z.object({ resourceVersion: z.string(), continue: z.string().optional() }),
  items: z.array(z.unknown()).nullable(),
});
const Identified = z.object({ metadata: z.object({ uid: z.string(), resourceVersion: z.string().optional() }) });
const WatchLine = z.object({
  type: z.enum(["ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"]),
  object: z.unknown(),
});

export interface KubeConnection {
  kube: KubeClient;
  server: string;
  /** PEM, in base64. */
  certificateAuthority?: string;
}

/** Finds the cluster as kubectl does, or throws an `InputError`. It makes no request. */
export function connectKube(env = process.env, timing: Partial<typeof TIMING> = {}, context?: string): KubeConnection {
  const target = findKubeTarget(env, context);
  const kube = kubeClient(new KubeHttp(target), { ...TIMING, ...timing });
  return { kube, server: target.cluster.server, certificateAuthority: target.cluster.caData || undefined };
}

function kubeClient(http: KubeHttp, { callMs, listMs, watchMs, silenceMs }: typeof TIMING): KubeClient {
  const call = (method: KubeRequest["method"], path: string, body?: object) =>
    http.json({ method, path, body }, callMs, (answer) => answer);

  const patchAt = (ref: Ref, patch: object, subresource?: string) =>
    call("PATCH", objectPath(ref) + (subresource ? `/${subresource}` : "") + AS_KERF, patch);

  /** The status endpoint of a custom resource ignores a UID, but not the version read along with that UID. */
  async function patchCustomStatus(ref: Ref, patch: object, uid: string): Promise<unknown> {
    for (let attempt = 1; ; attempt++) {
      const { metadata } = Identified.parse(await call("GET", objectPath(ref)));
      if (metadata.uid !== uid)
        throw new CallError("refused", "Conflict", `${ref.kind} ${ref.name} no longer has the UID ${uid}`);
      try {
        return await patchAt(ref, { ...patch, metadata }, "status");
      } catch (error) {
        if (!hasCode(error, "Conflict") || attempt === STATUS_ATTEMPTS) throw error;
      }
    }
  }

  return {
    serverTimeMs: () => http.clock.nowMs(),

    async list(kind, { fieldSelector, continueToken } = {}) {
      const path = collectionPath(kind) + query({ limit: PAGE_SIZE, fieldSelector, continue: continueToken });
      const { metadata, items } = await http.json({ method: "GET", path }, listMs, (answer) => List.parse(answer));
      const { resourceVersion } = metadata;
      return { items: items ?? [], resourceVersion, continueToken: metadata.continue || undefined };
    },

    watch(kind, resourceVersion, onEvent, signal, fieldSelector) {
      const timeoutSeconds = Math.ceil(watchMs / SECOND);
      const options = query({
        watch: "true",
        allowWatchBookmarks: "true",
        resourceVersion,
        timeoutSeconds,
        fieldSelector,
      });
      return http.lines(collectionPath(kind) + options, silenceMs, signal, (line) => {
        const { type, object } = WatchLine.parse(JSON.parse(line));
        if (type === "ERROR") throw statusError(object);
        onEvent({ type, object });
      });
    },

    async get(ref) {
      try {
        return await call("GET", objectPath(ref));
      } catch (error) {
        if (hasCode(error, "NotFound")) return undefined;
        throw error;
      }
    },

    async create({ kind, name, namespace }, object) {
      const given = "metadata" in object && typeof object.metadata === "object" ? object.metadata : {};
      const body = {
        ...object,
        apiVersion: KUBE_KINDS[kind].apiVersion,
        kind,
        metadata: { ...given, name, namespace },
      };
      return call("POST", collectionPath(kind, namespace) + AS_KERF, body);
    },

    async patch(ref, patch, subresource) {
      const { uid, resourceVersion } = Identified.safeParse(patch).data?.metadata ?? {};
      if (subresource && uid && !resourceVersion && KUBE_KINDS[ref.kind].apiVersion.startsWith("karpenter."))
        return patchCustomStatus(ref, patch, uid);
      try {
        return await patchAt(ref, patch, subresource);
      } catch (error) {
        // The server sees another UID in a patch as an edit of that field. To callers it is a failed precondition.
        if (hasCode(error, "Invalid") && error.message.includes("metadata.uid"))
          throw new CallError("refused", "Conflict", error.message, error.requestId);
        throw error;
      }
    },

    async delete(ref, { uid, gracePeriodSeconds }) {
      await call("DELETE", objectPath(ref), { preconditions: { uid }, gracePeriodSeconds });
    },

    async evict({ namespace, name, uid }) {
      await call("POST", `${objectPath({ kind: "Pod", namespace, name })}/eviction`, {
        apiVersion: "policy/v1",
        kind: "Eviction",
        metadata: { namespace, name },
        deleteOptions: { preconditions: { uid } },
      });
    },

    async bind({ namespace, name, uid }, nodeName) {
      await call("POST", `${objectPath({ kind: "Pod", namespace, name })}/binding`, {
        apiVersion: "v1",
        kind: "Binding",
        metadata: { namespace, name, uid },
        target: { kind: "Node", name: nodeName },
      });
    },
  };
}

function collectionPath(kind: KubeKind, namespace?: string): string {
  const { apiVersion, plural, namespaced } = KUBE_KINDS[kind];
  const scope = namespaced && namespace !== undefined ? `/namespaces/${segment(namespace)}` : "";
  return `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}${scope}/${plural}`;
}

function objectPath({ kind, name, namespace = "" }: Ref): string {
  return `${collectionPath(kind, namespace)}/${segment(name)}`;
}

/** These three would address the whole collection, or its parent. */
function segment(name: string): string {
  if (["", ".", ".."].includes(name)) throw new CallError("refused", "Invalid", `"${name}" is not a name`);
  return encodeURIComponent(name);
}

function query(parameters: Record<string, string | number | undefined>): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) if (value !== undefined) search.set(name, String(value));
  return `?${search.toString()}`;
}
