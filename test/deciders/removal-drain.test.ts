import { describe, expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../schemas/values/time.ts";
import {
  attachedVolume,
  event,
  finishedAt,
  iso,
  machine,
  NINE,
  pdb,
  pod,
  pool,
  Story,
  YESTERDAY,
} from "../support/story.ts";

const on = (name, options = {}, patch = {}) => pod(name, { on: "a", ...options }, patch);
const protectedBy = (value) => ({ annotations: { "karpenter.sh/do-not-disrupt": value } });
const TOLERANT = { tolerations: [{ operator: "Exists" }] };
const MOUNTS = { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] };
const evicted = (story) => story.issued("EvictPod").map(({ pod }) => pod.name);
const terminations = (story) => story.issued("TerminateInstance").map(({ atMs }) => atMs);
const holdOf = (story) => story.verdict("a").progress.hold;

/** A user deletes the node `a` at nine. */
async function deleted(given, options = {}) {
  const story = new Story([pool(), machine("a", options), given]);
  await story.delete("Node", "a");
  return story;
}

test("evicts in four tiers, each after the last has gone, and skips what cannot or need not go", async () => {
  const critical = { priorityClassName: "system-cluster-critical" };
  const story = await deleted([
    on("critical-daemon", { owner: "DaemonSet", priorityClassName: "system-node-critical" }),
    on("critical", critical),
    on("daemon", { owner: "DaemonSet" }),
    on("web-1"),
    on("web-2"),
    on("static", { owner: "Node" }),
    on("tolerant-daemon", { owner: "DaemonSet", ...TOLERANT }),
    on("done", {}, finishedAt(YESTERDAY)),
  ]);
  for (const tier of [["web-1", "web-2"], ["daemon"], ["critical"], ["critical-daemon"]]) {
    story.commands = [];
    await story.run(20 * SECOND);
    expect([evicted(story), terminations(story)]).toEqual([tier, []]);
    for (const name of tier) story.remove("Pod", name);
  }
  await story.run(SECOND);
  expect([evicted(story), terminations(story).length]).toEqual([["critical-daemon"], 1]);
});

describe("workload pods that tolerate the taint", () => {
  const room = [machine("b"), pod("anchor", { on: "b" }), event("WatchLost", { source: "Catalog", cause: "denied" })];
  const UNREADY = { status: { conditions: [] } };
  const back = (story, patch = {}) => story.put(on("back", { ...TOLERANT, atMs: story.nowMs }, patch));

  test("wait for room, and then go one by one", async () => {
    const story = await (await deleted([on("one", TOLERANT), on("two", TOLERANT)])).run(5 * MINUTE);
    expect([evicted(story), holdOf(story).kind]).toEqual([[], "AwaitingRoom"]);
    expect(evicted(await story.put(room).run(20 * SECOND))).toEqual(["one"]);
    expect(evicted(await story.remove("Pod", "one").run(20 * SECOND))).toEqual(["one", "two"]);
    expect(terminations(story)).toEqual([]);
  });

  test("wait for room ten minutes at most", async () => {
    const story = await (await deleted([on("one", TOLERANT)])).run(HOUR);
    expect(story.issued("EvictPod")).toMatchObject([{ atMs: NINE + 10 * MINUTE }]);
  });

  test("one that is back and ready is evicted again, under its PDB", async () => {
    const story = await (await deleted([room, on("one", TOLERANT), pdb("back", 0)])).run(20 * SECOND);
    await back(story).remove("Pod", "one").run(MINUTE);
    expect([evicted(story), holdOf(story).kind]).toEqual([["one"], "PodDisruptionBudget"]);
    await story.put(pdb("back", 1)).run(MINUTE);
    expect([evicted(story), terminations(story)]).toEqual([["one", "back"], []]);
  });

  test("one that is back goes down with the node only if a fresh read still shows it unready", async () => {
    const story = await (await deleted([room, on("one", TOLERANT)])).run(20 * SECOND);
    await back(story, UNREADY).remove("Pod", "one").run(SECOND, { until: "TerminateInstance" });
    await story.patch("Pod", "back", { status: { conditions: [{ type: "Ready", status: "True" }] } }).run(MINUTE);
    expect([evicted(story), story.ec2.instances.get("i-a").state]).toEqual([["one", "back"], "running"]);
  });
});

describe("the load balancer", () => {
  const EXCLUDED = "node.kubernetes.io/exclude-from-external-load-balancers";
  const labelOf = (story) => story.kube.find("Node", "a").metadata.labels[EXCLUDED];

  test.each([
    ["a pod", on("ingress")],
    ["a critical pod", on("ingress", { priorityClassName: "system-cluster-critical" })],
    ["a DaemonSet's pod", on("ingress", { owner: "DaemonSet" })],
  ])("keeps a node while a PDB holds %s, though others have gone", async (_, ingress) => {
    const story = await (await deleted([on("web"), ingress, pdb("ingress", 0)])).run(10 * SECOND);
    await story.remove("Pod", "web").run(MINUTE);
    expect(story.issued("MarkNode")).toMatchObject([{ serving: true }]);
    await story.put(pdb("ingress", 1)).run(SECOND);
    expect([evicted(story), labelOf(story)]).toEqual([["web", "ingress"], "karpenter"]);
  });

  test("gets a node back whose last eviction is refused", async () => {
    const story = await (await deleted([on("web")])).run(MINUTE, { until: "EvictPod" });
    await story.answer("EvictPod", { result: "failed", code: "DisruptionBudget" }).act();
    expect(labelOf(story)).toBe("karpenter");
    expect(labelOf(await story.run(MINUTE, { except: ["EvictPod"] }))).toBeUndefined();
  });

  test("a user's own label is neither changed nor waited for", async () => {
    const story = await deleted([on("web"), pdb("web", 0)]);
    await story.patch("Node", "a", { metadata: { labels: { [EXCLUDED]: "true" } } }).run(MINUTE);
    await story.remove("Pod", "web").run(SECOND);
    expect([labelOf(story), story.issued("MarkNode").length, terminations(story).length]).toEqual(["true", 1, 1]);
  });
});

test("a pod that is stuck terminating is waited for until a minute past its grace period", async () => {
  const stuck = on("stuck", { terminationGracePeriodSeconds: 120 }, { status: { phase: "Pending" } });
  const story = await (await deleted([stuck])).run(HOUR);
  expect(terminations(story)).toEqual([NINE + 3 * MINUTE]);
});

test("a terminating pod that a live kubelet says is running is waited for, whatever the clock says", async () => {
  const story = await (await deleted([on("slow")])).run(HOUR);
  expect([evicted(story), terminations(story)]).toEqual([["slow"], []]);
  story.remove("Pod", "slow");
  expect(terminations(await story.run(SECOND))).toHaveLength(1);
});

describe("without a deadline", () => {
  test.each([
    ["a PDB", [on("web"), pdb("web", 0)], { kind: "PodDisruptionBudget", pdbs: ["default/web"] }],
    [
      "a PDB whose status is out of date",
      [on("web"), pdb("web", 1, { metadata: { generation: 2 } })],
      { kind: "PodDisruptionBudget" },
    ],
    [
      "two PDBs",
      [on("web"), pdb("web", 5), pdb("all", 5, { spec: { selector: { matchLabels: null } } })],
      { pdbs: ["default/web", "default/all"] },
    ],
    ["do-not-disrupt", [on("web", protectedBy("true"))], { kind: "DoNotDisrupt", pod: "default/web" }],
  ])("%s holds the drain for good, and alerts", async (_, given, hold) => {
    const story = await (await deleted(given)).run(24 * HOUR);
    expect(story.issued("EvictPod", "DeletePod", "TerminateInstance")).toEqual([]);
    expect(story.verdict("a").progress).toMatchObject({ step: "drain", overdue: true, hold });
  });

  test("do-not-disrupt with a duration holds a pod for that long from its start", async () => {
    const story = await (await deleted([on("web", { atMs: NINE - MINUTE, ...protectedBy("10m") })])).run(HOUR);
    expect(story.issued("EvictPod")).toMatchObject([{ atMs: NINE + 9 * MINUTE }]);
  });

  test("a PDB's allowance is shared by all drains, and paces them", async () => {
    const story = await deleted([
      machine("b"),
      on("web-a", { app: "web" }),
      on("web-b", { app: "web", on: "b" }),
      pdb("web", 1),
    ]);
    await story.delete("Node", "b");
    await story.run(3 * SECOND, { except: ["EvictPod"] });
    expect(evicted(story)).toEqual(["web-a"]);
    await story.put(pdb("web", 0)).run(20 * SECOND);
    expect(evicted(story)).toEqual(["web-a"]);
    await story.put(pdb("web", 1)).run(SECOND);
    expect(evicted(story)).toEqual(["web-a", "web-b"]);
  });

  test.each([
    ["in another namespace", on("web"), { metadata: { namespace: "other" } }],
    [
      "that always lets unready pods go",
      on("web", {}, { status: { conditions: [] } }),
      { spec: { unhealthyPodEvictionPolicy: "AlwaysAllow" }, status: { currentHealthy: 0 } },
    ],
  ])("a PDB %s holds nothing", async (_, web, patch) => {
    expect(evicted(await (await deleted([web, pdb("web", 0, patch)])).run(SECOND))).toEqual(["web"]);
  });

  test("an eviction that the API server refuses is named and tried again", async () => {
    const story = await (await deleted([on("web")])).run(MINUTE, { until: "EvictPod" });
    story.answer("EvictPod", { result: "failed", code: "DisruptionBudget" }).tick();
    expect(holdOf(story)).toMatchObject({ kind: "CallFailed", code: "DisruptionBudget" });
    expect(evicted(await story.run(SECOND))).toEqual(["web", "web"]);
  });
});

describe("with a terminationGracePeriod", () => {
  const blocked = [
    on("guarded", { terminationGracePeriodSeconds: 120 }),
    pdb("guarded", 0),
    on("precious", protectedBy("true")),
  ];

  test("each pod is deleted at the deadline less its own grace period, and the instance goes at the deadline", async () => {
    const story = await (await deleted(blocked, { gracePeriod: "10m" })).run(HOUR);
    expect(story.issued("EvictPod", "DeletePod")).toMatchObject([
      { type: "DeletePod", pod: { name: "guarded" }, atMs: NINE + 8 * MINUTE, gracePeriodSeconds: 120 },
      { type: "DeletePod", pod: { name: "precious" }, atMs: NINE + 9.5 * MINUTE, gracePeriodSeconds: 30 },
    ]);
    expect(terminations(story)[0] - NINE).toBeGreaterThanOrEqual(10 * MINUTE);
    expect(terminations(story)[0] - NINE).toBeLessThan(10 * MINUTE + 5 * SECOND);
  });

  test("a deadline on the claim that has passed leaves each pod one second", async () => {
    const story = await deleted(blocked, { gracePeriod: "10m" });
    const annotations = { "karpenter.sh/nodeclaim-termination-timestamp": iso(YESTERDAY) };
    await story.patch("NodeClaim", "claim-a", { metadata: { annotations } }).run(MINUTE);
    expect(story.issued("DeletePod").map(({ gracePeriodSeconds }) => gracePeriodSeconds)).toEqual([1, 1]);
  });

  test("the deadline also ends the wait for volumes", async () => {
    const story = await (await deleted(attachedVolume("data", "a"), { gracePeriod: "10m" })).run(9 * MINUTE);
    expect(terminations(story)).toEqual([]);
    expect(terminations(await story.run(2 * MINUTE))).toHaveLength(1);
  });
});

test("waits for a volume to detach, however long that takes", async () => {
  const story = await (await deleted([on("db", MOUNTS), attachedVolume("data", "a")])).run(10 * SECOND);
  await story.remove("Pod", "db").run(HOUR);
  expect(holdOf(story)).toEqual({ kind: "VolumesAttached", volumes: { names: ["pv-data"], count: 1 } });
  expect(terminations(story)).toEqual([]);
  expect(terminations(await story.remove("VolumeAttachment", "data").run(SECOND))).toHaveLength(1);
});

test("does not wait for the volume of a pod that stays", async () => {
  const story = await deleted([
    on("agent", { owner: "DaemonSet", ...TOLERANT, ...MOUNTS }),
    attachedVolume("data", "a"),
  ]);
  expect(terminations(await story.run(MINUTE))).toHaveLength(1);
});
