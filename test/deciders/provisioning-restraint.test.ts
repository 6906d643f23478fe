import { describe, expect, test } from "vitest";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import {
  among,
  bareClaim,
  bind,
  boot,
  buyer,
  finishShutdowns,
  pending,
  planned,
  podVerdict,
  removals,
  running,
  shop,
  TYPE,
} from "../support/launching.ts";
import { machine, NINE, pod } from "../support/story.ts";

const LARGE = ["m6i.large"];
const typesOf = (story) => running(story).map(({ instanceType }) => instanceType);

describe("limits", () => {
  const limited = (limits, options = {}) => buyer({ types: LARGE, spec: { limits }, ...options });

  test.each([{ cpu: "6" }, { nodes: "3" }, { memory: "25Gi" }])(
    "%j holds across passes, with launches in flight",
    async (limits) => {
      const story = shop(limited(limits), machine("a"), pod("full", { on: "a", cpu: "2" }));
      for (const [app, held] of [
        ["a", "CreateClaim"],
        ["b", "LaunchInstance"],
        ["c", "RecordLaunch"],
        ["d", ""],
      ])
        await story.put(pending(1, { app })).run(3 * SECOND, { except: [held] });
      expect([planned(story).length, running(story).length]).toEqual([2, 3]);
      expect(podVerdict(story, "d-0").reason.pools[0].rejection.kind).toBe("LimitReached");
    },
  );

  test("what a limit cuts off goes to the pool of lower weight", async () => {
    const first = buyer({ name: "first", types: LARGE, spec: { weight: 50, limits: { cpu: "2" } } });
    const story = await shop(buyer({ types: LARGE }), first, pending(2)).run(5 * SECOND);
    expect(
      planned(story)
        .map(({ pool }) => pool)
        .sort(),
    ).toEqual(["default", "first"]);
  });

  test("a limit lowered before the launch is sent stops it", async () => {
    const story = await shop(limited({ cpu: "2" }), pending(1)).run(SECOND, { until: "CreateClaim" });
    await story.patch("NodePool", "default", { spec: { limits: { cpu: "1" } } }).run(5 * SECOND);
    expect([story.launch.fleets, story.kube.all("NodeClaim")]).toEqual([[], []]);
  });

  test("claims that a user made are launched only as far as the limit allows", async () => {
    const story = await shop(
      limited({ cpu: "5" }, { types: undefined }),
      ["a", "b", "c"].map((name) => bareClaim(name, { requirements: [among(TYPE, "m6i.large", "m6i.2xlarge")] })),
    ).run(5 * SECOND);
    expect(typesOf(story)).toEqual(["m6i.large", "m6i.large"]);
    expect(story.verdict("claim-c", "NodeClaim").reason.waitingFor).toBe("room within its pool's limits");
  });
});

describe("surplus", () => {
  test("a launch whose pod is gone is cancelled before it has an instance", async () => {
    const story = await shop(buyer(), pending(1)).run(2 * SECOND, { except: ["CreateLaunchTemplate"] });
    await story.remove("Pod", "web-0").run(15 * SECOND, { except: ["CreateLaunchTemplate"] });
    await story.run(5 * SECOND);
    expect([story.launch.fleets, story.kube.all("NodeClaim"), story.state.launches.size]).toEqual([[], [], 0]);
  });

  test("or is terminated while it boots, unless a pod comes in time to use it", async () => {
    const story = await shop(buyer(), pending(1)).run(5 * SECOND);
    await story.remove("Pod", "web-0").run(8 * SECOND);
    await story.put(pending(1, { app: "next" })).run(MINUTE);
    expect([planned(story).length, removals(story)]).toEqual([1, []]);
    await finishShutdowns(await story.remove("Pod", "next-0").run(12 * SECOND));
    expect(removals(story)).toMatchObject([{ kind: "Unused", source: "launch" }]);
    expect([running(story), story.kube.all("NodeClaim"), story.state.breakers.size]).toEqual([[], [], 0]);
  });

  test("a node that was never used goes a minute after it is initialized, and a used one stays", async () => {
    const story = await shop(buyer({ types: LARGE }), pending(2)).run(5 * SECOND);
    await boot(boot(story, "new1"), "new2").run(2 * SECOND);
    await bind(story, "web-0", "new1")
      .remove("Pod", "web-0")
      .remove("Pod", "web-1")
      .run(55 * SECOND);
    expect(removals(story)).toEqual([]);
    await story.run(30 * SECOND);
    expect(running(story).map(({ id }) => id)).toEqual(["i-new1"]);
  });

  test.each([
    { consolidateAfter: "Never" },
    { annotations: { "kerf.dev/unused-after": "Never" } },
    { annotations: { "kerf.dev/empty-after": "Never" } },
  ])("%j keeps it, booting and after", async (options) => {
    const story = await shop(buyer(options), pending(1)).run(5 * SECOND);
    await story.remove("Pod", "web-0").run(2 * MINUTE);
    await boot(story, "new1").run(5 * MINUTE);
    expect(removals(story)).toEqual([]);
  });
});

describe("pods that launches cannot help", () => {
  test("one that nothing holds gets a verdict and one Event, and delays no other", async () => {
    const story = await shop(buyer(), pod("giant", { cpu: "100", atMs: NINE }), pending(1)).run(5 * MINUTE);
    expect(story.issued("Provision")).toMatchObject([{ atMs: NINE, launch: [{ pods: ["default/web-0"] }] }]);
    expect(podVerdict(story, "giant").reason).toMatchObject({
      kind: "NoInstanceType",
      pools: [{ pool: "default", rejection: { kind: "InsufficientResource" } }],
    });
    const events = story.kube.all("Event").filter(({ involvedObject }) => involvedObject.kind === "Pod");
    expect(events).toMatchObject([{ type: "Warning", involvedObject: { name: "giant" } }]);
  });

  test("one that stays pending causes three launches, and then one after a long rest", async () => {
    const story = await shop(buyer(), pending(1)).run(5 * SECOND);
    for (const name of ["new1", "new2", "new3"]) await finishShutdowns(await boot(story, name).run(3 * MINUTE));
    await story.run(20 * MINUTE);
    expect([planned(story).length, running(story)]).toEqual([3, []]);
    expect(podVerdict(story, "web-0").reason).toMatchObject({ kind: "LaunchesDidNotHelp", launches: 3 });
    await story.run(10 * MINUTE);
    expect(planned(story)).toHaveLength(4);
  });
});
