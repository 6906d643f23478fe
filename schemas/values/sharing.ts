import { sameValue } from "./canonical.ts";

/**
 * Gives equal values one object, which callers must never change. It saves memory and changes no meaning. It remembers
 * up to `maxCharacters` of their JSON and then starts again, which costs only some sharing.
 */
export class Sharer<T extends object> {
  readonly #byJson = new Map<string, T>();
  readonly #byFamily = new Map<string, T>();
  readonly #shared = new WeakSet<T>();
  #characters = 0;

  constructor(private readonly maxCharacters: number) {}

  /** Values of one `family` tend to be equal, and comparing with its last one is quicker than a search. */
  share(value: T, family?: string): T {
    if (this.#shared.has(value)) return value;
    const likely = family === undefined ? undefined : this.#byFamily.get(family);
    if (likely && sameValue(likely, value)) return likely;
    const json = JSON.stringify(value);
    let shared = this.#byJson.get(json);
    if (!shared) {
      this.#makeRoom(json.length);
      this.#byJson.set(json, (shared = value));
      this.#shared.add(value);
    }
    if (family !== undefined) {
      if (!likely) this.#makeRoom(family.length);
      this.#byFamily.set(family, shared);
    }
    return shared;
  }

  #makeRoom(characters: number): void {
    this.#characters += characters;
    if (this.#characters <= this.maxCharacters) return;
    this.#characters = characters;
    this.#byJson.clear();
    this.#byFamily.clear();
  }
}
