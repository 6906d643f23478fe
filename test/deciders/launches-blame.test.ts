import { describe, expect, test } from "vitest";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { refusal } from "../support/clients.ts";
import { bareClaim, bind, boot, buyer, finishShutdowns, pending, planned } from "../support/launching.ts";
import { podVerdict, removals, running, shop, TYPE, ZONE_LABEL } from "../support/launching.ts";
import { iso, machine, NINE, pod } from "../support/story.ts";

const ENI = "vpc.amazonaws.com/pod-eni";
const plannedFor = (story, name) => planned(story).filter(({ pods }) => pods.includes(`default/${name}`));
const asking = (name, spec, cpu = "1500m") => pod(name, { cpu, atMs: NINE - MINUTE }, { spec });
const requesting = (name, requests) => asking(name, { containers: [{ name: "main", resources: { requests } }] });
const obstacleOf = (story, name) => podVerdict(story, name).reason.pools[0].obstacle;
const wait = async (story, minutes) => finishShutdowns(await story.run(minutes * MINUTE));

describe("nodes that never join", () => {
  test.each([
    ["type", asking("odd", { nodeSelector: { [TYPE]: "m6i.xlarge" } })],
    ["zone", asking("odd", { nodeSelector: { [ZONE_LABEL]: "us-east-1a" } })],
    ["size", asking("odd", {}, "7")],
  ])("rest only the %s that a pod asked for, which is then tried alone", async (_, odd) => {
    const story = await wait(shop(buyer(), odd), 31);
    expect([plannedFor(story, "odd").length, obstacleOf(story, "odd").kind]).toEqual([2, "LaunchBreaker"]);
    await story.put(pending(1)).run(5 * SECOND);
    await bind(await boot(story, "new3").run(5 * SECOND), "web-0", "new3").run(3 * MINUTE);
    expect([plannedFor(story, "web-0").length, plannedFor(story, "odd").length]).toEqual([1, 2]);

    await story.run(2 * MINUTE);
    await story.put(pending(1, { app: "late" })).run(5 * SECOND);
    expect([plannedFor(story, "odd").length, plannedFor(story, "late-0").length]).toEqual([3, 1]);
    await boot(story, "new4").run(30 * SECOND);
    expect(story.state.breakers.size).toBe(0);
  });

  test("a pod that shared the first is planned apart from the one that chose it", async () => {
    const story = await wait(shop(buyer(), asking("odd", { nodeSelector: { [TYPE]: "m6i.xlarge" } }), pending(1)), 16);
    expect(planned(story).map(({ pods }) => pods.join())).toEqual([
      "default/odd,default/web-0",
      "default/web-0",
      "default/odd",
    ]);
  });

  test("launches that EC2 refuses are blamed in the same way", async () => {
    const story = shop(buyer(), asking("odd", { nodeSelector: { [TYPE]: "m6i.xlarge" } }));
    story.launch.faults = Array(99).fill({ error: refusal("UnauthorizedOperation") });
    await story.run(11 * MINUTE);
    story.launch.faults = [];
    await story.put(pending(1)).run(5 * SECOND);
    expect([running(story).length, obstacleOf(story, "odd").kind]).toEqual([1, "LaunchBreaker"]);
  });

  test("a pod that asks for a label value that no claim can bear causes no launch", async () => {
    const matchExpressions = [{ key: "team", operator: "In", values: ["a b"] }];
    const affinity = {
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] } },
    };
    const pool = buyer({ template: { requirements: [{ key: "team", operator: "Exists" }] } });
    const story = await shop(pool, asking("odd", { affinity }), pending(1)).run(5 * SECOND);
    expect(planned(story).map(({ pods }) => pods)).toEqual([["default/web-0"]]);
    expect(podVerdict(story, "odd").reason.kind).toBe("NoInstanceType");
  });

  test("a pool that is broken for all still rests, whatever else its pods ask", async () => {
    const story = shop(buyer(), asking("odd", { nodeSelector: { [TYPE]: "m6i.xlarge" } }), pending(1));
    for (let minutes = 0; minutes < 240; minutes += 5) await wait(story, 5);
    expect(story.state.breakers.get("default").failures).toBeGreaterThan(2);
    expect(planned(story).length).toBeLessThan(14);
  });

  test("claims that a user wrote rest nothing", async () => {
    const story = await wait(shop(buyer(), bareClaim("a"), bareClaim("b")), 16);
    await story.put(pending(1)).run(5 * SECOND);
    expect([removals(story).length, planned(story).length]).toEqual([2, 1]);
  });

  test("a trial that is overdue and in use counts as failed, and does not hold its pool for ever", async () => {
    const template = { startupTaints: [{ key: "cni", effect: "NoSchedule" }] };
    const story = await wait(shop(buyer({ types: ["m6i.large"], template }), pending(2)), 21);
    await bind(await boot(story, "new3").run(5 * SECOND), "web-0", "new3").run(35 * MINUTE);
    expect([planned(story).length, story.state.breakers.get("default").failures]).toEqual([3, 3]);
    await story.run(10 * MINUTE);
    expect(planned(story)).toHaveLength(4);
  });
});

describe("a device that never appears", () => {
  const needy = (name) => requesting(name, { cpu: "1500m", [ENI]: "1" });
  const bootBare = (story, name) => boot(story, name).patch("Node", name, { status: { allocatable: { [ENI]: null } } });
  async function missedTwice(...more) {
    const pool = buyer({ types: ["m6i.large"], spec: { weight: 50 } });
    const story = await shop(pool, needy("a"), needy("b"), more).run(5 * SECOND);
    return wait(bootBare(bootBare(story, "new1"), "new2"), 31);
  }

  test("stops launches for the pods that ask for it, new ones too, and then tries one", async () => {
    const story = await missedTwice();
    expect(removals(story)).toMatchObject(Array(2).fill({ kind: "NeverReady", ask: { resource: ENI } }));
    await story.put(needy("c")).run(10 * MINUTE);
    expect([running(story), obstacleOf(story, "c").detail]).toEqual([[], expect.stringContaining(ENI)]);
    await story.run(10 * MINUTE);
    expect(running(story)).toHaveLength(1);
    await boot(story, "new3").run(30 * SECOND);
    expect(running(story)).toHaveLength(3);
  });

  test("stops none for other pods", async () => {
    const story = await (await missedTwice()).put(pending(3)).run(5 * SECOND);
    expect(running(story)).toHaveLength(3);
  });

  test("sends its pods to another pool", async () => {
    const story = await missedTwice(buyer({ name: "spare", types: ["m6i.large"] }));
    expect(planned(story).map(({ pool }) => pool)).toEqual(["default", "default", "spare", "spare"]);
  });

  test("leaves a node that others use as an ordinary one, which goes once it is empty", async () => {
    const story = await shop(buyer({ consolidateAfter: "0s" }), needy("a")).run(5 * SECOND);
    await bootBare(story, "new1")
      .put(pod("guest", { on: "new1" }))
      .run(31 * MINUTE);
    expect(story.kube.find("Node", "new1").metadata.labels["karpenter.sh/initialized"]).toBe("true");
    await story.remove("Pod", "guest").remove("Pod", "a").run(MINUTE);
    expect(running(story)).toEqual([]);
  });
});

describe("a pod that stays pending while others land on its nodes", () => {
  async function launchesAfter(rounds, { cpu, priority, afterMs = 2 * SECOND }) {
    const story = await shop(buyer({ types: ["m6i.large"] }), asking("web", {}, "1800m")).run(5 * SECOND);
    for (let round = 1; round <= rounds && planned(story).length === round; round++) {
      await boot(story, `new${round}`).run(afterMs);
      await story.put(pod(`other-${round}`, { on: `new${round}`, cpu }, { spec: { priority } })).run(30 * SECOND);
    }
    return planned(story).length;
  }

  test.each([
    ["as large as it", 21, { cpu: "1500m", priority: 1000 }],
    ["small, and of higher priority", 13, { cpu: "200m", priority: 1000 }],
    ["small, and of its own priority", 3, { cpu: "200m", priority: 0 }],
    ["of lower priority", 3, { cpu: "1500m", priority: -1 }],
    ["later than the scheduler's refusal", 3, { cpu: "1500m", priority: 1000, afterMs: MINUTE }],
  ])("where they are %s, 20 rounds buy %i nodes", async (_, launches, others) => {
    expect(await launchesAfter(20, others)).toBe(launches);
  });
});

test("a pod waits only three minutes for a victim of preemption that does not leave", async () => {
  const victim = pod("victim", { on: "a", cpu: "2" }, { metadata: { deletionTimestamp: iso(NINE + 30 * SECOND) } });
  const urgent = pod("urgent", { cpu: "1" }, { spec: { priority: 1000 }, status: { nominatedNodeName: "a" } });
  const story = await shop(buyer(), machine("a"), victim, urgent).run(2.9 * MINUTE);
  expect(planned(story)).toEqual([]);
  await story.run(0.2 * MINUTE);
  expect(plannedFor(story, "urgent")).toHaveLength(1);
});
