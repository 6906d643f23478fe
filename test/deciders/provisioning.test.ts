import { describe, expect, test } from "vitest";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { boot, buyer, pending, planned, podVerdict, removals, running, shop, ZONES } from "../support/launching.ts";
import { condition, machine, manifest, NINE, pod } from "../support/story.ts";

const LARGE = ["m6i.large"];
const RESERVED = "kerf.dev/reserved";
const CNI = { key: "cni", effect: "NoSchedule" };

describe("batching", () => {
  test("pods that arrive within a second of each other share a node", async () => {
    const story = await shop(buyer(), pod("a", { atMs: NINE })).run(900);
    expect(podVerdict(story, "a").reason.kind).toBe("Batching");
    await story
      .at(NINE + 999)
      .put(pod("b", { atMs: NINE + SECOND }))
      .run(5 * SECOND);
    expect(planned(story).map(({ pods }) => pods)).toEqual([["default/a", "default/b"]]);
    expect(story.issued("Provision")[0].atMs).toBeLessThan(NINE + 2300);
  });

  test("a steady trickle is cut off after ten seconds", async () => {
    const story = shop(buyer());
    for (let second = 0; second < 12; second++) {
      story
        .at(NINE + second * SECOND)
        .put(pod(`p${second}`, { atMs: story.nowMs }))
        .tick();
    }
    expect(story.issued("Provision").map(({ atMs }) => atMs)).toEqual([NINE + 10 * SECOND]);
  });
});

describe("nothing is bought twice", () => {
  test("at any stage of a launch, nor after a restart", async () => {
    const story = shop(buyer({ types: LARGE, template: { startupTaints: [CNI] } }), pending(1));
    for (const held of ["CreateClaim", "LaunchInstance", "RecordLaunch"])
      await story.run(5 * SECOND, { except: [held] });
    await story.restart().run(MINUTE);
    await boot(story, "new1", { ready: false }).run(MINUTE);
    expect(planned(story)).toHaveLength(1);
    expect(running(story)).toHaveLength(1);
    expect(podVerdict(story, "web-0").reason).toMatchObject({ kind: "Provisioning", claim: planned(story)[0].claim });
  });

  test("a later pod takes the room left on a booting node, and only the rest is bought", async () => {
    const story = await shop(buyer({ types: LARGE }), pending(1)).run(5 * SECOND);
    await story.put(pod("small"), pod("big", { cpu: "1800m" })).run(5 * SECOND);
    expect(planned(story).map(({ pods }) => pods)).toEqual([["default/web-0"], ["default/big"]]);
    expect(podVerdict(story, "small").reason.kind).toBe("Provisioning");
  });

  test("a pod that fits a running node buys none, and alerts if the scheduler never agrees", async () => {
    const story = await shop(buyer(), machine("a"), pod("kept", { on: "a" }), pending(1)).run(3 * MINUTE);
    expect(planned(story)).toEqual([]);
    expect(podVerdict(story, "web-0").reason).toEqual({ kind: "FitsNode", node: "a", overdue: true });
  });

  test("a node that is stuck starting and cannot be removed stops counting at its deadline", async () => {
    const story = await shop(buyer({ types: LARGE, template: { startupTaints: [CNI] } }), pending(1)).run(5 * SECOND);
    await boot(story, "new1")
      .put(pod("tolerant", { on: "new1" }))
      .run(29 * MINUTE);
    expect(planned(story)).toHaveLength(1);
    await story.run(2 * MINUTE);
    expect([planned(story).length, removals(story)]).toEqual([2, []]);
  });
});

describe("steering", () => {
  test("a new node stays closed until it is ready, and its own pods are nominated before it opens", async () => {
    const story = await shop(buyer({ types: LARGE }), pending(2)).run(5 * SECOND);
    await boot(story, "new1", { ready: false }).run(5 * SECOND);
    expect(story.taints("new1")).toEqual([RESERVED]);
    await story
      .patch("Node", "new1", { status: { conditions: [condition("Ready", "True", story.nowMs)] } })
      .run(20 * SECOND);
    expect(story.taints("new1")).toEqual([]);
    expect(story.kube.all("Pod").map(({ status }) => status.nominatedNodeName)).toEqual(["new1", undefined]);
    await story.run(MINUTE);
    expect(planned(story)).toHaveLength(2);
  });

  test("nodes bought together open together, but do not wait long for a straggler", async () => {
    const story = await shop(buyer({ types: LARGE }), pending(3)).run(5 * SECOND);
    await boot(story, "new1").run(15 * SECOND);
    expect(story.taints("new1")).toEqual([RESERVED]);
    await boot(story, "new2").run(6 * SECOND);
    expect([story.taints("new1"), story.taints("new2")]).toEqual([[], [RESERVED]]);
    await boot(story, "new3").run(2 * SECOND);
    expect([story.taints("new2"), story.taints("new3")]).toEqual([[], []]);
  });

  test.each([
    [3, [RESERVED]],
    [8, []],
  ])("a node waits for one that was bought %d s later only if they are of one wave", async (seconds, taints) => {
    const story = await shop(buyer({ types: LARGE }), pending(1)).run(seconds * SECOND);
    await story.put(pod("late", { cpu: "1800m" })).run(5 * SECOND);
    expect(planned(story)).toHaveLength(2);
    await boot(story, "new1").run(5 * SECOND);
    expect(story.taints("new1")).toEqual(taints);
  });

  test("no node is reserved against a DaemonSet that starts it", async () => {
    const tolerations = [{ key: "node.kubernetes.io/not-ready", operator: "Exists" }];
    const agent = manifest("apps/v1", "DaemonSet", "cni", {
      metadata: { namespace: "default" },
      spec: { template: { spec: { tolerations, containers: [{ name: "main" }] } } },
    });
    const story = await shop(buyer({ types: LARGE }), agent, pending(2)).run(5 * SECOND);
    await boot(story, "new1", { ready: false }).run(5 * SECOND);
    expect(story.taints("new1")).toEqual([]);
  });

  test("a node that stays unready is opened after a minute", async () => {
    const story = await shop(buyer({ types: LARGE }), pending(2)).run(5 * SECOND);
    await boot(story, "new1", { ready: false }).run(61 * SECOND);
    expect(story.taints("new1")).toEqual([]);
  });

  test("a pod that lost its place waits for the wave to land, and holds up no other", async () => {
    const story = await shop(buyer({ types: LARGE }), pending(1)).run(5 * SECOND);
    await boot(story, "new1", { ready: false }).run(2 * SECOND);
    await story.put(pod("thief", { on: "new1", cpu: "1" }), pod("other", { cpu: "1800m" })).run(2 * SECOND);
    expect(planned(story).map(({ pods }) => pods)).toEqual([["default/web-0"], ["default/other"]]);
    await story.patch("Node", "new1", { status: { conditions: [{ type: "Ready", status: "True" }] } }).run(10 * SECOND);
    expect(planned(story).at(-1).pods).toEqual(["default/web-0"]);
  });

  test("on-demand nodes keep the planned zones, though EC2 favours one", async () => {
    const story = await shop(buyer({ types: LARGE }), pending(3)).run(5 * SECOND);
    expect(
      running(story)
        .map(({ zone }) => zone)
        .sort(),
    ).toEqual(ZONES);
  });

  test("a spot request names every zone and several types", async () => {
    const story = await shop(buyer({ capacityTypes: ["spot"] }), pending(1)).run(5 * SECOND);
    const choices = story.launch.fleets[0].templates.flatMap(({ choices }) => choices);
    expect(choices.slice(0, 2)).toEqual(
      ["m6i.large", "m6a.large"].map((instanceType) => ({ instanceType, zones: ZONES })),
    );
  });
});
