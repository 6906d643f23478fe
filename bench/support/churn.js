// An API server that lists a generated cluster, and then replaces its pods at a steady rate.
import { once } from "node:events";
import { setImmediate as yieldLoop, setTimeout as sleep } from "node:timers/promises";
import { objectsOf } from "./cluster.js";

const PAGE_SIZE = 500;
const MOST_REPLACED = 5000;
/** As a socket would, it hands over only so much at a time. */
const EVENTS_PER_TURN = 50;

/** A pod's end, and the life of its successor on the same node, as watch events. */
function* replacementOf(pod, round) {
  const named = (count) => {
    const suffix = count > 0 ? `-${count}` : "";
    return { ...pod.metadata, name: pod.metadata.name + suffix, uid: pod.metadata.uid + suffix };
  };
  const leaving = { ...pod, metadata: { ...named(round), deletionTimestamp: pod.metadata.creationTimestamp } };
  const next = { ...pod, metadata: named(round + 1) };
  yield { type: "MODIFIED", object: leaving };
  yield { type: "DELETED", object: leaving };
  yield {
    type: "ADDED",
    object: { ...next, spec: { ...pod.spec, nodeName: undefined }, status: { phase: "Pending" } },
  };
  yield { type: "MODIFIED", object: { ...next, status: { phase: "Pending" } } };
  yield { type: "MODIFIED", object: next };
}

export class ChurningKube {
  /** As text, so that Kerf pays for parsing as it does with a real server. */
  #pages = new Map();
  #replaced = [];
  #deletions = new Map();
  #sendPod;

  constructor(size) {
    const texts = new Map();
    for (const object of objectsOf(size, { managedFields: true })) {
      const items = texts.get(object.kind) ?? [];
      texts.set(object.kind, items);
      if (items.push(JSON.stringify(object)) === PAGE_SIZE) this.#addPage(object.kind, items.splice(0));
      const isReplica = object.kind === "Pod" && object.metadata.ownerReferences?.[0].kind === "ReplicaSet";
      // Every seventh, so that they lie on many nodes.
      if (isReplica && object.spec.nodeName && items.length % 7 === 0 && this.#replaced.length < MOST_REPLACED)
        this.#replaced.push(object);
    }
    for (const [kind, items] of texts) this.#addPage(kind, items);
  }

  async get() {
    return { metadata: { name: "kube-system", uid: "bench", resourceVersion: "1" } };
  }

  async list(kind, { continueToken = 0 } = {}) {
    await yieldLoop();
    const [pages, index] = [this.#pages.get(kind) ?? [], Number(continueToken)];
    const next = index + 1 < pages.length ? `${index + 1}` : undefined;
    return { items: JSON.parse(pages[index]?.toString() ?? "[]"), resourceVersion: "1", continueToken: next };
  }

  async watch(kind, _version, onEvent, signal) {
    if (kind === "Pod") this.#sendPod = onEvent;
    if (!signal.aborted) await once(signal, "abort");
  }

  /** When the pod's deletion was due to be sent, however late a busy process took it. */
  deletedAtMs(key) {
    return this.#deletions.get(key);
  }

  /** Returns how many pods it deleted. */
  async churn(perSecond, seconds) {
    const fromMs = performance.now();
    for (let [count, sent] = [0, 0]; sent < perSecond * seconds; count++) {
      const { length } = this.#replaced;
      for (const event of replacementOf(this.#replaced[count % length], Math.floor(count / length))) {
        const dueAtMs = fromMs + (1000 * sent++) / perSecond;
        if (dueAtMs > performance.now()) await sleep(dueAtMs - performance.now());
        else if (sent % EVENTS_PER_TURN === 0) await yieldLoop();
        const { namespace, name } = event.object.metadata;
        if (event.type === "DELETED") this.#deletions.set(`${namespace}/${name}`, dueAtMs);
        this.#sendPod(JSON.parse(JSON.stringify(event)));
      }
    }
    return this.#deletions.size;
  }

  /** Off the heap, so that Kerf's garbage collection does not pay for it. */
  #addPage(kind, items) {
    this.#pages.set(kind, [...(this.#pages.get(kind) ?? []), Buffer.from(`[${items.join()}]`)]);
  }
}
