/**
 * Gives equal values one shared object, so callers must never change what they get. It remembers up to
 * `maxCharacters` of their JSON and then starts again, which costs only some sharing.
 */
export function interner<T>(maxCharacters: number): (value: T) => T {
  const seen = new Map<string, T>();
  let characters = 0;
  return (value) => {
    const key = JSON.stringify(value);
    const shared = seen.get(key);
    if (shared !== undefined) return shared;
    if (characters + key.length > maxCharacters) {
      seen.clear();
      characters = 0;
    }
    characters += key.length;
    seen.set(key, value);
    return value;
  };
}
