// Times a simulated day of a 100-node cluster with steady churn. Run it after npm run build.
import { loadScenario, simulate } from "../dist/simulator/simulate.js";

const TARGET_SECONDS = 30;
const scenario = await loadScenario("churn");
let records = 0;
const [startedAtMs, cpuBefore] = [performance.now(), process.cpuUsage()];
const summary = await simulate({ scenario, seed: 1, onRecord: () => records++ });
const { user, system } = process.cpuUsage(cpuBefore);
const { seconds, nodes, launches, evictions, podsKilled, violation } = summary;

const tookSeconds = Math.round((performance.now() - startedAtMs) / 1000);
console.log(`${Math.round(seconds / 3600)} simulated hours in ${tookSeconds} s (target ${TARGET_SECONDS})`);
if (tookSeconds > TARGET_SECONDS) process.exitCode = 1;
console.table({ cpuSeconds: Math.round((user + system) / 1e6), records, nodes, launches, evictions, podsKilled });
if (violation) {
  console.error(`${violation.rule}: ${violation.message}\n  ${violation.command}`);
  process.exitCode = 1;
}
