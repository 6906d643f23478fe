import type { Clock } from "./clock.ts";

/**
 * Gathers the keys asked for within `windowMs` of the first, up to `maxSize` distinct ones, into one call of `run`.
 * Each caller gets the result of the batch that held its key.
 */
export function batched<Result>(
  clock: Clock,
  { windowMs, maxSize }: { windowMs: number; maxSize: number },
  run: (keys: string[]) => Promise<Result>,
): (key: string) => Promise<Result> {
  let open: { keys: Set<string>; result: Promise<Result> } | undefined;
  return (key) => {
    if (!open || (open.keys.size >= maxSize && !open.keys.has(key))) {
      const keys = new Set<string>();
      const result = clock.sleep(windowMs).then(() => {
        if (open?.keys === keys) open = undefined;
        return run([...keys]);
      });
      open = { keys, result };
    }
    open.keys.add(key);
    return open.result;
  };
}
