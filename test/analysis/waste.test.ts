import fc from "fast-check";
import { expect, test } from "vitest";
import { withMoment } from "../../analysis/source.ts";
import { wasteOf } from "../../analysis/waste/index.ts";
import { decide } from "../../deciders/decide.ts";
import { fold } from "../../projections/fold.ts";
import { wasteByBlocker } from "../../projections/waste.ts";
import { Waste } from "../../schemas/waste.ts";
import { EXAMPLE, importedHistory, json, kerf } from "../cli/support.ts";
import { claim, condition, finishedAt, instance, node, pdb, pod, pool } from "../support/manifests.ts";
import {
  ask,
  askAfter,
  AT,
  dumpOf,
  host,
  hosting,
  minutesAgo,
  onDemand,
  prices,
  rejected,
  repacking,
} from "./advice-support.ts";

const PROTECTED = { annotations: { "karpenter.sh/do-not-disrupt": "true" } };
const ranking = ({ blockers }) => blockers.map(({ kind, name, perMonth }) => [kind, name, perMonth]);
/** A node that is not Kerf's, with room for the pods of all the others. */
const anchor = [node("anchor", {}, { metadata: { finalizers: null } }), pod("anchor", { on: "anchor" })];
const never = (app) => pdb(app, 0, { spec: { minAvailable: null, maxUnavailable: 0 } });

test("ranks the example's blockers, each with its fix", async () => {
  const waste = Waste.parse(await json("waste", EXAMPLE));
  expect(waste.blockers.map(({ kind, name, basis }) => [kind, name, basis])).toEqual([
    ["Empty", "NodePool default", "price"],
    ["DoNotDisrupt", "Nodes of NodePool default", "price"],
    ["ClockResets", "CronJob shop/report", "price"],
    ["Policy", "NodePool default consolidationPolicy", "repack"],
  ]);
  expect(waste.blockers[2].fixes.join()).toContain("kerf.dev/resets-clock");
  expect(waste.series).toEqual([]);
});

test.each([
  ["a PDB", [repacking(), hosting("a"), never("a")], ["PodDisruptionBudget", "PodDisruptionBudget default/a"]],
  ["an annotation", [repacking(), hosting("a", PROTECTED)], ["DoNotDisrupt", "ReplicaSet default/a"]],
  [
    "a budget",
    [repacking({ budgets: [{ nodes: "50%" }, { nodes: "0" }] }), hosting("a")],
    ["Budget", "NodePool default budgets[1]"],
  ],
  [
    "a clock",
    [repacking(), hosting("a", { atMs: minutesAgo(1) })],
    ["ConsolidateAfter", "NodePool default consolidateAfter"],
  ],
  [
    "nothing, where the clock is almost up",
    [repacking(), hosting("a", { atMs: minutesAgo(9.5) })],
    ["Underutilized", "NodePool default"],
  ],
  [
    "a pause",
    [repacking({ annotations: { "kerf.dev/pause": "all" } }), hosting("a")],
    ["Paused", "NodePool default kerf.dev/pause"],
  ],
  [
    "tolerations",
    [repacking(), hosting("a", { tolerations: [{ operator: "Exists" }] })],
    ["PodStays", "ReplicaSet default/a"],
  ],
])("puts a node whose pod fits elsewhere down to %s", async (_name, objects, blocker) => {
  expect(ranking(await ask("waste", [objects, anchor]))).toEqual([[...blocker, 73]]);
});

test("the headline tells what switching saves from what needs an edit", async () => {
  const { freedBy, blockers } = await json("waste", EXAMPLE);
  expect(blockers.map((blocker) => blocker.freedBy)).toEqual(["kerf", "edit", "kerf", "edit"]);
  expect(freedBy).toMatchObject({ kerf: { perMonth: 210.24 }, time: { perMonth: 0 }, edit: { perMonth: 122.35 } });
  expect((await kerf(["waste", EXAMPLE])).stdout).toMatch(
    /\$210 +goes by switching to Kerf.*\n +\$122 +needs an edit\n.*kerf savings/,
  );
});

const RECENT = { atMs: minutesAgo(1) };
const EMPTIED = host("a", { lastPodEventAtMs: minutesAgo(1) });
const FOR_AN_HOUR = { ...RECENT, annotations: { "karpenter.sh/do-not-disrupt": "1h" } };

test.each([
  ["a clock", [repacking(), hosting("a", RECENT)], "ConsolidateAfter", "time"],
  ["an annotation that ends", [repacking(), hosting("a", FOR_AN_HOUR)], "DoNotDisrupt", "time"],
  ["that annotation and a policy", [onDemand(), hosting("a", FOR_AN_HOUR)], "DoNotDisrupt", "edit"],
  ["a clock on an empty node", [onDemand(), EMPTIED], "ConsolidateAfter", "time"],
  ["that clock and a budget of zero", [onDemand({ budgets: [{ nodes: "0" }] }), EMPTIED], "Budget", "edit"],
])("says what it takes to free a node from %s", async (_name, objects, kind, freedBy) => {
  expect((await ask("waste", [objects, anchor])).blockers).toMatchObject([{ kind, freedBy }]);
});

test("a protected Job is held as a Job too, and an annotation that ends is not told to", async () => {
  const blockerOf = async (options) => (await ask("waste", [repacking(), anchor, hosting("a", options)])).blockers[0];
  expect(await blockerOf({ owner: "Job", ...PROTECTED })).toMatchObject({
    alsoHeldBy: ["Job default/a, which cannot be restarted"],
    fixes: [expect.stringContaining("Take"), expect.stringContaining("in place of true")],
  });
  expect((await blockerOf(FOR_AN_HOUR)).fixes).toEqual([expect.stringContaining("Take")]);
});

const NO_ORDERS = { fleet: "f", seq: 1, limits: [], permits: [], freezes: [], pins: [], trials: [] };
const managed = (orders) => [
  { type: "WriterStarted", data: { mode: "manage", origin: "live", version: "0" } },
  ...["a", "empty"].map((name) => ({ type: "InstanceObserved", data: { ...instance(name), owned: true } })),
  { type: "FleetOrdersObserved", data: { term: "t", join: "required", orders: orders && { ...NO_ORDERS, ...orders } } },
];

test.each([
  ["Fleet", "Freeze f1", managed({ freezes: [{ id: "f1", reason: "sale" }] }), "kerf fleet thaw f1"],
  ["Fleet", "The hub", managed(undefined), "kerf serve"],
  ["Invalid", "NodePool default", [rejected("NodePool", "default", "spec.weight")], "Correct spec.weight"],
])("puts an empty node and a spare one down to %s: %s", async (kind, name, events, fix) => {
  const objects = [repacking(), anchor, hosting("a"), host("empty", { lastPodEventAtMs: minutesAgo(60) })];
  const waste = await askAfter(objects, events, wasteOf);
  expect(ranking(waste)).toEqual([[kind, name, 146]]);
  expect(waste.blockers[0].fixes).toEqual([expect.stringContaining(fix)]);
});

test("a budget that only sets the pace is no blocker", async () => {
  const objects = [repacking({ budgets: [{ nodes: "1" }] }), anchor, ["a", "b", "c"].map((name) => hosting(name))];
  expect(ranking(await ask("waste", objects))).toEqual([["Underutilized", "NodePool default", 219]]);
});

test("a node with two blockers counts once, under the one that must be lifted last", async () => {
  const { blockers } = await ask("waste", [onDemand(), anchor, hosting("a"), never("a")]);
  expect(blockers).toMatchObject([
    { kind: "PodDisruptionBudget", perMonth: 73, alsoHeldBy: ["consolidationPolicy of NodePool default"] },
  ]);
});

test("two nodes that could each hold the other's pod waste one node between them", async () => {
  const waste = await ask("waste", [repacking(), hosting("a", PROTECTED), hosting("b"), never("b")]);
  expect(waste.waste.perMonth).toBe(73);
});

test("what holds a full node costs nothing", async () => {
  const waste = await ask("waste", [repacking(), hosting("a", { cpu: "1800m" }), never("a")]);
  expect(waste.blockers).toEqual([]);
  expect(waste.notes.join()).toContain("costs nothing today");
});

test("says where a saving comes from moving to spot", async () => {
  const waste = await ask("waste", [pool(), hosting("a", { cpu: "1800m" })]);
  expect(ranking(waste)).toEqual([["Policy", "NodePool default consolidationPolicy", 43.8]]);
  expect(waste.notes.join()).toContain("1 node ($73 a month) from on-demand to spot");
});

test("the blockers add up to the waste, which leaves enough to hold the pods", async () => {
  const tenant = fc.record({ millis: fc.integer({ min: 0, max: 18 }).map((n) => n * 100), held: fc.nat(3) });
  const property = fc.asyncProperty(fc.array(tenant, { minLength: 1, maxLength: 6 }), async (tenants) => {
    const objects = tenants.map(({ millis, held }, at) => {
      const options = { cpu: `${millis}m`, ...[{}, PROTECTED, { atMs: minutesAgo(1) }, {}][held] };
      return millis === 0 ? host(`n${at}`) : [hosting(`n${at}`, options), held === 3 ? never(`n${at}`) : []];
    });
    const { cost, waste, blockers } = await ask("waste", [repacking(), objects, pod("done", {}, finishedAt(0))]);
    const names = blockers.flatMap(({ nodes }) => nodes.map(({ name }) => name));
    expect(new Set(names).size).toBe(names.length);
    expect(blockers.reduce((sum, { perHour }) => sum + perHour, 0)).toBeCloseTo(waste.perHour, 6);
    const leastNodes = Math.ceil(tenants.reduce((sum, { millis }) => sum + millis, 0) / 2000);
    expect(cost.perHour - waste.perHour).toBeGreaterThanOrEqual(leastNodes * 0.1 - 1e-9);
  });
  await fc.assert(property, { seed: 8, numRuns: 15 });
});

test("blames the Jobs that keep landing on a node, even while one of them runs", async () => {
  const job = (minutes, patch = {}) =>
    pod(
      `tick-${100 - minutes}-x`,
      { on: "a", owner: "Job", app: `tick-${100 - minutes}`, atMs: minutesAgo(minutes) },
      patch,
    );
  const done = (minutes) => job(minutes, finishedAt(minutesAgo(minutes - 1)));
  const objects = [onDemand(), anchor, host("a", { lastPodEventAtMs: minutesAgo(0) }), done(8), done(4), job(0)];
  expect((await ask("waste", objects)).blockers).toMatchObject([
    {
      kind: "ClockResets",
      name: "Jobs default/tick-*",
      perMonth: 73,
      why: expect.stringContaining("every 4m"),
      karpenter: expect.stringContaining("lastPodEventTime"),
    },
  ]);
});

test("says why Karpenter bought and keeps a node that was never used, and not where Kerf runs it", async () => {
  const term = { topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: { app: "a" } } };
  const affinity = {
    podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, podAffinityTerm: term }] },
  };
  const unused = async (annotations) => {
    const spare = claim("spare", { initializedAtMs: minutesAgo(3) }, { metadata: { annotations } });
    return (await ask("waste", [onDemand(), hosting("a", { affinity, cpu: "1900m" }), node("spare"), spare])).blockers;
  };
  expect(await unused({})).toMatchObject([
    {
      kind: "Unused",
      basis: "price",
      karpenter: expect.stringMatching(/ReplicaSet default\/a prefer.*until 09:07:00/),
    },
  ]);
  expect(await unused({ "kerf.dev/pool-digests": "{}" })).toMatchObject([{ kind: "Unused", karpenter: null }]);
});

test("counts all of a sick node, and names what it leaves out", async () => {
  const conditions = [condition("Ready", "True", 0), condition("AcceleratedHardwareReady", "False", minutesAgo(2))];
  const odd = { metadata: { labels: { "node.kubernetes.io/instance-type": "z9.odd" } } };
  const objects = [
    onDemand(),
    host("a", {}, { status: { conditions } }),
    pod("a", { on: "a" }),
    anchor,
    node("odd", {}, odd),
  ];
  const waste = await ask("waste", objects);
  expect(waste.blockers).toMatchObject([
    { kind: "Unhealthy", perMonth: 73, freedBy: "repair", until: "2027-01-04T09:08:00Z" },
  ]);
  expect(waste.notes.join()).toMatch(/No price is known for z9.odd.*Not examined/);
});

test("charts capacity against requests over a log", async () => {
  const log = await importedHistory();
  const { series } = await json("waste", log);
  expect(series).toHaveLength(60);
  expect([series[0], series.at(-2), series.at(-1)]).toMatchObject([
    { at: "2027-01-04T09:00:00Z", nodes: 4 },
    { nodes: 4 },
    { at: "2027-01-04T09:30:00Z", nodes: 3 },
  ]);
  expect((await json("waste", log, "--since", "-10m")).series[0].at).toBe("2027-01-04T09:20:00Z");
  expect((await kerf(["waste", log])).stdout).toMatch(/CPU cores +█{59}▆/);
});

test("prints colour only on a terminal without NO_COLOR, and no escape from a cluster", async () => {
  const args = [
    "waste",
    dumpOf(repacking(), anchor, hosting("a", { ...PROTECTED, app: "x\u001b[2J" })),
    ...AT,
    ...prices(),
  ];
  const plain = await kerf(args, { isTTY: true, env: { NO_COLOR: "1" } });
  expect(plain.stdout).toContain("~$73");
  expect(plain.stdout).not.toContain("\u001b");
  expect((await kerf(args, { isTTY: true })).stdout).toContain("\u001b[31m");
});

test("stops when it is aborted", async () => {
  const aborted = (moment) => wasteOf(moment, { signal: AbortSignal.abort(new Error("enough")) });
  await expect(withMoment([EXAMPLE], { warn() {} }, aborted)).rejects.toThrow("enough");
});

test("the cheap figure prices the idle share of each node by its recorded verdict", async () => {
  const source = dumpOf(
    repacking(),
    hosting("a", { cpu: "500m" }),
    never("a"),
    hosting("full", { cpu: "2", ...PROTECTED }),
  );
  await withMoment(
    [source],
    { warn() {}, prices: { "m6i.large": 100_000 }, at: { offsetMs: 3_600_000 } },
    ({ state }) => {
      expect(wasteByBlocker(state)).toEqual([]);
      const verdicts = decide(state).verdicts.map(({ subject, verdict }) => ({ subjects: [subject], verdict }));
      const data = { advice: true, commands: [], cleared: [], verdicts };
      fold(state, { type: "Decision", data, cluster: state.cluster, seq: state.seq + 1, atMs: state.nowMs });
      expect(wasteByBlocker(state)).toEqual([
        {
          kind: "PodDisruptionBudget",
          name: "PodDisruptionBudget default/a",
          nodeCount: 1,
          perHour: 0.075,
          perMonth: 54.75,
        },
      ]);
    },
  );
});
