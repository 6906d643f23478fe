/** Evidence against a node that has an innocent reading. */
import { describe, expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../schemas/values/time.ts";
import { disrupted, report, silence, timesOf } from "../support/health.ts";
import { event, iso, machine, NINE, node, pdb, pod, pool, Story } from "../support/story.ts";

const GPU = "AcceleratedHardwareReady";
const NOTHING_TO_BUY = event("WatchLost", { source: "Catalog", cause: "denied" });
const names = (count) => Array.from({ length: count }, (_, index) => `n${index}`);
const occupied = (name) => [machine(name), pod(name, { on: name })];
const fleet = (count, annotations = {}) =>
  new Story([pool({ annotations }), names(count).map(occupied), NOTHING_TO_BUY]);
const revive = (story, ...nodes) => nodes.reduce((_, name) => report(story, name, "Ready", "True"), story);
const minutesOf = (story, type) => timesOf(story, type).map((atMs) => Math.floor((atMs - NINE) / MINUTE));

/** Silent for ten seconds at the end of each four minutes. */
async function blip(story, times, ...nodes) {
  for (let count = 0; count < times; count++) {
    await story.run(4 * MINUTE - 10 * SECOND * nodes.length);
    for (const name of nodes) revive(await silence(story, name).run(10 * SECOND), name);
  }
  return story;
}

describe("nodes that fail together", () => {
  test("are repaired in turns that double, after twice the usual wait", async () => {
    const story = await silence(fleet(80), ...names(7)).run(HOUR);
    expect(minutesOf(story, "Disrupt")).toEqual([20, 35, 35, 50, 50, 50, 50]);
  });

  test("lose no second node until one beside them is Ready", async () => {
    const story = await silence(fleet(2), "n0", "n1").run(HOUR);
    expect([disrupted(story), story.verdict("n1").reason.because]).toEqual([["n0 Unhealthy"], "turn"]);
    expect(disrupted(await story.put(machine("new")).run(SECOND))).toContain("n1 Unhealthy");
  });

  test("count a node that is not Kerf's", async () => {
    const foreign = { metadata: { finalizers: null, labels: { "karpenter.sh/nodepool": null } } };
    const story = fleet(1).put(node("n1", {}, foreign));
    await silence(story, "n0", "n1").run(15 * MINUTE);
    expect([story.verdict("n0").reason.kind, story.verdict("n1").reason.kind]).toEqual(["Outage", "NotManaged"]);
  });

  test("are one outage though it spread slowly", async () => {
    const story = fleet(5);
    for (const name of names(5)) await silence(story, name).run(3 * MINUTE);
    await story.run(10 * MINUTE);
    for (const name of names(5)) await revive(story, name).run(4 * MINUTE);
    expect(disrupted(story)).toEqual([]);
  });

  test("are spared if one stumbles as it returns", async () => {
    const story = await silence(fleet(5), ...names(5)).run(15 * MINUTE);
    await report(revive(story, ...names(4)), "n4", "Ready", "False").run(MINUTE);
    await revive(story, "n4").run(MINUTE);
    await silence(story, "n0").run(MINUTE);
    expect(disrupted(await revive(story, "n0").run(HOUR))).toEqual([]);
  });

  test("are spared as they recover from a fault that an agent reports", async () => {
    const story = fleet(5);
    for (const name of names(5)) report(story, name, GPU, "False");
    await story.run(15 * MINUTE);
    for (const name of names(5)) await report(story, name, GPU, "True").run(MINUTE);
    expect(disrupted(story)).toEqual([]);
  });

  test.each([2, 5])("are spared when %i blip in step", async (count) => {
    expect(disrupted(await blip(fleet(count), 5, ...names(count)))).toEqual([]);
  });

  test("hold a repair that had begun before their outage", async () => {
    const story = await report(fleet(4), "n0", GPU, "False").run(10 * MINUTE, { until: "Disrupt" });
    await silence(story, ...names(4)).run(HOUR);
    expect([story.verdict("n0").progress.hold.kind, story.issued("TerminateInstance")]).toEqual(["RepairBreaker", []]);
  });

  test("give way to kerf.dev/repair: now, which frees only the node that has it", async () => {
    const story = await silence(fleet(2), "n0", "n1").run(11 * MINUTE);
    await story.patch("Node", "n1", { metadata: { annotations: { "kerf.dev/repair": "now" } } }).run(5 * SECOND);
    expect(story.issued("TerminateInstance")).toMatchObject([{ instanceId: "i-n1", dead: true }]);
  });
});

describe("a lone dead node", () => {
  test("is not held by a neighbour that blips", async () => {
    const story = await blip(silence(fleet(10), "n0"), 3, "n1");
    expect(minutesOf(story, "TerminateInstance")).toEqual([10]);
  });

  test("is not held by a neighbour that reboots meanwhile", async () => {
    const story = await silence(fleet(10), "n0").run(6 * MINUTE);
    await silence(story, "n1").run(3 * MINUTE);
    expect(minutesOf(await revive(story, "n1").run(5 * MINUTE), "TerminateInstance")).toEqual([10]);
  });

  test("is not held by one that died long before", async () => {
    const story = fleet(10).patch("Node", "n1", { metadata: { annotations: { "kerf.dev/repair": "off" } } });
    await silence(story, "n1").run(30 * MINUTE);
    expect(minutesOf(await silence(story, "n0").run(15 * MINUTE), "TerminateInstance")).toEqual([40]);
  });

  test("gets a minute to be heard once Kerf can see the cluster again", async () => {
    const story = await silence(fleet(1), "n0").run(MINUTE);
    await story.put(event("WatchLost", { source: "Node", cause: "timeout" })).run(14 * MINUTE);
    await story.put(event("WatchSynced", { source: "Node" })).run(5 * MINUTE);
    expect(minutesOf(story, "Disrupt")).toEqual([16]);
  });

  test("is not dead at once because Kerf's clock is ahead", async () => {
    const story = await fleet(1).run(20 * MINUTE);
    await report(story, "n0", "Ready", "Unknown", { lastTransitionTime: iso(NINE) }).run(15 * MINUTE);
    expect(minutesOf(story, "TerminateInstance")).toEqual([29]);
  });

  test("is dead after two minutes if EC2 says that it is impaired", async () => {
    const impaired = [{ check: "SystemStatusCheck", sinceMs: NINE }];
    const story = silence(fleet(1), "n0").put(event("InstanceStatusObserved", { id: "i-n0", impaired, events: [] }));
    expect(minutesOf(await story.run(5 * MINUTE), "TerminateInstance")).toEqual([2]);
  });
});

describe("a node that blips", () => {
  const blipping = () => blip(fleet(1).put(pdb("n0", 0)), 4, "n0");

  test("keeps its pods until there is room, though Kubernetes has marked them unready", async () => {
    const story = await blipping();
    await story.patch("Pod", "n0", { status: { conditions: [{ type: "Ready", status: "False" }] } }).run(MINUTE);
    expect([story.verdict("n0").progress.hold.kind, story.issued("BeginDrain")]).toEqual(["AwaitingRoom", []]);
    expect(minutesOf(await story.put(machine("new")).run(SECOND), "BeginDrain")).toEqual([17]);
  });

  test("under a repair for another fault is neither dead nor drained without room", async () => {
    const story = await report(fleet(1), "n0", GPU, "False").run(11 * MINUTE);
    silence(story, "n0").patch("Pod", "n0", { status: { conditions: [{ type: "Ready", status: "False" }] } });
    await revive(await story.run(MINUTE), "n0").run(MINUTE);
    expect(story.issued("BeginDrain", "TerminateInstance")).toEqual([]);
  });

  test("is let off if its clock resets before there is room", async () => {
    const story = await (await blipping()).run(6 * MINUTE);
    expect([story.issued("RollBackRemoval").length, story.taints("n0")]).toEqual([1, []]);
  });

  test("is dead only after an unbroken silence of the whole tolerated time", async () => {
    const story = await silence(await blipping(), "n0").run(9 * MINUTE);
    expect(story.verdict("n0").progress.hold).toMatchObject({ kind: "Silent", untilMs: NINE + 26 * MINUTE });
    expect(minutesOf(await story.run(2 * MINUTE), "TerminateInstance")).toEqual([26]);
  });

  test("loses none of its drain to a silence", async () => {
    const story = await (await blipping()).put(occupied("new")).run(30 * SECOND);
    await silence(story, "n0").run(5 * MINUTE);
    await revive(story, "n0").run(80 * SECOND);
    expect(story.issued("DeletePod")[0]).toMatchObject({ atMs: NINE + 22.5 * MINUTE, gracePeriodSeconds: 30 });
    expect(story.issued("TerminateInstance")).toEqual([]);
  });
});
