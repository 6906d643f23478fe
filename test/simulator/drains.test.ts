import { describe, expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../schemas/values/time.ts";
import { isAlert } from "../../schemas/verdicts.ts";
import { stage } from "../../simulator/simulate.ts";
import { isHealthy } from "../../simulator/world/api/facts.ts";
import { pool, scenarioOf, web } from "./support.ts";

const EXCLUDED = "node.kubernetes.io/exclude-from-external-load-balancers";
const tolerations = [{ operator: "Exists" }];
const pdb = (limit) => ({
  kind: "PodDisruptionBudget",
  metadata: { name: "web" },
  spec: { selector: { matchLabels: { app: "web" } }, ...limit },
});
const timing = (start, stop) => ({ "kerf.dev/sim-start-seconds": `${start}`, "kerf.dev/sim-stop-seconds": `${stop}` });
/** So much larger than its replacement that the scheduler prefers it. */
const LARGE = { pool: "default", instanceType: "m6i.4xlarge" };

function poolWith(template = {}, disruption = {}) {
  const made = pool({ disruption: { consolidationPolicy: "WhenEmpty", consolidateAfter: "0s", ...disruption } });
  Object.assign(made.spec.template.spec, template);
  return made;
}

/** Its pods run, and Kerf is about to start. */
async function cluster(nodes, ...manifests) {
  const scenario = scenarioOf({ kerfStartsAt: "61s", nodes }, ...manifests);
  const { world, checker, deployment } = await stage({ scenario, seed: 1 });
  const { time, hooks, cluster } = world;
  const [old] = world.instances();
  const ready = () => cluster.pods.all().filter(isHealthy);
  const seen = { evictions: [], launches: [], killed: [], fewestReady: Infinity };
  async function run(forMs) {
    await time.run({ untilMs: time.nowMs + forMs });
    expect(checker.breach).toBeUndefined();
  }
  await run(MINUTE);
  hooks.on("eviction", ({ pod }) => seen.evictions.push({ pod, atMs: time.nowMs, nodes: cluster.nodes.all().length }));
  hooks.on("launch", () => seen.launches.push(time.nowMs));
  hooks.on("termination", ({ pods }) => seen.killed.push(...pods.filter(isHealthy)));
  cluster.pods.onChange(() => (seen.fewestReady = Math.min(seen.fewestReady, ready().length)));
  return {
    world,
    old,
    seen,
    run,
    deleteOld: () => world.delete({ kind: "Node", name: old.nodeName }),
    isOldOn: () => world.instance(old.id)?.state === "running",
    readyElsewhere: () => ready().filter(({ spec }) => spec.nodeName !== old.nodeName).length,
    verdict: () => deployment.state.verdicts.values().find(({ subject }) => subject.name === old.nodeName).verdict,
  };
}

describe("pods that tolerate every taint", () => {
  const EXPIRED = [{ ...LARGE, age: "740h" }];

  test.each([
    ["starts slower than it stops", timing(20, 2), 1],
    ["starts faster than it stops", timing(2, 25), 2],
  ])("one that %s leaves an expired node, for the one node that is bought for it", async (_, annotations, tries) => {
    const { run, seen, isOldOn, readyElsewhere } = await cluster(
      EXPIRED,
      poolWith({ expireAfter: "720h" }),
      web(1, { tolerations, annotations }),
    );
    await run(3 * MINUTE);
    expect([isOldOn(), readyElsewhere(), seen.killed, seen.launches.length]).toEqual([false, 1, [], 1]);
    expect(seen.evictions.filter(({ pod }) => isHealthy(pod))).toHaveLength(tries);
  });

  test("on a deleted node they get room first, keep their PDB, and hold the node if they keep coming back", async () => {
    const { run, seen, deleteOld, isOldOn, verdict } = await cluster(
      [LARGE],
      poolWith(),
      web(3, { tolerations, cpu: "500m" }),
      pdb({ minAvailable: 2 }),
    );
    deleteOld();
    await run(5 * MINUTE);
    const evictions = seen.evictions.length;
    expect([seen.evictions[0].nodes, seen.fewestReady, seen.killed, isOldOn()]).toEqual([2, 2, [], true]);
    expect([verdict().progress.hold.kind, isAlert(verdict())]).toEqual(["PodStays", true]);
    await run(HOUR);
    expect(seen.evictions).toHaveLength(evictions);
    expect(evictions).toBeLessThan(15);
  });

  test("an expired node that they keep coming back to is given back, alerts, and is tried again hours later", async () => {
    const { world, old, run, seen, verdict } = await cluster(
      EXPIRED,
      poolWith({ expireAfter: "720h" }),
      web(3, { tolerations, cpu: "500m" }),
      pdb({ minAvailable: 2 }),
    );
    await run(5 * MINUTE);
    const evictions = seen.evictions.length;
    await run(5 * HOUR);
    const { spec, metadata } = world.cluster.nodes.get(old.nodeName);
    expect([spec.taints ?? [], metadata.labels[EXCLUDED]]).toEqual([[], undefined]);
    expect([verdict().verdict, verdict().reason.kind, isAlert(verdict())]).toEqual(["keep", "PodStays", true]);
    expect([seen.evictions.length, seen.launches.length]).toEqual([evictions, 1]);
    await run(HOUR + 10 * MINUTE);
    expect(seen.evictions.length).toBeGreaterThan(evictions);
    expect([seen.fewestReady, seen.killed]).toEqual([2, []]);
  });

  test("one that takes minutes to stop is not kept from starting without end", async () => {
    const { run, seen, deleteOld, verdict } = await cluster(
      [LARGE],
      poolWith(),
      web(1, { tolerations, annotations: timing(2, 200), terminationGracePeriodSeconds: 300 }),
    );
    deleteOld();
    await run(HOUR);
    expect([verdict().progress.hold.kind, seen.evictions.length]).toEqual(["PodStays", 65]);
  });
});

describe("at a spot notice", () => {
  const spot = () =>
    poolWith({ requirements: [{ key: "karpenter.sh/capacity-type", operator: "In", values: ["spot"] }] });
  const SPOT = [{ ...LARGE, capacityType: "spot" }];

  test("capacity is bought at once, and pods serve until it has come", async () => {
    const { world, old, run, seen, readyElsewhere } = await cluster(SPOT, spot(), web(12));
    await run(10 * SECOND);
    const noticeAtMs = world.time.nowMs;
    let unschedulable = 0;
    world.cluster.pods.onChange(({ after }) => {
      if (after?.status.conditions?.some(({ reason }) => reason === "Unschedulable")) unschedulable++;
    });
    world.reclaimSpot(old.id);
    await run(MINUTE);
    expect(seen.launches[0] - noticeAtMs).toBeLessThan(3 * SECOND);
    expect([seen.evictions.length, unschedulable, readyElsewhere()]).toEqual([12, 0, 12]);
  });

  test("pods that tolerate every taint are not chased round for the two minutes", async () => {
    const { world, old, run, seen, readyElsewhere } = await cluster(SPOT, spot(), web(1, { tolerations }));
    await run(10 * SECOND);
    let deletions = 0;
    world.hooks.on("podDeletion", ({ by }) => (deletions += Number(by.startsWith("kerf"))));
    world.reclaimSpot(old.id);
    await run(3 * MINUTE);
    expect([readyElsewhere(), seen.launches.length]).toEqual([1, 1]);
    expect(deletions).toBeLessThan(10);
  });
});

test("of two nodes under one PDB, each leaves the load balancer only as its own pod goes", async () => {
  const { world, run, seen } = await cluster(
    [{ pool: "default", instanceType: "m6i.2xlarge", count: 2, age: "740h" }],
    poolWith({ expireAfter: "720h" }, { budgets: [{ nodes: "2" }] }),
    web(2, { cpu: "5", annotations: timing(20, 2) }),
    pdb({ maxUnavailable: 1 }),
  );
  const excludedAtMs = new Map();
  world.cluster.nodes.onChange(({ object: { metadata } }) => {
    if (EXCLUDED in metadata.labels && !excludedAtMs.has(metadata.name))
      excludedAtMs.set(metadata.name, world.time.nowMs);
  });
  const noticesMs = [];
  world.hooks.on("termination", ({ instance }) =>
    noticesMs.push(world.time.nowMs - excludedAtMs.get(instance.nodeName)),
  );
  await run(5 * MINUTE);
  const gapsMs = seen.evictions.map(({ pod, atMs }) => Math.abs(atMs - excludedAtMs.get(pod.spec.nodeName)));
  expect([gapsMs.length, noticesMs.length]).toEqual([2, 2]);
  expect(Math.max(...gapsMs)).toBeLessThan(SECOND);
  expect(Math.min(...noticesMs)).toBeGreaterThanOrEqual(5 * SECOND);
});

test("pods with no grace period are drained like any others", async () => {
  const { run, deleteOld, isOldOn, readyElsewhere } = await cluster(
    [LARGE],
    poolWith(),
    web(2, { terminationGracePeriodSeconds: 0 }),
  );
  deleteOld();
  await run(3 * MINUTE);
  expect([isOldOn(), readyElsewhere()]).toEqual([false, 2]);
});
