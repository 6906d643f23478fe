import { expect, test } from "vitest";
import { Lease, LeaseLost } from "../../runtime/lease.ts";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { virtualClock } from "../producers/virtual-time.ts";
import { quietKube, silent } from "./support.ts";

function world() {
  const { clock, advance } = virtualClock();
  const kube = quietKube(clock);
  const leaseOf = (processId, logId = undefined) =>
    new Lease({ kube, clock, logger: silent, leaseNamespace: "kube-system", processId }, logId);
  return { clock, advance, kube, leaseOf, a: leaseOf("a"), b: leaseOf("b") };
}

test("of two that claim it at once, one gets it", async () => {
  const { a, b } = world();
  expect(await Promise.all([a.claim(), b.claim()])).toEqual([true, false]);
  await a.release();
  expect(await Promise.all([b.claim(), a.claim()])).toEqual([true, false]);
});

test("a holder that renews keeps it", async () => {
  const { a, b, advance } = world();
  await a.claim();
  void a.keep(new AbortController().signal);
  for (let tries = 0; tries < 10; tries++) {
    await advance(20 * SECOND);
    expect([a.isHeld, await b.claim()]).toEqual([true, false]);
  }
});

test("a silent holder stops after 10 s, and another takes over after 15", async () => {
  const { a, b, advance } = world();
  await a.claim();
  await b.claim();
  await advance(10 * SECOND);
  expect(a.isHeld).toBe(false);
  await advance(5 * SECOND - 1);
  expect(await b.claim()).toBe(false);
  await advance(1);
  expect([await b.claim(), await a.claim()]).toEqual([true, false]);
  await a.release();
  expect([await a.claim(), await b.claim()]).toEqual([false, true]);
});

test("a newcomer does not trust the time written on it", async () => {
  const { a, b, advance } = world();
  await a.claim();
  await advance(10 * MINUTE);
  expect(await b.claim()).toBe(false);
});

test("a slow renewal counts from when it began", async () => {
  const { a, kube, clock, advance } = world();
  await a.claim();
  const patch = kube.patch.bind(kube);
  kube.patch = (...args) => patch(...args).finally(() => clock.sleep(11 * SECOND));
  const renewed = a.claim();
  await advance(11 * SECOND);
  expect(await renewed).toBe(false);
});

test("is lost while the API server is down", async () => {
  const { a, kube, advance } = world();
  await a.claim();
  kube.get = () => Promise.reject(new Error("ECONNREFUSED"));
  void a.keep(new AbortController().signal);
  await advance(10 * SECOND);
  expect(a.isHeld).toBe(false);
  await expect(a.confirm()).rejects.toThrow(LeaseLost);
});

test("a holder that stood still goes on if nobody took its place, but not after long", async () => {
  const { a, advance } = world();
  await a.claim();
  await advance(20 * SECOND);
  await a.confirm();
  expect(a.isHeld).toBe(true);
  await advance(31 * SECOND);
  await expect(a.confirm()).rejects.toThrow(LeaseLost);
});

test("a holder that stood still does not go on after another has come and gone", async () => {
  const { a, b, advance } = world();
  await a.claim();
  a.isUnbroken = true;
  await a.release();
  expect([await a.claim(), a.isUnbroken]).toEqual([true, true]);
  await b.claim();
  await advance(15 * SECOND);
  await b.claim();
  await b.release();
  await expect(a.confirm()).rejects.toThrow(LeaseLost);
  expect([await a.claim(), a.isUnbroken]).toEqual([true, false]);
  await a.release();
  expect([await a.claim(), a.isUnbroken]).toEqual([true, false]);
});

test("a restart on the same embedded log takes it back at once, and another log does not", async () => {
  const { leaseOf } = world();
  const first = leaseOf("first", "log-1");
  await first.claim();
  expect(await leaseOf("other", "log-2").claim()).toBe(false);
  expect(await leaseOf("second", "log-1").claim()).toBe(true);
  expect([await first.claim(), first.isHeld]).toEqual([false, false]);
});
