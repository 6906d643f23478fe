import { expect, test } from "vitest";
import { chance } from "../../bench/play/chance.js";
import { generateJobs } from "../../bench/play/jobs.js";
import { drawnScenario } from "../../simulator/scenario/drawn.ts";
import { batch } from "../../simulator/scenario/moving/batch.ts";
import { tide } from "../../simulator/scenario/moving/tide.ts";
import { loadScenario, simulate } from "../../simulator/simulate.ts";

/** The real control plane's scheduler was allowed this many writes. */
const AS_MEASURED = { schedulerQps: 500, schedulerBurst: 500 };

// What the namesakes gave on a real control plane: see docs/design/performance.md.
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

const { random: next, pick } = chance(1);
const JOBS = generateJobs({ seed: 1, count: 240, arrivalSeconds: 780 }).map((job) => ({
  second: job.startSecond,
  shape: [`${job.cpuMillis}m`, `${job.memoryMi}Mi`],
  runSeconds: job.runSeconds,
}));

// The same workloads as the controller benchmark's first seed.
test.each([
  ["tide", tide({ next, pick }), 2.354, 40],
  ["batch", batch(JOBS), 6.705, 0],
])(
  "%s costs within a tenth of the real run, and evicts within a quarter",
  { timeout: 240_000 },
  async (name, draft, dollars, evictions) => {
    const summary = await simulate({ scenario: drawnScenario(name, draft), seed: 1 });
    expect(Math.abs(summary.dollars / dollars - 1)).toBeLessThan(0.1);
    expect(Math.abs(summary.evictions - evictions)).toBeLessThanOrEqual(evictions / 4);
  },
);
