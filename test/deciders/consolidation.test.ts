import { describe, expect, test } from "vitest";
import { MINUTE } from "../../schemas/values/time.ts";
import { anchor, M6I, ON_DEMAND, planned, repacking, requires, running } from "../support/repack.ts";
import { attachedVolume, iso, manifest, NINE } from "../support/story.ts";

const ZONE_KEY = "topology.kubernetes.io/zone";
const several = (count, make) => Array.from({ length: count }, (_, index) => make(`n${index}`, index));

describe("what replaces what", () => {
  test("deletes a node whose pods fit on another", async () => {
    const plan = await planned(repacking(), anchor(), running("a", "large", ["1", "500m"]));
    expect(plan.commands).toMatchObject([{ reason: "Underutilized", remove: ["a"], launch: [], evictions: 2 }]);
    expect(plan.costPerHour.after).toBeLessThan(plan.costPerHour.before);
  });

  test("turns N nodes into M", async () => {
    const plan = await planned(
      repacking({
        requirements: [ON_DEMAND, requires("node.kubernetes.io/instance-type", "m6i.xlarge", "m6i.2xlarge")],
      }),
      several(5, (name) => running(name, "2xlarge", ["3"])),
    );
    expect(plan.costPerHour.after / plan.costPerHour.before).toBeCloseTo(0.5, 2);
  });

  test("turns one large node into several small ones", async () => {
    const plan = await planned(repacking(), running("a", "4xlarge", ["3", "3", "3"]));
    expect(plan.removed).toEqual(["a"]);
    expect(plan.launched.length).toBeGreaterThan(1);
    expect(plan.costPerHour.after / plan.costPerHour.before).toBeCloseTo(0.75, 2);
  });

  test("leaves a full node alone, and says what its pods would cost elsewhere", async () => {
    const plan = await planned(repacking(), running("a", "xlarge", ["3"]));
    expect([plan.commands, plan.verdicts]).toEqual([[], { a: "keep NoCheaperOption" }]);
    expect(plan.node("a").message).toContain("m6i.xlarge");
  });

  test("repacks each of two incompatible pools by itself", async () => {
    const taints = [{ key: "batch", effect: "NoSchedule" }];
    const batch = {
      cpu: "1",
      nodeSelector: { "karpenter.sh/nodepool": "batch" },
      tolerations: [{ key: "batch", operator: "Exists" }],
    };
    const plan = await planned(
      [repacking(), repacking({ name: "batch", taints })],
      running("a", "2xlarge", ["1"]),
      running("b", "2xlarge", [batch], { pool: "batch", taints }),
    );
    expect(plan.commands).toMatchObject([
      { remove: ["a"], launch: [{ nodePool: "default", instanceType: "m6i.large" }] },
      { remove: ["b"], launch: [{ nodePool: "batch", instanceType: "m6i.large" }] },
    ]);
  });

  test("launches in the zone of a pod's volume, though another zone has room", async () => {
    const nodeSelectorTerms = [{ matchExpressions: [requires(ZONE_KEY, "us-east-1b")] }];
    const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
    const plan = await planned(
      [repacking(), anchor(), attachedVolume("data", "a")],
      manifest("v1", "PersistentVolume", "pv-data", { spec: { nodeAffinity: { required: { nodeSelectorTerms } } } }),
      running("a", "2xlarge", [{ cpu: "1", owner: "StatefulSet", volumes }], { zone: "us-east-1b" }),
    );
    expect(plan.commands).toMatchObject([{ remove: ["a"], launch: [{ zone: "us-east-1b" }] }]);
  });

  test.each([
    ["8", [], "keep PodsDoNotFit"],
    ["10", ["m6i.large"], "remove Underutilized"],
  ])("counts old and new nodes together against a limit of %s CPUs", async (cpu, launched, verdict) => {
    const plan = await planned(repacking({ limits: { cpu } }), running("a", "2xlarge", ["1"]));
    expect([plan.launched, plan.verdicts.a]).toEqual([launched, verdict]);
  });

  test("of two nodes that could each go, drains the one whose pods are cheaper to delete", async () => {
    const costing = (cost) => [{ cpu: "500m", annotations: { "controller.kubernetes.io/pod-deletion-cost": cost } }];
    const of = (a, b) => planned(repacking(), running("a", "large", costing(a)), running("b", "large", costing(b)));
    expect((await of("1000000000", "0")).removed).toEqual(["b"]);
    expect((await of("0", "1000000000")).removed).toEqual(["a"]);
  });
});

describe("the pool's rules", () => {
  test.each([
    ["20%", "remove Underutilized"],
    ["30%", "keep NoCheaperOption"],
  ])("a saving of 25% against a minimum of %s", async (least, verdict) => {
    const annotations = { "kerf.dev/min-saving": least };
    const plan = await planned(repacking({ annotations }), running("a", "4xlarge", ["3", "3", "3"]));
    expect(plan.verdicts.a).toBe(verdict);
  });

  test("a deletion needs no minimum saving", async () => {
    const annotations = { "kerf.dev/min-saving": "100%" };
    expect((await planned(repacking({ annotations }), anchor(), running("a", "large", ["1"]))).removed).toEqual(["a"]);
  });

  test.each([
    ["WhenEmptyOrUnderutilized", "remove Underutilized"],
    ["Balanced", "keep NoCheaperOption"],
    ["WhenEmpty", "keep Policy"],
  ])("%s, for a cheap node with many pods", async (consolidationPolicy, verdict) => {
    const plan = await planned(
      repacking({ consolidationPolicy }),
      anchor(),
      running("a", "large", Array(15).fill("100m")),
    );
    expect(plan.verdicts.a).toBe(verdict);
  });

  const either = requires("karpenter.sh/capacity-type", "on-demand", "spot");

  test("replaces on-demand with spot", async () => {
    const plan = await planned(repacking({ requirements: [either, M6I] }), running("a", "xlarge", ["3"]));
    expect(plan.commands).toMatchObject([{ remove: ["a"], launch: [{ capacityType: "spot" }] }]);
  });

  test("replaces spot with spot only where many types are cheaper", async () => {
    const oversized = running("a", "4xlarge", ["1"], { capacityType: "spot" });
    const narrow = await planned(repacking({ requirements: [either, M6I] }), oversized);
    expect([narrow.verdicts.a, narrow.node("a").message]).toEqual([
      "keep NoCheaperOption",
      expect.stringContaining("too few spot types"),
    ]);
    const wide = await planned(
      repacking({ requirements: [either, requires("kubernetes.io/arch", "amd64")] }),
      oversized,
    );
    expect(wide.commands).toMatchObject([{ remove: ["a"], launch: [{ capacityType: "spot" }] }]);
  });

  test("consolidateAfter keeps a node from removal, and not from receiving pods", async () => {
    const recent = running("recent", "2xlarge", ["1"], { lastPodEventAtMs: NINE - MINUTE });
    const plan = await planned(repacking(), recent, running("a", "large", ["1"]));
    expect(plan.commands).toMatchObject([{ remove: ["a"], launch: [] }]);
    expect(plan.node("recent")).toMatchObject({
      verdict: "wait",
      reason: "ConsolidateAfter",
      until: iso(NINE + 9 * MINUTE).replace(".000", ""),
    });
  });

  test.each([
    [[{ nodes: "2" }], 2, "wait Budget"],
    [[{ nodes: "0" }], 0, "keep Budget"],
    [[{ nodes: "0", reasons: ["Underutilized"] }], 0, "keep Budget"],
    [[{ nodes: "0", reasons: ["Drifted", "Empty"] }, { nodes: "3" }], 3, "wait Budget"],
    [[{ nodes: "0", schedule: "0 8 * * *", duration: "2h" }], 0, "wait Budget"],
  ])("keeps within the budgets %j", async (budgets, count, held) => {
    const plan = await planned(
      repacking({ budgets }),
      anchor(),
      several(4, (name) => running(name, "large", ["1"])),
    );
    expect(plan.removed).toHaveLength(count);
    expect(Object.values(plan.verdicts).filter((verdict) => verdict === held)).toHaveLength(4 - count);
  });

  test.each([
    ["consolidation", "keep Paused"],
    ["drift,expiry", "remove Underutilized"],
  ])("pause: %s", async (pause, verdict) => {
    const plan = await planned(
      repacking({ annotations: { "kerf.dev/pause": pause } }),
      anchor(),
      running("a", "large", ["1"]),
    );
    expect(plan.verdicts.a).toBe(verdict);
  });
});

describe("what pods ask for", () => {
  test.each([
    ["true", "keep DoNotDisrupt", null],
    ["25h", "wait DoNotDisrupt", "2027-01-04T10:00:00Z"],
    ["23h", "remove Underutilized", null],
  ])("do-not-disrupt: %s on a pod that is a day old", async (value, verdict, until) => {
    const annotations = { "karpenter.sh/do-not-disrupt": value };
    const plan = await planned(repacking(), anchor(), running("a", "large", [{ annotations }]));
    expect([plan.verdicts.a, plan.node("a").until]).toEqual([verdict, until]);
  });

  const spread = (topologyKey) => ({
    app: "web",
    topologySpreadConstraints: [
      { topologyKey, maxSkew: 1, whenUnsatisfiable: "ScheduleAnyway", labelSelector: { matchLabels: { app: "web" } } },
    ],
  });

  test("a soft spread over nodes blocks no removal, but leaves three nodes", async () => {
    const plan = await planned(
      repacking(),
      several(4, (name) => running(name, "large", [spread("kubernetes.io/hostname")])),
    );
    expect([plan.removed.length, plan.launched]).toEqual([1, []]);
  });

  test("a soft spread over zones leaves two zones", async () => {
    const zones = ["us-east-1a", "us-east-1a", "us-east-1b"];
    const plan = await planned(
      repacking(),
      several(3, (name, index) => running(name, "large", [spread(ZONE_KEY)], { zone: zones[index] })),
    );
    expect([plan.removed.length, plan.launched]).toEqual([1, []]);
    expect(plan.removed).not.toContain("n2");
  });
});
