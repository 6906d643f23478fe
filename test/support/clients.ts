/** The API server and EC2, in memory. They keep preconditions and finalizers, and have no controllers. */
import { CallError } from "../../clients/call-error.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { iso, merge } from "./manifests.ts";

const idOf = ({ kind, ...ref }) => `${kind}/${keyOf(ref)}`;
export const refTo = ({ kind, metadata: { name, namespace } }) => ({ kind, name, namespace });
export const refusal = (code) => new CallError("refused", code, code);

export class MemoryKube {
  objects = new Map();
  /** Told of each change, as a watch would be. */
  onChange = (_object, _isGone) => undefined;
  #version = 0;

  constructor(private readonly clock) {}

  find = (kind, name, namespace = kind === "Pod" ? "default" : undefined) =>
    this.objects.get(idOf({ kind, name, namespace }));
  all = (kind) => [...this.objects.values()].filter((object) => object.kind === kind);

  store(object) {
    const stored = merge(object, { metadata: { resourceVersion: `${++this.#version}` } });
    const { deletionTimestamp, finalizers = [] } = stored.metadata;
    if (deletionTimestamp && finalizers.length === 0 && stored.kind !== "Pod") return this.drop(stored);
    this.objects.set(idOf(refTo(stored)), stored);
    this.onChange(stored, false);
    return stored;
  }

  drop(object) {
    this.objects.delete(idOf(refTo(object)));
    this.onChange(object, true);
    return object;
  }

  async list(kind, { fieldSelector = "" } = {}) {
    const nodeName = fieldSelector.match(/^spec\.nodeName=(.*)/)?.[1];
    const items = this.all(kind).filter(({ spec }) => nodeName === undefined || spec.nodeName === nodeName);
    return { items, resourceVersion: `${this.#version}` };
  }

  async get({ kind, name, namespace }) {
    return this.objects.get(idOf({ kind, name, namespace }));
  }

  async create({ kind, name, namespace }, object) {
    if (this.objects.has(idOf({ kind, name, namespace }))) throw refusal("AlreadyExists");
    const metadata = { name, namespace, uid: `${kind}-${name}`, creationTimestamp: iso(this.clock.nowMs()) };
    return this.store(merge({ kind, metadata }, object));
  }

  async patch(ref, patch) {
    return this.store(merge(this.#existing(ref, patch.metadata), patch));
  }

  /** A pod stays, terminating, until the story removes it. */
  async delete(ref, { uid = undefined, gracePeriodSeconds = undefined } = {}) {
    const object = this.#existing(ref, { uid });
    const seconds = ref.kind === "Pod" ? (gracePeriodSeconds ?? object.spec.terminationGracePeriodSeconds ?? 30) : 0;
    const deletionTimestamp = iso(this.clock.nowMs() + seconds * 1000);
    if (!(object.metadata.deletionTimestamp <= deletionTimestamp))
      this.store(merge(object, { metadata: { deletionTimestamp } }));
  }

  evict({ uid, ...pod }) {
    return this.delete({ kind: "Pod", ...pod }, { uid });
  }

  bind({ uid, ...pod }, nodeName) {
    return this.patch({ kind: "Pod", ...pod }, { metadata: { uid }, spec: { nodeName } });
  }

  #existing({ kind, name, namespace }, preconditions = {}) {
    const object = this.objects.get(idOf({ kind, name, namespace }));
    if (!object) throw refusal("NotFound");
    for (const field of ["uid", "resourceVersion"])
      if (preconditions[field] && preconditions[field] !== object.metadata[field]) throw refusal("Conflict");
    return object;
  }
}

export class MemoryEc2 {
  instances = new Map();
  onChange = (_instance) => undefined;

  store(instance) {
    this.instances.set(instance.id, instance);
    this.onChange(instance);
  }

  async instancesById(ids) {
    return ids.flatMap((id) => this.instances.get(id) ?? []);
  }

  /** The instance is `shutting-down` until the story says otherwise. */
  async terminate(id) {
    const instance = this.instances.get(id);
    if (!instance) throw refusal("InvalidInstanceID.NotFound");
    if (instance.state !== "terminated") this.store({ ...instance, state: "shutting-down" });
    return { requestId: `request-${id}` };
  }
}

/** A story's clients with every method that a dispatcher guards. */
export function clientsOf(story) {
  const bindable = (client) => new Proxy(client, { get: (target, name) => target[name]?.bind(target) ?? (() => {}) });
  return { ...story.clients, kube: bindable(story.kube), ec2: bindable(story.ec2), launch: bindable({}) };
}
