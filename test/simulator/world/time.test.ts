import fc from "fast-check";
import { expect, test } from "vitest";
import { Random } from "../../../simulator/random.ts";
import { VirtualClock } from "../../../simulator/time/virtual-clock.ts";
import { VirtualTime } from "../../../simulator/time/virtual-time.ts";
import { deployment, stage } from "./support.ts";

test("timers fire by time, then in the order in which they were set", async () => {
  const firesInOrder = async (times) => {
    const time = new VirtualTime(0);
    const fired = [];
    times.forEach((atMs, index) => time.at(atMs, () => fired.push([time.nowMs, index])));
    await time.runFor(20);
    expect(fired).toEqual(times.map((atMs, index) => [atMs, index]).sort((a, b) => a[0] - b[0]));
  };
  await fc.assert(fc.asyncProperty(fc.array(fc.nat(20), { maxLength: 60, size: "max" }), firesInOrder), { seed: 1 });
});

test("a step ends only when the longest chain of promises has", async () => {
  const time = new VirtualTime(0);
  const seen = [];
  let links = 0;
  void new VirtualClock(time).sleep(5).then(async () => {
    for (; links < 5000; links++) await Promise.resolve();
  });
  await time.run({ untilMs: 10, afterStep: () => seen.push([time.nowMs, links]) });
  expect(seen).toEqual([[5, 5000]]);
  expect(time.nowMs).toBe(10);
});

test("a jump moves one party's wall time, and no sleep", async () => {
  const time = new VirtualTime(1000);
  const [jumper, other] = [new VirtualClock(time), new VirtualClock(time)];
  const sleep = jumper.sleep(100);
  jumper.jump(-600);
  await time.finish(sleep, 1000);
  expect([jumper.nowMs(), jumper.monotonicMs(), other.nowMs()]).toEqual([500, 100, 1100]);
});

test("an abort wakes all who sleep on it", async () => {
  const time = new VirtualTime(0);
  const clock = new VirtualClock(time);
  const stop = new AbortController();
  time.after(7, () => stop.abort());
  await time.finish(Promise.all([clock.sleep(500, stop.signal), clock.sleep(900, stop.signal)]), 1000);
  expect(time.nowMs).toBe(7);
});

test("drawing from one stream leaves another as it was", () => {
  const [quiet, busy] = [new Random(7), new Random(7)];
  const drawn = busy.stream("a").uuid();
  const other = quiet.stream("b").uuid();
  expect(busy.stream("b").uuid()).toBe(other);
  expect(other).not.toBe(drawn);
});

test("one seed gives one history, and another seed another", async () => {
  async function history(seed) {
    const { world, names, heard, wait } = stage({ nodes: 4, seed });
    const changes = heard("change");
    world.apply(deployment("web", 10));
    await wait(10);
    world.killKubelet(names[0]);
    await wait(500);
    return JSON.stringify(changes);
  }
  expect(await history(1)).toBe(await history(1));
  expect(await history(1)).not.toBe(await history(2));
});
