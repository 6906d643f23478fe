import { describe, expect, test } from "vitest";
import { CallError } from "../../clients/call-error.ts";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { refusal } from "../support/clients.ts";
import {
  among,
  bareClaim,
  bind,
  boot,
  buyer,
  finishShutdowns,
  pending,
  planned,
  removals,
  resolveClass,
  running,
  shop,
  TYPE,
  withLogLost,
  ZONE_LABEL,
} from "../support/launching.ts";
import { claim, condition, FINALIZER, instance, machine, NINE, node } from "../support/story.ts";

const CNI = { key: "cni", effect: "NoSchedule" };
const TIMEOUT = new CallError("unknown", "Timeout", "No answer");
const onePod = (options = {}) => shop(buyer(options), pending(1));
const launched = (options = {}) => onePod(options).run(5 * SECOND);
const claimsIn = (story) => story.kube.all("NodeClaim");
const tokensOf = (story) => story.launch.fleets.map(({ clientToken }) => clientToken.split("-").at(-1));
const statusOf = ({ status }, type) => status.conditions.find((held) => held.type === type)?.status;
const poolIn = (story) => story.kube.find("NodePool", "default");

/** EC2 launches, does not list the instance yet, and its answer is lost. */
async function unanswered(...laterFaults) {
  const story = onePod();
  Object.assign(story.launch, { lags: true, faults: [{ lands: true, error: TIMEOUT }, ...laterFaults] });
  await story.run(5 * SECOND, { until: "LaunchInstance" });
  await story.act();
  return story;
}

describe("a claim's life", () => {
  test("it is launched, registered and initialized, and the pool counts it", async () => {
    const story = await launched({ template: { taints: [{ key: "team", effect: "PreferNoSchedule" }] } });
    expect(claimsIn(story)).toMatchObject([
      {
        metadata: { labels: { [TYPE]: "m6i.large", [ZONE_LABEL]: "us-east-1a" }, finalizers: [FINALIZER] },
        status: { providerID: "aws:///us-east-1a/i-new1", imageID: "ami-1", capacity: { cpu: "2" } },
      },
    ]);
    await bind(await boot(story, "new1").run(2 * SECOND), "web-0", "new1").run(20 * SECOND);
    const stages = ["Launched", "Registered", "Initialized", "Ready"];
    expect(stages.map((stage) => statusOf(claimsIn(story)[0], stage))).toEqual(stages.map(() => "True"));
    expect(story.kube.find("Node", "new1").metadata).toMatchObject({
      labels: { "karpenter.sh/nodepool": "default", "karpenter.sh/initialized": "true" },
      finalizers: [FINALIZER],
    });
    expect(story.taints("new1")).toEqual(["team"]);
    expect(poolIn(story).status).toMatchObject({ nodes: 1, resources: { cpu: "2", nodes: "1" } });
    expect(statusOf(poolIn(story), "Ready")).toBe("True");

    const said = story.commands.length;
    await story.run(5 * MINUTE);
    expect(story.commands.slice(said)).toEqual([]);
  });

  test("a startup taint that was removed never comes back", async () => {
    const story = boot(await launched({ template: { startupTaints: [CNI] } }), "new1");
    await story.run(SECOND, { until: "RegisterNode" });
    await story.patch("Node", "new1", { spec: { taints: [] } }).run(5 * SECOND);
    expect([story.taints("new1"), statusOf(claimsIn(story)[0], "Initialized")]).toEqual([[], "True"]);
  });

  test("the Name tag is asked for again after a failure, and holds nothing up", async () => {
    const story = await launched();
    const { tagInstance } = story.launch;
    story.launch.tagInstance = () => Promise.reject(TIMEOUT);
    await boot(story, "new1").run(5 * SECOND);
    expect(story.state.launches.size).toBe(0);
    story.launch.tagInstance = tagInstance;
    await story.run(30 * SECOND);
    expect(running(story)[0].tags.Name).toBe("new1");
  });

  test("a launch template is deleted once unused, and made again when needed", async () => {
    const story = await launched();
    await bind(boot(story, "new1"), "web-0", "new1").run(9 * MINUTE);
    expect(story.launch.templates.size).toBe(1);
    await story.run(2 * MINUTE);
    expect(story.launch.templates.size).toBe(0);
    await story.put(pending(1, { app: "next" })).run(5 * SECOND);
    expect(running(story)).toHaveLength(2);
  });
});

describe("attempts", () => {
  test("an unknown outcome is sent again unchanged, even after the class is edited", async () => {
    const story = await unanswered();
    await resolveClass(story.patch("EC2NodeClass", "default", { spec: { tags: { a: "b" } } })).run(5 * SECOND);
    expect(tokensOf(story)).toEqual(["1", "1"]);
    expect([story.launch.unlisted.length, claimsIn(story)[0].status.providerID]).toEqual([
      1,
      "aws:///us-east-1a/i-new1",
    ]);
  });

  test.each(["UnauthorizedOperation", "InvalidLaunchTemplateName.NotFoundException"])(
    "%s for the second send says nothing of the first",
    async (code) => {
      const story = await (await unanswered({ error: refusal(code) })).run(30 * SECOND);
      expect([tokensOf(story), story.launch.unlisted.length]).toEqual([["1", "1", "1"], 1]);
    },
  );

  test("a zone that is sold out gives way at once to the same type in another, and is avoided for a while", async () => {
    const story = onePod();
    story.launch.hasCapacity = ({ instanceType, zone }) => instanceType !== "m6i.large" || zone !== "us-east-1a";
    await story.run(5 * SECOND);
    const [first, second] = story.launch.fleets;
    expect([tokensOf(story), second.atMs - first.atMs <= SECOND]).toEqual([["1", "2"], true]);
    expect(running(story)).toMatchObject([{ instanceType: "m6i.large", zone: "us-east-1b" }]);

    const inZone = (app) => pending(1, { app, nodeSelector: { [ZONE_LABEL]: "us-east-1a" } });
    await story.put(inZone("soon")).run(3 * MINUTE);
    await story.put(inZone("late")).run(SECOND);
    expect(planned(story).map(({ offer }) => offer.instanceType)).toEqual(["m6i.large", "m6a.large", "m6i.large"]);
  });

  test("when all spot is sold out the pod gets on-demand, and the pool is not blamed", async () => {
    const story = onePod({ capacityTypes: ["spot", "on-demand"] });
    story.launch.hasCapacity = ({ capacityType }) => capacityType !== "spot";
    await story.run(15 * SECOND);
    expect(running(story)).toMatchObject([{ capacityType: "on-demand" }]);
    expect([claimsIn(story).length, story.state.breakers.size]).toEqual([1, 0]);
  });

  test("a claim deleted before its request is sent launches nothing", async () => {
    const story = await onePod().run(5 * SECOND, { until: "FixAttempt" });
    await story.remove("Pod", "web-0").delete("NodeClaim", planned(story)[0].claim);
    await story.run(5 * SECOND);
    expect([story.launch.fleets, claimsIn(story)]).toEqual([[], []]);
  });

  test("a claim deleted while its outcome is unknown stays until its instance is found and off", async () => {
    const story = await unanswered();
    await story.remove("Pod", "web-0").delete("NodeClaim", planned(story)[0].claim);
    await story.run(5 * SECOND);
    await story.put(story.launch.unlisted).run(40 * SECOND);
    expect([claimsIn(story).length, story.ec2.instances.get("i-new1").state]).toEqual([1, "shutting-down"]);
    expect(claimsIn(await finishShutdowns(story))).toEqual([]);
  });

  test("on an empty log the claim finds its instance by the tag, and gets no second", async () => {
    const story = await withLogLost(await unanswered()).run(MINUTE);
    await story.put(story.launch.unlisted).run(MINUTE);
    expect([story.launch.unlisted.length, planned(story), removals(story)]).toEqual([1, [], []]);
    await boot(story, "new1").run(5 * SECOND);
    expect(statusOf(claimsIn(story)[0], "Initialized")).toBe("True");
    expect(running(story)[0].tags.Name).toBe("new1");
  });
});

describe("claims that others made", () => {
  test("a user's gets a finalizer and the cheapest offer that meets it, and is no surplus", async () => {
    const spec = { requirements: [among(ZONE_LABEL, "us-east-1c")], resources: { requests: { cpu: "3" } } };
    const story = await shop(buyer(), bareClaim("a", spec)).run(2 * MINUTE);
    expect(running(story)).toMatchObject([{ instanceType: "m6i.xlarge", zone: "us-east-1c" }]);
    expect(claimsIn(story)[0].metadata.finalizers).toEqual([FINALIZER]);
  });

  test("those that nothing meets are deleted at the deadline, and trip no breaker", async () => {
    const claims = ["a", "b"].map((name) => bareClaim(name, { requirements: [among(TYPE, "none.large")] }));
    const story = await shop(buyer(), claims).run(4 * MINUTE);
    expect(claimsIn(story)).toHaveLength(2);
    await story.run(2 * MINUTE);
    expect([claimsIn(story), story.state.breakers.size]).toEqual([[], 0]);
  });

  test("a pause holds one back without deleting it", async () => {
    const story = await shop(buyer({ annotations: { "kerf.dev/pause": "provisioning" } }), bareClaim("a")).run(MINUTE);
    expect([claimsIn(story).length, running(story).length]).toEqual([1, 0]);
  });

  test("one that Karpenter left booting holds its pod, and is taken to the end", async () => {
    const booting = claim("a", {}, { status: { nodeName: null, conditions: [condition("Launched", "True", NINE)] } });
    const story = await shop(buyer(), booting, instance("a"), pending(1)).run(MINUTE);
    await boot(story, "a").run(5 * SECOND);
    expect([story.launch.fleets, statusOf(claimsIn(story)[0], "Initialized")]).toEqual([[], "True"]);
  });

  test("a reservation left by a lost log is taken off", async () => {
    const taints = [{ key: "kerf.dev/reserved", effect: "NoSchedule" }];
    const story = await shop(
      buyer({ consolidateAfter: "Never" }),
      machine("a"),
      node("a", {}, { spec: { taints } }),
    ).run(SECOND);
    expect(story.taints("a")).toEqual([]);
  });
});
