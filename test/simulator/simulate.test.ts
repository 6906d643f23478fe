import { expect, test } from "vitest";
import { MemoryLog } from "../../log/memory.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { loadScenario, readRawDump, settlingScenario, simulate, stage } from "../../simulator/simulate.ts";
import { nodes, pool, scenarioOf, web } from "./support.ts";

test("idle loses its empty node a minute after its last pod, and the figures say so", async () => {
  const summary = await simulate({ scenario: await loadScenario("idle"), seed: 1 });
  expect(summary).toMatchObject({ costPerHourAtStart: 0.768, costPerHour: 0.384, nodes: 2, terminations: 1 });
  expect(summary).toMatchObject({ seconds: 440, launches: 0, evictions: 0, podsKilled: 0, violation: null });
  const seconds = summary.secondsToFirstTermination;
  expect(seconds).toBeGreaterThanOrEqual(60);
  expect(seconds).toBeLessThan(75);
  expect(summary.dollars).toBeCloseTo((0.384 * (440 + seconds)) / 3600, 2);
});

test("one seed gives the same bytes, however the run is watched, and another seed others", async () => {
  const timeline = [{ at: "20s", every: "40s", scale: { name: "web", replicas: 0, upTo: 9 } }];
  const scenario = scenarioOf({ duration: "4m", faultsUntil: "3m", timeline }, pool(), web(3));
  const play = async (seed, options = {}) => {
    const hashes = [];
    const summary = await simulate({
      scenario,
      seed,
      faults: true,
      onRecord: ({ hash }) => hashes.push(hash),
      ...options,
    });
    return { hashes, summary };
  };
  const first = await play(7);
  expect(first.summary.launches).toBeGreaterThan(0);
  const onProgress = () => new Promise((resolve) => setTimeout(resolve, 1));
  expect(await play(7, { log: new MemoryLog("simulated"), onProgress })).toEqual(first);
  expect((await play(8)).hashes).not.toEqual(first.hashes);
});

test("a dump is played until nothing changes", async () => {
  const { objects, newestAtMs } = await readRawDump(["examples/idle-cluster.yaml"]);
  const summary = await simulate({ scenario: settlingScenario(objects, newestAtMs), seed: 1 });
  expect(summary.secondsToSettle).not.toBeNull();
  expect(summary.costPerHour).toBeLessThan(summary.costPerHourAtStart);
  // One empty node has do-not-disrupt.
  expect(summary).toMatchObject({ emptyNodes: 1, violation: null });
});

test("a standby takes over from a leader that stands still, which then steps down", async () => {
  const scenario = scenarioOf({ duration: "5m", faultsUntil: "2m", nodes: nodes(1) }, pool(), web(1));
  const epochs = new Set();
  const simulation = await stage({
    scenario,
    seed: 1,
    faults: ["deposed"],
    onRecord: ({ epoch }) => epochs.add(epoch),
  });
  await simulation.world.time.runFor(5 * MINUTE);
  expect(epochs.size).toBeGreaterThan(1);
  const roles = [...simulation.deployment.processes].map(({ controller }) => controller.role);
  expect(roles.sort()).toEqual(["standby", "writer"]);
  expect(simulation.checker.breach).toBeUndefined();
});

test("a failure gives the seed and the command that repeats it", async () => {
  const spec = { duration: "4m", kerfStartsAt: "4m", mustSettle: true };
  const { violation } = await simulate({ scenario: scenarioOf(spec, pool(), web(1)), seed: 12, faults: true });
  expect(violation).toMatchObject({ seed: 12, command: "kerf simulate test.yaml --seed 12 --faults" });
});
