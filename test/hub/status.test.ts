import { expect, test } from "vitest";
import { statusLines } from "../../cli/fleet/lines.ts";
import { hubRegistry } from "../../hub/api/metrics.ts";
import { formatSelector, parseSelector } from "../../schemas/fleet/selector.ts";
import { FleetStatus } from "../../schemas/fleet/status.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { Rig, summaryOf } from "./support.ts";

const printed = (rig, selector?) =>
  statusLines(rig.hub.status(selector)).map((line) =>
    [line]
      .flat()
      .map((span) => span.text ?? span)
      .join("")
      .replaceAll(/ +/g, " "),
  );

test("a selector narrows the rows and the totals", async () => {
  const rig = new Rig();
  await rig.join({ a: { env: "prod" }, b: { env: "prod", constructor: "x" }, c: {} });
  const status = FleetStatus.parse(rig.hub.status("env=prod"));
  expect(status.totals).toMatchObject({
    clusters: 2,
    costPerHour: 4,
    wastePerHour: 1,
    utilization: { cpu: 0.5, memory: 0.25 },
  });
  const names = (selector) =>
    rig.hub
      .status(selector)
      .clusters.map(({ name }) => name)
      .join();
  expect(["!env", "constructor", "kerf.dev/cluster in (a, c)", "env!=prod", ""].map(names)).toEqual([
    "c",
    "b",
    "a,c",
    "c",
    "a,b,c",
  ]);
  expect(() => rig.hub.status("env=a b")).toThrow("selector: must be a label selector");
});

test.each(["a=b,c!=d", "a in (b,c),!d,e", "a notin (b,c)", "a="])("the selector %s reads back as it was", (text) => {
  expect(formatSelector(parseSelector(text))).toBe(text);
});

test("frozen nodes count as blocked, and those that only wait for their turn do not", async () => {
  const rig = new Rig();
  const [a, b] = await rig.join({ a: {}, b: {} });
  const counts = { Fleet: 3, PodDisruptionBudget: 1, Leaving: 10, ConsolidateAfter: 20, OfANewerKerf: 40 };
  a.figures = { blockers: Object.entries(counts).map(([reason, nodes]) => ({ reason, nodes, costMicros: 1 })) };
  b.figures = { ...a.figures, blockedNodes: 7 };
  await rig.run();
  expect([rig.row("a"), rig.row("b"), rig.hub.status().totals].map((each) => each.blockedNodes)).toEqual([4, 7, 11]);
});

test("kerf fleet status doubts a silent cluster's figures, and has none for one that was never heard", async () => {
  const rig = new Rig();
  const [, b] = await rig.join({ a: {}, b: {} });
  const rows = () => printed(rig).slice(1, 4);
  b.isSilent = true;
  await rig.run(MINUTE);
  expect(rows()).toEqual([
    expect.stringContaining("a managing 10 $2.00 $0.50 50% 25% 0 0 0 0"),
    expect.stringContaining(" 10? $2.00? $0.50? 50%? 25%? 0? 0? 0? 0?"),
    expect.stringContaining("total 20? $4.00?"),
  ]);
  rig.posts.clear();
  await rig.restart();
  expect(rows()[1]).toContain("b silent - - - - - - - - -");
});

test("nodes with no price are named beside the cost, and a cluster that has no prices does not cost $0", async () => {
  const rig = new Rig();
  const [a, b] = await rig.join({ a: {}, b: {} });
  a.figures = { unpricedNodes: 1 };
  b.figures = { unpricedNodes: 10, costMicros: 0, wasteMicros: 0 };
  await rig.run();
  expect(printed(rig)).toEqual(
    expect.arrayContaining([
      expect.stringContaining("a managing 10 $2.00 $0.50 50%"),
      expect.stringContaining("b managing 10 - - 50%"),
      expect.stringMatching(/^Cost: \$2\.00 .* No price is known for 11 nodes in a and b\.$/),
    ]),
  );
  expect(printed(rig, "b")).toContain("Cost: unknown. No price is known for 10 nodes in b.");
  const { values } = await hubRegistry(rig.hub).getSingleMetric("kerf_fleet_cluster_cost_dollars_per_hour").get();
  expect(values).toMatchObject([{ labels: { name: "a" }, value: 2 }]);
});

test("a cluster that stops reporting is marked, keeps its figures, and comes back", async () => {
  const rig = new Rig();
  const [a] = await rig.join({ a: {} });
  a.isSilent = true;
  await rig.run(MINUTE);
  expect(rig.row("a")).toMatchObject({ freshness: "silent", costPerHour: 2, problems: [{ kind: "Silent" }] });
  await rig.restart();
  expect(rig.row("a").freshness).toBe("silent");
  a.isSilent = false;
  await rig.run(5 * MINUTE);
  expect(rig.row("a")).toMatchObject({ freshness: "live", problems: [], costTrend: [2, 2, 2, 2] });
});

test("figures from a view that is not whole stay out of the trend", async () => {
  const rig = new Rig();
  for (const figures of [{ isPartial: true, costMicros: 0 }, {}]) {
    rig.post("a", summaryOf("a", { figures, atMs: rig.time.nowMs }));
    await rig.run();
  }
  expect(rig.row("a").costTrend).toEqual([2, 2]);
});

test("two clusters of one name are told apart, and each gets its own orders", async () => {
  const rig = new Rig();
  const [[one], [other]] = [await rig.join({ twin: { ring: "0" } }), await rig.join({ twin: {} })];
  await rig.hub.freeze({ reason: "sale", selector: "ring=0" }, "ann");
  await rig.run();
  const { clusters, freezes } = rig.hub.status();
  expect(clusters.map(({ problems }) => problems[0].kind)).toEqual(["DuplicateName", "DuplicateName"]);
  expect([freezes[0].acknowledged, other.orders.freezes]).toEqual([[one.id], []]);
  expect(() => rig.hub.logOf("twin")).toThrow("Several clusters are named twin");
  expect(rig.hub.logOf(one.id)).toMatchObject({ cluster: "twin", observer: false });
});

test("an observer and a manager of one cluster are one row, the manager's", async () => {
  const rig = new Rig();
  const [a] = await rig.join({ a: {} });
  rig.post("observer", summaryOf("a", { uid: a.uid, mode: "observe", atMs: rig.time.nowMs + 1 }));
  await rig.run();
  expect(rig.hub.status().clusters).toMatchObject([{ mode: "manage", problems: [] }]);
});

test.each([
  ["{", "Unreadable"],
  ["null", "Unreadable"],
  [summaryOf("../x"), "Unreadable"],
  [summaryOf("bad", { atMs: 9e15 }), "Unreadable"],
  [summaryOf("bad", { figures: { nodes: "many" } }), "Unreadable"],
  [{ v: 2, anything: "else" }, "NewerFormat"],
])("a summary that cannot be read is a problem of its own cluster alone (%#)", async (content, kind) => {
  const rig = new Rig();
  rig.post("bad~1234 manage", content);
  await rig.join({ a: {} });
  expect(rig.hub.status().clusters).toMatchObject([
    { name: "a", freshness: "live" },
    { name: "bad", freshness: "unreadable", problems: [{ kind }] },
  ]);
});

test("a known cluster that moves to a newer format stays one row, also after a restart", async () => {
  const rig = new Rig();
  const [a] = await rig.join({ a: {} });
  a.isSilent = true;
  rig.post(`${a.id} manage`, { v: 2 });
  await rig.restart();
  expect(rig.hub.status().clusters).toMatchObject([{ id: a.id, problems: [{ kind: "NewerFormat" }] }]);
});
