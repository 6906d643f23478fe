/** When a run with `untilSettled` may end. */
import { expect, test } from "vitest";
import { MINUTE } from "../../schemas/values/time.ts";
import { simulate, stage } from "../../simulator/simulate.ts";
import { nodes, pool, scenarioOf, web } from "./support.ts";

const STILL = pool({ disruption: { consolidateAfter: "Never" } });
const SPEC = { duration: "1h", untilSettled: "1m", nodes: nodes(1) };

test.each([
  ["killKubelet", {}],
  ["impair", {}],
  ["setCondition", { type: "example.com/Harmless", status: "False" }],
])("the quiet time counts from the end of %s's `for`", async (mishap, fields) => {
  const timeline = [{ at: "10s", [mishap]: { ...fields, for: "4m" } }];
  const { seconds } = await simulate({ scenario: scenarioOf({ ...SPEC, timeline }, STILL, web(1)), seed: 1 });
  expect(seconds).toBeGreaterThanOrEqual(300);
  expect(seconds).toBeLessThan(400);
});

test("a plan that has neither launched nor removed anything yet is work ahead", async () => {
  const simulation = await stage({ scenario: scenarioOf(SPEC, STILL, web(1)), seed: 1 });
  await simulation.world.time.runFor(2 * MINUTE);
  expect(simulation.hasSettled).toBe(true);

  const { state } = simulation.deployment;
  const planning = { ...state, plans: new Map([["1.0", {}]]) };
  Object.defineProperty(simulation.deployment, "state", { value: planning });
  await simulation.world.time.runFor(MINUTE);
  expect(simulation.hasSettled).toBe(false);
});

test.each([
  ["*/2 * * * *", 1],
  ["0 0 1 6 *", 0],
])("a clock is waited for unless a CronJob keeps resetting it: %s", async (schedule, nodesLeft) => {
  const template = { spec: { restartPolicy: "Never", containers: [{ resources: { requests: { cpu: "100m" } } }] } };
  const spec = { schedule, jobTemplate: { spec: { template } } };
  const cronJob = { apiVersion: "batch/v1", kind: "CronJob", metadata: { name: "tick" }, spec };
  const waiting = pool({ disruption: { consolidationPolicy: "WhenEmpty", consolidateAfter: "5m" } });
  const summary = await simulate({ scenario: scenarioOf(SPEC, waiting, cronJob), seed: 1 });
  expect(summary.nodes).toBe(nodesLeft);
  expect(summary.seconds).toBeLessThan(900);
});
