// Leaves small generated clusters with commitments to the real controller in the simulator, and compares each settled bill
// with the exact optimum. Run it with `npm run bench`, or alone with `node bench/commitments.js [COUNT] [FIRST]`.
import assert from "node:assert/strict";
import { Config, settingsOf } from "../dist/schemas/config.js";
import { simulate } from "../dist/simulator/simulate.js";
import { commitmentsFor, KINDS } from "./support/commitments.js";
import { leastBill } from "./support/least-bill.js";
import { catalog, measureTypes, names, scenarioOf, smallCluster } from "./support/small-clusters.js";

const TARGET_PERCENT = 2;
const [count = 100, firstSeed = 1] = process.argv.slice(2).map(Number);
const binTypes = await measureTypes();

const [runs, plans] = [[], []];
for (let seed = firstSeed; seed < firstSeed + count; seed++) {
  const spot = seed % 2 === 0;
  // For half an hour after a repack Kerf passes over small savings, so a cluster has not settled before that is up.
  const cluster = {
    ...smallCluster(seed, names),
    quietFor: "36m",
    capacityTypes: spot ? ["on-demand", "spot"] : ["on-demand"],
  };
  const commitments = commitmentsFor(seed, binTypes, leastBill(cluster.services, binTypes, [], { spot: false }));
  const settings = settingsOf(Config.parse({ commitments }));
  assert.equal(settings.badCommitments, undefined);
  const onRecord = ({ type, data }) => {
    for (const command of type === "Decision" ? data.commands : [])
      if (command.type === "EndPlan") plans.push({ ...command, seed });
  };
  const summary = await simulate({ scenario: scenarioOf(cluster), seed, catalog, settings, onRecord });
  const { violation, unboundPods, podsKilled, secondsToSettle, costPerHourAtStart, costPerHour, evictions } = summary;
  assert.deepEqual(
    { seed, violation, unboundPods, podsKilled },
    { seed, violation: null, unboundPods: 0, podsKilled: 0 },
  );
  assert.notEqual(secondsToSettle, null, `Seed ${seed} settles`);
  const optimum = leastBill(cluster.services, binTypes, commitments, { spot });
  // The summary gives dollars to three places.
  assert.ok(costPerHour >= optimum - 0.001, `Seed ${seed} costs no less than the optimum`);
  const over = (cost) => (cost - optimum < 0.001 ? 0 : 100 * (cost / optimum - 1));
  const pods = cluster.services.reduce((sum, service) => sum + service.count, 0);
  const kind = KINDS[seed % KINDS.length];
  runs.push({ seed, kind, spot, before: over(costPerHourAtStart), after: over(costPerHour), evictions, pods });
}

const total = (some, key) => some.reduce((sum, run) => sum + run[key], 0);
const rounded = (value) => Number(value.toFixed(2));
const rowOf = (some) => ({
  clusters: some.length,
  "mean % over, before": rounded(total(some, "before") / some.length),
  "mean % over, settled": rounded(total(some, "after") / some.length),
  "90th percentile": rounded(some[Math.floor(some.length * 0.9)]?.after ?? NaN),
  "at the optimum": some.filter(({ after }) => after === 0).length,
  "evictions a pod": rounded(total(some, "evictions") / total(some, "pods")),
});
runs.sort((a, b) => a.after - b.after);
console.log(`${count} small clusters with commitments, settled in the simulator, against the lowest possible bill`);
console.table({
  ...Object.fromEntries(KINDS.map((kind) => [kind, rowOf(runs.filter((run) => run.kind === kind))])),
  "on-demand only": rowOf(runs.filter(({ spot }) => !spot)),
  "spot allowed": rowOf(runs.filter(({ spot }) => spot)),
  all: rowOf(runs),
});
const losses = plans.filter(({ realisedMicros }) => realisedMicros < 0);
console.log(`${losses.length} of ${plans.length} plans ended with a higher bill than they began with`);
for (const { seed, plan, because } of losses)
  console.log(`  Seed ${seed}, plan ${plan}: ${because?.kind ?? "finished"}`);
const worst = runs.slice(-8).map(({ seed, after }) => `seed ${seed} (${rounded(after)}%)`);
console.log("Worst:", worst.join(", "));
assert.ok(total(runs, "after") / count <= TARGET_PERCENT, `The mean is within ${TARGET_PERCENT}% of the optimum`);
