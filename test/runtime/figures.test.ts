import { expect, test } from "vitest";
import { figuresOf } from "../../runtime/fleet/figures.ts";
import { machine, pod, pool, Story } from "../support/story.ts";

test("a cluster's summary counts pods as its page does: none that has finished, and each with no node as pending", () => {
  const done = pod("done", { on: "a" }, { status: { phase: "Succeeded" } });
  const unbound = pod("new", {}, { status: { phase: "Pending", conditions: [] } });
  const { state } = new Story([pool(), machine("a"), pod("web", { on: "a" }), done, unbound]);
  expect(figuresOf(state)).toMatchObject({ pods: 2, pendingPods: 1 });
});

test("until a cluster has prices, its summary counts every node as unpriced", () => {
  const { state } = new Story([pool(), machine("a"), machine("b")]);
  expect(figuresOf(state)).toMatchObject({ nodes: 2, unpricedNodes: 2, costMicros: 0 });
});
