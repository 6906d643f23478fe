import { expect, test } from "vitest";
import { outageMsOf } from "../../deciders/core/outage.ts";
import { viewOf } from "../../deciders/core/view.ts";
import { describeVerdict } from "../../schemas/reasons/wording.ts";
import { HOUR, MINUTE, SECOND } from "../../schemas/values/time.ts";
import { condition, machine, NINE, pdb, pod, pool, Story, YESTERDAY } from "../support/story.ts";

const STARTING = { status: { phase: "Pending", conditions: [] } };
const web = (name, options = {}, patch = {}) => pod(name, { on: "a", app: "web", ...options }, patch);
const replicas = (count, options = {}) => Array.from({ length: count }, (_, index) => web(`web-${index}`, options));
const evicted = (story) => [...new Set(story.issued("EvictPod").map(({ pod }) => pod.name))];

async function draining(given, options = {}) {
  const story = new Story([pool({ consolidateAfter: "Never" }), machine("a", options), machine("b"), given]);
  await story.delete("Node", "a");
  return story.run(2 * SECOND);
}

test.each([
  [3, 1],
  [7, 1],
  [8, 2],
  [20, 5],
])("of %i replicas with no PDB, %i go at first", async (count, first) => {
  expect(evicted(await draining(replicas(count)))).toHaveLength(first);
});

test("the next goes once the last one's replacement is ready, and the verdict names that", async () => {
  const story = await draining(replicas(3));
  story.remove("Pod", "web-0");
  await story.run(2 * SECOND);
  await story.put(web("new", { on: "b", atMs: story.nowMs }, STARTING)).run(5 * MINUTE);
  expect(evicted(story)).toEqual(["web-0"]);
  expect(describeVerdict(story.verdict("a"), story.nowMs)).toContain(
    "only 1 of its workload's 3 pods may be unready at a time. It waits for default/new to be ready.",
  );
  await story.put(web("new", { on: "b", atMs: story.nowMs })).run(SECOND);
  expect(evicted(story)).toEqual(["web-0", "web-1"]);
});

test("two drains share one allowance", async () => {
  const story = new Story([pool(), machine("a"), machine("b"), web("one"), web("two", { on: "b" })]);
  for (const name of ["a", "b"]) await story.delete("Node", name);
  expect(evicted(await story.run(2 * SECOND))).toEqual(["one"]);
});

test("a StatefulSet's pod counts as unready while it stops, and until it is made again", async () => {
  const story = await draining(replicas(2, { owner: "StatefulSet" }));
  await story.run(25 * SECOND);
  await story.remove("Pod", "web-0").run(2 * SECOND);
  expect(evicted(story)).toEqual(["web-0"]);
});

test("a PDB sets the pace in its place, and Jobs have none", async () => {
  expect(evicted(await draining([replicas(4), pdb("web", 4)]))).toHaveLength(4);
  expect(evicted(await draining(replicas(4, { owner: "Job" })))).toHaveLength(4);
});

test("a replica that never becomes ready holds the drain for ten minutes, and one that is long broken not at all", async () => {
  expect(evicted(await draining([replicas(2), web("broken", { on: "b" }, STARTING)]))).toEqual(["web-0"]);
  const story = await draining([replicas(2), web("broken", { on: "b", atMs: NINE }, STARTING)]);
  expect(evicted(await story.run(9 * MINUTE))).toEqual([]);
  expect(evicted(await story.run(MINUTE))).toEqual(["web-0"]);
});

test("a workload that always has a new pod starting does not hold a node for ever", async () => {
  const story = await draining([replicas(2), web("churn", { on: "b", atMs: NINE }, STARTING)]);
  while (story.nowMs < NINE + 2 * HOUR) {
    expect(evicted(story)).toEqual([]);
    await story.put(web("churn", { on: "b", atMs: story.nowMs }, STARTING)).run(5 * MINUTE);
  }
  expect(evicted(story)).toHaveLength(2);
});

test("before a deadline the rest are evicted, in time for their grace periods", async () => {
  const story = await draining([replicas(2), web("new", { on: "b", atMs: NINE }, STARTING)], { gracePeriod: "2m" });
  await story.run(2 * MINUTE);
  expect(story.issued("EvictPod").map(({ atMs }) => atMs - NINE)).toEqual([85 * SECOND, 85 * SECOND]);
});

test("an outage is the pod's own start time, unless another replica is ready", () => {
  const conditions = [condition("PodScheduled", "True", YESTERDAY), condition("Ready", "True", YESTERDAY + MINUTE)];
  const story = new Story([machine("a"), web("one", {}, { status: { conditions } }), web("two", {}, STARTING)]);
  const outageMs = () => outageMsOf(viewOf(story.state), story.state.pods.get("default/one"));
  expect(outageMs()).toBe(MINUTE);
  story.put(web("two"));
  expect(outageMs()).toBe(0);
});
