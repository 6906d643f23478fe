const REMEMBERED_TEXTS = 4096;

/** A parser that remembers what it has lately accepted. A cluster repeats a few quantities and times without end. */
export function remembering<T>(parse: (text: string) => T | undefined): (text: string) => T | undefined {
  const known = new Map<string, T>();
  return (text) => {
    let value = known.get(text);
    if (value !== undefined) return value;
    value = parse(text);
    if (value === undefined) return undefined;
    if (known.size >= REMEMBERED_TEXTS) known.clear();
    known.set(text, value);
    return value;
  };
}
