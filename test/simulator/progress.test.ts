import { describe, expect, test } from "vitest";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { simulate, stage } from "../../simulator/simulate.ts";
import { CLASS, pool, scenarioOf, web } from "./support.ts";

function named(name, replicas, options) {
  const { spec } = web(replicas, options);
  const template = { ...spec.template, metadata: { labels: { app: name } } };
  return { ...web(0), metadata: { name }, spec: { replicas, selector: { matchLabels: { app: name } }, template } };
}

function poolOf(instanceType) {
  const { spec } = pool().spec.template;
  const requirements = [
    ...spec.requirements,
    { key: "node.kubernetes.io/instance-type", operator: "In", values: [instanceType] },
  ];
  return pool({ disruption: { consolidateAfter: "0s" }, template: { spec: { ...spec, requirements } } });
}

test("a pod whose device never appears waits alone, and leaks no node", async () => {
  const containers = [{ name: "main", resources: { requests: { cpu: "500m", "vpc.amazonaws.com/pod-eni": "1" } } }];
  const timeline = [
    { at: "63m", scale: { name: "web", replicas: 2 } },
    { at: "80m", scale: { name: "web", replicas: 3 } },
    { at: "2h", delete: { kind: "Deployment", name: "needy" } },
    { at: "3h", scale: { name: "web", replicas: 5 } },
  ];
  const manifests = [poolOf("m6i.2xlarge"), web(1, { cpu: "7" }), named("needy", 1, { containers })];
  const scenario = scenarioOf({ duration: "4h", mustSettle: true, timeline }, ...manifests);
  const summary = await simulate({ scenario, seed: 1 });
  expect(summary).toMatchObject({ violation: null, nodes: 5 });
  expect(summary.unboundPodSeconds).toBeLessThan(2 * 3600 + 5 * 60);
});

test("many pods whose device never appears get one trial at a time, after rests that double", async () => {
  const containers = [{ name: "main", resources: { requests: { cpu: "7", "vpc.amazonaws.com/pod-eni": "1" } } }];
  const scenario = scenarioOf({}, poolOf("m6i.2xlarge"), named("needy", 6, { containers }));
  // With this seed one launch slips out between the first failure and the second.
  const { world, checker } = await stage({ scenario, seed: 2 });
  await world.time.runFor(20 * MINUTE);
  const minutes = [];
  world.hooks.on("launch", () => minutes.push((world.time.nowMs - world.time.startMs) / MINUTE));
  await world.time.runFor(4 * 60 * MINUTE);
  expect(checker.breach).toBeUndefined();
  // Each node has 30 minutes to report the device.
  const rests = minutes.slice(1).map((at, index) => Math.floor(at - minutes[index]) - 30);
  expect(rests).toEqual([15, 30, 60]);
});

test("a pool whose nodes never boot is no loop", async () => {
  const scenario = scenarioOf({ duration: "12h", world: { boot: "48h" } }, pool(), web(1));
  expect(await simulate({ scenario, seed: 1 })).toMatchObject({ violation: null });
});

test("a critical pod that has only Karpenter's label stops no launch", async () => {
  const lookalike = named("lookalike", 1, { cpu: "50m", priorityClassName: "system-cluster-critical" });
  Object.assign(lookalike.spec.template.metadata.labels, { "app.kubernetes.io/name": "karpenter" });
  const timeline = [{ at: "2m", scale: { name: "web", replicas: 3 } }];
  const scenario = scenarioOf({ duration: "5m", timeline }, poolOf("m6i.large"), web(1, { cpu: "1500m" }), lookalike);
  expect(await simulate({ scenario, seed: 1 })).toMatchObject({ violation: null, nodes: 3 });
});

test("a pod that is outranked again and again gets its node as soon as that ends", async () => {
  const timeline = Array.from({ length: 15 }, (_, index) => ({
    at: `${20 * (index + 1)}s`,
    scale: { name: "urgent", replicas: index + 1 },
  }));
  const manifests = [web(1, { cpu: "1500m" }), named("urgent", 0, { cpu: "1500m", priority: 1000 })];
  const scenario = scenarioOf({ duration: "50m", mustSettle: true, timeline }, poolOf("m6i.large"), ...manifests);
  const summary = await simulate({ scenario, seed: 1 });
  expect(summary).toMatchObject({ violation: null, nodes: 16 });
  expect(summary.unboundPodSeconds).toBeLessThan(1200);
});

describe("the check, on a Kerf that ticks and launches nothing", () => {
  async function breachOf(manifests, { spec = {}, lost = undefined, each = (_) => {} } = {}) {
    const { world, checker } = await stage({
      scenario: scenarioOf({ kerfStartsAt: "24h", ...spec }, ...manifests),
      seed: 1,
    });
    const { time, cluster } = world;
    const classes = cluster.table("EC2NodeClass");
    const status = {
      conditions: [{ type: "Ready", status: "True" }],
      subnets: world.zones().map((zone) => ({ zone })),
    };
    classes.put({ ...classes.get(CLASS.metadata.name), status }, "kerf-1");
    while (time.nowMs < time.startMs + 20 * MINUTE) {
      await time.runFor(15 * SECOND);
      each(checker);
      const atMs = time.nowMs;
      checker.stored([{ seq: 2, atMs, type: "Tick", data: {} }], { by: "kerf-1", atMs, asOfMs: atMs, lost });
    }
    return checker.breach;
  }

  test("fails for a pod that fits", async () => {
    expect(await breachOf([pool(), web(1)])).toMatchObject({
      invariant: "progress",
      message: expect.stringMatching(/^default\/web-.* has fitted NodePool default for 13m/),
    });
  });

  test.each([
    ["a pod that is too large", [pool(), web(1, { cpu: "1000" })], {}],
    ["a pool at its limit", [pool({ limits: { cpu: 1 } }), web(1)], {}],
    ["nodes that do not boot", [pool(), web(1)], { spec: { world: { boot: "24h" } } }],
    ["a lost watch", [pool(), web(1)], { lost: "Pod" }],
    ["faults", [pool(), web(1)], { each: (checker) => checker.disturb({ isFault: true }) }],
  ])("excuses %s", async (_, manifests, options) => {
    expect(await breachOf(manifests, options)).toBeUndefined();
  });

  test("does not excuse a scenario's steps", async () => {
    expect(await breachOf([pool(), web(1)], { each: (checker) => checker.disturb() })).toBeDefined();
  });
});
