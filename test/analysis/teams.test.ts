import fc from "fast-check";
import { expect, test } from "vitest";
import { Waste } from "../../schemas/waste.ts";
import { EXAMPLE, json, kerf, saved } from "../cli/support.ts";
import { deviceClaim, deviceClass, GPU, naming, slice } from "../support/devices.ts";
import { claim, finishedAt, manifest, merge, node, pdb, pod } from "../support/manifests.ts";
import { ask, AT, dumpOf, host, hosting, minutesAgo, onDemand, repacking } from "./advice-support.ts";

const PROTECTED = { annotations: { "karpenter.sh/do-not-disrupt": "true" } };
const within = (namespace, object, labels = {}) => merge(object, { metadata: { namespace, labels } });
const never = (app) => pdb(app, 0, { spec: { minAvailable: null, maxUnavailable: 0 } });
/** A node that is not Kerf's, with room for the pods of all the others. */
const anchor = node("anchor", {}, { metadata: { finalizers: null } });
const asking = (requests) => ({ containers: [{ name: "main", resources: { requests } }] });
const QUARTER = asking({ cpu: "500m", memory: "2Gi" });

const groupsOf = async (objects, by = "namespace", ...flags) =>
  Waste.parse(await ask("waste", objects, "--by", by, ...flags)).groups;
const column = (groups, key) =>
  Object.fromEntries(groups.flatMap((each) => (each[key] ? [[each.name, each[key]]] : [])));
const cents = (amounts) => amounts.reduce((sum, dollars) => sum + Math.round(dollars * 100), 0);

test("a team pays for what its pods request, a DaemonSet's included, and the rest is idle", async () => {
  const groups = await groupsOf([
    onDemand(),
    host("a"),
    ["x", "y"].map((name) => within("shop", pod(name, { on: "a", ...QUARTER }))),
    within("logs", pod("agent", { on: "a", owner: "DaemonSet", ...QUARTER })),
    within("done", pod("done", { on: "a", ...QUARTER }, finishedAt(0))),
    within("waiting", pod("waiting", { cpu: "900" })),
  ]);
  expect(groups).toMatchObject([
    { name: "shop", kind: "team", pods: 2, costPerMonth: 36.5 },
    { name: "logs", kind: "team", pods: 1, costPerMonth: 18.25 },
    { name: "(idle)", kind: "idle", pods: 0, costPerMonth: 18.25 },
  ]);
});

test("a pod's label comes first, then its namespace's, and no team can pass for another row", async () => {
  const tenant = (namespace, name, team) => within(namespace, pod(name, { on: "a" }), { team });
  const objects = [
    onDemand(),
    host("a"),
    manifest("v1", "Namespace", "shop", { metadata: { labels: { team: "retail" } } }),
    [tenant("shop", "own", "idle"), tenant("shop", "bare"), tenant("shop", "blank", "")],
    [tenant("other", "bare"), tenant("other", "odd", "(idle)")],
  ];
  expect((await groupsOf(objects, "label=team")).map(({ name, kind, pods }) => [name, kind, pods])).toEqual([
    ["retail", "team", 2],
    ['"(idle)"', "team", 1],
    ["idle", "team", 1],
    ["(unlabelled)", "unlabelled", 1],
    ["(idle)", "idle", 0],
  ]);
  const { notes } = await ask("waste", objects, "--by", "label=constructor");
  expect(notes[0]).toContain("No pod on a node has the label constructor");
});

test("most of a GPU node's price is for its GPUs, used or not", async () => {
  const size = { cpu: "48", memory: "192Gi", pods: "100", "nvidia.com/gpu": "4" };
  const patch = {
    metadata: { labels: { "node.kubernetes.io/instance-type": "g5.12xlarge" } },
    status: { capacity: size, allocatable: size },
  };
  const dump = dumpOf(
    onDemand(),
    [node("a", {}, patch), claim("a", {}, patch)],
    within("ml", pod("train", { on: "a", ...asking({ "nvidia.com/gpu": "1" }) })),
    within("web", pod("web", { on: "a", ...asking({ cpu: "48", memory: "192Gi" }) })),
  );
  const prices = saved({ "g5.12xlarge": 6.352 });
  const { groups } = await json("waste", dump, ...AT, "--prices", prices, "--by", "namespace");
  expect(column(groups, "costPerMonth")).toEqual({ web: 1716.96, ml: 730, "(idle)": 2190 });
});

test("pods that claim one GPU share its price", async () => {
  const patch = { metadata: { labels: { "node.kubernetes.io/instance-type": "g5.12xlarge" } } };
  const results = [{ request: "one", driver: GPU, pool: "a", device: "device-0" }];
  const user = (name) =>
    merge(pod(name, { on: "a", ...asking({}), ...naming("gpu") }), { metadata: { labels: { team: name } } });
  const dump = dumpOf(
    [onDemand(), node("a", {}, patch), claim("a", {}, patch), deviceClass(), slice("a", [{}, {}, {}, {}])],
    [{ ...deviceClaim("gpu"), status: { allocation: { devices: { results } } } }, user("x"), user("y")],
  );
  const { groups } = await json(
    "waste",
    dump,
    ...AT,
    "--prices",
    saved({ "g5.12xlarge": 4.098 }),
    "--by",
    "label=team",
  );
  expect(column(groups, "costPerMonth")).toMatchObject({ x: 365, y: 365 });
});

test("a node that several teams hold is theirs in equal parts, and no neighbour's", async () => {
  const groups = await groupsOf([
    repacking(),
    anchor,
    host("a"),
    [pod("db", { on: "a" }), never("db"), pod("batch", { on: "a", ...PROTECTED })].map((each) => within("data", each)),
    ["first", "second"].map((name) => within(name, pod(name, { on: "a", tolerations: [{ operator: "Exists" }] }))),
    within("bystander", pod("web", { on: "a" })),
  ]);
  expect(column(groups, "wastePerMonth")).toEqual({ data: 24.34, first: 24.33, second: 24.33 });
  expect(groups[0].causes).toEqual([
    { title: "do-not-disrupt on ReplicaSet data/batch", perMonth: 12.17 },
    { title: "PodDisruptionBudget data/db", perMonth: 12.17 },
  ]);
});

test("a PDB's waste goes to the teams of the pods that it covers", async () => {
  const tenant = (name, app) => within("default", pod(name, { on: "a", app }), { team: name });
  const objects = [repacking(), anchor, host("a"), never("db"), tenant("x", "db"), tenant("y", "db"), tenant("z", "z")];
  expect(column(await groupsOf(objects, "label=team"), "wastePerMonth")).toEqual({ x: 36.5, y: 36.5 });
});

test("a CronJob's waste is its team's though none of its pods runs, and a pool's waste is no team's", async () => {
  const { groups } = await json("waste", EXAMPLE, "--by", "label=app");
  expect(column(groups, "wastePerMonth")).toEqual({ report: 70.08, "(idle)": 140.16, "(cluster settings)": 122.35 });
});

test("a commitment lowers what teams pay, and its unused part is a row of its own", async () => {
  const commitments = [{ name: "base", kind: "SavingsPlan", dollarsPerHour: 0.08, discountPercent: 50 }];
  const objects = [onDemand(), hosting("a", QUARTER)];
  const groups = await groupsOf(objects, "namespace", "--config", saved({ commitments }));
  expect(column(groups, "costPerMonth")).toEqual({
    default: expect.closeTo(9.125, 1),
    "(idle)": expect.closeTo(27.375, 1),
    "(unused commitment)": 21.9,
  });
});

test("a buffer's team pays for the node that only the buffer keeps", async () => {
  const template = manifest("v1", "PodTemplate", "chunk", { template: { spec: QUARTER } });
  const buffer = manifest("autoscaling.x-k8s.io/v1beta1", "CapacityBuffer", "spare", {
    spec: { podTemplateRef: { name: "chunk" }, replicas: 1 },
  });
  const groups = await groupsOf([onDemand(), host("a"), within("shop", template), within("shop", buffer)]);
  expect(groups).toMatchObject([
    { name: "shop", pods: 0, costPerMonth: 73, wastePerMonth: 0 },
    { name: "(idle)", costPerMonth: 0, wastePerMonth: 0 },
  ]);
});

test("the groups, and the parts of the headline, add up to the totals to the cent", async () => {
  const tenant = fc.record({ on: fc.nat(3), team: fc.nat(6), millis: fc.nat(1500), held: fc.nat(2) });
  const property = fc.asyncProperty(fc.array(tenant, { maxLength: 8 }), async (tenants) => {
    const pods = tenants.map(({ on, team, millis, held }, at) => {
      const options = { on: `n${on}`, cpu: `${millis}m`, ...[{}, PROTECTED, { atMs: minutesAgo(1) }][held] };
      return within(`t${team}`, pod(`p${at}`, options));
    });
    const dump = dumpOf(repacking(), pods, host("n0"), host("n1"), host("n2"), host("n3"));
    const flags = [...AT, "--prices", saved({ "m6i.large": 0.097_531 }), "--by", "namespace"];
    const { groups, cost, waste, freedBy } = await json("waste", dump, ...flags);
    expect(cents(groups.map(({ costPerMonth }) => costPerMonth))).toBe(cents([cost.perMonth]));
    expect(cents(groups.map(({ wastePerMonth }) => wastePerMonth))).toBe(cents([waste.perMonth]));
    expect(cents(Object.values(freedBy).map(({ perMonth }) => perMonth))).toBe(cents([waste.perMonth]));
    for (const { costPerMonth, wastePerMonth, causes } of groups) {
      expect(costPerMonth).toBeGreaterThanOrEqual(0);
      expect(cents(causes.map(({ perMonth }) => perMonth))).toBe(cents([wastePerMonth]));
    }
  });
  await fc.assert(property, { seed: 3, numRuns: 10 });
});

test.each([
  ["team", "is neither namespace nor label=KEY"],
  ["label=", "is not a label's key"],
  ["label=team=shop", "is not a label's key"],
])("refuses --by %s", async (by, problem) => {
  expect(await kerf(["waste", EXAMPLE, "--by", by])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(`--by: ".*" ${problem}`),
  });
});
