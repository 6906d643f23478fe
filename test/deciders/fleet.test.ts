import { describe, expect, test } from "vitest";
import { resolutionOf } from "../../deciders/offers/index.ts";
import { USE_WITHIN_MS } from "../../projections/fleet/permits.ts";
import { resolveClass } from "../../producers/classes/resolve.ts";
import { reportOf } from "../../runtime/fleet/report.ts";
import { describeVerdict } from "../../schemas/reasons/wording.ts";
import { HOUR, MINUTE, SECOND } from "../../schemas/values/time.ts";
import { classOf, fakeDiscovery, resolutionOf as resolved } from "../producers/class-fixtures.ts";
import { anchor, repacking, running, storyOf } from "../support/repack.ts";
import { event, machine, NINE, pool, Story, YESTERDAY } from "../support/story.ts";

const NOTHING = { fleet: "f", seq: 1, limits: [], permits: [], freezes: [], pins: [], trials: [] };
const orders = (given) => event("FleetOrdersObserved", { term: "now", join: "auto", orders: { ...NOTHING, ...given } });
const permitted = (ids, term = "now") => orders({ limits: ["all"], permits: ids.map((id) => ({ id, term })) });
const frozen = (window = {}) => orders({ freezes: [{ id: "f1", reason: "sale", ...window }] });

const idle = (...names) => names.map((name) => machine(name, { lastPodEventAtMs: YESTERDAY }));
const report = (story) => reportOf(story.state, "now");
const states = (story) => report(story).permits.map(({ state }) => state);
const removed = (story) => story.issued("Disrupt").map(({ remove }) => remove[0].node);

describe("permits", () => {
  test("without one a node waits, and as many are asked for as the pool's budget could use", async () => {
    const story = await new Story([pool({ budgets: [{ nodes: "2" }] }), idle("a", "b", "c"), permitted([])]).run(HOUR);
    expect([removed(story), report(story).wanted]).toEqual([[], 2]);
    expect(describeVerdict(story.verdict("a"), NINE)).toContain("needs a permit under the fleet's policy (all)");
  });

  test("each is good for one node, and ends only when that is gone", async () => {
    const story = await new Story([pool(), idle("a", "b"), permitted(["1"])]).run(5 * MINUTE, {
      except: ["TerminateInstance"],
    });
    expect([removed(story), report(story).permits]).toEqual([["a"], [{ id: "1", state: "used", node: "a" }]]);
    await story
      .restart()
      .put(permitted(["1"], "earlier"))
      .run(MINUTE);
    await story.patch("Instance", "i-a", { state: "terminated" }).run(MINUTE);
    expect([removed(story), states(story), report(story).wanted]).toEqual([["a"], ["ended"], 1]);
  });

  test.each([
    ["has expired", (story) => story.at(NINE + USE_WITHIN_MS), ["expired"]],
    ["the hub has withdrawn", (story) => story.put(permitted([])), []],
  ])("one that %s is never used, though the hub lists it again", async (_, lapse, expected) => {
    const story = new Story([pool(), permitted(["1"])]);
    lapse(story).tick();
    await story.put(idle("a"), permitted(expected.map(() => "1"))).run(MINUTE);
    expect([removed(story), states(story)]).toEqual([[], expected]);
  });

  test("on an empty log, an earlier writer's is not used again, and counts while any node is on its way out", async () => {
    const story = new Story([pool(), idle("a", "b"), permitted(["1"], "earlier")]);
    await story.delete("Node", "a");
    await story.run(10 * MINUTE, { except: ["TerminateInstance"] });
    expect([story.verdict("b").reason.kind, states(story)]).toEqual(["Permit", ["inherited"]]);
    await story.patch("Instance", "i-a", { state: "terminated" }).run(MINUTE);
    expect([story.verdict("b").reason.kind, states(story)]).toEqual(["Permit", ["ended"]]);
  });

  test("a removal from before the policy is reported, so that it counts", async () => {
    const story = await new Story([pool(), idle("a")]).run(SECOND);
    expect(report(story.put(permitted([]))).unpermitted).toBe(1);
  });

  test.each([
    ["a permit", permitted([])],
    ["a thaw", frozen()],
  ])("the wait for %s does not count towards forced expiry", async (_, holding) => {
    const whenEmpty = repacking({ consolidationPolicy: "WhenEmpty" });
    const story = storyOf([
      whenEmpty,
      anchor(),
      running("a", "large", ["1"], { expired: true, gracePeriod: "1h" }),
      holding,
    ]);
    await story.run(2 * HOUR + 10 * SECOND);
    expect(story.issued("Repack", "Disrupt")).toEqual([]);
    await story.put(permitted(["1"])).run(5 * SECOND, { until: "Disrupt" });
    expect([story.verdict("a").reason, states(story)]).toMatchObject([{ kind: "Expired", forced: false }, ["used"]]);
  });

  test("a node that somebody deletes needs none, and an observer's advice takes no notice of orders", async () => {
    const story = new Story([pool(), idle("a"), permitted([]), frozen()]);
    await story.delete("Node", "a");
    expect(removed(await story.run(SECOND))).toEqual(["a"]);
    expect(removed(await new Story([pool(), idle("a"), frozen()], { mode: "observe" }).run(SECOND))).toEqual(["a"]);
  });

  test("with join: required, nothing goes before the first orders", async () => {
    const story = await new Story([
      pool(),
      idle("a"),
      event("FleetOrdersObserved", { term: "now", join: "required" }),
    ]).run(HOUR);
    expect(story.verdict("a").reason.kind).toBe("AwaitingHub");
    expect(removed(await story.put(orders({})).run(SECOND))).toEqual(["a"]);
  });
});

describe("a freeze", () => {
  test("lets a drain finish", async () => {
    const story = await new Story([pool(), idle("a")]).run(SECOND);
    await story.put(idle("b"), frozen()).run(MINUTE);
    expect([story.issued("TerminateInstance").length, story.verdict("b").reason.kind]).toEqual([1, "Freeze"]);
  });

  test("calls off a removal that has not tainted its node, and is acknowledged only then", async () => {
    const story = new Story([pool(), idle("a")]);
    story.tick();
    expect(report(story.put(frozen())).freezes).toEqual([]);
    await story.run(MINUTE);
    expect([report(story).freezes, story.issued("TerminateInstance"), story.taints("a")]).toEqual([["f1"], [], []]);
  });

  test("with a window begins a minute early by the cluster's own clock, and never ends by it", async () => {
    const story = await new Story([pool(), idle("a"), frozen({ fromMs: NINE + 5 * MINUTE, untilMs: NINE + HOUR })]).run(
      4 * MINUTE,
    );
    await story.put(idle("b")).run(2 * HOUR);
    expect(removed(story)).toEqual(["a"]);
    expect(describeVerdict(story.verdict("b"), story.nowMs)).toContain("the hub has not lifted it");
  });
});

describe("a pin", () => {
  const nodeClass = classOf();
  const pin = {
    id: "p",
    nodeClass: "default",
    rollout: "next",
    terms: [{ id: "ami-next" }],
    images: resolved(nodeClass).images,
  };

  test("keeps a class from launching until it has been looked up under it", () => {
    const story = new Story([event("EC2NodeClassObserved", nodeClass), event("ClassResolved", resolved(nodeClass))]);
    const isUsable = (given) => resolutionOf(story.put(given).state, "default") !== undefined;
    expect(isUsable(orders({ pins: [{ ...pin, id: "held", terms: undefined }] }))).toBe(true);
    expect(isUsable(orders({ pins: [pin] }))).toBe(false);
    expect(isUsable(event("ClassResolved", resolved(nodeClass, { pin: "p" })))).toBe(true);
    expect(isUsable(orders({}))).toBe(false);
  });

  test("whose image is not to be found leaves the class on the one from before, and says so", async () => {
    const discovery = fakeDiscovery();
    discovery.images.mockResolvedValue([]);
    expect(await resolveClass(discovery, { name: "prod" }, nodeClass, { pin, nowMs: 0 })).toMatchObject({
      images: pin.images,
      problems: [],
      pinProblem: "ami-next matches no image",
    });
  });

  test("whose image vanishes later keeps it, and one of another family is passed over", async () => {
    const discovery = fakeDiscovery();
    const resolve = (given) => resolveClass(discovery, { name: "prod" }, nodeClass, { pin, nowMs: 0, ...given });
    const before = await resolve({});
    expect(await resolve({ pin: { ...pin, family: "Bottlerocket" } })).toMatchObject({
      images: [{ id: "ami-1" }],
      pinProblem: expect.stringContaining("no longer of the family"),
    });
    discovery.images.mockResolvedValue([]);
    expect((await resolve({ before })).images).toMatchObject([{ id: "ami-next" }]);
  });

  test("that has no image for a node in service is reported", () => {
    const trial = { rollout: "next", halted: false, forgiven: [], joinWithinMs: 1, illForMs: 1, maxFailures: 0 };
    const images = [
      { id: "ami-next", requirements: [{ key: "kubernetes.io/arch", operator: "In", values: ["arm64"] }] },
    ];
    const found = event("ClassResolved", resolved(nodeClass, { pin: "p", rollsOut: true, images }));
    const story = new Story([
      event("EC2NodeClassObserved", nodeClass),
      idle("a"),
      orders({ pins: [pin], trials: [trial] }),
      found,
    ]);
    expect(report(story).trials[0].problem).toBe("the rollout has no image for machines such as a");
  });

  test("of a halted rollout stops replacements, but not the removal of empty nodes", async () => {
    const trial = { rollout: "next", halted: true, forgiven: [], joinWithinMs: 1, illForMs: 1, maxFailures: 0 };
    const machines = [anchor(), running("a", "large", ["1"], { expired: true }), running("empty", "large", [])];
    const story = await storyOf([repacking(), machines, orders({ pins: [pin], trials: [trial] })]).run(SECOND);
    expect([story.verdict("a").reason.kind, removed(story)]).toEqual(["RolloutHalted", ["empty"]]);
  });
});
