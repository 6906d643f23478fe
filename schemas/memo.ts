interface Cache<Key, Value> {
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** The value under that key, made on first use. */
export function memo<Key, Value>(cache: Cache<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  let value = cache.get(key);
  if (value === undefined) cache.set(key, (value = make()));
  return value;
}

/** The function, computed once for each immutable object that it is given. */
export function once<Key extends object, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  const results = new WeakMap<Key, Result>();
  return (key) => {
    let result = results.get(key);
    if (result === undefined) results.set(key, (result = compute(key)));
    return result;
  };
}

export const areIdentical = (a: readonly unknown[], b: readonly unknown[]): boolean =>
  a.length === b.length && a.every((item, index) => item === b[index]);

/** Makes a cache that holds the last result for each key, for as long as its `inputs` are identical. */
export function latest<Result>() {
  const entries = new WeakMap<object, { inputs: readonly unknown[]; result: Result }>();
  return (key: object, inputs: readonly unknown[], compute: () => Result): Result => {
    const last = entries.get(key);
    if (last && areIdentical(last.inputs, inputs)) return last.result;
    const result = compute();
    entries.set(key, { inputs, result });
    return result;
  };
}
