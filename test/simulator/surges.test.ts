/** Whatever becomes of Kerf in a surge, the service stays up, and no pod is left orphaned, doubled or marked. */
import { describe, expect, test } from "vitest";
import { release } from "../../runtime/release/index.ts";
import { DEFAULT_SETTINGS } from "../../schemas/settings.ts";
import { HOUR, MINUTE, SECOND } from "../../schemas/values/time.ts";
import { loadScenario, simulate, stage } from "../../simulator/simulate.ts";
import { nodes, pool, scenarioOf, web } from "./support.ts";

const [MARK, HASH] = ["kerf.dev/surged", "pod-template-hash"];
const WEB = { kind: "Deployment", name: "web" };
const SOUND = { pods: 1, ready: 1, marked: 0, orphans: 0, downSeconds: 0, breach: undefined };

const lone = (annotations = {}, spec = {}) =>
  web(1, { annotations: { "kerf.dev/sim-start-seconds": "5", ...annotations }, ...spec });

const pdb = (bound) => ({
  apiVersion: "policy/v1",
  kind: "PodDisruptionBudget",
  metadata: { name: "web" },
  spec: { selector: { matchLabels: { app: "web" } }, ...bound },
});

/** One node runs the workload, and `drift` has Kerf replace it. */
async function running(manifests = [lone()], options = {}) {
  const scenario = scenarioOf({ nodes: nodes(1) }, pool({ disruption: { consolidateAfter: "Never" } }), ...manifests);
  const { world, deployment, checker, meter } = await stage({ scenario, seed: 1, ...options });
  const { time, cluster } = world;
  await time.runFor(20 * SECOND);
  const pods = () => cluster.pods.all().filter(({ metadata }) => !metadata.deletionTimestamp);
  const isReady = ({ status }) => status.conditions?.some(({ type, status }) => type === "Ready" && status === "True");
  const [old] = pods();
  const { kube, clock } = world.clientsFor("admin");
  const run = {
    world,
    time,
    deployment,
    checker,
    old,
    pods,
    found: () => ({
      pods: pods().length,
      ready: pods().filter(isReady).length,
      marked: pods().filter(({ metadata }) => metadata.annotations?.[MARK] || !metadata.labels[HASH]).length,
      orphans: pods().filter(({ metadata }) => !metadata.ownerReferences).length,
      downSeconds: meter.figures(false).downSeconds,
      breach: checker.breach,
    }),
    hasMoved: () => !cluster.nodes.get(old.spec.nodeName),
    verdict: () => deployment.state.verdicts.get(`Node/${old.spec.nodeName}`)?.verdict,
    until: (stopWhen, withinMs = 5 * MINUTE) => time.run({ untilMs: time.nowMs + withinMs, stopWhen }),
    drift: () =>
      world.patch({ kind: "NodePool", name: "default" }, { spec: { template: { metadata: { labels: { v: "2" } } } } }),
    /** Stops once the old pod has its successor, which is not ready yet. */
    async surge() {
      run.drift();
      await run.until(() => run.found().orphans === 1 && pods().length > 1);
      expect(run.found()).toMatchObject({ marked: 1, orphans: 1 });
    },
    /** The pods that are made from now on run, but are never ready. */
    spoil() {
      cluster.pods.onChange(({ before, object: { metadata } }) => {
        const annotations = { "kerf.dev/sim-ready": "false" };
        if (!before) time.after(0, () => world.patch({ kind: "Pod", ...metadata }, { metadata: { annotations } }));
      });
    },
    release: () => time.finish(release(kube, clock, { force: true }), MINUTE),
  };
  return run;
}

test("singles settles within two minutes with nothing down, and further if the guarded services opt in", async () => {
  const scenario = await loadScenario("singles", 1);
  const held = await simulate({ scenario, seed: 1 });
  expect(held).toMatchObject({ violation: null, downSeconds: 0, nodes: 5 });
  expect(held.secondsToSettle).toBeLessThanOrEqual(120);

  const guarded = [0, 1, 2, 3, 4].map((index) => `single-${index}`);
  const annotations = { "kerf.dev/surge": "always" };
  const patches = guarded.map((name) => ({
    at: 0,
    patch: { kind: "Deployment", name, with: { spec: { template: { metadata: { annotations } } } } },
  }));
  const optedIn = await simulate({ scenario: { ...scenario, spec: { ...scenario.spec, timeline: patches } }, seed: 1 });
  expect(optedIn).toMatchObject({ violation: null, downSeconds: 0 });
  expect(optedIn.costPerHour).toBeLessThanOrEqual(0.9);
}, 120_000);

describe("a crash at any step", () => {
  /** Kerf dies that many moments after `isAtStart` holds. Gives how many there were until `isOver` did. */
  async function crashing({ prepare, isOver }, crashAfter, afterCrash = async (_run) => undefined) {
    const run = await running();
    await prepare(run);
    const { life } = run.deployment.leader;
    const first = life.moments;
    life.diesAtMoment = first + crashAfter;
    await run.until(() => life.isDead || isOver(run));
    const moments = life.moments - first;
    if (life.isDead) await afterCrash(run);
    return { run, moments, died: life.isDead };
  }

  const MISHAPS = [
    ["a restart", async () => undefined],
    ["a lost log", ({ deployment }) => deployment.loseLog()],
    [
      "a release",
      async ({ time, release, found, deployment }) => {
        // No Kerf runs during a release, and what was on its way has landed.
        let isReleased = false;
        function keepDown() {
          if (isReleased) return;
          for (const { life } of deployment.processes) life.die();
          time.after(1, keepDown);
        }
        keepDown();
        await time.runFor(200);
        expect((await release()).failures).toEqual([]);
        await time.runFor(200);
        isReleased = true;
        expect(found()).toMatchObject(SOUND);
      },
    ],
  ];

  const MOVE = {
    async prepare({ drift, until, deployment }) {
      drift();
      await until(() => deployment.state.removals.size > 0);
    },
    isOver: ({ pods, old }) => !pods().some(({ metadata }) => metadata.uid === old.metadata.uid),
  };

  test.each(MISHAPS)("of a surge, and then %s, still moves the pod", { timeout: 600_000 }, async (_, afterCrash) => {
    const { moments } = await crashing(MOVE, Infinity);
    expect(moments).toBeGreaterThan(20);
    for (let moment = 1; moment <= moments; moment++) {
      const { run, died } = await crashing(MOVE, moment, afterCrash);
      await run.until(run.hasMoved, 15 * MINUTE);
      expect({ moment, died, moved: run.hasMoved(), ...run.found() }).toEqual({
        moment,
        died: true,
        moved: true,
        ...SOUND,
      });
    }
  });

  const isPutRight = ({ found }) => found().marked === 0 && found().pods === 1;
  const UNDOING = {
    async prepare({ spoil, surge, world, old }) {
      spoil();
      await surge();
      const annotations = { "karpenter.sh/do-not-disrupt": "true" };
      world.patch({ kind: "Node", name: old.spec.nodeName }, { metadata: { annotations } });
    },
    isOver: isPutRight,
  };

  test.each(MISHAPS)("of its undoing, and then %s, keeps the old pod", { timeout: 600_000 }, async (_, afterCrash) => {
    const { moments } = await crashing(UNDOING, Infinity);
    expect(moments).toBeGreaterThan(12);
    for (let moment = 1; moment <= moments; moment++) {
      const { run, died } = await crashing(UNDOING, moment, afterCrash);
      await run.until(() => isPutRight(run));
      const kept = run.pods()[0].metadata.uid === run.old.metadata.uid;
      expect({ moment, died, kept, ...run.found() }).toEqual({ moment, died: true, kept: true, ...SOUND });
    }
  });
});

test("a successor that is never ready is given ten minutes, and the next try comes an hour later", async () => {
  const { spoil, surge, time, found, verdict, pods, old } = await running();
  spoil();
  await surge();
  await time.runFor(9 * MINUTE);
  expect(verdict().progress.hold.kind).toBe("Surging");
  await time.runFor(2 * MINUTE);
  expect([found(), pods()[0].metadata.name]).toEqual([SOUND, old.metadata.name]);
  expect(verdict()).toMatchObject({ verdict: "wait", reason: { kind: "SurgeFailed", cause: "Late" } });
  await time.runFor(HOUR - 2 * MINUTE);
  expect(found()).toEqual(SOUND);
  await time.runFor(5 * MINUTE);
  expect(found()).toEqual({ ...SOUND, pods: 2, marked: 1, orphans: 1 });
});

test("on a node that a user has deleted, the pod is evicted once its surge has failed", async () => {
  const { world, spoil, old, time, until, hasMoved, found } = await running();
  spoil();
  world.delete({ kind: "Node", name: old.spec.nodeName });
  await time.runFor(9 * MINUTE);
  expect(found()).toEqual({ ...SOUND, pods: 2, marked: 1, orphans: 1 });
  await until(hasMoved);
  expect([hasMoved(), found()]).toMatchObject([true, { pods: 1, marked: 0, orphans: 0, breach: undefined }]);
});

const deploy = (world) => world.patch(WEB, { spec: { template: { metadata: { annotations: { revision: "2" } } } } });

describe.each([
  ["Kerf runs on", async () => undefined],
  ["the log is lost", ({ deployment }) => deployment.loseLog()],
])("in the middle of a surge, while %s,", (_, mishap) => {
  test.each([
    ["an autoscaler adds replicas", (world) => world.scale(WEB, 3), 3],
    ["an autoscaler scales to zero", (world) => world.scale(WEB, 0), 0],
    ["a deploy begins", deploy, 1],
    ["the Deployment is deleted", (world) => world.delete(WEB), 0],
  ])("%s", async (_, change, replicas) => {
    const run = await running();
    await run.surge();
    change(run.world);
    await mishap(run);
    await run.time.runFor(10 * MINUTE);
    expect([run.hasMoved(), run.found()]).toEqual([true, { ...SOUND, pods: replicas, ready: replicas }]);
  });
});

test("a release ends a pod whose Deployment is gone", async () => {
  const { surge, world, time, deployment, release, found } = await running();
  await surge();
  deployment.leader.life.pause();
  world.delete(WEB);
  await time.runFor(5 * SECOND);
  expect((await release()).changes).toContainEqual(
    expect.objectContaining({ kind: "Pod", removed: ["the pod, which no ReplicaSet would adopt"] }),
  );
  expect(found()).toEqual({ ...SOUND, pods: 0, ready: 0 });
});

describe.each([{ maxUnavailable: 0 }, { minAvailable: 1 }, { minAvailable: "100%" }])("a PDB with %j", (bound) => {
  test("holds the pod, which is never surged", async () => {
    const { drift, time, verdict, found, pods, old } = await running([lone(), pdb(bound)]);
    drift();
    await time.runFor(20 * MINUTE);
    expect([verdict().reason.kind, found(), pods()]).toEqual(["PodDisruptionBudget", SOUND, [old]]);
  });

  test.each(["drift", "deletion"])("that comes in the middle of a surge for %s holds the pod too", async (cause) => {
    const { world, drift, until, time, found, hasMoved, old } = await running();
    if (cause === "drift") drift();
    else world.delete({ kind: "Node", name: old.spec.nodeName });
    await until(() => found().marked === 1);
    world.apply(pdb(bound));
    const evicted = [];
    world.hooks.on("eviction", ({ pod }) => evicted.push(pod.metadata.name));
    await time.runFor(9 * MINUTE);
    expect([evicted, hasMoved()]).toEqual([[], false]);
    await time.runFor(3 * MINUTE);
    expect([evicted, found()]).toEqual([[], SOUND]);
  });

  test("lets a pod with kerf.dev/surge: always move", async () => {
    const { drift, until, hasMoved, found } = await running([lone({ "kerf.dev/surge": "always" }), pdb(bound)]);
    drift();
    await until(hasMoved);
    expect([hasMoved(), found()]).toEqual([true, SOUND]);
  });
});

test("replicas with kerf.dev/surge: always move one at a time, and as many as are asked for stay ready", async () => {
  const annotations = { "kerf.dev/surge": "always", "kerf.dev/sim-start-seconds": "5" };
  const { world, drift, until, hasMoved, found } = await running([web(3, { annotations }), pdb({ maxUnavailable: 0 })]);
  const seen = [];
  world.cluster.pods.onChange(() => seen.push(found()));
  drift();
  await until(hasMoved);
  expect([hasMoved(), found()]).toEqual([true, { ...SOUND, pods: 3, ready: 3 }]);
  expect(Math.min(...seen.map(({ ready }) => ready))).toBe(3);
  expect(Math.max(...seen.map(({ marked }) => marked))).toBe(1);
});

test("a pod that must be spread over zones moves, though the old one keeps its successor out of its zone", async () => {
  const labelSelector = { matchLabels: { app: "web" } };
  const spread = { maxSkew: 1, topologyKey: "topology.kubernetes.io/zone", whenUnsatisfiable: "DoNotSchedule" };
  const topologySpreadConstraints = [{ ...spread, labelSelector }];
  const { drift, until, hasMoved, found } = await running([lone({}, { topologySpreadConstraints })]);
  drift();
  await until(hasMoved);
  expect([hasMoved(), found()]).toEqual([true, SOUND]);
});

test("without the right to patch pods, the pod is evicted and the outage breaks no invariant", async () => {
  const settings = { ...DEFAULT_SETTINGS, patchPods: false };
  const { drift, until, hasMoved, found } = await running([lone()], { settings });
  drift();
  await until(hasMoved);
  expect([hasMoved(), found().breach]).toEqual([true, undefined]);
  expect(found().downSeconds).toBeGreaterThanOrEqual(5);
});

describe("the checker", () => {
  const refOf = ({ metadata }) => ({ kind: "Pod", name: metadata.name, namespace: "default", uid: metadata.uid });

  /** Evicts as a Kerf would that had decided to just now. */
  async function evictAsKerf({ world, time, checker }, ...pods) {
    const sent = { by: "kerf-9", atMs: time.nowMs, asOfMs: time.nowMs };
    const commands = pods.map((pod) => ({ type: "EvictPod", pod: refOf(pod), node: pod.spec.nodeName }));
    const records = [
      { type: "Tick", data: { behindMs: 0 } },
      { type: "Decision", data: { commands } },
    ];
    checker.stored(
      records.map((record) => ({ ...record, seq: 2, atMs: time.nowMs })),
      sent,
    );
    for (const pod of pods) await time.finish(world.clientsFor("kerf-9").kube.evict(refOf(pod)), SECOND);
    return checker.breach;
  }

  async function draining(manifests) {
    const run = await running(manifests);
    run.drift();
    await run.until(() => run.deployment.state.removals.size > 0);
    run.deployment.leader.life.pause();
    return run;
  }

  const recreated = (replicas) => ({
    ...web(replicas),
    spec: { ...web(replicas).spec, strategy: { type: "Recreate" } },
  });

  test.each([
    ["a lone replica that could surge", [lone()], "before a successor was ready"],
    ["both replicas, which cannot", [recreated(2)], "while another was on its way"],
    ["a lone replica that cannot", [recreated(1)], undefined],
    ["one that says never", [lone({ "kerf.dev/surge": "never" })], undefined],
  ])("judges the eviction of %s", async (_, manifests, message) => {
    const run = await draining(manifests);
    const breach = message && {
      invariant: "service",
      message: expect.stringContaining(message),
      atMs: expect.any(Number),
    };
    expect(await evictAsKerf(run, ...run.pods())).toEqual(breach);
  });

  test("sees a surged pod evicted before its successor is ready", async () => {
    const run = await running();
    await run.surge();
    expect(await evictAsKerf(run, run.old)).toMatchObject({ invariant: "service" });
  });

  async function patchedByKerf(manifests, ...patches) {
    const run = await running(manifests);
    run.deployment.leader.life.pause();
    for (const patch of patches) run.world.patch(refOf(run.old), { metadata: patch(run.old) }, "kerf-9");
    await run.time.runFor(20 * SECOND);
    return run;
  }
  const surged = ({ metadata }) => ({
    labels: { [HASH]: null },
    annotations: { [MARK]: metadata.ownerReferences[0].name },
  });

  test.each([
    ["auto", 1],
    ["always", undefined],
  ])("judges a surge of a pod that says %s past a PDB that allows nothing", async (surge, invariant) => {
    const run = await patchedByKerf([lone({ "kerf.dev/surge": surge }), pdb({ minAvailable: 1 })], surged);
    expect((await evictAsKerf(run, run.old))?.invariant).toBe(invariant);
    expect(run.found().pods).toBe(1);
  });

  test.each([
    ["with no mark", [() => ({ labels: { [HASH]: null } })]],
    [`still has ${MARK}`, [surged]],
    ["has no controller", [surged, () => ({ annotations: { [MARK]: null } })]],
  ])("sees a pod left behind: %s", async (message, patches) => {
    const { checker, deployment } = await patchedByKerf([lone()], ...patches);
    checker.finish(deployment.state);
    expect(checker.breach.message).toContain(message);
  });
});
