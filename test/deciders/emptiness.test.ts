import { describe, expect, test } from "vitest";
import { DEFAULT_SETTINGS } from "../../schemas/settings.ts";
import { HOUR, MINUTE, SECOND } from "../../schemas/values/time.ts";
import {
  claim,
  event,
  finishedAt,
  instance,
  machine,
  NINE,
  node,
  pdb,
  pod,
  pool,
  Story,
  verdictAt,
  YESTERDAY,
} from "../support/story.ts";

const minute = (count) => NINE + count * MINUTE;
const justEmptied = machine("a", { lastPodEventAtMs: NINE });
const longEmpty = machine("a", { lastPodEventAtMs: YESTERDAY });
const IDLE = "kerf.dev/idle";
const protectedBy = (value) => ({ annotations: { "karpenter.sh/do-not-disrupt": value } });

test("removes a node exactly consolidateAfter after its last pod left, and names that pod", async () => {
  const story = new Story([pool(), longEmpty, pod("web", { on: "a" })]);
  await story.run(MINUTE);
  expect(story.verdict("a")).toMatchObject({
    verdict: "keep",
    reason: { kind: "Policy", pods: { names: ["default/web"] } },
  });
  expect(story.taints("a")).toEqual([]);

  await story.remove("Pod", "web").run(MINUTE);
  expect(story.verdict("a")).toMatchObject({
    verdict: "wait",
    untilMs: minute(11),
    reason: { kind: "ConsolidateAfter", sinceMs: minute(1), move: { pod: "default/web", change: "left" } },
  });
  expect(story.kube.find("Node", "a").spec.taints).toEqual([{ key: IDLE, effect: "PreferNoSchedule" }]);

  await story.run(HOUR, { until: "Disrupt" });
  expect(story.issued("Disrupt")).toMatchObject([
    { atMs: minute(11), evictions: 0, remove: [{ node: "a", instanceId: "i-a", reason: { kind: "Empty" } }] },
  ]);
});

test("the idle taint comes off when a pod lands anyway, and the user's taints stay", async () => {
  const story = new Story([pool(), justEmptied]);
  story.patch("Node", "a", { spec: { taints: [{ key: "team", effect: "NoSchedule" }] } });
  await story.run(MINUTE);
  expect(story.taints("a")).toEqual(["team", IDLE]);
  await story.put(pod("web", { on: "a", atMs: story.nowMs })).run(SECOND);
  expect(story.taints("a")).toEqual(["team"]);
});

test("taints that an earlier controller left on a busy node are swept", async () => {
  const taints = [
    { key: IDLE, effect: "PreferNoSchedule" },
    { key: "karpenter.sh/disrupted", effect: "NoSchedule" },
  ];
  const story = new Story([pool(), longEmpty, pod("web", { on: "a" })]).patch("Node", "a", { spec: { taints } });
  await story.run(SECOND);
  expect(story.taints("a")).toEqual([]);
});

test.each([
  ["a DaemonSet's pod", pod("p", { on: "a", owner: "DaemonSet" }), "remove"],
  ["a static pod", pod("p", { on: "a", owner: "Node" }), "remove"],
  ["a finished pod", pod("p", { on: "a" }, finishedAt(YESTERDAY)), "remove"],
  ["a pod that has not started", pod("p", { on: "a" }, { status: { phase: "Pending" } }), "keep"],
  [
    "a pod within its grace period",
    pod("p", { on: "a" }, { metadata: { deletionTimestamp: "2027-01-04T09:00:20Z" } }),
    "keep",
  ],
  ["a pod with resets-clock false", pod("p", { on: "a", annotations: { "kerf.dev/resets-clock": "false" } }), "keep"],
])("with only %s, the verdict is as it should be", (_, occupant, verdict) => {
  expect(verdictAt(NINE, [pool(), longEmpty, occupant]).verdict).toBe(verdict);
});

test("short jobs with resets-clock false do not put the removal off", async () => {
  const story = new Story([pool(), justEmptied]);
  for (let count = 0; count < 4; count++) {
    story.put(pod("cron", { on: "a", atMs: story.nowMs, annotations: { "kerf.dev/resets-clock": "false" } }));
    await story.run(MINUTE);
    await story.remove("Pod", "cron").run(MINUTE);
  }
  await story.run(HOUR, { until: "Disrupt" });
  expect(story.nowMs).toBe(minute(10));
});

describe("how long an empty node stays", () => {
  const emptyAfter = (value) => ({ annotations: { "kerf.dev/empty-after": value } });
  const fromConfig = event("SettingsChanged", {
    poolDefaults: { ...DEFAULT_SETTINGS.poolDefaults, emptyAfter: 3 * MINUTE },
  });

  test.each([
    ["empty-after overrides consolidateAfter", [pool(emptyAfter("2m"))], minute(2)],
    ["even Never", [pool({ consolidateAfter: "Never", ...emptyAfter("2m") })], minute(2)],
    ["the config gives a default", [pool(), fromConfig], minute(3)],
    ["the annotation wins over the config", [pool(emptyAfter("2m")), fromConfig], minute(2)],
  ])("%s", (_, given, untilMs) => {
    expect(verdictAt(untilMs - 1, [given, justEmptied])).toMatchObject({ verdict: "wait", untilMs });
    expect(verdictAt(untilMs, [given, justEmptied]).verdict).toBe("remove");
  });

  test.each([{ consolidateAfter: "Never" }, emptyAfter("Never")])(
    "%j keeps it, untainted, used or not",
    async (options) => {
      const story = await new Story([pool(options), longEmpty, machine("unused")]).run(HOUR);
      for (const name of ["a", "unused"]) {
        expect(story.verdict(name)).toMatchObject({ verdict: "keep", reason: { kind: "Policy" } });
        expect(story.taints(name)).toEqual([]);
      }
    },
  );

  test("a never-used node goes a minute after initialization", async () => {
    const story = await new Story([pool(), machine("a", { initializedAtMs: NINE })]).run(HOUR, { until: "Disrupt" });
    expect(story.issued("Disrupt")).toMatchObject([{ atMs: minute(1), remove: [{ reason: { kind: "Unused" } }] }]);
  });

  test("a node that is not initialized waits", () => {
    const booting = [
      node("a", { ready: false }, { metadata: { labels: { "karpenter.sh/initialized": null } } }),
      claim("a", {}, { metadata: { creationTimestamp: "2027-01-04T09:00:00Z" }, status: { conditions: [] } }),
    ];
    expect(verdictAt(NINE, [pool(), booting, instance("a")])).toMatchObject({
      verdict: "wait",
      reason: { kind: "NotInitialized" },
    });
  });
});

describe("what holds an empty node", () => {
  const daemon = (options) => pod("agent", { on: "a", owner: "DaemonSet", atMs: NINE, ...options });

  test("do-not-disrupt on the Node, when it is exactly true", () => {
    const given = (value) => [pool(), longEmpty, node("a", {}, { metadata: protectedBy(value) })];
    expect(verdictAt(NINE, given("true"))).toEqual({ verdict: "keep", reason: { kind: "DoNotDisrupt" } });
    expect(verdictAt(NINE, given("1h")).verdict).toBe("remove");
  });

  test("do-not-disrupt on a DaemonSet's pod, for as long as it says", () => {
    const given = (value) => [pool(), longEmpty, daemon(protectedBy(value))];
    expect(verdictAt(minute(999), given("true"))).toMatchObject({ verdict: "keep", reason: { pod: "default/agent" } });
    expect(verdictAt(NINE, given("30m"))).toMatchObject({ verdict: "wait", untilMs: minute(30) });
    expect(verdictAt(minute(30), given("30m")).verdict).toBe("remove");
    expect(verdictAt(NINE, given("yes")).verdict).toBe("remove");
  });

  test("a PDB over a DaemonSet's pod, unless that pod would not be evicted", () => {
    const given = (options) => [pool(), longEmpty, daemon(options), pdb("agent", 0)];
    expect(verdictAt(NINE, given({})).reason).toMatchObject({ kind: "PodDisruptionBudget", pdbs: ["default/agent"] });
    expect(verdictAt(NINE, given({ tolerations: [{ operator: "Exists" }] })).verdict).toBe("remove");
  });

  test.each([
    ["all", "Paused"],
    ["drift,emptiness", "Paused"],
    ["consolidation,drift", "Empty"],
  ])("pause: %s", (value, kind) => {
    expect(verdictAt(NINE, [pool({ annotations: { "kerf.dev/pause": value } }), longEmpty]).reason.kind).toBe(kind);
  });
});
