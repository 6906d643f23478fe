const KEPT = 20_000;

/** Gives equal values one object, so that replicas share their shape. It saves memory and changes no meaning. */
export class Sharer<T extends object> {
  readonly #byJson = new Map<string, T>();
  readonly #known = new WeakMap<T, T>();

  share(value: T): T {
    let shared = this.#known.get(value);
    if (shared) return shared;
    const json = JSON.stringify(value);
    shared = this.#byJson.get(json);
    if (!shared) {
      if (this.#byJson.size >= KEPT) this.#byJson.clear();
      this.#byJson.set(json, (shared = value));
    }
    this.#known.set(value, shared);
    return shared;
  }
}
