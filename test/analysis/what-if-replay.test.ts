import { expect, test } from "vitest";
import { momentOfDump } from "../../analysis/source.ts";
import { fleetOf, Gauge, openingOf } from "../../analysis/what-if/gauge.ts";
import { Recording } from "../../analysis/what-if/recording.ts";
import { readDumps } from "../../producers/dump/read.ts";
import { normalize } from "../../producers/normalize/index.ts";
import { fold } from "../../projections/fold.ts";
import { json, scratch } from "../cli/support.ts";
import { claim, condition, iso, NINE, node, pod } from "../support/manifests.ts";
import { dumpOf, host, MINUTES, onDemand, prices } from "./advice-support.ts";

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
