import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { replayLog } from "../../analysis/replay.ts";
import { FleetChecks } from "../../hub/simulated/checks.ts";
import { stageFleet } from "../../hub/simulated/fleet.ts";
import { smallCluster } from "../../hub/simulated/small-cluster.ts";
import { sweepFleet } from "../../hub/simulated/sweep.ts";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { isOn } from "../../simulator/world/aws/instances.ts";
import { policyOf } from "./support.ts";

const CLASS = { kind: "EC2NodeClass", name: "default" };
const NEXT = { spec: { amiFamily: "AL2023", amiSelectorTerms: [{ id: "ami-next" }] } };
const WEB = { kind: "Deployment", name: "web" };

async function fleetOf(...clusters) {
  const fleet = await stageFleet({
    seed: 1,
    clusters: clusters.map((each) => ({ scenario: smallCluster(), ...each })),
  });
  onTestFinished(async () => void (await fleet.time.finish(fleet.close(), MINUTE)));
  const run = (forMs, stopWhen = undefined) => fleet.run(fleet.time.nowMs + forMs, stopWhen);
  await run(15 * SECOND);
  const worlds = fleet.clusters.map(({ simulation }) => simulation.world);
  const imagesOf = (index) =>
    worlds[index]
      .instances()
      .filter(isOn)
      .map(({ imageId }) => imageId);
  return { fleet, hub: fleet.hub, run, worlds, imagesOf, checks: new FleetChecks(fleet) };
}

test("ten clusters keep the fleet's promises while the hub crashes and is cut off", async () => {
  const result = await sweepFleet(2, { faultsMs: 4 * MINUTE });
  expect(result).toMatchObject({ failure: undefined, image: "falls ill" });
  const { disruptions, quarantinedLaunches, crashes, partitions, freezes, sharesMoved } = result;
  expect(Math.min(disruptions, quarantinedLaunches, crashes, partitions, freezes, sharesMoved)).toBeGreaterThan(0);
}, 300_000);

describe("each check fires on a cluster that takes no orders", () => {
  const ROGUE = { name: "rogue", join: "never" };

  test.each([
    ["budget", ({ checks }) => (checks.limits = [{ name: "one", selector: [], nodes: 1 }])],
    ["budget", ({ checks }) => (checks.limits = [{ name: "none", selector: [], clusters: 0 }])],
    ["freeze", ({ checks }) => checks.noteAcknowledged("f1", "rogue")],
  ])("%s", async (rule, expectation) => {
    const rig = await fleetOf(ROGUE);
    expectation(rig);
    rig.worlds[0].scale(WEB, 0);
    await rig.run(2 * MINUTE, () => rig.checks.breach);
    expect(rig.checks.breach.rule).toBe(rule);
  });

  test("image", async () => {
    const { checks, worlds, run } = await fleetOf(ROGUE);
    checks.quarantine = { imageId: "ami-bad", clusters: ["canary"] };
    worlds[0].patch(
      { kind: "EC2NodeClass", name: "default" },
      { spec: { amiFamily: "AL2023", amiSelectorTerms: [{ id: "ami-bad" }] } },
    );
    worlds[0].scale(WEB, 3);
    await run(MINUTE, () => checks.breach);
    expect(checks.breach.rule).toBe("image");
  });
});

describe("a Savings Plan that two clusters share", () => {
  const PLAN = { name: "base", kind: "SavingsPlan", dollarsPerHour: 0.3, discountPercent: 28 };

  async function shared() {
    const rig = await fleetOf({ name: "a" }, { name: "b" });
    rig.checks.committedMicros = 300_000;
    await rig.hub.apply({ kind: "FleetPolicy", spec: { commitments: [PLAN] } }, "ann");
    await rig.run(10 * SECOND);
    const held = () =>
      rig.fleet.clusters.map(({ simulation }) => simulation.deployment.state.facts.shares?.[0]?.hourlyMicros);
    expect(held()).toEqual([150_000, 150_000]);
    return { ...rig, held };
  }

  test("stands with the hub down, is in each bill, and replays", async () => {
    const { fleet, hub, run, held, checks } = await shared();
    expect(hub.status()).toMatchObject({ totals: { costPerHour: 0.3 }, policy: { commitments: [{ use: 0.9216 }] } });
    await fleet.time.finish(hub.close(), MINUTE);
    fleet.clusters[0].simulation.deployment.leader.life.die();
    await run(2 * MINUTE);
    expect([held(), checks.breach]).toEqual([[150_000, 150_000], undefined]);
    expect(await replayLog(fleet.clusters[0].log)).toMatchObject({ ok: true });
  });

  test("is not taken from old orders by a cluster that has lost its log", async () => {
    const { fleet, hub, run, held } = await shared();
    await fleet.time.finish(hub.close(), MINUTE);
    void fleet.clusters[0].simulation.deployment.loseLog();
    await run(2 * MINUTE);
    expect(held()).toEqual([undefined, 150_000]);
    fleet.startHub();
    await run(10 * SECOND);
    expect(held()).toEqual([150_000, 150_000]);
  });

  test("fails the check when a cluster that still holds its share is forgotten", async () => {
    const { fleet, hub, run, checks } = await shared();
    fleet.switchboard.cut("a", ["post", "read"], 10 * MINUTE);
    await run(MINUTE);
    expect(checks.breach).toBeUndefined();
    await hub.forgetCluster("a", "ann");
    await run(10 * SECOND);
    expect(checks.breach).toMatchObject({ rule: "shares", message: expect.stringContaining("$0.45 of $0.3") });
  });
});

test("a pin binds launches for pending pods, with the hub down and @latest moved on", async () => {
  const { fleet, hub, run, worlds, imagesOf } = await fleetOf({ name: "canary" }, { name: "prod" });
  const [before] = imagesOf(1);
  await hub.freeze({ reason: "only provisioning may launch" }, "ann");
  const waves = [{ name: "canary", selector: "kerf.dev/cluster=canary" }, { name: "rest" }];
  await hub.startRollout(
    { kind: "ImageRollout", metadata: { name: "next" }, spec: { amiSelectorTerms: [{ id: "ami-next" }], waves } },
    "ann",
  );
  await run(5 * SECOND);
  await fleet.time.finish(hub.close(), MINUTE);
  for (const world of worlds) world.releaseImages();
  await run(3 * MINUTE);
  for (const world of worlds) world.scale(WEB, 3);
  await run(20 * SECOND);
  expect([imagesOf(0), imagesOf(1)]).toEqual([
    [before, before, "ami-next"],
    [before, before, before],
  ]);
  expect(await replayLog(fleet.clusters[0].log)).toMatchObject({ ok: true });
});

test("a rollout also replaces a node that was adopted with an older image than its class's", async () => {
  const scenario = smallCluster({ nodes: 1, spec: { timeline: [{ at: "1s", patch: { ...CLASS, with: NEXT } }] } });
  const { hub, run, imagesOf } = await fleetOf({ name: "a", scenario });
  await run(MINUTE);
  expect(imagesOf(0)).not.toContain("ami-next");
  const spec = { ...NEXT.spec, amiFamily: undefined, waves: [{ name: "all" }] };
  await hub.startRollout(JSON.stringify({ kind: "ImageRollout", metadata: { name: "next" }, spec }), "ann");
  await run(20 * SECOND);
  expect(imagesOf(0)).toContain("ami-next");
});

test("a roll-back is under way until the last node on the image is gone, also while a freeze blocks it", async () => {
  const { hub, run, imagesOf } = await fleetOf({ name: "a", scenario: smallCluster({ nodes: 1 }) });
  const spec = { amiSelectorTerms: [{ id: "ami-next" }], waves: [{ name: "all" }] };
  await hub.startRollout({ kind: "ImageRollout", metadata: { name: "next" }, spec }, "ann");
  await run(5 * MINUTE, () => imagesOf(0).join() === "ami-next");
  await hub.freeze({ reason: "sale" }, "ann");
  await hub.rollBackRollout("next", "ann");
  await run(MINUTE / 2);
  expect(hub.status()).toMatchObject({
    totals: { blockedNodes: 1 },
    rollouts: [{ rollBack: "underWay", waves: [{ clusters: [{ toReplace: 1 }] }] }],
  });
  await hub.thaw(undefined, "ann");
  const isDone = () => hub.status().rollouts[0].rollBack === "done";
  await run(5 * MINUTE, isDone);
  expect([isDone(), imagesOf(0).includes("ami-next")]).toEqual([true, false]);
});

test("a plan of several waves takes one permit at a time", async () => {
  const { hub, run, imagesOf, checks } = await fleetOf({ name: "a", scenario: smallCluster({ nodes: 3 }) });
  await hub.apply(policyOf({ name: "one", nodes: 1 }), "ann");
  const spec = { amiSelectorTerms: [{ id: "ami-next" }], waves: [{ name: "all", soak: "0s" }] };
  await hub.startRollout({ kind: "ImageRollout", metadata: { name: "next" }, spec }, "ann");
  await run(5 * MINUTE);
  expect([checks.counts, new Set(imagesOf(0))]).toMatchObject([
    { disruptions: 3, mostAtOnce: 1 },
    new Set(["ami-next"]),
  ]);
  expect(hub.status()).toMatchObject({ permits: [], rollouts: [{ state: "completed" }] });
});

test("a fleet log that is copied to a folder leaves memory at a keyframe, and the audit trail stays", async () => {
  const folder = mkdtempSync(join(tmpdir(), "kerf-fleet-"));
  const fleet = await stageFleet({ seed: 1, clusters: [], folder });
  onTestFinished(() => fleet.close().then(() => rmSync(folder, { recursive: true })));
  await fleet.run(fleet.time.nowMs + SECOND);
  const limits = Array.from({ length: 100 }, (_, index) => ({ name: `l${index}`, selector: "a=b,c=d", nodes: 1 }));
  for (let count = 0; count < 100; count++) await fleet.hub.apply(policyOf(...limits), "ann");
  const { length } = fleet.log.lines;
  await fleet.run(fleet.time.nowMs + SECOND);
  expect(fleet.log.lines.length).toBeLessThan(length / 2);
  expect(await fleet.hub.audit()).toHaveLength(100);
});
