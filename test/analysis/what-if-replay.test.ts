import { expect, test } from "vitest";
import { momentOfDump } from "../../analysis/source.ts";
import { fleetOf, Gauge, openingOf } from "../../analysis/what-if/gauge.ts";
import { Recording } from "../../analysis/what-if/recording.ts";
import { withUsualTimes } from "../../analysis/what-if/timings.ts";
import { readDumps } from "../../producers/dump/read.ts";
import { normalize } from "../../producers/normalize/index.ts";
import { fold } from "../../projections/fold.ts";
import { json, scratch } from "../cli/support.ts";
import { claim, condition, instance, iso, NINE, node, pdb, pod } from "../support/manifests.ts";
import { dumpOf, host, MINUTES, onDemand, prices, repacking } from "./advice-support.ts";

const DRAINING = host("a", {}, { spec: { taints: [{ key: "karpenter.sh/disrupted", effect: "NoSchedule" }] } });
const deletedAt = (seconds) => ({ metadata: { deletionTimestamp: iso(NINE + seconds * 1000) } });

async function stateOf(...objects) {
  const options = { warn() {}, prices: { "m6i.large": 100_000 }, at: { atMs: NINE } };
  return (await momentOfDump(await readDumps([dumpOf(onDemand(), objects)], options), options)).state;
}

/** Has an observer see pods come, change and go, each that many seconds after nine. */
async function observed(objects, steps) {
  const state = await stateOf(objects);
  state.facts = { ...state.facts, writer: { ...state.facts.writer, origin: "live" } };
  const [recording, gauge] = [new Recording(state, NINE), new Gauge(openingOf(state, {}), [NINE, NINE + 10 * MINUTES])];
  for (const [seconds, type, given] of steps) {
    const entity = normalize("Pod", given).entity;
    const { name, uid, status } = entity;
    const data = type === "PodAdded" ? entity : { key: `default/${name}`, uid, status };
    const record = { type, data, cluster: state.cluster, seq: state.seq + 1, atMs: NINE + seconds * 1000 };
    gauge.note(state, record);
    recording.note(state, record, () => fold(state, record));
  }
  recording.settle(state);
  return { needs: recording.needs.all, arm: gauge.finish(state) };
}

test("a rise replaces no pod that a scale-down took off a draining node, and a stop leaves out the grace period", async () => {
  const web = (name, patch = {}) => pod(name, { on: "a", app: "web" }, patch);
  const { needs } = await observed(
    [DRAINING, web("old")],
    [
      [10, "PodTerminating", web("old", deletedAt(40))],
      [12, "PodStatusChanged", web("old", deletedAt(10))],
      [12, "PodRemoved", web("old")],
      [120, "PodAdded", pod("new", { app: "web", atMs: NINE + 120_000 })],
    ],
  );
  expect(needs).toMatchObject([{ untilMs: NINE + 10_000, stopMs: 2000 }, { fromMs: NINE + 120_000 }]);
});

const readyAfter = (atMs, seconds, status = "True") => ({
  status: { conditions: [condition("PodScheduled", "True", atMs), condition("Ready", status, atMs + seconds * 1000)] },
});

test("a pod has started when it is ready, and not when it runs, or is ready again", async () => {
  const probed = (...readiness) => pod("new", { on: "a", atMs: NINE }, readyAfter(NINE, ...readiness));
  const old = (...readiness) => pod("old", { on: "a", atMs: NINE - MINUTES }, readyAfter(NINE - MINUTES, ...readiness));
  const { needs } = await observed(
    [host("a"), old(7)],
    [
      [1, "PodAdded", pod("new", { atMs: NINE })],
      [3, "PodStatusChanged", probed(0, "False")],
      [45, "PodStatusChanged", probed(40)],
      [100, "PodStatusChanged", old(160, "False")],
      [110, "PodStatusChanged", old(170)],
    ],
  );
  expect(withUsualTimes(needs).map(({ startMs }) => startMs)).toEqual([7000, 40_000]);
});

test("a replacement that is first seen ready has not taken until its next recovery to start", async () => {
  const web = (name, patch) => pod(name, { on: "a", app: "web", atMs: NINE }, patch);
  const { needs } = await observed(
    [host("a"), web("old", readyAfter(NINE, 5))],
    [
      [10, "PodRemoved", web("old")],
      [15, "PodAdded", web("new", readyAfter(NINE, 5))],
      [400, "PodStatusChanged", web("new", readyAfter(NINE, 400, "False"))],
      [500, "PodStatusChanged", web("new", readyAfter(NINE, 500))],
    ],
  );
  expect(withUsualTimes(needs).map(({ startMs }) => startMs)).toEqual([5000]);
});

test("a pod that is warming up when the replay begins does not hold its PDB shut for good", async () => {
  const web = (name, patch = {}) => pod(name, { on: name, app: "web", atMs: NINE - 10_000 }, patch);
  const guard = pdb("web", 0, { spec: { minAvailable: 2 } });
  const rest = [repacking({ consolidateAfter: "2m" }), host("a"), host("b"), host("c"), web("a"), web("b"), guard];
  const log = scratch("log");
  for (const [minutes, warming] of [
    [0, web("c", readyAfter(NINE - 10_000, 0, "False"))],
    [1, web("c", readyAfter(NINE - 10_000, 30))],
  ])
    await json("import", dumpOf(rest, warming), "--log", log, "--at", iso(NINE + minutes * MINUTES), ...prices());
  const { withKerf } = await json("savings", log);
  expect(withKerf.nodes).toBe(1);
});

test("a pod that the record left alone starts and stops as those of its workload do", async () => {
  const web = (name, patch) => pod(name, { on: "a", app: "web", atMs: NINE - 20 * MINUTES }, patch);
  const started = (name, seconds) => web(name, readyAfter(NINE - 20 * MINUTES, seconds));
  const { needs } = await observed(
    [host("a"), started("a", 20), started("b", 20), started("flapped", 900), pod("other", { on: "a" })],
    [
      [10, "PodTerminating", web("a", deletedAt(40))],
      [35, "PodRemoved", web("a")],
    ],
  );
  const times = withUsualTimes(needs).map(({ pod, startMs, stopMs }) => [pod.name, [startMs, stopMs]]);
  const usual = [20_000, 25_000];
  expect(Object.fromEntries(times)).toEqual({ a: usual, b: usual, flapped: usual, other: [1000, undefined] });
});

test("a simulated node takes as long to register and to become ready as those that were launched", async () => {
  const state = await stateOf(claim("a", {}, { metadata: { creationTimestamp: iso(NINE) } }));
  const recording = new Recording(state, NINE);
  const booted = node("a", { ready: false }, { metadata: { creationTimestamp: iso(NINE + 50_000) } });
  for (const [seconds, type, data] of [
    [50, "NodeAdded", normalize("Node", booted).entity],
    [95, "NodeConditionChanged", { node: "a", type: "Ready", condition: { status: "True", sinceMs: NINE + 90_000 } }],
  ]) {
    const record = { type, data, cluster: state.cluster, seq: state.seq + 1, atMs: NINE + seconds * 1000 };
    recording.note(state, record, () => fold(state, record));
  }
  // The world adds up to 15 s to each boot.
  expect(recording.boots.settings).toEqual({ bootMs: 42_500, readyMs: 40_000 });
});

test("counts the work that an evicted Job loses, and the time for which a service has no ready pod", async () => {
  const job = (patch = {}) => pod("job", { on: "a", owner: "Job", atMs: NINE - 50_000 }, patch);
  const { arm } = await observed(
    [DRAINING, host("b"), job(), pod("web", { on: "a" })],
    [
      [10, "PodTerminating", job(deletedAt(40))],
      [10, "PodTerminating", pod("web", { on: "a" }, deletedAt(40))],
      [10, "PodAdded", pod("next", { app: "web" })],
      [35, "PodBound", pod("next", { on: "b", app: "web" })],
    ],
  );
  expect(arm).toMatchObject({ evictions: 2, lostJobSeconds: 60, downSeconds: 25, pendingPodSeconds: 25 });
});

test("an instance that is shutting down costs nothing", async () => {
  const ending = claim("b", {}, { status: { conditions: [condition("InstanceTerminating", "True", NINE)] } });
  expect(fleetOf(await stateOf(host("a"), node("b"), ending))).toMatchObject({ nodes: 1, priceMicros: 100_000 });
});

test.each([
  ["before the span", 0],
  ["during it", 60],
])("an instance that Karpenter ended %s is not billed again when its claim goes before EC2 is asked", async (_, at) => {
  const ending = claim("b", {}, { status: { conditions: [condition("InstanceTerminating", "True", NINE)] } });
  const state = await stateOf(host("a"), node("b"), at === 0 ? ending : claim("b"));
  const recordOf = (seconds, { type, data }) => ({
    type,
    data,
    cluster: state.cluster,
    seq: state.seq + 1,
    atMs: NINE + seconds * 1000,
  });
  const { tags, ...listed } = instance("b");
  fold(
    state,
    recordOf(0, {
      type: "InstanceObserved",
      data: { ...listed, owned: true, nodePool: tags["karpenter.sh/nodepool"] },
    }),
  );
  const gauge = new Gauge(openingOf(state, {}), [NINE, NINE + 60 * MINUTES]);
  for (const [seconds, type, data] of [
    [at, "NodeClaimObserved", normalize("NodeClaim", ending).entity],
    [75, "NodeRemoved", { key: "b", uid: state.nodes.get("b").uid }],
    [75, "ObjectRemoved", { kind: "NodeClaim", key: ending.metadata.name, uid: ending.metadata.uid }],
  ]) {
    const record = recordOf(seconds, { type, data });
    gauge.note(state, record);
    fold(state, record);
  }
  expect(fleetOf(state).nodes).toBe(2);
  expect(gauge.finish(state)).toMatchObject({ nodesAtEnd: 1, dollars: expect.closeTo(0.1 + (0.1 * at) / 3600, 4) });
});

test("a replayed scale-down takes the pod that is cheapest to delete, whichever went in the record", async () => {
  const annotations = { "controller.kubernetes.io/pod-deletion-cost": "-5" };
  const cluster = [onDemand({ consolidateAfter: "0s" }), host("a"), host("b"), pod("other", { on: "a" })];
  const rest = [cluster, pod("web-2", { on: "b", app: "web", annotations })];
  const dumps = [
    [rest, pod("web-1", { on: "a", app: "web" })],
    rest,
    [rest, pod("last", { on: "a", atMs: NINE + 4 * MINUTES })],
  ];
  const log = scratch("log");
  for (const [at, objects] of dumps.entries())
    await json("import", dumpOf(objects), "--log", log, "--at", iso(NINE + 2 * at * MINUTES), ...prices());
  const { recorded, baseline } = await json("what-if", log);
  expect([recorded.nodesAtEnd, baseline.nodesAtEnd, baseline.evictions]).toEqual([2, 1, 0]);
});
