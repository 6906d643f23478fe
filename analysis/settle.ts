import { machinesOf } from "../projections/machines.ts";
import { Folder } from "../projections/reader.ts";
import type { State } from "../projections/state.ts";
import { textAt } from "../producers/normalize/raw.ts";
import { formatTime, SECOND } from "../schemas/values/time.ts";
import { EC2_NODE_CLASS } from "../schemas/well-known.ts";
import { settlingScenario, simulate, type SimulateOptions } from "../simulator/simulate.ts";
import { costOf, machineView, planOf } from "./plan.ts";
import { simulatedCatalog } from "./simulated-catalog.ts";

/** Offline, a class that the dump lacks is taken as ready. The simulated controller has to find one to agree. */
function missingClasses(objects: readonly unknown[]): unknown[] {
  const ofKind = (kind: string) => objects.filter((object) => textAt(object, "kind") === kind);
  const names = new Set(
    ofKind("NodePool").map((pool) => textAt(pool, "spec", "template", "spec", "nodeClassRef", "name")),
  );
  for (const held of ofKind(EC2_NODE_CLASS.kind)) names.delete(textAt(held, "metadata", "name"));
  names.delete(undefined);
  const anything = [{ tags: { "karpenter.sh/discovery": "simulated" } }];
  return Array.from(names, (name) => ({
    apiVersion: `${EC2_NODE_CLASS.group}/v1`,
    kind: EC2_NODE_CLASS.kind,
    metadata: { name },
    spec: {
      instanceProfile: "nodes",
      amiSelectorTerms: [{ alias: "al2023@latest" }],
      subnetSelectorTerms: anything,
      securityGroupSelectorTerms: anything,
    },
  }));
}

/** The plan for a dump's state, and where the simulator takes the dump's `objects` from there. */
export async function settledPlanOf(
  state: State,
  objects: readonly unknown[],
  onProgress?: SimulateOptions["onProgress"],
) {
  const plan = planOf(state);
  const { facts, nowMs } = state;
  const scenario = settlingScenario([...objects, ...missingClasses(objects)], nowMs);
  const folder = new Folder();
  const summary = await simulate({
    scenario,
    seed: 1,
    catalog: await simulatedCatalog(scenario, facts),
    settings: facts.settings,
    onRecord: (record) => folder.add(record),
    onProgress,
  });
  const { secondsToSettle, violation, evictions, launches, terminations, unboundPods, unboundPodSeconds } = summary;
  if (violation) throw new Error(`The simulation broke an invariant (${violation.rule}): ${violation.message}`);
  if (!folder.state) throw new Error("The simulated controller did not start");

  // Priced as the dump was, so that the two costs compare.
  const end = { ...folder.state, facts };
  const machines = machinesOf(end).filter(({ node }) => node);
  const seconds = secondsToSettle ?? summary.seconds;
  const nodes = machines.map((machine) => {
    const { nodePool, instanceType, zone, capacityType, pricePerHour } = machineView(end, machine);
    const { name } = machine.subject;
    return { name, launched: !state.nodes.has(name), nodePool, instanceType, zone, capacityType, pricePerHour };
  });
  return {
    ...plan,
    costPerHour: { ...plan.costPerHour, after: costOf(end, machinesOf(end), []) },
    settled: {
      reached: secondsToSettle !== null,
      at: formatTime(nowMs + seconds * SECOND),
      ...{ seconds, evictions, launches, terminations, unboundPods, unboundPodSeconds, nodes },
    },
  };
}

export type Settled = Awaited<ReturnType<typeof settledPlanOf>>["settled"];
