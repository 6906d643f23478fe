// An API server that lists a generated cluster, and then replaces its pods at a steady rate.
import { once } from "node:events";
import { setImmediate as yieldLoop, setTimeout as sleep } from "node:timers/promises";
import { objectsOf } from "./cluster.js";

const PAGE_SIZE = 500;
const MOST_REPLACED = 2000;
/** As a socket would, it hands over only so much at a time. */
const EVENTS_PER_TURN = 50;

const [OLD, NEW] = ["<old>", "<new>"];

/** A pod's end, and the life of its successor on the same node, as lines of a watch with marks in the two names. */
function replacementOf(pod) {
  const marked = (mark) => ({ ...pod.metadata, name: pod.metadata.name + mark, uid: pod.metadata.uid + mark });
  const leaving = { ...pod, metadata: { ...marked(OLD), deletionTimestamp: pod.metadata.creationTimestamp } };
  const next = { ...pod, metadata: marked(NEW) };
  const pending = { ...next, status: { phase: "Pending" } };
  return [
    { type: "MODIFIED", object: leaving },
    { type: "DELETED", object: leaving },
    { type: "ADDED", object: { ...pending, spec: { ...pod.spec, nodeName: undefined } } },
    { type: "MODIFIED", object: pending },
    { type: "MODIFIED", object: next },
  ].map((event) => JSON.stringify(event));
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
        this.#replaced.push(replacementOf(object));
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
      const round = Math.floor(count / length);
      for (const line of this.#replaced[count % length]) {
        const dueAtMs = fromMs + (1000 * sent++) / perSecond;
        if (dueAtMs > performance.now()) await sleep(dueAtMs - performance.now());
        else if (sent % EVENTS_PER_TURN === 0) await yieldLoop();
        const event = JSON.parse(line.replaceAll(OLD, round > 0 ? `-${round}` : "").replaceAll(NEW, `-${round + 1}`));
        const { namespace, name } = event.object.metadata;
        if (event.type === "DELETED") this.#deletions.set(`${namespace}/${name}`, dueAtMs);
        this.#sendPod(event);
      }
    }
    return this.#deletions.size;
  }

  /** Off the heap, so that Kerf's garbage collection does not pay for it. */
  #addPage(kind, items) {
    this.#pages.set(kind, [...(this.#pages.get(kind) ?? []), Buffer.from(`[${items.join()}]`)]);
  }
}
