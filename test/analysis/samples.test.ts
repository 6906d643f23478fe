import { expect, test } from "vitest";
import { Samples } from "../../analysis/views/samples.ts";
import { builtInCatalog } from "../../producers/catalog/index.ts";
import { fold } from "../../projections/fold.ts";
import { emptyState } from "../../projections/state.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { event, node, Story } from "../support/story.ts";

const priced = event("CatalogObserved", await builtInCatalog());
const lost = (source) => event("WatchLost", { source, cause: "not listed yet" });
const synced = (source) => event("WatchSynced", { source });

/** The points of a log that has a pass after each step. */
function pointsOf(...steps) {
  const story = new Story([], { mode: "observe" });
  for (const step of steps)
    story
      .put(step)
      .at(story.nowMs + MINUTE)
      .pass();
  const [state, samples] = [emptyState(), new Samples()];
  for (const record of story.records) {
    fold(state, record);
    samples.add(record, state);
  }
  return samples.points.map(({ value }) => value);
}

test.each([
  ["the prices", [node("a"), priced]],
  [
    "the nodes",
    [
      [priced, lost("Node")],
      [node("a"), synced("Node")],
    ],
  ],
  [
    "the pods",
    [
      [priced, lost("Pod")],
      [node("a"), synced("Pod")],
    ],
  ],
])("a series begins only once %s are known", (_, steps) => {
  const points = pointsOf(...steps);
  expect(points).toMatchObject([{ nodes: 1 }]);
  expect(points[0].costPerHour).toBeGreaterThan(0);
});

test("a series that has begun goes on while a watch is lost", () => {
  expect(pointsOf([priced, node("a")], [lost("Pod"), node("b")])).toMatchObject([{ nodes: 1 }, { nodes: 2 }]);
});
