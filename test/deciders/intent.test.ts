/** What a user has said outranks a price. */
import { describe, expect, test } from "vitest";
import { MINUTE } from "../../schemas/values/time.ts";
import { json, saved } from "../cli/support.ts";
import { anchor, ON_DEMAND, planned, repacking, requires, running, storyOf } from "../support/repack.ts";
import { iso, merge, NINE, pod } from "../support/story.ts";

const RESTARTABLE = { "kerf.dev/restartable": "true" };
const BARE = { metadata: { ownerReferences: null } };

describe("a pod that an eviction would cost its work or its life", () => {
  const PODS = [
    ["a Job's", { owner: "Job" }, "RunsOnce"],
    ["a workflow's", { owner: "Workflow", restartPolicy: "Never" }, "RunsOnce"],
    ["one with no controller", { patch: BARE }, "NoController"],
  ];

  test.each(PODS)("%s keeps its node, which still takes other pods", async (_, options, cause) => {
    const story = storyOf([repacking(), running("a", "4xlarge", [options]), running("b", "4xlarge", ["1"])]);
    await story.run(MINUTE);
    expect(story.verdict("a")).toMatchObject({ verdict: "keep", reason: { kind: "NotRestartable", cause } });
    expect(story.issued("EvictPod").map(({ pod }) => pod.name)).toEqual(["b-0"]);
  });

  test.each(PODS)("%s is moved if it says that it is restartable", async (_, options) => {
    const plan = await planned(
      repacking(),
      anchor(),
      running("a", "large", [{ ...options, annotations: RESTARTABLE }]),
    );
    expect(plan.removed).toEqual(["a"]);
  });

  test("only delays a node that has expired", async () => {
    const plan = await planned(repacking(), anchor(), running("a", "large", [{ owner: "Job" }], { expired: true }));
    expect(plan.verdicts.a).toBe("wait AwaitingCompletion");
  });

  test("calls off a drain if it lands just before the taint", async () => {
    const story = storyOf([repacking(), anchor(), running("a", "xlarge", ["1"])]);
    await story.run(MINUTE, { until: "Disrupt" });
    await story.put(pod("late", { on: "a", owner: "Job", atMs: story.nowMs })).run(MINUTE);
    expect(story.issued("EvictPod", "TerminateInstance")).toEqual([]);
    expect(story.issued("RollBackRemoval")).toMatchObject([{ because: { kind: "NotRestartable" } }]);
  });
});

describe("weights", () => {
  const weighing = (weight, name, options = {}) => merge(repacking({ name, ...options }), { spec: { weight } });
  const LARGEST = [ON_DEMAND, requires("node.kubernetes.io/instance-type", "m6i.4xlarge")];
  const underused = running("a", "4xlarge", ["1"]);

  test.each([
    [10, []],
    [50, ["m6i.large"]],
    [90, ["m6i.large"]],
  ])("a pool of weight 50 is replaced from one of weight %i with %j", async (weight, launched) => {
    const full = { requirements: LARGEST, limits: { cpu: "16" } };
    const plan = await planned(weighing(50, "default", full), weighing(weight, "other"), underused);
    expect(plan.launched).toEqual(launched);
  });

  test.each([
    [10, []],
    [50, ["a"]],
  ])("its pods move onto the spare room of weight %i: %j", async (weight, removed) => {
    const spare = anchor("spare", "4xlarge", { pool: "other" });
    const pools = [
      weighing(50, "default", { requirements: LARGEST }),
      weighing(weight, "other", { limits: { cpu: "16" } }),
    ];
    expect((await planned(pools, underused, spare)).removed).toEqual(removed);
  });

  test("no pod is evicted that fits its own pool, if the scheduler would prefer a lighter one's node", async () => {
    const pools = [weighing(50, "default", { limits: { cpu: "4" } }), weighing(10, "other")];
    const plan = await planned(
      pools,
      running("a", "large", ["1"]),
      anchor("own", "large"),
      anchor("spare", "4xlarge", { pool: "other" }),
    );
    expect(plan.removed).toEqual([]);
    expect(plan.node("a").message).toContain("NodePool other, which weighs less");
  });

  test("a drain stops when room appears that would draw its pods to a lighter pool", async () => {
    const pools = [weighing(50, "default"), weighing(10, "other")];
    const story = storyOf([pools, running("a", "large", ["1"]), anchor("own", "large")]);
    await story.run(MINUTE, { until: "Disrupt" });
    await story.put(anchor("spare", "4xlarge", { pool: "other" })).run(MINUTE);
    expect(story.issued("EvictPod")).toEqual([]);
    expect(story.issued("RollBackRemoval")).toMatchObject([{ because: { rejection: { kind: "LighterPool" } } }]);
  });

  test("an expired node's pods may go to a lighter pool", async () => {
    const pools = [weighing(50, "default", { limits: { cpu: "16" } }), weighing(10, "other")];
    const plan = await planned(pools, running("a", "4xlarge", ["1"], { expired: true }));
    expect([plan.removed, plan.launched]).toEqual([["a"], ["m6i.large"]]);
  });
});

test.each([[["1"]], [[]]])("a node in a capacity reservation stays, with the pods %j", async (pods) => {
  const requirements = [requires("karpenter.sh/capacity-type", "reserved", "on-demand")];
  const plan = await planned(
    repacking({ requirements }),
    anchor(),
    running("a", "xlarge", pods, { capacityType: "reserved" }),
  );
  expect([plan.commands, plan.verdicts.a]).toEqual([[], "keep Prepaid"]);
});

describe("a slice of a GPU", () => {
  const TYPE = "node.kubernetes.io/instance-type";
  const FAMILY = "karpenter.k8s.aws/instance-family";
  const L4 = [ON_DEMAND, requires("karpenter.k8s.aws/instance-gpu-name", "l4")];
  const GPU = { spec: { containers: [{ name: "main", resources: { limits: { "nvidia.com/gpu": "1" } } }] } };
  const PRICES = { "g6.xlarge": 0.8, "g6f.large": 0.2, "g6f.xlarge": 0.24, "gr6f.4xlarge": 0.7 };

  async function plan(...things) {
    const dump = saved({ apiVersion: "v1", kind: "List", items: things.flat(Infinity).filter(({ kind }) => kind) });
    const { commands } = await json("plan", dump, "--at", iso(NINE), "--prices", saved(PRICES));
    return {
      launched: commands.flatMap(({ launch }) => launch.map(({ instanceType }) => instanceType)),
      removed: commands.flatMap(({ remove }) => remove),
    };
  }

  function withGpu(name, type, pods) {
    const [node, claim, , ...rest] = running(name, "xlarge", pods);
    const status = { capacity: { "nvidia.com/gpu": "1" }, allocatable: { "nvidia.com/gpu": "1" } };
    return [[node, claim].map((each) => merge(each, { metadata: { labels: { [TYPE]: type } }, status })), rest];
  }

  test.each([
    ["nothing names it", L4, {}, "g6.xlarge"],
    ["the pool names its family", [ON_DEMAND, requires(FAMILY, "g6", "g6f")], {}, "g6f.large"],
    ["the pod names its type", L4, { nodeSelector: { [TYPE]: "g6f.xlarge" } }, "g6f.xlarge"],
  ])("where %s, a GPU pod gets the right type", async (_, requirements, options, type) => {
    expect((await plan(repacking({ requirements }), pod("model", options, GPU))).launched).toEqual([type]);
  });

  test("never replaces a whole one, whether it would be launched or is there", async () => {
    const whole = withGpu("whole", "g6.xlarge", [{ patch: GPU }]);
    const slice = withGpu("slice", "g6f.xlarge", [{ annotations: { "karpenter.sh/do-not-disrupt": "true" } }]);
    expect(await plan(repacking({ requirements: L4 }), whole)).toEqual({ launched: [], removed: [] });
    expect(await plan(repacking({ requirements: L4 }), whole, slice)).toEqual({ launched: [], removed: [] });
  });
});
