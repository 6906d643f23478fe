import type { KubeClient, Page } from "../../../clients/kube.ts";
import type { Cluster } from "../cluster.ts";
import type { Actor } from "../events.ts";
import type { Call } from "../network.ts";
import { isKind, refusal } from "./admission.ts";
import { deleteObject, evict } from "./deletion.ts";
import { isDeleting, withCondition } from "./facts.ts";
import type { KubeObject } from "./objects.ts";
import type { Watches } from "./watches.ts";
import { create, existing, find, patch } from "./writes.ts";

const UNFINISHED_LISTS_KEPT = 64;

function fieldOf(kind: string, field: string): (object: KubeObject) => string | undefined {
  if (field === "metadata.name") return ({ metadata }) => metadata.name;
  if (field === "metadata.namespace") return ({ metadata }) => metadata.namespace;
  if (kind === "Pod" && field === "spec.nodeName") return (pod) => (isKind(pod, "Pod") ? pod.spec.nodeName : "");
  if (kind === "Pod" && field === "status.phase") return (pod) => (isKind(pod, "Pod") ? pod.status.phase : "");
  throw refusal("BadRequest", `field label not supported: ${field}`);
}

/** In the order of their keys, as etcd gives them. */
function selected(cluster: Cluster, kind: string, fieldSelector = ""): KubeObject[] {
  const terms = fieldSelector
    .split(",")
    .filter(Boolean)
    .map((term) => {
      const [field = "", operator, value = ""] = term.split(/(!=|==?)/);
      return { field, read: fieldOf(kind, field), value, equal: operator !== "!=" };
    });
  const node = terms.find(({ field, value, equal }) => field === "spec.nodeName" && value && equal);
  const candidates: KubeObject[] = node ? cluster.podsOn(node.value) : cluster.table(kind).all();
  return candidates
    .filter((object) => terms.every(({ read, value, equal }) => ((read(object) ?? "") === value) === equal))
    .map((object) => ({ object, key: `${object.metadata.namespace ?? ""}/${object.metadata.name}` }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ object }) => object);
}

/** What it returns is shared with the world, and must not be changed. */
export function kubeClient(cluster: Cluster, watches: Watches, call: Call, by: Actor): KubeClient {
  const unfinished = new Map<string, Page>();
  let tokens = 0;

  function firstPageOf(list: Page | undefined): Page {
    if (!list) throw refusal("Expired", "The continue token is too old");
    const { items, resourceVersion } = list;
    const { pageSize } = cluster.settings;
    if (items.length <= pageSize) return list;
    unfinished.set(`${++tokens}`, { items: items.slice(pageSize), resourceVersion });
    unfinished.delete(`${tokens - UNFINISHED_LISTS_KEPT}`);
    return { items: items.slice(0, pageSize), resourceVersion, continueToken: `${tokens}` };
  }

  return {
    list: (kind, { fieldSelector, continueToken } = {}) =>
      call(() =>
        firstPageOf(
          continueToken
            ? unfinished.get(continueToken)
            : { items: selected(cluster, kind, fieldSelector), resourceVersion: `${cluster.version}` },
        ),
      ),
    watch: (kind, resourceVersion, onEvent, signal) => watches.watch(kind, Number(resourceVersion), onEvent, signal),
    get: (ref) => call(() => find(cluster, ref)),
    create: (ref, object) => call(() => create(cluster, ref, object, by)),
    patch: (ref, body, subresource) => call(() => patch(cluster, ref, body, by, subresource)),
    delete: (ref, { uid, gracePeriodSeconds }) =>
      call(() => deleteObject(cluster, existing(cluster, ref, uid), by, gracePeriodSeconds)),
    evict: ({ namespace, name, uid }) =>
      call(() => {
        const pod = existing(cluster, { kind: "Pod", namespace, name }, uid);
        if (isKind(pod, "Pod")) evict(cluster, pod, by);
      }),
    bind: ({ namespace, name, uid }, nodeName) =>
      call(() => {
        const pod = existing(cluster, { kind: "Pod", namespace, name }, uid);
        if (!isKind(pod, "Pod") || pod.spec.nodeName || isDeleting(pod))
          throw refusal("Conflict", `pod ${name} is already assigned to a node, or is being deleted`);
        const bound = { ...pod, spec: { ...pod.spec, nodeName } };
        cluster.pods.put(withCondition(bound, { type: "PodScheduled", status: "True" }, cluster.now), by);
      }),
  };
}
