import { expect, test } from "vitest";
import { isOpening } from "../../analysis/views/decision-parts.ts";
import { DecisionStory } from "../../analysis/views/decision-story.ts";
import { Samples } from "../../analysis/views/samples.ts";
import { fold } from "../../projections/fold.ts";
import { emptyState } from "../../projections/state.ts";
import { commandId } from "../../schemas/commands/index.ts";
import { Config, settingsOf } from "../../schemas/config.ts";
import { simulate } from "../../simulator/simulate.ts";
import { nodes, pool, scenarioOf, web } from "../simulator/support.ts";
import { buffer, podTemplate } from "../support/buffers.ts";
import * as by from "../support/story.ts";

/** The list of decisions, and the page of each command that opens one. */
function told(records) {
  const [state, samples, stories] = [emptyState(), new Samples(), []];
  for (const record of records) {
    const earlier = [...stories];
    if (record.type === "Decision")
      for (const [index, command] of record.data.commands.entries())
        if (isOpening(command) && !command.plan)
          stories.push(new DecisionStory(commandId(record.data.sawSeq, index), command, record, state));
    fold(state, record);
    samples.add(record, state);
    for (const story of earlier) if (!story.isOver(record.atMs)) story.add(record, state);
  }
  return { list: samples.marks.map(({ value }) => value), pages: stories.map((story) => story.view(state)) };
}

async function played(spec, manifests, settings = undefined) {
  const records = [];
  const scenario = scenarioOf(spec, ...manifests);
  await simulate({ scenario, seed: 1, settings, onRecord: (record) => records.push(record) });
  const boundTo = (key) => records.find(({ type, data }) => type === "PodBound" && data.key === key);
  return { ...told(records), boundTo };
}

const KEPT = pool({ disruption: { consolidateAfter: "Never" } });
const VICTIM = { name: "victim", pool: "default", instanceType: "m6i.xlarge" };

test("a repair's landings are the pods that replaced its own, and not a later scale-up's", async () => {
  const timeline = [
    { at: "20s", killKubelet: { node: "victim" } },
    { at: "13m", scale: { name: "web", replicas: 6 } },
  ];
  const { pages, boundTo } = await played({ duration: "14m", nodes: [VICTIM, ...nodes(1)], timeline }, [
    KEPT,
    web(4, { cpu: "500m" }),
  ]);
  const { moves, at } = pages.find(({ reason }) => reason === "Unhealthy");
  expect(moves).toHaveLength(2);
  for (const { successor, landedOn } of moves) {
    expect(boundTo(successor).data.status.nodeName).toBe(landedOn);
    expect(boundTo(successor).atMs).toBeLessThan(Date.parse(at));
  }
}, 60_000);

test("a surged pod lands before it is evicted, and its decision says so", async () => {
  const timeline = [
    {
      at: "20s",
      patch: {
        kind: "NodePool",
        name: "default",
        with: { spec: { template: { metadata: { labels: { new: "yes" } } } } },
      },
    },
  ];
  const { list, pages, boundTo } = await played({ duration: "3m", nodes: [VICTIM], timeline }, [KEPT, web(1)]);
  const [{ moves, bearings }] = pages;
  expect(moves).toMatchObject([{ surged: true, landedOn: boundTo(moves[0].successor).data.status.nodeName }]);
  expect(bearings).toContainEqual({ mark: "surging", nodes: [moves[0].from] });
  expect(list).toMatchObject([{ reason: "Drifted", marks: expect.arrayContaining(["surging"]) }]);
}, 60_000);

test.each([
  ["its price", [], 0.192, false],
  [
    "nothing under a commitment",
    [{ name: "one", kind: "ReservedInstances", instanceType: "m6i.xlarge", count: 1, dollarsPerHour: 0.1 }],
    0,
    true,
  ],
])("an empty node saves %s, in the list as on its page", async (_, commitments, saving, isCommitted) => {
  const timeline = [{ at: "10s", deleteNode: { node: "victim" } }];
  const spec = { duration: "20s", nodes: [VICTIM], timeline };
  const { list, pages } = await played(spec, [KEPT], settingsOf(Config.parse({ commitments })));
  expect([list[0].savingPerHour, pages[0].predictedSavingPerHour]).toEqual([saving, saving]);
  expect([list[0].marks.includes("committed"), pages[0].bearings.some(({ mark }) => mark === "committed")]).toEqual([
    isCommitted,
    isCommitted,
  ]);
});

test("a launch for a buffer is listed and moves no pod, and one for pending pods is not listed", async () => {
  const timeline = [{ at: "20s", scale: { name: "web", replicas: 9 } }];
  const manifests = [KEPT, web(0), podTemplate("spare", "1"), buffer("spare", { replicas: 1 })];
  const { list, pages } = await played({ duration: "15s", timeline: [] }, manifests);
  expect(list).toMatchObject([{ reason: "Provisioning", nodes: 0, launches: 1, marks: ["buffer"] }]);
  expect(pages).toMatchObject([{ moves: [], bearings: [{ mark: "buffer" }] }]);
  expect(await played({ duration: "30s", timeline }, [KEPT, web(0)])).toMatchObject({ list: [], pages: [{}] });
});

test.each([
  ["observe", "shutting-down"],
  ["observe", "terminated"],
  ["manage", "terminated"],
])("in %s mode an instance that is found %s is an external termination, and no saving", (mode, state) => {
  const story = new by.Story([by.pool({ consolidateAfter: "Never" }), by.machine("a")], { mode });
  story.patch("Instance", "i-a", { state }).tick();
  const { list, pages } = told(story.records);
  expect(list).toMatchObject([{ external: true, savingPerHour: undefined }]);
  expect(pages).toMatchObject([{ external: true, predictedSavingPerHour: undefined }]);
});
