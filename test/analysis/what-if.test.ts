import { expect, test } from "vitest";
import { withLog } from "../../analysis/source.ts";
import { whatIfOfLog } from "../../analysis/what-if/index.ts";
import { WhatIf } from "../../schemas/what-if.ts";
import { EXAMPLE, json, kerf, saved, scratch } from "../cli/support.ts";
import { nodeClass } from "../support/launching.ts";
import { finishedAt, iso, manifest, merge, NINE, pdb, pod, pool } from "../support/manifests.ts";
import { dumpOf, host, hosting, MINUTES, prices, repacking } from "./advice-support.ts";

const after = (minutes) => NINE + minutes * MINUTES;
const requirements = [
  { key: "node.kubernetes.io/instance-type", operator: "In", values: ["m6i.large"] },
  { key: "karpenter.sh/capacity-type", operator: "In", values: ["on-demand"] },
];
const SMALL = { spec: { template: { spec: { requirements } } } };

/** A log of these dumps, each imported that many minutes after nine. */
async function history(dumps) {
  const log = scratch("log");
  for (const [minutes, objects] of Object.entries(dumps))
    await json("import", dumpOf(objects), "--log", log, "--at", iso(after(Number(minutes))), ...prices());
  return log;
}
const whatIf = async (...args) => WhatIf.parse(await json("what-if", ...args));
const big = (name, on, minutes, options = {}, patch = {}) =>
  pod(name, { on, app: "web", cpu: "1500m", atMs: after(minutes), ...options }, patch);

test("replays a simulated log closely, and does not replay its evictions", async () => {
  const template = {
    metadata: { labels: { app: "web" } },
    spec: { containers: [{ resources: { requests: { cpu: "800m" } } }] },
  };
  const deployment = manifest("apps/v1", "Deployment", "web", {
    spec: { replicas: 3, selector: { matchLabels: { app: "web" } }, template },
  });
  const selectors = [{ tags: { a: "b" } }];
  const ownClass = manifest("karpenter.k8s.aws/v1", "EC2NodeClass", "default", {
    spec: {
      instanceProfile: "nodes",
      amiSelectorTerms: [{ alias: "al2023@latest" }],
      subnetSelectorTerms: selectors,
      securityGroupSelectorTerms: selectors,
    },
  });
  const nodes = [{ pool: "default", instanceType: "m6i.large", count: 3 }];
  const timeline = [{ at: "5m", scale: { name: "web", replicas: 8 } }];
  const scenario = {
    kind: "Scenario",
    spec: { duration: "8m", instanceFamilies: ["m6i"], kerfStartsAt: "10s", nodes, timeline },
  };
  const documents = [scenario, ownClass, repacking({ consolidateAfter: "90s" }, SMALL), deployment];
  const log = scratch("log");
  await json(
    "simulate",
    saved(
      documents
        .map((each) => JSON.stringify(each))
        .join("\n---\n")
        .replace(/^/, "---\n"),
    ),
    "--log",
    log,
  );

  const { recorded, baseline, changed, baselineError, difference } = await whatIf(
    log,
    "--set",
    "consolidationPolicy=WhenEmpty",
  );
  expect(recorded).toMatchObject({ evictions: 1, launches: 2, nodesAtEnd: 4 });
  expect(baseline).toMatchObject({ evictions: 1, launches: 2, nodesAtEnd: 4 });
  expect(Math.abs(baselineError.dollarsPercent)).toBeLessThan(5);
  // Had the evicted pod's replacement counted as demand, nine pods would need five nodes.
  expect(changed).toMatchObject({ evictions: 0, launches: 1, nodesAtEnd: 4, pendingPodsAtEnd: 0 });
  expect(difference.dollars).toBeGreaterThan(0);
  expect(changed.series.map(({ at }) => at)).toEqual(recorded.series.map(({ at }) => at));
});

test("a surge counts as one eviction, and its successor as no more demand", async () => {
  const log = scratch("log");
  const { evictions, nodes } = await json("simulate", "singles", "--log", log);
  const { recorded, baseline, changed } = await whatIf(log, "--set", "surge=never");
  for (const arm of [recorded, baseline, changed])
    expect(arm).toMatchObject({ evictions, launches: 0, nodesAtEnd: nodes, pendingPodsAtEnd: 0 });
});

test("a pod that takes the place of a deleted one needs no second node, and one more does", async () => {
  const start = [pool({}, SMALL), host("a"), big("web-1", "a", -5)];
  const moved = [pool({}, SMALL), host("b"), big("web-2", "b", 5)];
  const log = await history({ 0: start, 5: moved, 10: [moved, host("c"), big("web-3", "c", 7)] });
  const { recorded, baseline, notes } = await whatIf(log);
  expect(recorded.launches).toBe(2);
  expect(baseline).toMatchObject({ launches: 1, evictions: 0, peakNodes: 2 });
  expect(baseline.series.find(({ nodes }) => nodes === 2).at).toMatch(/T09:07:/);
  expect(notes.join()).toContain("Kerf did not manage this cluster");
});

test("a Job's pod runs for as long as it did, and a shorter clock then saves the difference", async () => {
  const job = (patch) => big("job-1", "a", -1, { owner: "Job" }, patch);
  const cluster = [pool({}, SMALL), host("a")];
  const log = await history({ 0: [cluster, job({})], 20: [cluster, job(finishedAt(after(6)))] });
  const { baseline, changed } = await whatIf(log, "--set", "default:kerf.dev/empty-after=1m");
  const minutesOf = ({ dollars }) => Math.floor(dollars * 600);
  expect([minutesOf(baseline), minutesOf(changed)]).toEqual([16, 7]);
});

test("recorded edits reach both arms, but not an object that is applied", async () => {
  const cluster = [hosting("a"), hosting("b")];
  const log = await history({
    0: [pool({}, SMALL), cluster],
    2: [repacking({}, SMALL), cluster],
    8: [repacking({}, SMALL), cluster, pod("x")],
  });
  const { baseline, changed, changes } = await whatIf(log, "--apply", saved(pool({}, SMALL)));
  expect([baseline.nodesAtEnd, changed.nodesAtEnd, changes]).toEqual([1, 2, ["Replace NodePool default"]]);
});

test("tries a PDB on a dump, in which Karpenter's own pods do not stop the simulated Kerf", async () => {
  const karpenter = pod(
    "karpenter",
    { on: "a" },
    {
      metadata: { labels: { "app.kubernetes.io/name": "karpenter" } },
      spec: { containers: [{ name: "controller", image: "public.ecr.aws/karpenter/controller:1.14.0" }] },
    },
  );
  const dump = dumpOf(repacking({}, SMALL), hosting("a"), hosting("b"), karpenter);
  const strict = saved(pdb("all", 0, { spec: { selector: { matchLabels: null }, minAvailable: "100%" } }));
  const result = await whatIf(dump, "--apply", strict, "--until", "+20m", ...prices());
  expect(result).toMatchObject({
    baseline: { nodesAtEnd: 1 },
    changed: { nodesAtEnd: 2, evictions: 0 },
    recorded: null,
  });
  expect((await json("plan", dump, "--settle", ...prices())).settled.nodes).toHaveLength(1);
});

test("settles a log as it does the dump that was imported", async () => {
  const objects = [repacking({}, SMALL), hosting("a"), hosting("b"), host("c")];
  const { costPerHour, settled } = await json("plan", await history({ 0: objects }), "--settle");
  expect([costPerHour.before, costPerHour.after, settled.reached, settled.evictions]).toEqual([0.3, 0.1, true, 1]);
});

test.each([
  [["--set", "consolidateAfter"], "is not KEY=VALUE"],
  [["--set", "constructor=1"], 'there is no key "constructor"'],
  [
    ["--set", "consolidateAfter=soon"],
    "--set consolidateAfter=soon: NodePool default: spec.disruption.consolidateAfter",
  ],
  [["--set", "gpu:budgets=1"], 'there is no NodePool "gpu". The pools are default'],
  [["--apply", "examples/prices.json"], "examples/prices.json: holds something that is no Kubernetes object"],
  [["--since", "-1h"], "--since needs a log"],
  [["--until", "-1h"], "is not after the start"],
  [["--until", "+40d"], "the most is 744h"],
])("refuses %j", async (flags, message) => {
  expect(await kerf(["what-if", EXAMPLE, ...flags])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
});

test("stops in the middle when it is aborted, and refuses more than its limits", async () => {
  const cluster = [pool({}, SMALL), hosting("a"), hosting("b")];
  const log = await history({ 0: cluster, 30: [cluster, pod("x")] });
  const run = (options) => withLog(log, { warn() {} }, (opened) => whatIfOfLog(opened, {}, options));
  const controller = new AbortController();
  const shares = [];
  const onProgress = ({ share }) => shares.push(share) && share >= 0.1 && controller.abort(new Error("enough"));
  await expect(run({ signal: controller.signal, onProgress })).rejects.toThrow("enough");
  expect(shares.at(-1)).toBe(0.1);
  await expect(run({ limits: { nodes: 1 } })).rejects.toThrow("has 2 nodes");
  await expect(run({ limits: { pods: 1 } })).rejects.toThrow("more than 1 pod");
});

test("a reservation that appears in the span is bought into from then on", async () => {
  const selectors = [{ tags: { a: "b" } }];
  const spec = {
    instanceProfile: "nodes",
    amiSelectorTerms: [{ alias: "al2023@latest" }],
    ...{ subnetSelectorTerms: selectors, securityGroupSelectorTerms: selectors },
    capacityReservationSelectorTerms: selectors,
  };
  const reserved = pool(
    {},
    { spec: { template: { spec: { requirements: [requirements[0], { ...requirements[1], values: ["reserved"] }] } } } },
  );
  const dump = (capacityReservations, ...pods) => [
    manifest("karpenter.k8s.aws/v1", "EC2NodeClass", "default", { spec, status: { capacityReservations } }),
    reserved,
    ...pods,
  ];
  const shown = [{ id: "cr-1", instanceType: "m6i.large", availabilityZone: "us-east-1a" }];
  const web = big("web", undefined, 1);
  const { baseline } = await whatIf(await history({ 0: dump([]), 1: dump(shown, web), 5: dump(shown, web) }));
  expect(baseline).toMatchObject({ launches: 1, pendingPodsAtEnd: 0 });
});

test("subnets that are learned late, listed in another order or added in a new zone drift no node", async () => {
  const [a1, a2, c] = ["1a", "1a", "1c"].map((zone, at) => ({ id: `subnet-${at}`, zone: `us-east-${zone}` }));
  const dump = (subnets, ...pods) => [{ ...nodeClass(), status: { subnets } }, repacking({}, SMALL), ...pods];
  const web = big("web", undefined, 0);
  const east = merge(big("east", undefined, 4), { spec: { nodeSelector: { "topology.kubernetes.io/zone": c.zone } } });
  const last = dump([c, a2, a1], web, east);
  const log = await history({ 0: dump([], web), 1: dump([a1, a2], web), 2: dump([a2, a1], web), 4: last, 9: last });
  expect((await whatIf(log)).baseline).toMatchObject({ launches: 2, evictions: 0, pendingPodsAtEnd: 0 });
});
