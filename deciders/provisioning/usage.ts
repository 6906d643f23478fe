import { isTerminated } from "../../projections/machines.ts";
import type { NodePool } from "../../schemas/objects/node-pool.ts";
import { addResources, amountOf, maxResources, type Resources } from "../../schemas/values/resources.ts";
import { optionsOf } from "../launches/options.ts";
import type { Pass } from "../pass.ts";

/** The capacity that counts against a pool's limits, with `nodes`. A launch counts as the largest that it may become. */
export function usageOf({ state, machines, commands }: Pass, pool: NodePool): Resources {
  const capacities = machines.flatMap((machine) => {
    const { node, claim, poolName, instanceId } = machine;
    if (poolName !== pool.name || !(node ?? claim) || isTerminated(machine)) return [];
    if (instanceId !== undefined) return [{ ...claim?.capacity, ...node?.capacity }];
    const launch = state.launches.get(claim?.name ?? "");
    if (launch?.cancelled) return [];
    return [
      launch?.plan?.capacity ??
        optionsOf(state, pool, launch, claim)
          .map(({ capacity }) => capacity)
          .reduce(maxResources, {}),
    ];
  });
  const unclaimed = state.launches
    .in(pool.name)
    .flatMap(({ plan, claimSeen }) => (plan && !claimSeen ? [plan.capacity] : []));
  const justPlanned = commands
    .flatMap((command) => (command.type === "Provision" || command.type === "Repack" ? command.launch : []))
    .flatMap((planned) => (planned.pool === pool.name ? [planned.capacity] : []));
  const all = [...capacities, ...unclaimed, ...justPlanned];
  return all.reduce(addResources, { nodes: all.length });
}

export function headroomOf(pass: Pass, pool: NodePool): Resources {
  const limits = Object.entries(pool.limits);
  const usage = limits.length > 0 ? usageOf(pass, pool) : {};
  return Object.fromEntries(limits.map(([name, limit]) => [name, Math.max(limit - amountOf(usage, name), 0)]));
}
