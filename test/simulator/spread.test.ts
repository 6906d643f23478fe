import { expect, test } from "vitest";
import { MINUTE } from "../../schemas/values/time.ts";
import { stage } from "../../simulator/simulate.ts";
import { merge } from "../support/manifests.ts";
import { pool, scenarioOf, web } from "./support.ts";

const [HOST, ZONE] = ["kubernetes.io/hostname", "topology.kubernetes.io/zone"];
const EAGER = { disruption: { consolidateAfter: "0s", budgets: [{ nodes: "100%" }] } };
const selecting = (app) => ({ matchLabels: { app } });

const spread = (keys, whenUnsatisfiable = "ScheduleAnyway", maxSkew = 1) => ({
  topologySpreadConstraints: keys.map((topologyKey) => ({
    topologyKey,
    maxSkew,
    whenUnsatisfiable,
    labelSelector: selecting("web"),
  })),
});
const apartFrom = (app) => ({
  affinity: {
    podAntiAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 50, podAffinityTerm: { topologyKey: HOST, labelSelector: selecting(app) } },
      ],
    },
  },
});
function inZones(zones, spec = {}) {
  const base = pool({ ...EAGER, ...spec });
  base.spec.template.spec.requirements.push({
    key: ZONE,
    operator: "In",
    values: zones.map((zone) => `us-east-1${zone}`),
  });
  return base;
}

/** Where the pods are once Kerf has had time both to launch and to consolidate. */
async function placesOf(spec, ...manifests) {
  const { world, checker } = await stage({ scenario: scenarioOf(spec, ...manifests), seed: 1 });
  await world.time.runFor(8 * MINUTE);
  expect(checker.breach).toBeUndefined();
  const { pods, nodes } = world.cluster;
  const labels = pods.all().map((pod) => nodes.get(pod.spec.nodeName).metadata.labels);
  const count = (key) => new Set(labels.map((each) => each[key])).size;
  return { hosts: count(HOST), zones: count(ZONE), pools: count("karpenter.sh/nodepool"), nodes: nodes.all().length };
}

test.each([
  ["hosts", 12, spread([HOST]), { hosts: 3, nodes: 3 }],
  ["zones", 12, spread([ZONE]), { zones: 3, nodes: 3 }],
  ["both", 4, spread([HOST, ZONE]), { zones: 3, nodes: 3 }],
  ["both, with two replicas", 2, spread([HOST, ZONE]), { zones: 2, nodes: 2 }],
  ["hosts, by anti-affinity", 12, apartFrom("web"), { hosts: 3, nodes: 3 }],
  ["nothing but another workload", 12, apartFrom("db"), { nodes: 1 }],
  ["hosts, but as a hard rule that one host meets", 12, spread([HOST], "DoNotSchedule", 12), { nodes: 1 }],
])("a service that asks for %s", async (_, replicas, rules, places) => {
  expect(await placesOf({}, pool(EAGER), web(replicas, { cpu: "100m", ...rules }))).toMatchObject(places);
});

const SERVICE = web(6, { cpu: "100m", ...spread([HOST, ZONE]) });

test("a pool with two zones gives three hosts in both, and no lighter pool is used for a third", async () => {
  const lighter = merge(pool(EAGER), { metadata: { name: "lighter" } });
  expect(await placesOf({}, inZones(["a", "b"], { weight: 10 }), lighter, SERVICE)).toEqual({
    hosts: 3,
    zones: 2,
    pools: 1,
    nodes: 3,
  });
});

test("a limit leaves fewer places, and no pod waiting", async () => {
  expect(await placesOf({}, pool({ ...EAGER, limits: { nodes: 2 } }), SERVICE)).toMatchObject({ zones: 2, nodes: 2 });
});

test("a zone that is sold out is done without", async () => {
  const timeline = [{ at: "0s", sellOut: { zone: "us-east-1c" } }];
  expect(await placesOf({ timeline }, pool(EAGER), SERVICE)).toMatchObject({ hosts: 3, zones: 2 });
});

test("consolidation takes six large nodes down to three small ones", async () => {
  const spec = { kerfStartsAt: "30s", nodes: [{ pool: "default", instanceType: "m6i.4xlarge", count: 6 }] };
  expect(await placesOf(spec, pool(EAGER), SERVICE)).toMatchObject({ hosts: 3, zones: 3, nodes: 3 });
});

test("an expired node that holds the whole service is replaced by three", async () => {
  const expiring = merge(pool(EAGER), { spec: { template: { spec: { expireAfter: "24h" } } } });
  const spec = { kerfStartsAt: "30s", nodes: [{ pool: "default", instanceType: "m6i.large", count: 1, age: "25h" }] };
  expect(await placesOf(spec, expiring, SERVICE)).toMatchObject({ hosts: 3, zones: 3, nodes: 3 });
});

const TRIO = (key) => web(3, { cpu: "100m", ...spread([key]) });
const SPOT = pool(EAGER);
SPOT.spec.template.spec.requirements[0].values = ["spot"];

test.each([
  ["reclaimSpot", HOST, { hosts: 3, nodes: 3 }],
  ["reclaimSpot", ZONE, { zones: 3, nodes: 3 }],
  ["deleteNode", HOST, { hosts: 3, nodes: 3 }],
  ["deleteNodeClaim", ZONE, { zones: 3, nodes: 3 }],
])("a place that is lost to %s is bought again, by %s", async (step, key, places) => {
  const timeline = ["2m", "5m"].map((at) => ({ at, [step]: {} }));
  expect(await placesOf({ timeline }, SPOT, TRIO(key))).toMatchObject(places);
});

test("a deleted node does not wait for a place that a limit rules out", async () => {
  const spec = { nodes: [{ pool: "default", instanceType: "m6i.large", count: 3 }], kerfStartsAt: "30s" };
  const timeline = [{ at: "7m", deleteNode: {} }];
  const limited = pool({ disruption: { consolidateAfter: "Never" }, limits: { nodes: 2 } });
  expect(await placesOf({ ...spec, timeline }, limited, TRIO(HOST))).toMatchObject({ hosts: 2, nodes: 2 });
});

test("a place that does not come up in time costs no pod its grace period", async () => {
  const nodes = [{ pool: "default", instanceType: "m6i.large", capacityType: "spot", count: 3 }];
  const timeline = [{ at: "2m", reclaimSpot: {} }];
  const scenario = scenarioOf({ nodes, timeline, kerfStartsAt: "30s", world: { boot: "5m" } }, SPOT, TRIO(HOST));
  const { world, checker } = await stage({ scenario, seed: 1 });
  const hosts = () => new Set(world.cluster.pods.all().map(({ spec }) => spec.nodeName)).size;
  await world.time.runFor(3 * MINUTE);
  expect(hosts()).toBe(3);
  await world.time.runFor(MINUTE / 2);
  expect([hosts(), checker.breach]).toEqual([2, undefined]);
});

test("a service that outgrows its only node by two pods gets three hosts", async () => {
  const timeline = [{ at: "2m", scale: { name: "web", replicas: 5 } }];
  const lone = web(1, { cpu: "600m", ...spread([HOST]) });
  expect(await placesOf({ timeline }, pool(EAGER), lone)).toMatchObject({ hosts: 3, nodes: 3 });
});

test("nodes that boot up to 18 s apart each get a pod", async () => {
  expect(await placesOf({ world: { bootJitter: "18s" } }, pool(EAGER), SERVICE)).toMatchObject({ zones: 3, nodes: 3 });
});

test("replicas that are added just after the first launch get nodes of their own", async () => {
  const timeline = [{ at: "12s", scale: { name: "web", replicas: 6 } }];
  const lone = merge(SERVICE, { spec: { replicas: 1 } });
  expect(await placesOf({ timeline, world: { bootJitter: "5s" } }, pool(EAGER), lone)).toMatchObject({
    zones: 3,
    nodes: 3,
  });
});
