import { expect, test } from "vitest";
import { freezeFrom } from "../../hub/requests.ts";
import { formatTime, MINUTE, SECOND } from "../../schemas/values/time.ts";
import { NINE } from "../support/manifests.ts";
import { policyOf, Rig, summaryOf } from "./support.ts";

test("a freeze shows who has acknowledged it, and who never will", async () => {
  const rig = new Rig();
  const [, b] = await rig.join({ a: { env: "prod" }, b: { env: "prod" }, c: {} });
  const others = { labels: { env: "prod" }, atMs: rig.time.nowMs };
  rig.post("loner", summaryOf("loner", others));
  rig.post("observer", summaryOf("observer", { ...others, mode: "observe" }));
  b.isDeaf = true;
  await rig.hub.freeze({ reason: "sale", selector: "env=prod" }, "ann");
  await rig.run();
  expect(rig.hub.status().freezes).toMatchObject([
    { state: "active", by: "ann", acknowledged: ["a"], pending: ["b", "loner"] },
  ]);
  expect([rig.row("a").frozen, rig.row("b").frozen, rig.row("c").frozen]).toEqual([true, false, false]);
  expect(rig.problemsOf("loner")).toEqual(["TakesNoOrders"]);
});

test.each([
  ["shop", "kerf.dev/cluster=shop", "shop"],
  ["shop, search", "kerf.dev/cluster in (shop,search)", "search,shop"],
  ["!shop,env=prod", "kerf.dev/cluster!=shop,env=prod", "search"],
  ["canary", "canary", "search"],
  ["shpo", "shpo", ""],
])("a freeze of %s is one of %s, and its dry run and the status say so too", async (selector, read, covered) => {
  const rig = new Rig();
  await rig.join({ shop: { env: "prod" }, search: { env: "prod", canary: "" }, canary: {} });
  expect(rig.hub.previewFreeze({ reason: "sale", selector }, "ann").pending.join()).toBe(covered);
  expect(
    rig.hub
      .status(selector)
      .clusters.map(({ name }) => name)
      .join(),
  ).toBe(covered);
  expect(rig.hub.status().freezes).toEqual([]);
  await rig.hub.freeze({ reason: "sale", selector }, "ann");
  await rig.run();
  const [freeze] = rig.hub.status().freezes;
  expect([freeze.selector, freeze.acknowledged.join()]).toEqual([read, covered]);
});

test("a freeze that is sent twice is set once, and one that differs or comes later is another", async () => {
  const rig = new Rig();
  await rig.join({ a: {} });
  const request = { reason: "sale", until: "2h" };
  const [first, second] = await Promise.all([rig.hub.freeze(request, "ann"), rig.hub.freeze(request, "ann")]);
  await rig.run(SECOND);
  expect([second.id, (await rig.hub.freeze(request, "ann")).id]).toEqual([first.id, first.id]);
  expect(await rig.hub.audit()).toHaveLength(1);
  await rig.hub.freeze(request, "bob");
  for (const other of [{ reason: "deploy" }, { until: "3h" }, { until: undefined }, { selector: "a" }])
    await rig.hub.freeze({ ...request, ...other }, "ann");
  await rig.run();
  await rig.hub.freeze(request, "ann");
  expect(rig.hub.status().freezes).toHaveLength(7);
});

test("work that a freeze has pent up resumes within the limit", async () => {
  const rig = new Rig();
  const [a] = await rig.join({ a: {} });
  await rig.hub.apply(policyOf({ name: "two", nodes: 2 }), "ann");
  await rig.hub.freeze({ reason: "sale" }, "ann");
  a.wanted = 9;
  await rig.run();
  expect(a.permits).toEqual([]);
  expect(await rig.hub.thaw(undefined, "bob")).toMatchObject([{ reason: "sale" }]);
  await rig.run();
  expect([a.permits.length, a.orders.freezes]).toEqual([2, []]);
});

test("a window is sent ahead, begun and ended by the hub, and left alone by a plain thaw", async () => {
  const rig = new Rig();
  const [a, b] = await rig.join({ a: {}, b: {} });
  b.skewMs = -5 * MINUTE;
  await rig.hub.freeze({ reason: "sale", from: "2027-01-04 10:02", until: "2m", timezone: "Europe/Berlin" }, "ann");
  expect(await rig.hub.thaw(undefined, "bob")).toEqual([]);
  await rig.run();
  expect(a.orders.freezes).toMatchObject([{ fromMs: NINE + 2 * MINUTE }]);
  expect(rig.hub.status().freezes).toMatchObject([{ state: "scheduled", acknowledged: ["a"], pending: ["b"] }]);
  expect(rig.problemsOf("b")).toEqual(["ClockSkew"]);
  await rig.run(2 * MINUTE);
  expect([b.orders.freezes[0].fromMs, rig.hub.status().freezes[0].pending]).toEqual([undefined, []]);
  await rig.run(2 * MINUTE);
  expect([a.orders.freezes, rig.hub.status().freezes]).toEqual([[], []]);
});

test.each([
  ["2027-11-26", "America/New_York", "2027-11-26T05:00:00Z"],
  ["2027-07-01T09:30", "America/New_York", "2027-07-01T13:30:00Z"],
  ["2027-07-01T09:30+02:00", "America/New_York", "2027-07-01T07:30:00Z"],
  ["2027-07-01T09:30:00.000Z", "Asia/Tokyo", "2027-07-01T09:30:00Z"],
  ["2027-07-01 00:00:30", "Asia/Kolkata", "2027-06-30T18:30:30Z"],
])("%s in %s is %s", (from, timezone, expected) => {
  expect(formatTime(freezeFrom({ reason: "x", from, timezone }, "f", NINE).fromMs)).toBe(expected);
});

test.each([
  [{ from: "2027-03-28T02:30", timezone: "Europe/Berlin" }, "from: there is no 2027-03-28T02:30:00 in Europe/Berlin"],
  [{ from: "2027-02-30" }, "from: must be a time"],
  [{ until: "friday" }, "until: must be a time"],
  [{ until: "2026-01-01" }, "until: 2026-01-01T00:00:00Z has passed"],
  [{ from: "2027-06-02", until: "2027-06-01" }, "until: must be after from"],
  [{ timezone: "Mars/Olympus" }, "timezone: must be an IANA time zone"],
  [{ selector: "env==(" }, "selector: must be a label selector"],
  [{ reason: " " }, "reason: must not be empty"],
])("%o is refused", (request, message) => {
  expect(() => freezeFrom({ reason: "x", ...request }, "f", NINE)).toThrow(message);
});
