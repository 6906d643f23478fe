// Plays ten simulated clusters under a hub that crashes and is cut off, for many seeds.
// Usage: node scripts/fleet-sweep.mjs [LAST_SEED] [FIRST_SEED], after npm run build.
import { sweepFleet } from "../dist/hub/simulated/sweep.js";

const [last, first] = [process.argv[2] ?? 60, process.argv[3] ?? 1].map(Number);
if (![first, last].every(Number.isSafeInteger) || first < 0 || first > last) {
  console.error("Usage: node scripts/fleet-sweep.mjs [LAST_SEED] [FIRST_SEED]");
  process.exit(2);
}

let failures = 0;
for (let seed = first; seed <= last; seed++) {
  const { failure, image, ...counts } = await sweepFleet(seed).catch((error) => ({ seed, failure: error.stack }));
  const figures = Object.entries(counts).map(([name, count]) => `${name} ${count}`);
  console.log(`${figures.join(", ")}, image ${image}: ${failure ? `FAILED. ${failure}` : "ok"}`);
  failures += failure ? 1 : 0;
}
const cpuSeconds = Math.round(process.cpuUsage().user / 1e6);
console.log(`${last - first + 1} seeds, ${failures} failed, in ${cpuSeconds} s of CPU.`);
process.exitCode = failures > 0 ? 1 : 0;
