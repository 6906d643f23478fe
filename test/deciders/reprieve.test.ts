import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { planned, shop } from "../support/launching.ts";
import { anchor, repacking, running } from "../support/repack.ts";
import { pod } from "../support/story.ts";

/** A second into the removal of `a`, a pod becomes pending. The anchor has room for small pods only. */
async function removing(pods, pending) {
  const story = shop(repacking(), anchor("anchor", "large"), running("a", "2xlarge", pods));
  await story.run(MINUTE, { until: "Disrupt" });
  await story.run(SECOND);
  expect(story.taints("a")).toContain("karpenter.sh/disrupted");
  return story.put(pod("new", { atMs: story.nowMs, ...pending })).run(3 * SECOND);
}

const outcomeOf = (story) => ({ kept: story.issued("RollBackRemoval").length, bought: planned(story).length });

test.each([
  ["an empty node is kept for a pod that fits it", [], { cpu: "3" }, { kept: 1, bought: 0 }],
  ["an empty node goes if the pod fits another", [], { cpu: "1" }, { kept: 0, bought: 0 }],
  ["a drain is called off for a new pod", ["100m", "100m"], { cpu: "3" }, { kept: 1, bought: 0 }],
  ["a drain goes on if the pod would not fit", ["1", "100m"], { cpu: "7" }, { kept: 0, bought: 1 }],
  ["a drain goes on for its own evicted pod", [{ app: "a" }], { cpu: "3", app: "a" }, { kept: 0, bought: 1 }],
])("%s", async (_, pods, pending, outcome) => {
  expect(outcomeOf(await removing(pods, pending))).toEqual(outcome);
});

test("a node that the scheduler does not use goes after all, and is not kept again", async () => {
  const story = await removing([], { cpu: "3" });
  expect(story.taints("a")).not.toContain("karpenter.sh/disrupted");
  await story.run(3 * MINUTE, { until: "TerminateInstance" });
  expect(outcomeOf(story)).toEqual({ kept: 1, bought: 1 });
});

test("a plan that gives way to a pod does not lengthen its pool's rest", async () => {
  const story = shop(repacking(), anchor("anchor", "large"), running("a", "2xlarge", ["100m"]));
  story.state.setbacks.set("default", { misses: 5, atMs: 0, digests: [] });
  await story.run(MINUTE, { until: "Disrupt" });
  await story.run(SECOND);
  await story.put(pod("new", { cpu: "3", atMs: story.nowMs })).run(3 * SECOND);
  expect(story.issued("EndPlan")).toMatchObject([{ because: { kind: "Nominated" } }]);
  expect(story.state.setbacks.get("default")).toMatchObject({ misses: 1, digests: [] });
});
