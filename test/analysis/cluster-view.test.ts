import { expect, test, vi } from "vitest";
import { clusterView } from "../../analysis/views/cluster.ts";
import { dumpReader } from "../../analysis/views/reader.ts";
import { Trials } from "../../analysis/views/trials.ts";
import { readDumps } from "../../producers/dump/read.ts";
import { ClusterView } from "../../schemas/api/cluster.ts";
import { COST_STEP } from "../../schemas/deletion-cost.ts";
import { DEFAULT_SETTINGS } from "../../schemas/settings.ts";
import { EXAMPLE, IDLE, json, KEPT } from "../cli/support.ts";
import { iso, manifest, merge, NINE, pdb, pod, pool } from "../support/manifests.ts";
import { askAfter, dumpOf, host, hosting, minutesAgo, onDemand, repacking } from "./advice-support.ts";

const { signal } = new AbortController();
const never = (app) => pdb(app, 0, { spec: { minAvailable: null, maxUnavailable: 0 } });
const tilesOf = ({ pools }) => pools.flatMap(({ zones }) => zones.flatMap(({ nodes }) => nodes));
const marksOf = (view) =>
  Object.fromEntries(tilesOf(view).flatMap(({ name, marks }) => (marks ? [[name, marks]] : [])));

async function serve(path, given = {}) {
  const options = { warn() {}, ...given };
  const { views } = dumpReader(await readDumps([path], options), options);
  return async (name, query = {}) => JSON.parse(JSON.stringify(await views[name]({ query }, signal)));
}
const viewOf = async (objects, options = {}) =>
  ClusterView.parse(await (await serve(dumpOf(objects), options))("cluster", { at: iso(NINE) }));

test("a served dump has the plan, the waste and the totals of the command line", async () => {
  const ask = await serve(EXAMPLE);
  const [view, plan] = [await ask("cluster"), await json("plan", EXAMPLE)];
  const waste = await json("waste", EXAMPLE, "--by", "namespace");
  expect(view.plan.commands).toHaveLength(1);
  expect(plan).toMatchObject(view.plan);
  expect(waste).toMatchObject(await ask("waste", { by: "namespace" }));
  expect(view).toMatchObject({
    costPerHour: waste.cost.perHour,
    nodeCount: waste.usage.nodes,
    pricesEstimated: plan.pricesEstimated,
    requested: { cpuMillis: waste.usage.cpuRequestedCores * 1000, memoryBytes: waste.usage.memoryRequestedBytes },
  });
  for (const { name, verdict, reason, pricePerHour } of tilesOf(view))
    expect(plan.nodes).toContainEqual(expect.objectContaining({ name, verdict, reason, pricePerHour }));
  expect(view.blockers.slice(0, 2).map(({ nodes }) => nodes)).toEqual([[KEPT], [IDLE]]);
});

test("blockers are what holds a node, with all of its nodes, and not what is empty or leaving", async () => {
  const names = Array.from({ length: 25 }, (_, at) => `n${10 + at}`);
  const view = await viewOf([
    repacking(),
    names.map((name) => hosting(name, { app: "db", cpu: "2" })),
    never("db"),
    host("empty", { lastPodEventAtMs: minutesAgo(60) }),
    host("leaving", {}, { metadata: { deletionTimestamp: iso(minutesAgo(1)) } }),
  ]);
  expect(view.blockers).toMatchObject([{ name: "PodDisruptionBudget default/db", nodeCount: 25, nodes: names }]);
  expect(tilesOf(view).filter(({ heldBy }) => heldBy?.includes("default/db"))).toHaveLength(25);
  expect(view.wastePerHour).toBeCloseTo(2 * 0.096);
});

test("the alerts are listed, those of pods last, and finished pods are not counted", async () => {
  const view = await viewOf([
    onDemand(),
    hosting("a"),
    merge(pod("done", { on: "a" }), { status: { phase: "Succeeded" } }),
    pod("huge", { cpu: "9000" }),
    pool({ name: "broken", annotations: { "kerf.dev/empty-after": "soon" } }),
  ]);
  expect(view).toMatchObject({ podCount: 2, alertCount: 2 });
  expect(view.alerts).toMatchObject([
    { kind: "NodePool", name: "broken", message: expect.stringContaining("empty-after") },
    { kind: "Pod", name: "default/huge", reason: "NoInstanceType" },
  ]);
});

test("the map marks nodes that are steered, surge or hold a buffer", async () => {
  const cost = `${-10 * COST_STEP}`;
  const objects = [
    onDemand(),
    host("steered", {}, { spec: { taints: [{ key: "kerf.dev/shunned", effect: "PreferNoSchedule" }] } }),
    pod("full", { on: "steered", cpu: "2" }),
    hosting("shedding", {
      cpu: "2",
      annotations: { "controller.kubernetes.io/pod-deletion-cost": cost, "kerf.dev/deletion-cost": cost },
    }),
    hosting("surging", { cpu: "2", annotations: { "kerf.dev/surged": "web-5d9f" } }),
    ["a", "b", "c", "d", "e", "f"].map((name) => host(name)),
    manifest("v1", "PodTemplate", "chunk", {
      metadata: { namespace: "default" },
      template: { spec: { containers: [{ name: "main", resources: { requests: { cpu: "2" } } }] } },
    }),
    manifest("autoscaling.x-k8s.io/v1beta1", "CapacityBuffer", "spare", {
      metadata: { namespace: "default" },
      spec: { podTemplateRef: { name: "chunk" }, replicas: 6 },
    }),
  ];
  const view = await viewOf(objects);
  expect(marksOf(view)).toEqual({
    steered: ["steered"],
    shedding: ["shedding"],
    surging: ["surging"],
    ...Object.fromEntries([..."abcdef"].map((name) => [name, ["buffer"]])),
  });
  expect(view.surges).toMatchObject([{ pod: "default/surging", node: "surging", undoing: false }]);
  expect(view.buffers[0].nodes.toSorted()).toEqual([..."abcdef"]);
});

test("the map marks a node that is bought ahead, and only those that a commitment covers", async () => {
  const labelled = (type) => ({ metadata: { labels: { "karpenter.sh/capacity-type": type } } });
  const objects = [
    onDemand(),
    host("covered"),
    host("early", {}, labelled("spot")),
    host("spot", {}, labelled("spot")),
  ];
  const commitments = [{ name: "base", kind: "SavingsPlan", hourlyMicros: 10_000, discountPercent: 30 }];
  const events = [{ type: "SettingsChanged", data: { ...DEFAULT_SETTINGS, commitments } }];
  const view = await askAfter(objects, events, ({ state }) => {
    state.launches.set("claim-early", { claim: "claim-early", plan: { ahead: true } });
    return clusterView(state, {}, true);
  });
  expect(marksOf(view)).toEqual({ covered: ["committed"], early: ["ahead"] });
});

test("one trial serves each grouping, and stands for a while if it was slow", async () => {
  await askAfter([onDemand(), hosting("a")], [], async (moment) => {
    const trials = new Trials();
    let nowMs = 0;
    const clock = vi.spyOn(performance, "now").mockImplementation(() => nowMs);
    const read = vi.fn(() => ((nowMs += 1100), moment));
    const ask = (version, isPresent, by = undefined) => trials.waste({ by }, { version, isPresent, read }, signal);
    const readsAfter = async (...asked) => (await Promise.all(asked), read.mock.calls.length);
    expect(await readsAfter(ask(1, true), ask(1, true, "namespace"), ask(2, true, "label=app"))).toBe(1);
    nowMs += 9000;
    expect(await readsAfter(ask(1, true))).toBe(1);
    expect(await readsAfter(ask(2, true))).toBe(2);
    expect(await readsAfter(ask(10, false), ask(10, false), ask(11, false), ask(2, true))).toBe(4);
    await expect(ask(2, true, "team")).rejects.toThrow('by: "team" is neither');
    clock.mockRestore();
  });
});
