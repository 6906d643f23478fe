import { expect, test } from "vitest";
import { loadScenario, simulate } from "../../simulator/simulate.ts";

/** The real control plane's scheduler was allowed this many writes. */
const AS_MEASURED = { schedulerQps: 500, schedulerBurst: 500 };

// What the namesakes gave on a real control plane: see docs/performance.md.
test.each([
  ["idle", 0.384, "secondsToFirstTermination", 69],
  ["burst", 1.15, "secondsToAllReady", 44],
  ["scale-out", 30.884, "secondsToAllReady", 55],
])("%s costs within a tenth of the real run, and takes within a quarter", async (name, dollars, time, seconds) => {
  const scenario = await loadScenario(name);
  const spec = { ...scenario.spec, world: AS_MEASURED };
  const summary = await simulate({ scenario: { ...scenario, spec }, seed: 1 });
  expect(Math.abs(summary.costPerHour / dollars - 1)).toBeLessThan(0.1);
  expect(Math.abs(summary[time] / seconds - 1)).toBeLessThan(0.25);
});
