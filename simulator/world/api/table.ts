import type { Actor } from "../events.ts";
import type { KubeObject } from "./objects.ts";

export interface Change<T> {
  before?: T;
  after?: T;
  /** `after`, or for a removal the object as it last was, with the removal's version. */
  object: T;
  by: Actor;
}

/** Holds an object's latest version, so that indexes need not follow each change. */
interface Slot<T> {
  object: T;
}

const keyOf = (name: string, namespace?: string): string => (namespace ? `${namespace}/${name}` : name);

/** Sets by key. An empty one is dropped. */
export class Groups<Key, Member> extends Map<Key, Set<Member>> {
  join(key: Key, member: Member): void {
    const members = this.get(key);
    if (members) members.add(member);
    else this.set(key, new Set([member]));
  }

  leave(key: Key, member: Member): void {
    const members = this.get(key);
    if (members?.delete(member) && members.size === 0) this.delete(key);
  }
}

/** The objects of one kind. They are never changed in place: a write stores a new one that shares the rest. */
export class Table<T extends KubeObject> {
  readonly #byKey = new Map<string, T>();
  readonly #byUid = new Map<string, Slot<T>>();
  readonly #indexes: ((slot: Slot<T>, before?: T, after?: T) => void)[] = [];
  readonly #listeners: ((change: Change<T>) => void)[] = [];

  constructor(
    readonly kind: string,
    readonly apiVersion: string,
    private readonly nextVersion: () => string,
    private readonly announce: (change: Change<KubeObject>) => void,
  ) {}

  get size(): number {
    return this.#byKey.size;
  }

  get(name: string | undefined, namespace?: string): T | undefined {
    return name === undefined ? undefined : this.#byKey.get(keyOf(name, namespace));
  }

  withUid(uid: string | undefined): T | undefined {
    return uid === undefined ? undefined : this.#byUid.get(uid)?.object;
  }

  /** Oldest first. */
  all(): T[] {
    return [...this.#byKey.values()];
  }

  /** Listeners run inside the write, so they only take note, and write later. */
  onChange(listener: (change: Change<T>) => void): void {
    this.#listeners.push(listener);
  }

  /** Looks objects up by the keys that `keysOf` gives, which may change only when `sourceOf` does. */
  index(sourceOf: (object: T) => unknown, keysOf: (object: T) => (string | undefined)[]): (key: string) => T[] {
    const groups = new Groups<string | undefined, Slot<T>>();
    this.#indexes.push((slot, before, after) => {
      if (before && after && sourceOf(before) === sourceOf(after)) return;
      if (before) for (const key of keysOf(before)) groups.leave(key, slot);
      if (after) for (const key of keysOf(after)) if (key) groups.join(key, slot);
    });
    return (key) => {
      const found: T[] = [];
      groups.get(key)?.forEach((slot) => found.push(slot.object));
      return found;
    };
  }

  indexBy(keyOfObject: (object: T) => string | undefined): (key: string) => T[] {
    return this.index(keyOfObject, (object) => [keyOfObject(object)]);
  }

  /** Stores the object under a new version. */
  put(object: T, by: Actor): T {
    const { name, namespace, uid } = object.metadata;
    const after = this.#versioned(object);
    const held = this.#byUid.get(uid);
    const before = held?.object;
    const slot = held ?? { object: after };
    slot.object = after;
    this.#byKey.set(keyOf(name, namespace), after);
    this.#byUid.set(uid, slot);
    for (const index of this.#indexes) index(slot, before, after);
    this.#tell({ before, after, object: after, by });
    return after;
  }

  /** Drops the object, whatever its finalizers. */
  remove(object: T, by: Actor): void {
    const { name, namespace, uid } = object.metadata;
    const slot = this.#byUid.get(uid);
    if (!slot) return;
    const before = slot.object;
    this.#byKey.delete(keyOf(name, namespace));
    this.#byUid.delete(uid);
    for (const index of this.#indexes) index(slot, before);
    this.#tell({ before, object: this.#versioned(object), by });
  }

  #versioned(object: T): T {
    const metadata = { ...object.metadata, resourceVersion: this.nextVersion() };
    if (object.kind && object.apiVersion) return { ...object, metadata };
    return { apiVersion: this.apiVersion, kind: this.kind, ...object, metadata };
  }

  #tell(change: Change<T>): void {
    for (const listener of this.#listeners) listener(change);
    this.announce(change);
  }
}
