import type { Actor } from "../events.ts";
import type { KubeObject } from "./objects.ts";

export interface Change<T> {
  before?: T;
  after?: T;
  /** `after`, or for a removal the object as it last was, with the removal's version. */
  object: T;
  by: Actor;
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
  readonly #byUid = new Map<string, T>();
  readonly #listeners: ((change: Change<KubeObject>) => void)[] = [];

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
    return uid === undefined ? undefined : this.#byUid.get(uid);
  }

  /** Oldest first. */
  all(): T[] {
    return [...this.#byKey.values()];
  }

  /** Listeners run inside the write, so they only take note, and write later. */
  onChange(listener: (change: Change<T>) => void): void {
    this.#listeners.push(listener as (change: Change<KubeObject>) => void);
  }

  /** Looks objects up by the keys that `keysOf` gives, which may change only when `sourceOf` does. */
  index(sourceOf: (object: T) => unknown, keysOf: (object: T) => (string | undefined)[]): (key: string) => T[] {
    const uids = new Groups<string | undefined, string>();
    this.onChange(({ before, after, object: { metadata } }) => {
      if (before && after && sourceOf(before) === sourceOf(after)) return;
      if (before) for (const key of keysOf(before)) uids.leave(key, metadata.uid);
      if (after) for (const key of keysOf(after)) if (key) uids.join(key, metadata.uid);
    });
    return (key) => {
      const found: T[] = [];
      for (const uid of uids.get(key) ?? []) {
        const object = this.#byUid.get(uid);
        if (object) found.push(object);
      }
      return found;
    };
  }

  indexBy(keyOfObject: (object: T) => string | undefined): (key: string) => T[] {
    return this.index(keyOfObject, (object) => [keyOfObject(object)]);
  }

  /** Stores the object under a new version. */
  put(object: T, by: Actor): T {
    const { name, namespace, uid } = object.metadata;
    const before = this.#byUid.get(uid);
    const after = this.#versioned(object);
    this.#byKey.set(keyOf(name, namespace), after);
    this.#byUid.set(uid, after);
    this.#tell({ before, after, object: after, by });
    return after;
  }

  /** Drops the object, whatever its finalizers. */
  remove(object: T, by: Actor): void {
    const { name, namespace, uid } = object.metadata;
    const before = this.#byUid.get(uid);
    if (!before) return;
    this.#byKey.delete(keyOf(name, namespace));
    this.#byUid.delete(uid);
    this.#tell({ before, object: this.#versioned(object), by });
  }

  #versioned(object: T): T {
    const metadata = { ...object.metadata, resourceVersion: this.nextVersion() };
    return { apiVersion: this.apiVersion, kind: this.kind, ...object, metadata };
  }

  #tell(change: Change<T>): void {
    for (const listener of this.#listeners) listener(change);
    this.announce(change);
  }
}
