import { describe, expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../schemas/values/time.ts";
import { notice, report, SPOT, timesOf } from "../support/health.ts";
import { anchor, repacking, running, storyOf } from "../support/repack.ts";
import { event, machine, NINE, pdb, pod, pool, Story } from "../support/story.ts";

const on = (name, options = {}, patch = {}) => pod(name, { on: "a", ...options }, patch);
const removed = (story) =>
  story
    .issued("EvictPod", "DeletePod")
    .map(({ type, pod, atMs }) => [type, pod.name, Math.round((atMs - NINE) / SECOND)]);
const PROTECTED = { annotations: { "karpenter.sh/do-not-disrupt": "true" } };
const NOTHING_TO_BUY = event("WatchLost", { source: "Catalog", cause: "denied" });
const whenEmpty = () => repacking({ consolidationPolicy: "WhenEmpty" });
const roomFor = (name) => [machine(name), pod(`anchor-${name}`, { on: name })];

describe("at a spot notice", () => {
  const warned = (...given) => new Story([pool(), machine("a"), given, NOTHING_TO_BUY, notice(SPOT, "a")]);

  test("a pod with no room serves until just before its own grace period must begin", async () => {
    const story = warned(
      on("web"),
      on("slow", { terminationGracePeriodSeconds: 60 }),
      on("slowest", { terminationGracePeriodSeconds: 600 }),
      on("unready", {}, { status: { conditions: [] } }),
    );
    await story.run(30 * SECOND);
    expect(story.verdict("a").progress.hold).toMatchObject({ kind: "AwaitingRoom", pods: { count: 2 } });
    expect(removed(await story.run(MINUTE))).toEqual([
      ["DeletePod", "slowest", 1],
      ["EvictPod", "unready", 1],
      ["EvictPod", "slow", 45],
      ["EvictPod", "web", 75],
    ]);
  });

  test("each pod goes as room is found for it, and daemons stay for those that wait", async () => {
    const story = warned(
      on("huge", { cpu: "1000" }),
      on("dns", { priorityClassName: "system-cluster-critical" }),
      on("logs", { owner: "DaemonSet" }),
    );
    await story.run(20 * SECOND);
    await story.put(roomFor("b")).run(5 * SECOND);
    await story.remove("Pod", "dns").run(30 * SECOND);
    expect(removed(story)).toEqual([["EvictPod", "dns", 20]]);
  });

  test("a pod that nothing will make again serves to the last, though there is room", async () => {
    const story = warned(roomFor("b"), on("bare", {}, { metadata: { ownerReferences: [] } }));
    expect(removed(await story.run(90 * SECOND))).toEqual([["EvictPod", "bare", 75]]);
  });
});

const ABSENCES = [
  ["is down", (story) => story.at(story.nowMs + HOUR).restart()],
  [
    "has lost a watch",
    async (story) => {
      await story.put(event("WatchLost", { source: "Pod", cause: "closed" })).run(HOUR);
      story.put(event("WatchSynced", { source: "Pod" }));
    },
  ],
  [
    "is far behind its log",
    (story) => {
      story.tick({ behindMs: MINUTE });
      story.at(story.nowMs + HOUR);
    },
  ],
];

describe.each(ABSENCES)("an hour in which Kerf %s", (_, beAbsent) => {
  /** The first command of that type, with and without an absence that begins ten seconds after a command of the type `from`. */
  async function expectPutOff(begin, from, type = "DeletePod") {
    const firstOf = async (meanwhile) => {
      const story = await begin().run(3 * HOUR, { until: from });
      (await story.run(10 * SECOND)).tick();
      await meanwhile(story);
      return (await story.run(3 * HOUR, { until: type })).issued(type)[0];
    };
    const [usual, late] = [await firstOf(() => {}), await firstOf(beAbsent)];
    expect(late).toEqual({ ...usual, atMs: usual.atMs + HOUR });
  }
  const sick = (...given) =>
    report(
      new Story([pool(), machine("a"), on("web"), pdb("web", 0), NOTHING_TO_BUY, given]),
      "a",
      "KernelReady",
      "False",
    );
  const expired = () =>
    storyOf([whenEmpty(), anchor(), running("a", "large", [PROTECTED], { expired: true, gracePeriod: "10m" })]);

  test("is not taken from a repair's drain", () => expectPutOff(() => sick(roomFor("b")), "BeginDrain"));
  test("is not taken from a repair's wait for room", () => expectPutOff(sick, "Disrupt", "BeginDrain"));
  test("is not taken from the drain of a forced expiry", () => expectPutOff(expired, "Disrupt"));

  test("does not count towards forcing an expired node", async () => {
    const story = await expired().run(MINUTE);
    await beAbsent(story);
    await story.run(8 * MINUTE);
    expect(story.verdict("a")).toMatchObject({ verdict: "keep", due: { forced: false } });
  });
});

test("in a forced expiry, a pod keeps its grace period when a slower one has left", async () => {
  const old = { expired: true, gracePeriod: "10m" };
  const slow = on("slow", { ...PROTECTED, terminationGracePeriodSeconds: 300 });
  const story = storyOf([whenEmpty(), anchor(), running("a", "large", [PROTECTED], old), slow]);
  await (await story.run(HOUR, { until: "DeletePod" })).run(MINUTE);
  await story.remove("Pod", "slow").run(10 * MINUTE);
  expect(story.issued("DeletePod").map(({ gracePeriodSeconds }) => gracePeriodSeconds)).toEqual([300, 30]);
  expect(timesOf(story, "TerminateInstance")).toHaveLength(1);
});
