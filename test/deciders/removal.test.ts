import { describe, expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../schemas/values/time.ts";
import { claim, event, machine, NINE, pod, pool, Story, YESTERDAY } from "../support/story.ts";

const DISRUPTED = "karpenter.sh/disrupted";
const NOT_FOUND = event("InstanceNotFound", { id: "i-a" });
const TIMED_OUT = { result: "unknown", code: "Timeout" };

const due = (options = {}) => new Story([pool(), machine("a", { lastPodEventAtMs: YESTERDAY, ...options })]);
const aboutToTerminate = (story = due()) => story.run(MINUTE, { until: "TerminateInstance" });
const turnOff = (story) => story.patch("Instance", "i-a", { state: "terminated" });
const arrive = (story) => story.put(pod("late", { on: "a", atMs: story.nowMs }));
const remaining = (story) => [...story.kube.all("Node"), ...story.kube.all("NodeClaim")].map(({ kind }) => kind);
const stateOf = (story) => story.ec2.instances.get("i-a").state;

test("taints, waits 5 s, terminates, and releases the Node and then the claim once the instance is off", async () => {
  const story = await aboutToTerminate();
  expect(story.taints("a")).toEqual([DISRUPTED]);
  expect(story.nowMs - story.issued("MarkNode")[0].atMs).toBeGreaterThanOrEqual(5 * SECOND);
  expect(story.nowMs).toBeLessThan(NINE + 7 * SECOND);

  await story.run(MINUTE);
  expect(stateOf(story)).toBe("shutting-down");
  await turnOff(story).run(5 * SECOND);
  expect(story.issued("SetFinalizer")).toMatchObject([
    { kind: "Node", present: false },
    { kind: "NodeClaim", present: false },
  ]);
  expect(remaining(story)).toEqual([]);
  expect(story.issued("TerminateInstance", "CompleteRemoval")).toHaveLength(2);
  expect([story.state.removals.size, story.verdict("i-a", "Instance")]).toEqual([0, undefined]);
});

test("other controllers' finalizers stay", async () => {
  const story = due().patch("Node", "a", {
    metadata: { finalizers: ["example.com/backup", "karpenter.sh/termination"] },
  });
  await turnOff(await story.run(MINUTE)).run(MINUTE);
  expect(story.kube.find("Node", "a").metadata.finalizers).toEqual(["example.com/backup"]);
  await story.remove("Node", "a").run(MINUTE);
  expect(remaining(story)).toEqual([]);
});

test("a Node without a finalizer is deleted only once its instance is off", async () => {
  const story = due().patch("Node", "a", { metadata: { finalizers: null } });
  await aboutToTerminate(story);
  expect(remaining(await story.run(MINUTE))).toContain("Node");
  expect(remaining(await turnOff(story).run(MINUTE))).toEqual([]);
});

describe("an instance is not off", () => {
  test("while it is shutting down, which alerts in time", async () => {
    const story = await due().run(3 * HOUR);
    expect(remaining(story)).toEqual(["Node", "NodeClaim"]);
    expect(story.verdict("a").progress).toMatchObject({ step: "shutdown", overdue: true });
  });

  test("for being absent from a list", async () => {
    const story = await due().run(MINUTE);
    expect(remaining(await story.put(event("InstanceUnlisted", { id: "i-a" })).run(MINUTE))).toHaveLength(2);
  });

  test("until EC2 has said NotFound repeatedly and in a row", async () => {
    const story = await due().run(MINUTE);
    story.put(NOT_FOUND, NOT_FOUND).patch("Instance", "i-a", {}).put(NOT_FOUND);
    expect(remaining(await story.run(MINUTE))).toHaveLength(2);
    expect(remaining(await story.put(NOT_FOUND, NOT_FOUND).run(MINUTE))).toEqual([]);
  });

  test("on NotFound after a request that got no answer", async () => {
    const story = (await aboutToTerminate())
      .answer("TerminateInstance", TIMED_OUT)
      .put(NOT_FOUND, NOT_FOUND, NOT_FOUND);
    expect(remaining(await story.run(MINUTE, { except: ["TerminateInstance"] }))).toHaveLength(2);
  });

  test.each([
    [true, ["Node", "NodeClaim"]],
    [false, []],
  ])("that EC2 never knew, if its Node is Ready (%s)", async (ready, expected) => {
    const story = due({ ready });
    story.ec2.instances.clear();
    await story.delete("Node", "a");
    await story.run(MINUTE);
    expect(remaining(await story.put(NOT_FOUND, NOT_FOUND, NOT_FOUND).run(MINUTE))).toEqual(expected);
  });
});

describe("rolls back", () => {
  test.each([
    ["a pod is bound", arrive],
    ["a pod comes and goes between two passes", (story) => arrive(story).remove("Pod", "late")],
    [
      "the Node gets do-not-disrupt",
      (story) => story.patch("Node", "a", { metadata: { annotations: { "karpenter.sh/do-not-disrupt": "true" } } }),
    ],
    ["the pool is paused", (story) => story.put(pool({ annotations: { "kerf.dev/pause": "all" } }))],
    ["the pool becomes malformed", (story) => story.put(pool({ consolidateAfter: "soon" }))],
  ])("when %s during the drain", async (_, happen) => {
    const story = await due().run(2 * SECOND);
    await happen(story).run(5 * MINUTE);
    expect(story.issued("RollBackRemoval", "EvictPod", "TerminateInstance")).toMatchObject([
      { type: "RollBackRemoval" },
    ]);
    expect(story.taints("a")).not.toContain(DISRUPTED);
    expect(story.kube.find("Node", "a").metadata.labels).not.toHaveProperty([
      "node.kubernetes.io/exclude-from-external-load-balancers",
    ]);
  });

  test("when a pod is bound before the taint has landed, and takes the late taint off", async () => {
    const story = await due().run(MINUTE, { until: "MarkNode" });
    await arrive(story).run(2 * SECOND, { except: ["MarkNode"] });
    expect((await story.run(MINUTE)).taints("a")).toEqual([]);
  });

  test("only once a termination in flight has been refused", async () => {
    const story = await arrive(await aboutToTerminate()).run(MINUTE, { except: ["TerminateInstance"] });
    expect(story.taints("a")).toEqual([DISRUPTED]);
    await story.run(SECOND);
    expect([stateOf(story), story.taints("a")]).toEqual(["running", []]);
  });

  test("only once a request that got no answer can no longer land, and evicts nothing meanwhile", async () => {
    const story = await arrive((await aboutToTerminate()).answer("TerminateInstance", TIMED_OUT)).run(MINUTE);
    expect(story.taints("a")).toEqual([DISRUPTED]);
    await story.run(2 * MINUTE);
    expect([stateOf(story), story.taints("a"), story.issued("EvictPod")]).toEqual(["running", [], []]);
  });

  test("never after EC2 has accepted", async () => {
    const story = await arrive(await due().run(MINUTE)).run(HOUR);
    expect([story.issued("RollBackRemoval"), story.taints("a")]).toEqual([[], [DISRUPTED]]);
  });
});

test("a taint that somebody takes off is put back, and the 5 s start again", async () => {
  const story = (await due().run(4 * SECOND)).patch("Node", "a", { spec: { taints: [] } });
  await aboutToTerminate(story);
  expect(story.nowMs).toBeGreaterThanOrEqual(NINE + 9 * SECOND);
});

test.each([TIMED_OUT, { result: "failed", code: "UnauthorizedOperation" }])(
  "a termination that ends as %j is retried with back-off, and named",
  async (result) => {
    const story = due();
    for (let tries = 0; tries < 20; tries++) (await aboutToTerminate(story)).answer("TerminateInstance", result).tick();
    const times = story.issued("TerminateInstance").map(({ atMs }) => atMs);
    expect([times[1] - times[0], times[19] - times[18]]).toEqual([SECOND / 2, 30 * SECOND]);
    expect(story.verdict("a").progress).toMatchObject({
      overdue: true,
      hold: { kind: "CallFailed", code: result.code },
    });
    expect(stateOf(await story.run(MINUTE))).toBe("shutting-down");
  },
);

test.each([
  ["Node", "a"],
  ["NodeClaim", "claim-a"],
])("deleting the %s removes all three, whatever the pool or the Node says", async (kind, name) => {
  const story = due().put(
    pool({ consolidateAfter: "Never", annotations: { "kerf.dev/pause": "all" } }),
    pod("web", { on: "a" }),
  );
  await story
    .patch("Node", "a", { metadata: { annotations: { "karpenter.sh/do-not-disrupt": "true" } } })
    .delete(kind, name);
  await story.run(10 * SECOND);
  expect(story.verdict("a").reason).toEqual({ kind: "Deleted", object: kind, atMs: NINE });
  expect(story.issued("DeleteObject", "EvictPod", "TerminateInstance")).toMatchObject([
    { type: "DeleteObject" },
    { type: "EvictPod" },
  ]);
  await story.remove("Pod", "web").run(SECOND);
  expect(stateOf(story)).toBe("shutting-down");
  expect(remaining(await turnOff(story).run(MINUTE))).toEqual([]);
});

test("a deleted claim whose Node never came has its instance terminated", async () => {
  const story = due().remove("Node", "a").put(claim("a"));
  await story.delete("NodeClaim", "claim-a");
  expect(stateOf(await story.run(SECOND))).toBe("shutting-down");
  expect(remaining(await turnOff(story).run(MINUTE))).toEqual([]);
});

describe.each(["Disrupt", "MarkNode", "AdvanceRemoval", "TerminateInstance", "DeleteObject", "SetFinalizer"])(
  "a restart at %s",
  (until) => {
    test.each(["was lost", "landed unanswered"])("resumes the removal where the call %s", async (fate) => {
      const story = due();
      if (until === "SetFinalizer") turnOff(await story.run(MINUTE));
      await story.run(MINUTE, { until });
      const inFlight = story.inFlight;
      story.restart();
      // Outcomes of the last writer's commands are ignored, as if they had never been written.
      if (fate === "landed unanswered") await Object.assign(story, { inFlight }).act();
      await story.run(MINUTE);
      expect(stateOf(story)).not.toBe("running");
      expect(remaining(await turnOff(story).run(MINUTE))).toEqual([]);
      expect(story.issued("Disrupt", "RollBackRemoval", "CompleteRemoval").map(({ type }) => type)).toEqual([
        "Disrupt",
        "CompleteRemoval",
      ]);
    });
  },
);

test("a manager on an empty log finishes what the cluster shows to be half done", async () => {
  const before = await due().run(MINUTE);
  const story = new Story([[...before.kube.objects.values()], [...before.ec2.instances.values()]]).at(before.nowMs);
  expect(remaining(await story.run(MINUTE))).toHaveLength(2);
  expect(remaining(await turnOff(story).run(MINUTE))).toEqual([]);
});
