import { describe, expect, test } from "vitest";
import { MINUTE } from "../../schemas/values/time.ts";
import { claim, finishedAt, iso, machine, NINE, node, pod, pool, Story, YESTERDAY } from "../support/story.ts";

const minute = (count) => NINE + count * MINUTE;
const clockOf = (story) => story.state.clocks.get("a");
const quiet = () => new Story([pool(), machine("a", { lastPodEventAtMs: minute(-60) })]);

describe("a workload pod", () => {
  test("moves the clock when it is bound and when it goes, and is remembered", () => {
    const story = quiet().put(pod("web", { atMs: NINE }));
    expect(clockOf(story).lastPodEventAtMs).toBe(minute(-60));
    story.at(minute(1)).put(pod("web", { on: "a", atMs: minute(1) }));
    story.at(minute(5)).remove("Pod", "web");

    const owner = { kind: "ReplicaSet", name: "web" };
    expect(clockOf(story)).toMatchObject({
      lastPodEventAtMs: minute(5),
      moves: [
        { pod: "default/web", change: "bound", atMs: minute(1), owner },
        { pod: "default/web", change: "left", atMs: minute(5), owner },
      ],
    });
  });

  test("leaves when it finishes, and not again when it is cleaned up", () => {
    const story = quiet().put(pod("job", { on: "a", atMs: NINE }));
    story.at(minute(3)).patch("Pod", "job", finishedAt(minute(2)));
    story.at(minute(9)).remove("Pod", "job");
    expect(clockOf(story).lastPodEventAtMs).toBe(minute(2));
  });

  test("moves nothing by losing readiness or gaining a label", () => {
    const story = quiet().put(pod("web", { on: "a", atMs: NINE }));
    story.at(minute(3)).patch("Pod", "web", { status: { conditions: [] }, metadata: { labels: { new: "yes" } } });
    expect(clockOf(story).lastPodEventAtMs).toBe(NINE);
  });

  test("that came and went during a gap in the watch counts from when it finished", () => {
    const story = quiet().at(minute(9));
    story.put(pod("job", { on: "a", atMs: minute(2) }, finishedAt(minute(4))));
    expect(clockOf(story).lastPodEventAtMs).toBe(minute(4));
  });

  test("with a time from the future moves the clock no further than now", () => {
    expect(clockOf(quiet().put(pod("web", { on: "a", atMs: minute(600) }))).lastPodEventAtMs).toBe(NINE);
  });
});

test.each([
  ["a DaemonSet's pod", { owner: "DaemonSet" }],
  ["a static pod", { owner: "Node" }],
  ["a pod with resets-clock false", { annotations: { "kerf.dev/resets-clock": "false" } }],
])("%s never moves the clock", (_, options) => {
  const story = quiet().put(pod("other", { on: "a", atMs: NINE, ...options }));
  story.at(minute(5)).remove("Pod", "other");
  expect(clockOf(story)).toMatchObject({ lastPodEventAtMs: minute(-60), moves: [] });
});

const permutations = (items) =>
  items.length === 0
    ? [[]]
    : items.flatMap((item, index) => permutations(items.toSpliced(index, 1)).map((rest) => [item, ...rest]));

test.each([
  ["the claim's value, if that is later", minute(-10), minute(-10)],
  ["its newest pod's binding, if that is later", minute(-90), minute(-20)],
  ["its newest pod's binding, if the claim has no value", undefined, minute(-20)],
])("a node first seen takes %s, in any order of listing", (_, lastPodEventAtMs, expected) => {
  const objects = [
    node("a"),
    claim("a", { lastPodEventAtMs }),
    pod("old", { on: "a", atMs: minute(-30) }),
    pod("new", { on: "a", atMs: minute(-20) }),
    pod("daemon", { on: "a", atMs: minute(-1), owner: "DaemonSet" }),
  ];
  for (const order of permutations(objects))
    expect(clockOf(new Story(order))).toMatchObject({ lastPodEventAtMs: expected, used: true });
});

test("a node with neither is never-used", () => {
  const story = new Story([machine("a"), pod("daemon", { on: "a", owner: "DaemonSet" })]);
  expect(clockOf(story).used).toBe(false);
  expect(clockOf(story).lastPodEventAtMs).toBeUndefined();
});

test("restarts and their relists never move the clock", () => {
  const story = quiet().put(pod("web", { on: "a", atMs: YESTERDAY }));
  const before = clockOf(story);
  for (const count of [1, 2, 3]) story.at(minute(count)).restart();
  expect(clockOf(story)).toEqual(before);
});

test("what Karpenter later writes on the claim moves nothing", () => {
  const story = quiet().at(minute(5));
  story.patch("NodeClaim", "claim-a", { status: { lastPodEventTime: iso(minute(5)) } });
  expect(clockOf(story).lastPodEventAtMs).toBe(minute(-60));
});

test("a new node of the same name starts afresh", () => {
  const story = quiet().put(node("a", {}, { metadata: { uid: "second" }, spec: { providerID: "aws:///z/i-b" } }));
  expect(clockOf(story).used).toBe(false);
});
