import { expect, test } from "vitest";
import { MINUTE } from "../../schemas/values/time.ts";
import { json, kerf, saved } from "../cli/support.ts";
import { buyer, nodeClass, PRICES, TYPE, ZONE_LABEL } from "../support/launching.ts";
import { claim, condition, iso, manifest, NINE, node, pod } from "../support/story.ts";

const priced = (options = {}) => buyer({ types: Object.keys(PRICES), ...options });
const web = (name = "web", cpu = "1500m") => pod(name, { cpu, atMs: NINE });
const dump = (items) => saved({ apiVersion: "v1", kind: "List", items });
const planOf = (...items) => json("plan", dump(items), "--prices", saved(PRICES));
const launchesOf = async (...items) =>
  (await planOf(...items)).commands.flatMap(({ launch }) =>
    launch.map((each) => `${each.nodePool} ${each.instanceType}`),
  );

function booting(sinceMs, { labels = {}, ...status } = {}) {
  const conditions = [condition("Launched", "True", sinceMs)];
  return claim(
    "a",
    {},
    { metadata: { creationTimestamp: iso(sinceMs), labels }, status: { nodeName: null, conditions, ...status } },
  );
}

test.each([
  ["no class", []],
  ["a class without a status", [nodeClass()]],
])("with %s, a pod gets the cheapest type at once", async (_, more) => {
  expect(await planOf(priced(), web(), ...more)).toMatchObject({
    costPerHour: { before: 0, after: 0.1 },
    commands: [{ reason: "Provisioning", launch: [{ instanceType: "m6i.large", pricePerHour: 0.1 }] }],
    pendingPods: [],
  });
});

test("a pod without a status counts, and the built-in prices serve", async () => {
  const plan = await json("plan", dump([buyer(), { ...web(), status: undefined }]));
  expect(plan).toMatchObject({ pricesEstimated: true, commands: [{ launch: [{ pods: ["default/web"] }] }] });
});

test("a DaemonSet takes its share of the node", async () => {
  const containers = [{ name: "main", resources: { requests: { cpu: "600m" } } }];
  const agent = manifest("apps/v1", "DaemonSet", "agent", {
    metadata: { namespace: "default" },
    spec: { template: { spec: { containers } } },
  });
  expect(await launchesOf(priced(), agent, web())).toEqual(["default m6i.xlarge"]);
});

test.each([
  ["as Karpenter writes it", {}],
  ["without sizes", { capacity: null, allocatable: null }],
  ["without a zone or sizes", { labels: { [ZONE_LABEL]: null }, capacity: null, allocatable: null }],
  ["of a type that the catalogue lacks", { labels: { [TYPE]: "z9.large" } }],
  ["not launched yet", { providerID: null, conditions: [], capacity: null, allocatable: null }],
])("a booting claim %s holds one pod of two", async (_, patch) => {
  expect(await launchesOf(priced(), booting(NINE - MINUTE, patch), web("a"), web("b"))).toEqual(["default m6i.large"]);
});

test("a claim whose Node is overdue is to be removed, and holds none", async () => {
  const plan = await planOf(priced(), booting(NINE - 16 * MINUTE), web());
  expect(plan.commands).toMatchObject([
    { reason: "NeverReady", removeNodeClaims: ["claim-a"] },
    { reason: "Provisioning" },
  ]);
});

test.each([
  ["a capacity", {}],
  ["no capacity", { status: { capacity: null } }],
  ["no provider ID", { spec: { providerID: null } }],
])("a Node with %s counts against the limit", async (_, patch) => {
  const full = [node("a", {}, patch), pod("full", { on: "a", cpu: "2" })];
  const plan = await planOf(priced({ spec: { limits: { cpu: "3" } } }), ...full, web());
  expect([plan.commands, plan.pendingPods]).toMatchObject([[], [{ name: "default/web", reason: "NoInstanceType" }]]);
});

test("the heavier pool wins though it is dearer", async () => {
  const heavy = buyer({ name: "heavy", types: ["m6i.xlarge"], spec: { weight: 10 } });
  expect(await launchesOf(priced(), heavy, web())).toEqual(["heavy m6i.xlarge"]);
});

test("explain names the type and what came second, or each pool's objection", async () => {
  const source = dump([priced(), buyer({ name: "none", types: ["z9.large"] }), web(), web("giant", "100")]);
  const explain = async (name) => (await kerf(["explain", name, source, "--prices", saved(PRICES)])).stdout;
  expect(await explain("default/web")).toMatch(/m6i\.large[^]*m6a\.large/);
  expect(await explain("default/giant")).toMatch(/default[^]*cpu[^]*none/);
});
