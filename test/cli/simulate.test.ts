import { readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { Checker } from "../../simulator/invariants/checker.ts";
import { CLASS, pool, web } from "../simulator/support.ts";
import { EXAMPLE, exampleWith, json, kerf, saved, scratch } from "./support.ts";

vi.setConfig({ testTimeout: 180_000 });

const records = async (log) => (await kerf(["log", log, "-o", "json"])).stdout;

test("lists the built-in scenarios, each with a description", async () => {
  const { scenarios } = await json("simulate");
  expect(scenarios.map(({ name }) => name)).toEqual(expect.arrayContaining(["chaos", "demo", "idle", "spike"]));
  expect(scenarios.filter(({ description }) => !description)).toEqual([]);
});

test("one seed gives one log, across crashes, and it replays and is never written over", async () => {
  const scenario = saved(
    readFileSync("examples/scenarios/idle.yaml", "utf8").replace("spec:\n", "spec:\n  faults: [crash]\n"),
  );
  const [first, second] = [scratch("log"), scratch("log")];
  await json("simulate", scenario, "--seed", "3", "--log", first);
  const { stdout, stderr } = await kerf(["simulate", scenario, "--seed", "3", "--log", second]);
  expect([stdout, stderr]).toEqual([
    expect.stringMatching(/Fault: kerf-1 crashed[^]*Pending time[^]*No invariant/),
    "",
  ]);
  const lines = await records(first);
  expect(lines).toContain('"epoch":2');
  expect(await records(second)).toBe(lines);
  expect((await kerf(["replay", first])).status).toBe(0);
  expect(await kerf(["simulate", "idle", "--log", first])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("already holds records"),
  });
  expect(await records(first)).toBe(lines);
});

test("a broken invariant exits 1, with the whole command that repeats it", async () => {
  const spy = vi.spyOn(Checker.prototype, "stored").mockImplementation(function () {
    this.failed("on purpose");
  });
  onTestFinished(() => spy.mockRestore());
  const { status, stdout } = await kerf(["simulate", "idle", "--seed", "9", "--prices", "examples/prices.json"]);
  expect(status).toBe(1);
  expect(stdout).toContain("To repeat it: kerf simulate idle --seed 9 --prices examples/prices.json");
});

test("settles a dump at the given prices, even one without its EC2NodeClass", async () => {
  const dump = exampleWith((items) => items.filter(({ kind }) => kind !== "EC2NodeClass"));
  const prices = saved({ "m6i.xlarge": 2, "m6i.large": 1, "r6i.large": 1.5 });
  const { costPerHour, commands, settled } = await json("plan", dump, "--settle", "--prices", prices);
  expect(costPerHour).toEqual({ before: 6.5, after: 3.5 });
  expect(commands).toEqual((await json("plan", EXAMPLE)).commands);
  expect(settled).toMatchObject({ reached: true, terminations: 2, evictions: 0, nodes: { length: 2 } });
  // The second node's clock runs out 440 seconds after the dump.
  expect(settled.seconds).toBeGreaterThanOrEqual(440);
  const config = saved({ poolDefaults: { emptyAfter: "1m" } });
  expect((await json("plan", dump, "--settle", "--config", config)).settled.seconds).toBeLessThan(440);
});

test("says why each pod is pending at the end", async () => {
  const scenario = {
    apiVersion: "kerf.dev/v1",
    kind: "Scenario",
    spec: { duration: "30s", instanceFamilies: ["m6i"] },
  };
  const gated = { ...web(1, { schedulingGates: [{ name: "example.com/quota" }] }), metadata: { name: "gated" } };
  const file = saved(
    [scenario, CLASS, pool(), web(2, { cpu: "999" }), gated].map((each) => JSON.stringify(each)).join("\n---\n"),
  );
  const { unboundPods, pendingPods } = await json("simulate", file);
  expect([unboundPods, pendingPods.map(({ workload, reason }) => `${workload} ${reason}`).sort()]).toEqual([
    3,
    ["Deployment default/gated SchedulingGated", ...Array(2).fill("Deployment default/web NoInstanceType")],
  ]);
  expect((await kerf(["simulate", file])).stdout).toMatch(
    /Pending at the end\n[^]*Deployment default\/web +2 pods +NoInstanceType +No pool fits it\. .*cpu/i,
  );
});
