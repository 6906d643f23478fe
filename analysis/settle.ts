import { machinesOf } from "../projections/machines.ts";
import { StateBuilder } from "../projections/state-builder.ts";
import type { State } from "../projections/state.ts";
import { formatTime, SECOND } from "../schemas/values/time.ts";
import { settlingScenario, simulate, type SimulateOptions } from "../simulator/simulate.ts";
import { billView, settingsWithShares } from "./bill.ts";
import { costOf, machineView, planOf } from "./plan.ts";
import { simulatedCatalog } from "./simulated-catalog.ts";
import { missingClasses, STAGING_SEED, withoutKarpenter } from "./staging.ts";

/** The plan for a state, and where the simulator takes its `objects` from there, once the `edits` are applied. */
export async function settledPlanOf(
  state: State,
  { objects, edits }: { objects: readonly unknown[]; edits: readonly unknown[] },
  onProgress?: SimulateOptions["onProgress"],
) {
  const plan = planOf(state);
  const { facts, nowMs } = state;
  const scenario = {
    ...settlingScenario([...objects.map(withoutKarpenter), ...missingClasses(objects)], nowMs),
    manifests: edits.map((edit) => ({ manifest: withoutKarpenter(edit), place: "the edited manifest" })),
  };
  const builder = new StateBuilder();
  const summary = await simulate({
    scenario,
    seed: STAGING_SEED,
    catalog: await simulatedCatalog(scenario, facts),
    settings: settingsWithShares(facts),
    onRecord: (record) => builder.add(record),
    onProgress,
  });
  const { secondsToSettle, violation, evictions, launches, terminations, unboundPods, unboundPodSeconds } = summary;
  if (violation) throw new Error(`The simulation broke an invariant (${violation.rule}): ${violation.message}`);
  if (!builder.state) throw new Error("The simulated controller did not start");

  // Priced as the dump was, so that the two costs compare.
  const end = { ...builder.state, facts };
  const machines = machinesOf(end).filter(({ node }) => node);
  const seconds = secondsToSettle ?? summary.seconds;
  const nodes = machines.map((machine) => {
    const { nodePool, instanceType, zone, capacityType, pricePerHour, priceEstimated } = machineView(end, machine);
    const { name } = machine.subject;
    const launched = !state.nodes.has(name);
    return { name, launched, nodePool, instanceType, zone, capacityType, pricePerHour, priceEstimated };
  });
  return {
    ...plan,
    costPerHour: { ...plan.costPerHour, after: costOf(end, machinesOf(end), []) },
    ...(plan.bill && { billAfter: billView(end) }),
    pricesEstimated: plan.pricesEstimated || nodes.some(({ priceEstimated }) => priceEstimated),
    settled: {
      reached: secondsToSettle !== null,
      at: formatTime(nowMs + seconds * SECOND),
      ...{ seconds, evictions, launches, terminations, unboundPods, unboundPodSeconds, nodes },
      pendingPods: summary.pendingPods,
    },
  };
}

export type Settled = Awaited<ReturnType<typeof settledPlanOf>>["settled"];
