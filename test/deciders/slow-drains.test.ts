/** A busy control plane answers late, out of order, and places pods otherwise than Kerf foresaw. */
import { describe, expect, test } from "vitest";
import { podsInTransit } from "../../deciders/admit/in-transit.ts";
import { viewOf } from "../../deciders/core/view.ts";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { anchor, quarter, repacking, running, storyOf } from "../support/repack.ts";
import { pod } from "../support/story.ts";

const HELD = { except: ["EvictPod"] };
const PROTECTED = { "karpenter.sh/do-not-disrupt": "true" };
const evicted = (story) => [...new Set(story.issued("EvictPod").map(({ pod }) => pod.name))];
const web = (cpu) => ({ app: "web", cpu });
const starting = (story, name, options) =>
  pod(name, { atMs: story.nowMs, ...options }, { status: { phase: "Pending", conditions: null } });

/** A node that stays, and has that many millicores free. */
const withRoom = (name, millis, size = "4xlarge") => {
  const cpu = `${(size === "4xlarge" ? 15_900 : 3900) - millis}m`;
  return running(name, size, [{ cpu, annotations: PROTECTED }]);
};

describe("an evicted pod counts once", () => {
  /** Room is tight, so the second waits until the first has its place. */
  async function afterFirstEviction() {
    const peer = pod("peer", { on: "tight", ...web("2") });
    const given = [repacking(), withRoom("tight", 6000), running("a", "xlarge", [web("2"), "1500m"]), peer];
    const story = await storyOf([given, quarter("web", 2)]).run(MINUTE, { until: "EvictPod" });
    expect(evicted(story)).toEqual(["a-0"]);
    return story;
  }

  test("when its successor is seen before the eviction is answered", async () => {
    const story = await afterFirstEviction();
    story.patch("Pod", "a-0", { metadata: { deletionTimestamp: "2027-01-04T10:00:00Z" } });
    await story.put(starting(story, "next", { on: "tight", ...web("2") })).run(2 * SECOND, HELD);
    expect(evicted(story)).toEqual(["a-0", "a-1"]);
  });

  test.each([
    ["is still stopping", (story) => story],
    ["has gone", (story) => story.remove("Pod", "a-0")],
  ])("when it %s, and its successor is seen only seconds later", async (_, stop) => {
    const story = await afterFirstEviction();
    await story.act();
    await stop(story).run(5 * SECOND, HELD);
    expect(evicted(story)).toEqual(["a-0"]);
    await story.put(starting(story, "next", { on: "tight", ...web("2") })).run(SECOND, HELD);
    expect(evicted(story)).toEqual(["a-0", "a-1"]);
  });
});

test("an evicted pod whose successor never comes holds up the next for ten seconds", async () => {
  const given = [repacking(), withRoom("tight", 3000), running("a", "xlarge", [web("2"), "1"]), quarter("web", 2)];
  const story = await storyOf(given).run(MINUTE, { until: "EvictPod" });
  await story.act();
  expect(evicted(await story.run(9 * SECOND, HELD))).toEqual(["a-0"]);
  expect(evicted(await story.run(2 * SECOND, HELD))).toEqual(["a-0", "a-1"]);
});

test("a pod that has the name of an evicted one is not on its way", async () => {
  const stateful = { ...web("2"), owner: "StatefulSet" };
  const given = [repacking(), withRoom("tight", 3000), running("a", "xlarge", [stateful, "1"]), quarter("web", 2)];
  const story = await storyOf(given).run(MINUTE, { until: "EvictPod" });
  await story.act();
  const inTransit = () => podsInTransit(viewOf(story.state)).map(({ pod }) => pod.name);
  expect(inTransit()).toEqual(["a-0"]);
  story.remove("Pod", "a-0").put(pod("a-0", { on: "a", ...stateful }, { metadata: { uid: "next" } }));
  expect(inTransit()).toEqual([]);
});

describe("a pod that is expected on a roomy node", () => {
  const spread = {
    topologyKey: "topology.kubernetes.io/zone",
    maxSkew: 1,
    whenUnsatisfiable: "DoNotSchedule",
    labelSelector: { matchLabels: { app: "web" } },
  };
  /** These go one by one, and only to the tight node. */
  const tied = {
    ...web("1"),
    nodeSelector: { "node.kubernetes.io/instance-type": "m6i.xlarge" },
    topologySpreadConstraints: [spread],
  };
  const draining = (millis) =>
    storyOf([
      repacking(),
      anchor(),
      withRoom("tight", millis, "xlarge"),
      running("a", "xlarge", [tied, tied, "600m"]),
      quarter("web", 2),
    ]).run(10 * SECOND, HELD);

  test("waits its turn if it could take the last place of one that it would pass", async () => {
    const story = await draining(2500);
    expect(story.issued("Repack")[0].moves).toContainEqual({ pod: "default/a-2", from: "a", to: "anchor" });
    expect(evicted(story)).toEqual(["a-0"]);
    await story.act();
    await story.put(starting(story, "next", { on: "tight", ...tied })).run(2 * SECOND, HELD);
    expect(evicted(story)).toContain("a-1");
  });

  test("goes at once if there is room for all wherever it lands", async () => {
    expect(evicted(await draining(2600))).toEqual(["a-0", "a-2"]);
  });

  test("waits for no more than five minutes", async () => {
    const story = await draining(2500);
    await story.act();
    story.remove("Pod", "a-0").put(starting(story, "next", { on: "tight", ...tied }), quarter("web", 0));
    expect(evicted(await story.run(4 * MINUTE, HELD))).toEqual(["a-0"]);
    expect(evicted(await story.run(MINUTE, HELD))).toEqual(["a-0", "a-2"]);
  });

  test("does not wait if its node has expired", async () => {
    const story = await storyOf([
      repacking({ budgets: [{ nodes: "5" }] }),
      anchor(),
      withRoom("tight", 2500, "xlarge"),
      running("a", "xlarge", [tied, tied]),
      quarter("web", 1),
    ]).run(MINUTE, { until: "EvictPod" });
    await story.act();
    story.remove("Pod", "a-0").put(starting(story, "next", { on: "tight", ...tied }), quarter("web", 0));
    await story.put(running("b", "xlarge", ["600m"], { expired: true })).run(5 * SECOND, HELD);
    expect(evicted(story)).toEqual(["a-0", "b-0"]);
  });
});

test("the plan after one that gave a node back waits for that node, and does not fill it", async () => {
  const story = await storyOf([
    repacking({ budgets: [{ nodes: "1" }], consolidateAfter: "50s" }),
    anchor(),
    running("a", "xlarge", ["1"]),
    running("b", "large", ["1"]),
  ]).run(MINUTE, { until: "Disrupt" });
  await story.put(pod("filler", { on: "anchor", cpu: "15500m" })).run(2 * SECOND, HELD);
  expect(story.issued("RollBackRemoval")).toMatchObject([{ instanceId: "i-a" }]);

  story.remove("Pod", "filler").put(pod("returned", { on: "a", atMs: story.nowMs }));
  await story.run(2 * MINUTE, { until: "Repack" });
  const { remove } = story.issued("Repack")[1];
  expect(remove.map(({ node }) => node)).toContain("a");
});
