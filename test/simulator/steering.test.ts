/** Steering as a whole: the method chooses the nodes, and the simulator's ReplicaSets take the pods. */
import { describe, expect, test } from "vitest";
import { MemoryLog } from "../../log/memory.ts";
import { Controller } from "../../runtime/controller.ts";
import { release } from "../../runtime/release/index.ts";
import { isLent } from "../../schemas/deletion-cost.ts";
import { DEFAULT_SETTINGS } from "../../schemas/settings.ts";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { isKerf } from "../../simulator/faults/deployment.ts";
import { stage } from "../../simulator/simulate.ts";
import { COST, MARK } from "../support/steering.ts";
import { pool, scenarioOf, web } from "./support.ts";

const [ZONE, SHUNNED] = ["topology.kubernetes.io/zone", "kerf.dev/shunned"];
const ZONES = ["us-east-1a", "us-east-1b", "us-east-1c"];
const WEB = { kind: "Deployment", name: "web" };
const CLEAN = { marked: 0, costs: 0, shunned: 0, breach: undefined };

const labelSelector = { matchLabels: { app: "web" } };
const SPREAD = {
  topologySpreadConstraints: [{ maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: "DoNotSchedule", labelSelector }],
};

const OFF = { "kerf.dev/steer-scale-down": "off" };

/** By default seven pods fill each of three nodes in each zone. Only an empty node goes, so nothing is evicted. */
async function running(given = {}) {
  const { zones = ZONES, count = 3, podSpec, annotations, consolidateAfter = "0s", spec, more = [], settings } = given;
  let { replicas = 7 * count * zones.length } = given;
  const nodes = zones.map((zone) => ({ pool: "default", instanceType: "m6i.xlarge", zone, count }));
  const nodePool = pool({ disruption: { consolidationPolicy: "WhenEmpty", consolidateAfter } });
  nodePool.metadata.annotations = annotations;
  const scenario = scenarioOf({ nodes, ...spec }, nodePool, web(replicas, { cpu: "500m", ...podSpec }), ...more);
  const { world, deployment, checker, meter } = await stage({ scenario, seed: 1, settings });
  const { time, cluster } = world;
  const pods = () => cluster.pods.all().filter(({ metadata }) => !metadata.deletionTimestamp);
  const podsWith = (key) => pods().filter(({ metadata }) => metadata.annotations?.[key] !== undefined);
  const isShunned = ({ spec }) => spec.taints?.some(({ key }) => key === SHUNNED);

  /** By pod, when Kerf has changed it. */
  const writes = new Map();
  world.hooks.on("change", ({ kind, after, by }) => {
    if (kind !== "Pod" || !after || !isKerf(by)) return;
    writes.set(after.metadata.uid, [...(writes.get(after.metadata.uid) ?? []), time.nowMs]);
  });

  function skewOf(some) {
    const placed = some.map(({ spec }) => cluster.nodes.get(spec.nodeName)?.metadata.labels[ZONE]);
    const counts = zones.map((zone) => placed.filter((other) => other === zone).length);
    return Math.max(...counts) - Math.min(...counts);
  }
  /** For each marked pod that a scale-down took, whether the skew stayed within 1, or no worse than it was. */
  const [keptSpread, skews] = [[], []];
  world.hooks.on("podDeletion", ({ pod: { metadata } }) => {
    if (metadata.deletionTimestamp || !metadata.annotations?.[MARK]) return;
    const left = pods().filter((other) => other.metadata.uid !== metadata.uid);
    skews.push(skewOf(left));
    keptSpread.push(skewOf(left) <= Math.max(skewOf(pods()), 1));
  });

  await time.runFor(15 * SECOND);
  return {
    ...{ world, time, deployment, checker, podsWith, writes, keptSpread, skews },
    figures: () => meter.figures(false),
    found: () => ({
      marked: podsWith(MARK).length,
      costs: podsWith(COST).length,
      shunned: cluster.nodes.all().filter(isShunned).length,
      breach: checker.breach,
    }),
    /** Changes the replicas by each of these in turn, as an autoscaler would. */
    async scaleBy(steps, apartMs = 15 * SECOND) {
      for (const step of steps) {
        world.scale(WEB, (replicas += step));
        checker.disturb({ isFault: false });
        await time.runFor(apartMs);
      }
    },
  };
}

/** From 63 pods to 21. */
const FALL = Array.from({ length: 21 }, () => -2);
const countsOf = (writes) => [...writes.values()].map(({ length }) => length);
const sumOf = (figures) => figures.reduce((a, b) => a + b, 0);

describe("under a falling wave", () => {
  async function falling(given) {
    const run = await running(given);
    await run.scaleBy(FALL, 30 * SECOND);
    await run.time.runFor(MINUTE);
    run.checker.finish(run.deployment.state);
    expect(run.checker.breach).toBeUndefined();
    expect(run.figures()).toMatchObject({ evictions: 0, launches: 0, unboundPods: 0 });
    return run;
  }

  test("nodes empty with no eviction, within the default spread, for at most three writes for each pod that goes", async () => {
    const { figures, writes, skews } = await falling({});
    expect(Math.max(...skews)).toBeLessThanOrEqual(5);
    expect(figures().nodes).toBeLessThanOrEqual(4);
    expect(figures().secondsToFirstTermination).toBeLessThan(4 * 60);
    expect(sumOf(countsOf(writes))).toBeLessThanOrEqual(3 * -sumOf(FALL));
  });

  test("they do so under a spread over zones too, which holds, for at most three writes for each pod that goes", async () => {
    const { figures, writes, keptSpread } = await falling({ podSpec: SPREAD });
    expect(figures().nodes).toBeLessThanOrEqual(5);
    expect(figures().secondsToFirstTermination).toBeLessThan(6 * 60);
    expect(keptSpread.length).toBeGreaterThan(20);
    expect(keptSpread).not.toContain(false);
    expect(sumOf(countsOf(writes))).toBeLessThanOrEqual(3 * -sumOf(FALL));
  });

  test.each([
    ["with steer-scale-down off", { annotations: OFF }],
    ["without the right to patch pods", { settings: { ...DEFAULT_SETTINGS, patchPods: false } }],
  ])("no pod is written to %s, and no node has emptied by the end", async (_, given) => {
    const { figures, writes, found } = await falling(given);
    expect([figures().nodes, writes.size]).toEqual([9, 0]);
    expect(found().shunned).toBeGreaterThan(0);
  });
});

test("under noise the spread holds, and no pod is written to more than twice in a minute", async () => {
  const { scaleBy, writes, keptSpread } = await running({ podSpec: SPREAD });
  await scaleBy([-9, -9, -6, 4, -3, 1, -4, 6, -1, -2, 3, 3, -7, 2, -1, 1, -1, 5, -4, -4, 1, 2, -3, 4, -2, 1, -5]);
  expect(keptSpread.length).toBeGreaterThan(10);
  expect(keptSpread).not.toContain(false);
  const spans = [...writes.values()].flatMap((times) => times.slice(2).map((atMs, index) => atMs - times[index]));
  expect(spans.length).toBeGreaterThan(0);
  expect(Math.min(...spans)).toBeGreaterThanOrEqual(MINUTE);
});

/** Two half-empty nodes that stay, and the three changes after which their pool counts as moving. */
const SMALL = { zones: ZONES.slice(0, 2), count: 1, replicas: 7, podSpec: SPREAD, consolidateAfter: "1h" };
const STIR = [-1, -1, -1];

test.each([ZONE, "kubernetes.io/hostname"])(
  "a soft spread over %s keeps its three places through a deploy",
  async (topologyKey) => {
    const soft = [{ maxSkew: 1, topologyKey, whenUnsatisfiable: "ScheduleAnyway", labelSelector }];
    const spec = { timeline: [{ at: "3m", rollout: { name: "web" } }] };
    const { world, time, scaleBy } = await running({
      count: 1,
      replicas: 9,
      podSpec: { topologySpreadConstraints: soft },
      spec,
    });
    await scaleBy(STIR);
    await time.runFor(10 * MINUTE);
    expect(new Set(world.cluster.pods.all().map((pod) => pod.spec.nodeName)).size).toBe(3);
  },
);

test.each([
  [{ "kerf.dev/empty-after": "Never" }, 0],
  [{}, 1],
])("in a pool with the annotations %j, %i nodes are shunned", async (annotations, shunned) => {
  const { scaleBy, found } = await running({ ...SMALL, annotations });
  await scaleBy([...STIR, 0]);
  expect(found().shunned).toBe(shunned);
});

test("a user's deletion cost is never changed, whether it came before Kerf's or after", async () => {
  const owned = web(2, { annotations: { [COST]: "-5" }, cpu: "10m" });
  owned.metadata.name = owned.spec.selector.matchLabels.app = owned.spec.template.metadata.labels.app = "owned";
  const { world, time, scaleBy, podsWith, found } = await running({ ...SMALL, more: [owned] });
  await scaleBy(STIR);
  const [{ metadata }] = podsWith(MARK);
  world.patch({ kind: "Pod", ...metadata }, { metadata: { annotations: { [COST]: "7" } } });
  await time.runFor(3 * MINUTE);
  const costs = podsWith(COST).map(({ metadata }) => metadata.annotations[COST]);
  expect([costs.sort(), found()]).toEqual([["-5", "-5", "7"], { ...CLEAN, costs: 3, shunned: 1 }]);
});

test("the checker allows a turn on a node that is not steered", async () => {
  const { scaleBy, podsWith, checker, deployment } = await running({ ...SMALL, replicas: 12 });
  await scaleBy([...STIR, -2, 0, 0, 0, 0, 0]);
  expect(podsWith(MARK).filter(({ metadata }) => isLent(Number(metadata.annotations[MARK])))).not.toEqual([]);
  checker.finish(deployment.state);
  expect(checker.breach).toBeUndefined();
});

test("an observer sees the pool move, and writes nothing", async () => {
  const { world, scaleBy, found } = await running({ ...SMALL, spec: { kerfStartsAt: "1h" } });
  const changed = [];
  world.hooks.on("change", ({ kind, by }) => void (by === "observer" && changed.push(kind)));
  const ignore = () => undefined;
  const observer = new Controller({
    ...world.clientsFor("observer"),
    log: new MemoryLog(world.cluster.settings.clusterName),
    logger: { debug: ignore, info: ignore, warn: ignore, error: ignore },
    mode: "observe",
    origin: "simulation",
    settings: DEFAULT_SETTINGS,
    leaseNamespace: "kube-system",
    processId: "observer",
  });
  void observer.run(new AbortController().signal);
  await scaleBy([0, ...STIR, 0]);
  expect(observer.state.histories.get("default").spans.length).toBeGreaterThan(STIR.length);
  expect([changed, found()]).toEqual([[], CLEAN]);
});

describe("a crash at any step of steering", () => {
  /** Kerf dies that many moments after the change that makes it steer. */
  async function crashing(crashAfter) {
    const run = await running({ ...SMALL, replicas: 8 });
    await run.scaleBy([-1, -1]);
    const { life } = run.deployment.leader;
    const first = life.moments;
    life.diesAtMoment = first + crashAfter;
    await run.scaleBy([-1], 0);
    await run.time.run({ untilMs: run.time.nowMs + 2 * SECOND, stopWhen: () => life.isDead });
    return { run, moments: life.moments - first, died: life.isDead };
  }

  async function loseLog({ deployment, time }) {
    await deployment.loseLog();
    await time.runFor(40 * SECOND);
  }

  async function releaseAlone({ world, time, deployment }) {
    // No Kerf runs during a release, and what was on its way has landed.
    (function keepDown() {
      for (const { life } of deployment.processes) life.die();
      time.after(1, keepDown);
    })();
    await time.runFor(200);
    const { kube, clock } = world.clientsFor("admin");
    expect((await time.finish(release(kube, clock, { force: true }), MINUTE)).failures).toEqual([]);
  }

  test.each([
    ["a lost log", loseLog],
    ["a release", releaseAlone],
  ])("and then %s leaves no pod or node marked", { timeout: 300_000 }, async (_, afterCrash) => {
    const { run: whole, moments } = await crashing(Infinity);
    expect(whole.found()).toEqual({ ...CLEAN, marked: 2, costs: 2, shunned: 1 });
    const marksAtCrash = new Set();
    for (let moment = 1; moment <= moments; moment++) {
      const { run, died } = await crashing(moment);
      marksAtCrash.add(run.found().marked);
      await afterCrash(run);
      expect({ moment, died, ...run.found() }).toEqual({ moment, died: true, ...CLEAN });
    }
    expect([...marksAtCrash]).toEqual(expect.arrayContaining([0, 2]));
  });
});
