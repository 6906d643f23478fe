/** Outages and blips played against the real controller, and the Repair check against a rogue one. */
import { describe, expect, test } from "vitest";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { stage } from "../../simulator/simulate.ts";
import { nodes, pool, scenarioOf, web } from "./support.ts";

const STAYS = ["unreachable", "not-ready"].map((key) => ({ key: `node.kubernetes.io/${key}`, operator: "Exists" }));
const KEPT = pool({ disruption: { consolidateAfter: "Never" } });
const OTHER = { ...KEPT, metadata: { name: "other" } };
/** One pod a node, which stays there through an outage. */
const pinned = (replicas) => web(replicas, { cpu: "3", tolerations: STAYS });

async function play(spec, ...manifests) {
  const staged = await stage({ scenario: scenarioOf({ kerfStartsAt: "20s", ...spec }, ...manifests), seed: 1 });
  const { time, hooks } = staged.world;
  const terminatedAtMs = [];
  hooks.on("termination", () => terminatedAtMs.push(time.nowMs - time.startMs));
  async function runTo(offsetMs) {
    await time.run({ untilMs: time.startMs + offsetMs });
    expect(staged.checker.breach).toBeUndefined();
  }
  const serving = () =>
    staged.world
      .instances()
      .filter(({ nodeName }) => staged.world.isKubeletAlive(nodeName))
      .flatMap(({ nodeName }) => staged.world.podsRunningOn(nodeName)).length;
  return { ...staged, terminatedAtMs, runTo, serving };
}

const outage = (count, cutOff, spec = {}) =>
  play({ nodes: nodes(count), timeline: [{ at: "2m", cutOff }], ...spec }, KEPT, pinned(count));

describe("an outage that heals costs no node", () => {
  test.each([
    [10, { for: "15m", returnOver: "27s" }],
    [6, { for: "15m", returnOver: "40m" }],
    [2, { for: "12m" }],
    [15, { count: 3, for: "15m", returnOver: "5m" }],
  ])("of %i nodes, with %j", async (count, cutOff) => {
    const { runTo, terminatedAtMs, serving } = await outage(count, cutOff);
    await runTo(60 * MINUTE);
    expect([terminatedAtMs, serving()]).toEqual([[], count]);
  });

  test("across pools and zones", async () => {
    const lone = (name, zone) => ({ pool: name, instanceType: "m6i.xlarge", zone });
    const spec = {
      nodes: [lone("default", "us-east-1a"), lone("other", "us-east-1b")],
      timeline: [{ at: "2m", cutOff: { for: "15m", returnOver: "8m" } }],
    };
    const { runTo, terminatedAtMs } = await play(spec, KEPT, OTHER, pinned(2));
    await runTo(40 * MINUTE);
    expect(terminatedAtMs).toEqual([]);
  });

  test.each([4, 12])("of two nodes in %i, though two others reboot soon after it begins", async (count) => {
    const named = ["a", "b", "c", "d"].map((name) => ({ ...nodes(1)[0], name }));
    const timeline = [
      ...["a", "b"].map((node) => ({ at: "2m", killKubelet: { node, for: "18m" } })),
      ...["c", "d"].map((node) => ({ at: "3m10s", killKubelet: { node, for: "3m" } })),
    ];
    const others = count > 4 ? nodes(count - 4) : [];
    const { runTo, terminatedAtMs, serving } = await play(
      { nodes: [...named, ...others], timeline },
      KEPT,
      pinned(count),
    );
    await runTo(40 * MINUTE);
    expect([terminatedAtMs, serving()]).toEqual([[], count]);
  });

  test("if Kerf starts on an empty log when most nodes are back", async () => {
    const { runTo, terminatedAtMs } = await outage(5, { for: "15m", returnOver: "16m" }, { kerfStartsAt: "30m" });
    await runTo(45 * MINUTE);
    expect(terminatedAtMs).toEqual([]);
  });

  test("if Kerf saw none of the others leave or return", async () => {
    const { world, weather, runTo, terminatedAtMs } = await outage(5, { for: "15m", returnOver: "16m" });
    await runTo(MINUTE);
    weather.unwatchable = ["Node"];
    world.dropWatches({ expire: true });
    await runTo(30 * MINUTE);
    weather.unwatchable = [];
    await runTo(45 * MINUTE);
    expect(terminatedAtMs).toEqual([]);
  });
});

test("pods that Kubernetes takes off held nodes get new ones", async () => {
  const spec = { nodes: nodes(4), timeline: [{ at: "2m", cutOff: { for: "1h" } }] };
  const { runTo, terminatedAtMs, serving } = await play(spec, KEPT, web(4, { cpu: "3" }));
  await runTo(15 * MINUTE);
  expect([terminatedAtMs, serving()]).toEqual([[], 4]);
});

test.each([
  [10, 1],
  [10, 2],
  [10, 3],
  [2, 1],
])("of %i nodes, the %i that never return are replaced within 15 minutes of the rest", async (count, neverReturn) => {
  const { runTo, terminatedAtMs, serving } = await outage(count, { for: "15m", returnOver: "30s", neverReturn });
  await runTo(25 * MINUTE);
  expect(terminatedAtMs).toEqual([]);
  await runTo(32 * MINUTE);
  expect([terminatedAtMs.length, serving()]).toEqual([neverReturn, count]);
});

describe("two nodes of a StatefulSet that are lost together", () => {
  const named = ["a", "b"].map((name) => ({ ...nodes(1)[0], name }));
  const db = { ...pinned(2), kind: "StatefulSet" };

  test.each([
    ["a", "b"],
    ["b", "a"],
  ])("are replaced in two turns if %s dies before %s", async (first, second) => {
    const timeline = [
      { at: "2m", killKubelet: { node: first } },
      { at: "2m20s", killKubelet: { node: second } },
    ];
    const { runTo, terminatedAtMs, serving } = await play({ nodes: named, timeline }, pool(), db);
    await runTo(42 * MINUTE);
    expect([terminatedAtMs.filter((atMs) => atMs > 37 * MINUTE).length > 0, serving()]).toEqual([true, 2]);
  });

  test.each([{}, { limits: { cpu: "8" } }])("lose only one while no new node joins, with %j", async (spec) => {
    const timeline = [
      { at: "2m", cutOff: { for: "4h" } },
      { at: "2m", world: { boot: "5h" } },
    ];
    const { world, runTo } = await play({ nodes: named, timeline }, pool(spec), db);
    const lost = [];
    world.hooks.on("termination", ({ pods }) => lost.push(...pods));
    await runTo(250 * MINUTE);
    expect(lost).toHaveLength(1);
  });
});

test.each([
  ["reboots", [{ at: "6m", killKubelet: { node: "b", for: "6m" } }]],
  [
    "fails with it, and is terminated by somebody else",
    [
      { at: "2m10s", killKubelet: { node: "b" } },
      { at: "4m", terminate: { node: "b" } },
    ],
  ],
])("a dead node is replaced in 12 minutes beside one that %s", async (_, steps) => {
  const named = ["a", "b"].map((name) => ({ ...nodes(1)[0], name }));
  const timeline = [{ at: "2m", killKubelet: { node: "a" } }, ...steps];
  const { runTo, serving } = await play({ nodes: [...named, ...nodes(3)], timeline }, KEPT, pinned(5));
  await runTo(14 * MINUTE);
  expect(serving()).toBe(5);
});

test("a node that blips gets a replacement, then a drain, and is then terminated", async () => {
  const timeline = [{ at: "1m", killKubelet: { for: "70s", times: 4, every: "4m" } }];
  const { world, runTo } = await play({ nodes: nodes(1), timeline }, KEPT, web(1));
  const events = [];
  const readyNodes = () => world.cluster.nodes.all().filter(({ spec }) => !spec.taints?.length).length;
  world.hooks.on("eviction", () => events.push(`evicted, with ${readyNodes()} open node`));
  world.hooks.on("termination", ({ pods }) => events.push(`terminated under ${pods.length} pods`));
  await runTo(20 * MINUTE);
  expect(events).toEqual(["evicted, with 1 open node", "terminated under 0 pods"]);
});

describe("the Repair check", () => {
  /** A cluster without the real Kerf, in which a test repairs nodes in Kerf's name. */
  async function rogue(count, timeline, atMs) {
    const scenario = scenarioOf({ kerfStartsAt: "24h", nodes: nodes(count), timeline }, KEPT, pinned(count));
    const { world, checker } = await stage({ scenario, seed: 1 });
    const { time } = world;
    await time.runFor(atMs);
    const { kube, aws } = world.clientsFor("kerf-9");
    const store = (type, data) =>
      checker.stored([{ seq: 2, atMs: time.nowMs, type, data }], { by: "kerf-9", atMs: time.nowMs });
    function condemn({ id: instanceId, nodeName: node }) {
      store("Tick", {});
      const disrupt = { type: "Disrupt", remove: [{ instanceId, node, reason: { kind: "Unhealthy" } }] };
      store("Decision", { commands: [disrupt, { type: "TerminateInstance", instanceId }] });
    }
    return {
      world,
      silent: world.instances().filter(({ nodeName }) => !world.isKubeletAlive(nodeName)),
      async terminate(instance) {
        condemn(instance);
        await time.finish(aws.ec2.terminate(instance.id), SECOND);
      },
      async evictFrom(instance) {
        condemn(instance);
        await time.finish(kube.evict(world.cluster.podsOn(instance.nodeName)[0].metadata), SECOND);
      },
      breach: () => (checker.breach ? `${checker.breach.invariant}: ${checker.breach.message}` : ""),
    };
  }

  test.each([
    [3, /^repair: .* terminated under .* though it was heard from/],
    [12, /^$/],
  ])("a lone node that is terminated undrained after %i minutes", async (minutes, expected) => {
    const { silent, terminate, breach } = await rogue(2, [{ at: "1m", killKubelet: {} }], minutes * MINUTE);
    await terminate(silent[0]);
    expect(breach()).toMatch(expected);
  });

  test.each([
    [17, /^repair: .* just after .* returned/],
    [26, /^$/],
  ])("the last of an outage, terminated after %i minutes", async (minutes, expected) => {
    const timeline = [{ at: "1m", cutOff: { for: "15m", neverReturn: 1 } }];
    const { silent, terminate, breach } = await rogue(3, timeline, minutes * MINUTE);
    await terminate(silent[0]);
    expect(breach()).toMatch(expected);
  });

  test("two nodes that fell silent together, terminated together", async () => {
    const { silent, terminate, breach } = await rogue(2, [{ at: "1m", cutOff: { for: "1h" } }], 12 * MINUTE);
    await terminate(silent[0]);
    expect(breach()).toBe("");
    await terminate(silent[1]);
    expect(breach()).toMatch(/^repair: .* were terminated together/);
  });

  test.each([
    [0, /^repair: .* before there was room/],
    [1, /^$/],
  ])("a drain that begins with %i spare nodes", async (spare, expected) => {
    const sick = { at: "1m", setCondition: { type: "KernelReady", status: "False" } };
    const timeline = [sick, { at: "2m", addNodes: spare ? nodes(spare) : [] }];
    const { world, evictFrom, breach } = await rogue(1, timeline, 3 * MINUTE);
    await evictFrom(world.instances()[0]);
    expect(breach()).toMatch(expected);
  });
});

test.each([
  [{ cutOff: { zone: "us-east-1z", for: "1m" } }, /no zone/],
  [{ cutOff: { pool: "missing", for: "1m" } }, /no NodePool/],
  [{ killKubelet: { times: 2 } }, /both of times and every/],
])("the step %j is refused", async (step, expected) => {
  const run = async () => (await play({ nodes: nodes(1), timeline: [{ at: "1s", ...step }] }, KEPT)).runTo(MINUTE);
  await expect(run()).rejects.toThrow(expected);
});

test.each([1, 2])(
  "two nodes that are lost together go one at a time, though %i were under repair already",
  async (count) => {
    const sick = ["a", "b"]
      .slice(0, count)
      .map((node) => ({ at: "30s", setCondition: { node, type: "KernelReady", status: "False" } }));
    const named = ["a", "b"].map((name) => ({ ...nodes(1)[0], name }));
    const timeline = [...sick, { at: "100s", cutOff: { for: "24h", count: 2 } }];
    const hasty = { ...KEPT, metadata: { name: "default", annotations: { "kerf.dev/repair-after": "1m" } } };
    const { runTo, terminatedAtMs } = await play({ nodes: named, timeline, world: { boot: "5m" } }, hasty, pinned(2));
    await runTo(45 * MINUTE);
    expect(terminatedAtMs[1] - terminatedAtMs[0]).toBeGreaterThanOrEqual(15 * MINUTE - SECOND);
  },
);
