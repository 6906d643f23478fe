import { expect, test } from "vitest";
import { batched } from "../../clients/batch.ts";
import { TokenBucket } from "../../clients/rate-limit.ts";
import { virtualClock } from "../producers/virtual-time.ts";

test("a bucket allows a burst, then its rate, and saves up no more than a burst", async () => {
  const { clock, advance } = virtualClock();
  const bucket = new TokenBucket(clock, { burst: 2, perSecond: 10 });
  const passedAtMs: number[] = [];
  for (const callers of [4, 3]) {
    for (let caller = 0; caller < callers; caller++)
      void bucket.take().then(() => passedAtMs.push(clock.monotonicMs()));
    await advance(5000);
  }
  expect(passedAtMs).toEqual([0, 0, 100, 200, 5000, 5000, 5100]);
});

test("a batch ends with its window or its size, and holds a key once", async () => {
  const { clock, advance } = virtualClock();
  const ask = batched(clock, { windowMs: 30, maxSize: 2 }, async (keys) => keys.join(""));
  const answers = ["a", "b", "a", "c"].map(ask);
  await advance(30);
  answers.push(ask("d"));
  await advance(30);
  expect(await Promise.all(answers)).toEqual(["ab", "ab", "ab", "c", "d"]);
});
