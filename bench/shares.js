// Plays a day of three clusters that share one Savings Plan: divided by the hub, and in three equal, fixed shares.
// Both are billed as AWS would bill them, from the simulated instances: the plan covers on-demand usage wherever it runs.
// Usage: npm run bench shares -- [--seed 1] [--plan DOLLARS_AN_HOUR] [--hours 24] [--verbose]
import { once } from "node:events";
import { parseArgs } from "node:util";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { FleetChecks } from "../dist/hub/simulated/checks.js";
import { stageFleet } from "../dist/hub/simulated/fleet.js";
import { CommitmentEntry } from "../dist/schemas/commitment-entry.js";
import { DEFAULT_SETTINGS } from "../dist/schemas/settings.js";
import { toDollars, toMicros } from "../dist/schemas/values/scalars.js";
import { HOUR, MINUTE, SECOND } from "../dist/schemas/values/time.js";
import { isOn } from "../dist/simulator/world/aws/instances.js";
import { clustersOf } from "./support/fleet-day.js";

const LEAST_USE = 0.97;
const DISCOUNT_PERCENT = 28;
const SAMPLE_MS = 20 * SECOND;
/** The clusters start with no node, so the day is measured from the end of this first hour. */
const WARM_UP_HOURS = 1;

const text = (standard) => ({ type: "string", default: standard });
const { values } = parseArgs({
  options: { seed: text("1"), plan: text("2.7"), hours: text("24"), verbose: { type: "boolean" } },
});
const [seed, dollarsPerHour, hours] = [values.seed, values.plan, values.hours].map(Number);
if (![seed, hours].every((value) => Number.isSafeInteger(value) && value > 0) || !(dollarsPerHour > 0)) {
  console.error("--seed and --hours must be whole numbers above 0, and --plan dollars an hour.");
  process.exit(2);
}
const plan = { name: "base", kind: "SavingsPlan", dollarsPerHour, discountPercent: DISCOUNT_PERCENT };
/** The on-demand usage that it covers, at list price. */
const cover = dollarsPerHour / (1 - DISCOUNT_PERCENT / 100);
const mean = (samples) => samples.reduce((sum, use) => sum + use, 0) / samples.length;
const money = (dollars) => `$${dollars.toFixed(2)}`;
const percent = (part) => `${(100 * part).toFixed(1)}%`;

/** Dollars an hour at list price: what runs on demand, what runs on spot, and all of it if it ran on demand. */
function usageOf(clusters) {
  const usage = { onDemand: 0, spot: 0, demand: 0 };
  for (const { world } of clusters.map(({ simulation }) => simulation))
    for (const instance of world.instances().filter(isOn)) {
      usage[instance.capacityType === "spot" ? "spot" : "onDemand"] += toDollars(instance.priceMicros);
      usage.demand += toDollars(world.priceMicrosOf({ ...instance, capacityType: "on-demand" }));
    }
  return usage;
}

async function play(isDivided) {
  const third = CommitmentEntry.parse({ ...plan, dollarsPerHour: dollarsPerHour / 3 });
  const settings = isDivided ? DEFAULT_SETTINGS : { ...DEFAULT_SETTINGS, commitments: [third] };
  const clusters = clustersOf(seed, WARM_UP_HOURS + hours).map((cluster) => ({ ...cluster, settings }));
  const fleet = await stageFleet({ seed, clusters });
  const checks = new FleetChecks(fleet);
  checks.committedMicros = toMicros(dollarsPerHour);
  const { time } = fleet;
  await fleet.run(time.nowMs + 10 * SECOND);
  if (isDivided) await fleet.hub.apply({ kind: "FleetPolicy", spec: { commitments: [plan] } }, "the benchmark");
  else await time.finish(fleet.hub.close(), MINUTE);
  await fleet.run(time.startMs + WARM_UP_HOURS * HOUR);
  for (const { simulation } of fleet.clusters) simulation.meter.begin();

  /** Dollars at list price, but for spot, which is as paid. */
  const parts = { overflow: 0, spot: 0, unused: 0, demand: 0 };
  /** By hour: how much of the plan was used, at each moment when the fleet's nodes could have used it all. */
  const uses = [];
  for (let hour = 0; hour < hours; hour++) {
    const samples = [];
    for (let elapsedMs = 0; elapsedMs < HOUR; elapsedMs += SAMPLE_MS) {
      await fleet.run(time.nowMs + SAMPLE_MS);
      const { onDemand, spot, demand } = usageOf(fleet.clusters);
      const rates = { overflow: Math.max(onDemand - cover, 0), spot, unused: Math.max(cover - onDemand, 0), demand };
      for (const [part, rate] of Object.entries(rates)) parts[part] += (rate * SAMPLE_MS) / HOUR;
      if (demand >= cover) samples.push(Math.min(onDemand / cover, 1));
    }
    uses.push(samples);
    if (!values.verbose || !isDivided) continue;
    const shares = fleet.hub.status().policy.commitments[0].shares;
    const lines = fleet.clusters.map((cluster) => {
      const { onDemand, demand } = usageOf([cluster]);
      const share = shares.find((each) => each.cluster === cluster.name).share;
      return `${cluster.name} has ${percent(share)}, uses ${percent(onDemand / cover)} of ${percent(demand / cover)}`;
    });
    const used = samples.length > 0 ? `${percent(mean(samples))} used` : "too little demand";
    console.log(`${hour + 1}h, ${used}: ${lines.join("; ")}`);
  }
  const breach = [checks, ...fleet.clusters.map(({ simulation }) => simulation.checker)].find((each) => each.breach);
  const figures = fleet.clusters.map(({ simulation }) => simulation.meter.figures(false));
  await time.finish(fleet.close(), MINUTE);
  const total = (key) => figures.reduce((sum, each) => sum + each[key], 0);
  return {
    dollars: dollarsPerHour * hours + parts.overflow + parts.spot,
    parts,
    use: mean(uses.flat()),
    worstHour: Math.min(...uses.filter(({ length }) => length * SAMPLE_MS >= HOUR / 2).map(mean)),
    usableHours: (uses.flat().length * SAMPLE_MS) / HOUR,
    launches: total("launches"),
    evictions: total("evictions"),
    breach: breach?.breach.message,
  };
}

/** Each way is played in a thread of its own, side by side. */
async function compare() {
  console.log(
    `${hours} hours, seed ${seed}, and a Savings Plan of $${dollarsPerHour} an hour at ${DISCOUNT_PERCENT}% off.`,
  );
  const [divided, fixed] = await Promise.all(
    [true, false].map(async (isDivided) => {
      const worker = new Worker(import.meta.filename, { workerData: isDivided, argv: process.argv.slice(2) });
      const [result] = await once(worker, "message");
      const { dollars, parts, use, worstHour, usableHours, launches, evictions, breach } = result;
      console.log(
        `${isDivided ? "Divided by the hub" : "Equal fixed shares"}: the bill is ${money(dollars)}. ` +
          `In the ${usableHours.toFixed(1)} hours when demand could use all of the plan, ${percent(use)} of it was used ` +
          `(${percent(worstHour)} in the worst). ${launches} launches, ${evictions} evictions.`,
      );
      console.log(
        `  Beyond the plan, ${money(parts.overflow)} went on demand and ${money(parts.spot)} on spot. ` +
          `At list price, all nodes came to ${money(parts.demand)}, and the unused plan to ${money(parts.unused)}.`,
      );
      if (breach) console.error(`  An invariant broke: ${breach}`);
      return result;
    }),
  );
  const isMet = divided.use >= LEAST_USE && divided.dollars < fixed.dollars && !divided.breach && !fixed.breach;
  const saving = percent(1 - divided.dollars / fixed.dollars);
  console.log(`${isMet ? "Met" : "Missed"}: at least ${percent(LEAST_USE)} used, and a lower bill (by ${saving}).`);
  process.exitCode = isMet ? 0 : 1;
}

if (isMainThread) await compare();
else parentPort.postMessage(await play(workerData));
