import { expect, test, vi } from "vitest";
import { FleetJournal } from "../../hub/log/journal.ts";
import { rolloutLines } from "../../cli/fleet/lines.ts";
import { replayFleetLog } from "../../hub/replay.ts";
import { resolveClass } from "../../producers/classes/resolve.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { classOf, fakeDiscovery, resolutionOf as resolved } from "../producers/class-fixtures.ts";
import { OLD_IMAGES, Rig } from "./support.ts";

const TERMS = [{ alias: "al2023@v20270104" }];
const FAILURE = { instanceId: "i-1", node: "n1", cause: "KernelReady" };

function rolloutOf(spec = {}, name = "next") {
  const waves = [
    { name: "canary", selector: "ring=0", soak: "1m" },
    { name: "rest", soak: "0s" },
  ];
  return { kind: "ImageRollout", metadata: { name }, spec: { amiSelectorTerms: TERMS, waves, ...spec } };
}

async function rolling(spec = {}) {
  const rig = new Rig();
  const [canary, prod] = await rig.join({ canary: { ring: "0" }, prod: {} });
  await rig.hub.startRollout(rolloutOf(spec), "ann");
  await rig.run();
  const pinned = () => [canary, prod].map(({ orders }) => (orders.pins[0].terms ? "new" : "old")).join();
  return { rig, canary, prod, pinned, status: () => rig.hub.status().rollouts[0] };
}

test("later waves are held on what they had, and get the image once the one before has soaked", async () => {
  const { rig, canary, prod, pinned, status } = await rolling();
  expect([pinned(), prod.orders.pins[0].images]).toEqual(["new,old", OLD_IMAGES]);
  await rig.run(2 * MINUTE);
  expect(status().message).toBe("Wave canary is rolling: canary runs the image on 0 of 2 nodes");
  canary.trial.updated = 2;
  await rig.run(MINUTE / 2);
  expect([pinned(), status().waves.map(({ state }) => state)]).toEqual(["new,old", ["soaking", "pending"]]);
  await rig.run(MINUTE);
  expect(pinned()).toBe("new,new");
  prod.trial.updated = 2;
  await rig.run(MINUTE / 2);
  expect([status().state, pinned(), prod.orders.trials]).toEqual(["completed", "new,new", []]);

  const [late] = await rig.join({ late: {} });
  await rig.run();
  expect(late.orders.pins).toMatchObject([{ terms: TERMS, images: [] }]);
  await rig.hub.unpinRollout("next", "ann");
  await rig.run();
  expect([late.orders.pins, (await replayFleetLog(rig.log)).ok]).toEqual([[], true]);
});

test.each([
  ["falls silent", (canary) => (canary.isSilent = true), "canary is silent"],
  ["hears nothing more", (canary) => (canary.isDeaf = true), "has not reported since the soak ended"],
  ["loses its view", (canary) => (canary.trial.isKnown = false), "a whole view"],
  ["has a node in doubt", (canary) => (canary.trial.doubtful = 1), "1 node late to join or lately ill"],
  ["has no node left", (canary) => Object.assign(canary.trial, { nodes: 0, updated: 0 }), "nothing speaks for it"],
])("a soak does not end while the canary %s", async (_, trouble, message) => {
  const { rig, canary, pinned, status } = await rolling();
  canary.trial.updated = 2;
  await rig.run(MINUTE - 5000);
  trouble(canary);
  await rig.run(2 * MINUTE);
  expect([pinned(), status().message]).toEqual(["new,old", expect.stringContaining(message)]);
});

test("a failure halts it; resuming forgives that one and soaks anew; the next halts it again", async () => {
  const { rig, canary, status } = await rolling();
  Object.assign(canary.trial, { updated: 2, failures: [FAILURE] });
  await rig.run();
  expect([status().message, canary.orders.trials[0].halted]).toEqual([
    "Halted in wave canary: 1 node on the image failed; in canary, n1 failed KernelReady",
    true,
  ]);
  await rig.hub.resumeRollout("next", "ann");
  await rig.run();
  expect([status().waves[0].state, canary.orders.trials]).toMatchObject([
    "soaking",
    [{ halted: false, forgiven: ["i-1"] }],
  ]);
  canary.trial.failures = [{ ...FAILURE, instanceId: "i-2" }];
  await rig.run();
  expect(status().state).toBe("halted");
});

test("as many failures as maxFailures are borne, and onFailure may pin it back at once", async () => {
  const { rig, canary, pinned, status } = await rolling({ maxFailures: 1, onFailure: "rollBack" });
  canary.trial.failures = [FAILURE];
  await rig.run();
  expect(status().state).toBe("running");
  canary.trial.failures = [{ ...FAILURE, instanceId: "i-2" }];
  await rig.run();
  expect([status().state, pinned(), canary.orders.pins[0].images]).toEqual(["rolledBack", "old,old", OLD_IMAGES]);
});

test("a roll-back is done only once each cluster that was reached has the pin, and has replaced its nodes", async () => {
  const { rig, canary, status } = await rolling();
  const stages = () => [status().rollBack, ...status().waves.map(({ rollBack }) => rollBack)];
  const printed = () => JSON.stringify(rolloutLines(status()));
  canary.figures = { offPin: [] };
  await rig.run();
  expect(await rig.hub.rollBackRollout("next", "bob")).toMatchObject({
    rollBack: "underWay",
    message: "Going back to the images from before: bob asked for it. canary has not confirmed the pin",
  });
  canary.figures = { offPin: [{ rollout: "next", nodes: 2 }] };
  await rig.run();
  expect(stages()).toEqual(["underWay", "underWay", undefined]);
  expect(printed()).toMatch(/rolling back.*canary \(2 to replace\)/);
  expect((await rig.hub.audit())[0].message).toBe("Began to roll back rollout next: bob asked for it");

  for (const figures of [{}, { offPin: [], isPartial: true }]) {
    canary.figures = figures;
    await rig.run();
    expect(stages()).toEqual(["pinned", "pinned", undefined]);
  }
  expect(printed()).not.toContain("rolled back");
  canary.figures = { offPin: [{ rollout: "another", nodes: 1 }] };
  await rig.run();
  expect(stages()).toEqual(["done", "done", undefined]);
  expect(printed()).toContain("rolled back");
});

test("a dry run shows each wave's clusters, also by name, and starts nothing", async () => {
  const rig = new Rig();
  await rig.join({ a: {}, b: {}, c: {} });
  const document = rolloutOf({
    waves: [{ name: "one", selector: "b" }, { name: "two", selector: "ring=9" }, { name: "rest" }],
  });
  const members = ({ waves }) => waves.map(({ clusters }) => clusters.map(({ cluster }) => cluster).join());
  expect(members(rig.hub.previewRollout(document, "ann"))).toEqual(["b", "", "a,c"]);
  expect(rig.hub.status().rollouts).toEqual([]);
  expect(members(await rig.hub.startRollout(document, "ann"))).toEqual(["b", "", "a,c"]);
  expect((await rig.hub.audit())[0].details).toContain("Wave two on ring=9: 100% of nodes, then a soak of 30m");
});

test("an image that a cluster cannot find halts it", async () => {
  const { rig, canary, status } = await rolling();
  canary.trial.problem = "al2023@v20270104 matches no image";
  await rig.run();
  expect(status().message).toContain("in canary, al2023@v20270104 matches no image");
});

test("an alias passes over a class of another family", async () => {
  const { rig, canary } = await rolling();
  canary.classes = [...canary.classes, { name: "rocket", family: "Bottlerocket", images: OLD_IMAGES }];
  await rig.run();
  expect(canary.orders.pins.map(({ nodeClass }) => nodeClass)).toEqual(["default"]);
});

test("one rollout at a time has a class, and the next takes over its pins", async () => {
  const { rig, pinned } = await rolling();
  await expect(rig.hub.startRollout(rolloutOf({}, "second"), "bob")).rejects.toThrow(
    "Rollout next is running on canary",
  );
  await expect(rig.hub.unpinRollout("next", "bob")).rejects.toThrow("is running, not completed or rolled back");
  await expect(rig.hub.haltRollout("nxt", "bob")).rejects.toThrow('There is no rollout "nxt", only next');
  await rig.hub.rollBackRollout("next", "bob");
  await rig.hub.startRollout(rolloutOf({}, "second"), "bob");
  await rig.run();
  expect([rig.hub.status().rollouts.map(({ name }) => name), pinned()]).toEqual([["second"], "new,old"]);
});

test.each([
  [
    { amiSelectorTerms: [{ alias: "al2023@latest" }] },
    "spec.amiSelectorTerms[0].alias: must be an alias with a fixed version",
  ],
  [{ amiSelectorTerms: [{ name: "golden-*" }] }, "spec.amiSelectorTerms[0].name: must be an image's name without *"],
  [{ amiSelectorTerms: [{ tags: { a: "b" } }] }, "spec.amiSelectorTerms[0].tags: is not a known field"],
  [{ waves: [{ name: "a", soak: "1d" }] }, "spec.waves[0].soak: must be a duration"],
  [
    { waves: [{ name: "a", selector: "ring=9" }, { name: "b" }] },
    "spec.waves[0]: no cluster that takes orders and has ring=9",
  ],
  [{ nodeClasses: ["gpu"] }, "the first wave would try nothing"],
])("%j is refused", async (spec, message) => {
  const rig = new Rig();
  await rig.join({ canary: { ring: "0" } });
  await expect(rig.hub.startRollout(rolloutOf(spec), "ann")).rejects.toThrow(message);
});

test("a rollout that follows a roll-back never takes the failed image for the one from before", async () => {
  const { rig, canary } = await rolling();
  canary.classes = [{ ...canary.classes[0], images: [{ id: "ami-bad", requirements: [] }] }];
  await rig.run();
  await rig.hub.rollBackRollout("next", "bob");
  await expect(rig.hub.unpinRollout("next", "bob")).rejects.toThrow("canary still launches the image of next");
  await rig.hub.startRollout(rolloutOf({}, "second"), "bob");
  await rig.run();
  expect(canary.orders.pins).toMatchObject([{ rollout: "second", images: OLD_IMAGES }]);
});

test("time in which the hub was away is no soak", async () => {
  const { rig, canary, status } = await rolling();
  canary.trial.updated = 2;
  await rig.run();
  await rig.hub.close();
  await rig.run(2 * MINUTE);
  await rig.restart();
  expect(status().waves.map(({ state }) => state)).toEqual(["soaking", "pending"]);
});

test("nor is time in which it waited for its log", async () => {
  const { rig, canary, status } = await rolling();
  canary.trial.updated = 2;
  await rig.run();
  const { append } = FleetJournal.prototype;
  const slow = vi.spyOn(FleetJournal.prototype, "append").mockImplementationOnce(async function (...args) {
    await new Promise((resolve) => rig.time.after(2 * MINUTE, resolve));
    return append.apply(this, args);
  });
  await rig.run(2.75 * MINUTE);
  slow.mockRestore();
  expect(status().waves.map(({ state }) => state)).toEqual(["soaking", "pending"]);
});

test("nor is time in which a cluster of the wave was silent", async () => {
  const { rig, canary, status } = await rolling();
  canary.trial.updated = 2;
  await rig.run();
  canary.isSilent = true;
  await rig.run(2 * MINUTE);
  canary.isSilent = false;
  await rig.run(MINUTE / 2);
  expect(status().waves.map(({ state }) => state)).toEqual(["soaking", "pending"]);
});

test("where a completed rollout's image is not to be found, a class goes on with the one that it has", async () => {
  const discovery = fakeDiscovery();
  discovery.images.mockResolvedValue([]);
  const pin = { id: "p", nodeClass: "default", rollout: "next", terms: [{ id: "ami-next" }], images: [] };
  const nodeClass = classOf();
  const images = [{ id: "ami-running", requirements: [] }];
  for (const [given, before] of [
    [nodeClass, resolved(nodeClass, { images })],
    [{ ...nodeClass, status: { ...nodeClass.status, images } }, undefined],
  ]) {
    const found = await resolveClass(discovery, { name: "prod" }, given, { pin, before, nowMs: 0 });
    expect(found).toMatchObject({ images, problems: [], pinProblem: "ami-next matches no image" });
  }
});
