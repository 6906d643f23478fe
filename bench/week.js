// A simulated week of a small cluster whose pods and nodes keep changing: the heap at the end of each day, and the log's
// bytes. The heap holds the simulated world as well as Kerf. Run it with `npm run bench week`.
import assert from "node:assert/strict";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { DAY } from "../dist/schemas/values/time.js";
import { loadScenario, stage } from "../dist/simulator/simulate.js";

/** From the second day, by when the code is compiled and every cache is warm. */
const MOST_GROWTH = 1.1;

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

const scenario = await loadScenario(join(import.meta.dirname, "support/week.yaml"));
let today;
function onRecord(record) {
  today.records++;
  today.logMegabytes += JSON.stringify(record).length / 1e6;
  today.podsAdded += Number(record.type === "PodAdded");
  today.nodesAdded += Number(record.type === "NodeAdded");
}
const { world, checker, chronicle } = await stage({ scenario, seed: 1, onRecord });

const days = {};
for (let day = 1; day <= 7; day++) {
  today = { podsAdded: 0, nodesAdded: 0, records: 0, logMegabytes: 0 };
  await world.time.runFor(DAY);
  assert.equal(checker.breach, undefined);
  // The simulator's own story of the run, which a controller does not keep.
  chronicle.events.length = 0;
  collectGarbage();
  const heapMegabytes = process.memoryUsage().heapUsed / 1e6;
  days[day] = { ...today, logMegabytes: +today.logMegabytes.toFixed(1), heapMegabytes: +heapMegabytes.toFixed(1) };
}
console.table(days);
const growth = days[7].heapMegabytes / days[2].heapMegabytes;
console.log(`The heap grew by a factor of ${growth.toFixed(2)} (at most ${MOST_GROWTH}).`);
if (growth > MOST_GROWTH) process.exitCode = 1;
