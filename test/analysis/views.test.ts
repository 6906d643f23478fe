import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { explain } from "../../analysis/explain/index.ts";
import { plannedIn, planOf } from "../../analysis/plan.ts";
import { momentOfLog } from "../../analysis/source.ts";
import { logReader } from "../../analysis/views/reader.ts";
import { thinned } from "../../analysis/views/samples.ts";
import { wasteOf } from "../../analysis/waste/index.ts";
import { MemoryLog } from "../../log/memory.ts";
import { keyframeOf } from "../../projections/keyframe.ts";
import { ClusterJournal } from "../../runtime/journal.ts";
import { loadScenario, simulate } from "../../simulator/simulate.ts";

const log = new MemoryLog("simulated");
const records = [];
const readers = [];
const options = { warn: () => {} };
let summary;

function open(source) {
  const reader = logReader(source, options);
  readers.push(reader);
  return (name, query = {}, params = {}) => reader.views[name]({ query, params }, new AbortController().signal);
}
const ask = open(log);
const tilesOf = ({ pools }) => pools.flatMap(({ zones }) => zones.flatMap(({ nodes }) => nodes));
const repack = async () => (await ask("series")).disruptions.find(({ reason }) => reason === "Underutilized");

beforeAll(async () => {
  summary = await simulate({
    scenario: await loadScenario("demo"),
    seed: 1,
    log,
    onRecord: (each) => records.push(each),
  });
}, 120_000);
afterAll(() => Promise.all(readers.map((reader) => reader.close())));

test("a cluster at any time has the nodes and cost that kerf plan finds then", async () => {
  for (const offsetMs of [-600_000, -300_000, 0]) {
    const view = await ask("cluster", { at: `-${-offsetMs}ms` });
    const plan = planOf((await momentOfLog(log, { ...options, at: { offsetMs } })).state);
    const names = (nodes) => nodes.map(({ name }) => name).sort();
    expect(names(tilesOf(view))).toEqual(names([...plan.nodes, ...plan.claimsWithoutNode]));
    expect(view).toMatchObject({ at: plan.at, costPerHour: plan.costPerHour.before });
    expect(view.seq).toBe(records.findLast(({ atMs }) => atMs <= Date.parse(view.at)).seq);
  }
  expect(await ask("cluster")).toMatchObject({
    costPerHour: expect.closeTo(summary.costPerHour),
    nodeCount: summary.nodes,
  });
});

test("the waste of a log, now or rewound, is that of kerf waste", async () => {
  for (const at of [undefined, "2027-01-04T09:02:00Z"]) {
    const moment = await momentOfLog(log, { ...options, at: at && { atMs: Date.parse(at) } });
    const { series, ...report } = await wasteOf(moment, { by: {}, since: { offsetMs: 0 } });
    expect(await ask("waste", { at, by: "namespace", since: "-0s" })).toEqual({ ...report, series: [report.usage] });
  }
});

test("an empty node shows its countdown, what it wastes, and the pod that reset its clock", async () => {
  const at = "2027-01-04T09:02:00Z";
  const view = await ask("cluster", { at });
  const empty = tilesOf(view).find(({ pods }) => pods === 0);
  expect(empty).toMatchObject({ phase: "ready", verdict: "wait", reason: "ConsolidateAfter", cpu: 2 });
  expect(view.blockers[0].nodes).toContain(empty.name);
  expect(view.wastePerHour).toBeGreaterThanOrEqual(empty.pricePerHour);
  const story = await ask("explain", { name: empty.name, at });
  expect(story).toMatchObject({ until: empty.until, pods: [{ daemon: true, cpuMillis: 150 }] });
  expect(story.timeline.findLast(({ kind }) => kind === "clock").summary).toContain("default/report");

  const past = await ask("explain", { name: empty.name });
  expect(past.timeline.map(({ kind }) => kind).join()).toMatch(/clock.*verdict.*drain.*gone/);
  expect(await ask("decision", {}, { command: past.commandId })).toMatchObject({
    status: "done",
    before: [{ name: empty.name, role: "removed" }],
    after: [],
    realisedSavingPerHour: empty.pricePerHour,
  });
});

test("the present, taken from the live state, is explained as the log explains it", async () => {
  const moment = await momentOfLog(log, options);
  for (const name of [...tilesOf(await ask("cluster")).map((tile) => tile.name), "default"])
    expect((await ask("explain", { name })).explanation).toEqual(await explain(moment, name));
});

test("a consolidation shows its nodes before and after, where each pod landed, and its saving", async () => {
  const mark = await repack();
  const done = await ask("decision", {}, { command: mark.commandId });
  const cost = (nodes) => nodes.reduce((sum, { pricePerHour }) => sum + pricePerHour, 0);
  expect(done).toMatchObject({ status: "done", predictedSavingPerHour: mark.savingPerHour });
  expect(cost(done.before) - cost(done.after)).toBeCloseTo(done.realisedSavingPerHour, 6);
  for (const { name, pods } of done.after.filter(({ role }) => role === "launched"))
    expect(done.moves.filter(({ landedOn }) => landedOn === name)).toHaveLength(pods);
  expect(done.moves.length).toBeGreaterThan(0);
  for (const { successor, landedOn } of done.moves) {
    expect(done.after.map(({ name }) => name)).toContain(landedOn);
    expect(
      records.findLast(({ type, data }) => type === "PodBound" && data.key === successor).data.status.nodeName,
    ).toBe(landedOn);
  }
  expect(new Set(done.moves.map(({ successor }) => successor)).size).toBe(done.moves.length);
  expect(done.records.map(({ summary }) => summary).join()).toMatch(/Repack.*EvictPod.*TerminateInstance/);

  const running = await ask("decision", { at: mark.at }, { command: mark.commandId });
  expect(running).toMatchObject({ status: "running", realisedSavingPerHour: undefined });
  expect(running.moves.filter(({ landedOn }) => landedOn)).toEqual([]);
  expect((await ask("cluster", { at: mark.at })).running).toMatchObject([{ commandId: mark.commandId }]);
  await expect(ask("decision", { at: "2027-01-04T09:01:00Z" }, { command: mark.commandId })).rejects.toThrow(
    "not given until",
  );
});

test("a live view reads only what is new, and a series reaches back past keyframes", async () => {
  const growing = new MemoryLog("simulated", { lines: log.lines });
  const journal = new ClusterJournal(growing);
  const { nowMs } = await journal.open(0);
  await journal.append(keyframeOf(journal.state), nowMs);
  const askGrowing = open(growing);
  const [whole, pieced] = [await ask("series"), await askGrowing("series")];
  const costs = ({ points }) =>
    points.map((point) => point.costPerHour).filter((cost, at, all) => cost !== all[at - 1]);
  expect(costs(pieced).length).toBeGreaterThan(3);
  expect([costs(pieced), pieced.disruptions]).toEqual([costs(whole), whole.disruptions]);

  const { nodeCount } = await askGrowing("cluster");
  const read = vi.spyOn(growing, "read");
  await journal.append([{ type: "WatchLost", data: { source: "Pod", cause: "test" } }], nowMs + 1000);
  await vi.waitFor(
    async () => expect(await askGrowing("cluster")).toMatchObject({ nodeCount, lost: [{ source: "Pod" }] }),
    30_000,
  );
  expect(read).not.toHaveBeenCalled();

  // Retention has dropped all that came before the keyframe.
  const suffix = open(new MemoryLog("simulated", { lines: growing.lines.slice(log.lines.length - 3) }));
  expect(Date.parse((await suffix("cluster")).span.first)).toBe(nowMs);
  expect(await suffix("series")).toMatchObject({ partial: false, disruptions: [] });
  await expect(suffix("decision", {}, { command: (await repack()).commandId })).rejects.toThrow("holds no command");
});

test("a thinned series keeps its ends and its peak", () => {
  const all = Array.from({ length: 1000 }, (_, atMs) => ({
    atMs,
    value: { costPerHour: atMs === 333 ? 9 : atMs / 1000, pendingPods: 0 },
  }));
  const costs = thinned(all, 100, 900, 10).map(({ costPerHour }) => costPerHour);
  expect([costs.length, costs[0], costs.at(-1), Math.max(...costs)]).toEqual([10, 0.1, 0.9, 9]);
});

test("the pages of a search hold each match once, newest first", async () => {
  const found = [];
  for (let before = Infinity; before;) {
    const page = await ask("records", { q: "DEFAULT/web", type: "PodAdded,podbound", limit: 7, before });
    found.push(...page.records.map(({ seq }) => seq));
    before = page.next;
  }
  const wanted = records.filter(
    ({ type, data }) => /^Pod(Added|Bound)$/.test(type) && /^(default\/)?web-/.test(data.key ?? data.name),
  );
  expect(found.length).toBeGreaterThan(14);
  expect(found).toEqual(wanted.map(({ seq }) => seq).reverse());
  expect((await ask("record", {}, { seq: found[0] })).record.hash).toBe(records[found[0] - 1].hash);
  expect(await ask("verify")).toMatchObject({ ok: true, records: records.length, head: { hash: records.at(-1).hash } });
});

test("a workload's page has the moves and waits that the simulator saw, each with a decision that opens", async () => {
  const [{ workload: web }, { workload: batch }] = [
    await ask("explain", { name: "deployment/default/web" }),
    await ask("explain", { name: "deploy/batch", namespace: "default" }),
  ];
  expect(web.movedPodCount + batch.movedPodCount).toBe(summary.evictions);
  expect(batch).toMatchObject({ replicas: 0, waits: [{ reason: "Provisioning", podCount: 6 }] });
  for (const { commandId, pods } of [...web.moves, ...batch.waits]) {
    const { moves } = await ask("decision", {}, { command: commandId });
    expect(moves.map(({ pod }) => pod)).toEqual(expect.arrayContaining(pods.map(({ name }) => name)));
  }
  expect((await ask("workloads", { q: "DEPLOY we" })).workloads).toMatchObject([
    { name: "web", costPerHour: web.costPerHour },
  ]);
});

test("a pool lists its launches, and each node's life can be rewound to its launch", async () => {
  const { pool } = await ask("explain", { name: "default" });
  const planned = records.flatMap(({ type, data }) => (type === "Decision" ? plannedIn(data.commands) : []));
  expect(pool.launches.flatMap(({ by, nodeClaim }) => (by === "kerf" ? nodeClaim : []))).toEqual(
    planned.map(({ claim }) => claim),
  );
  expect(pool.costPerHour).toBeCloseTo(summary.costPerHour);
  const last = planned.at(-1);
  const { kind, timeline } = await ask("explain", { name: last.claim });
  const [{ at, knownAs }] = timeline;
  expect([kind, (await ask("explain", { name: knownAs, at })).message]).toEqual(["Node", "It is being launched."]);
});

test("a record is found by its number and its time, as the list prints them", async () => {
  const [{ seq, at }] = (await ask("records", { limit: 1 })).records;
  expect((await ask("records", { q: `#${seq} ${at.slice(11, 19)}` })).records).toMatchObject([{ seq }]);
});
