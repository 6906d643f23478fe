import fc from "fast-check";
import { expect, test } from "vitest";
import { decide } from "../../deciders/decide.ts";
import { decisionOf } from "../../deciders/decision.ts";
import { keyframeOf } from "../../projections/keyframe.ts";
import { StateBuilder } from "../../projections/state-builder.ts";
import { SECOND } from "../../schemas/values/time.ts";
import { attachedVolume, event, finishedAt, machine, pdb, pod, pool, Story, YESTERDAY } from "../support/story.ts";

const NODES = ["c", "a", "constructor", "b"];
const POD_OPTIONS = [
  {},
  { app: "web" },
  { owner: "DaemonSet" },
  { annotations: { "karpenter.sh/do-not-disrupt": "1m" } },
  { annotations: { "kerf.dev/resets-clock": "false" } },
  { cpu: "unreadable" },
];

const nth = (items, n) => items[n % items.length];
const some = (story, kind, n, act) => {
  const object = nth(story.kube.all(kind), n);
  return object && act(object.metadata.name);
};

/** What may happen next. Each picks its object by a number. */
const HAPPENINGS = [
  (story, n) =>
    story.put(pod(`p${story.records.length}`, { on: nth(NODES, n), atMs: story.nowMs, ...nth(POD_OPTIONS, n >> 2) })),
  (story, n) => some(story, "Pod", n, (name) => story.remove("Pod", name)),
  (story, n) => some(story, "Pod", n, (name) => story.patch("Pod", name, finishedAt(story.nowMs))),
  (story, n) => some(story, "Node", n, (name) => story.delete("Node", name)),
  (story, n) => story.patch("Instance", `i-${nth(NODES, n)}`, { state: "terminated" }),
  (story, n) => story.put(pdb("web", n % 3)),
  (story, n) => story.put(attachedVolume("data", nth(NODES, n))),
  (story, n) =>
    story.put(pool({ consolidateAfter: nth(["0s", "20s", "Never", "bad"], n), budgets: [{ nodes: `${n % 3}` }] })),
  (story, n) => story.put(event("KarpenterLeasesObserved", { liveIn: n % 4 === 0 ? ["karpenter"] : [] })),
  (story, n) =>
    story.put(
      n % 4 === 0 ? event("WatchLost", { source: "Pod", cause: "gone" }) : event("WatchSynced", { source: "Pod" }),
    ),
  (story, n) => story.restart({ mode: n % 5 === 0 ? "observe" : "manage" }),
  (story) => story.inFlight[0] && story.answer(story.inFlight[0].action.type, { result: "unknown", code: "Timeout" }),
];

const start = () =>
  new Story([
    pool({ consolidateAfter: "20s", budgets: [{ nodes: "2" }] }),
    NODES.map((name) => machine(name, { lastPodEventAtMs: YESTERDAY })),
  ]);

test("state restored from any keyframe decides byte for byte as state folded from the start", async () => {
  const step = fc.record({ happening: fc.nat(HAPPENINGS.length - 1), n: fc.nat(99), seconds: fc.nat(8) });
  const commandTypes = new Set();
  let compared = 0;
  const property = fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 16 }), async (steps) => {
    const story = start();
    const keyframes = [];
    for (const { happening, n, seconds } of steps) {
      await HAPPENINGS[happening](story, n);
      await story.run(seconds * SECOND, { except: n % 2 ? ["TerminateInstance", "EvictPod"] : [] });
      if (n % 4 > 0) continue;
      keyframes.push(story.records.length);
      story.fold(...keyframeOf(story.state));
    }
    for (const { type } of story.commands) commandTypes.add(type);

    const decisionsFrom = (index) => {
      const builder = new StateBuilder();
      return story.records.slice(index).flatMap((record) => {
        builder.add(record);
        if (record.type !== "Tick") return [];
        const decided = decide(builder.state);
        return JSON.stringify([decided, decisionOf(builder.state, decided, "test")]);
      });
    };
    const whole = decisionsFrom(0);
    for (const index of keyframes) {
      const suffix = decisionsFrom(index);
      compared += suffix.length;
      expect(suffix).toEqual(whole.slice(whole.length - suffix.length));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 15 });
  expect(compared).toBeGreaterThan(100);
  expect([...commandTypes]).toEqual(
    expect.arrayContaining(["EvictPod", "TerminateInstance", "RollBackRemoval", "CompleteRemoval"]),
  );
});

test("a suffix has no state until its first complete keyframe", () => {
  const story = start();
  const from = story.records.length;
  story.fold(...keyframeOf(story.state).slice(0, -1)).restart();
  const builder = new StateBuilder();
  for (const record of story.records.slice(from)) builder.add(record);
  expect(builder.state).toBeUndefined();

  const next = story.records.length;
  for (const record of story.fold(...keyframeOf(story.state)).records.slice(next)) builder.add(record);
  expect(builder.state.nodes.values().map(({ name }) => name)).toEqual(NODES);
});

test("a keyframe that is written on a stale view gives a drain no more time than it had", async () => {
  const story = await new Story([pool(), machine("a"), pod("web", { on: "a" })]).run(1000);
  await story.delete("Node", "a");
  await story.run(1000, { until: "EvictPod" });
  story.fold(event("WatchLost", { source: "Pod", cause: "gone" }));
  const keyframe = keyframeOf(story.state);
  story.at(story.nowMs + 500).fold(...keyframe);
  const restored = new StateBuilder();
  for (const record of story.records.slice(-keyframe.length)) restored.add(record);
  expect(restored.state.removals.values()).toEqual(story.state.removals.values());
  expect(restored.state.removals.size).toBe(1);
});
