/** Invariant 2, for launches, and invariant 5. */
import type { Command } from "../../schemas/commands/index.ts";
import { typeNamed, type Catalog, type InstanceShape } from "../../schemas/objects/catalog.ts";
import { addResources, amountOf, formatQuantity, type Resources } from "../../schemas/values/resources.ts";
import { TAG } from "../../schemas/well-known.ts";
import { isKerf } from "../faults/deployment.ts";
import { isOn } from "../world/aws/instances.ts";
import type { World } from "../world/world.ts";
import type { Evidence, Tick } from "./evidence.ts";

/** How much memory a node will report is not known before it boots, but it is no less than this share. */
const LEAST_MEMORY_SEEN = 0.9;

export const capacityOf = ({ cpus, memoryMi, gpu }: InstanceShape): Resources => ({
  nodes: 1,
  cpu: cpus * 1000,
  memory: Math.floor(memoryMi * LEAST_MEMORY_SEEN) * 2 ** 20,
  ...(gpu && { [`${gpu.manufacturer}.com/gpu`]: gpu.count }),
});

export function usageOf(world: World, catalog: Catalog, pool: string, counts = isOn): Resources {
  return world
    .instances()
    .filter((instance) => counts(instance) && instance.tags[TAG.nodePool] === pool)
    .flatMap(({ instanceType }) => typeNamed(catalog, instanceType) ?? [])
    .map(capacityOf)
    .reduce(addResources, {});
}

export function checkLaunches(evidence: Evidence, catalog: Catalog) {
  const { world, fail } = evidence;
  const plannedAsOfMs = new Map<string, number>();
  const instanceOfClaim = new Map<string, string>();

  world.hooks.on("instance", ({ before, after: { id, tags } }) => {
    const claim = tags[TAG.nodeClaim];
    if (before || claim === undefined) return;
    const key = world.cluster.of("NodeClaim").get(claim)?.metadata.uid ?? claim;
    const earlier = instanceOfClaim.get(key);
    if (earlier) fail(5, `NodeClaim ${claim} has had ${earlier}, and now gets ${id}`);
    instanceOfClaim.set(key, id).set(claim, id);
  });

  world.hooks.on("launch", ({ instance: { id, tags }, by }) => {
    // A claim that Kerf did not plan was ordered by somebody else, whatever the limits.
    const [pool = "", asOfMs] = [tags[TAG.nodePool], plannedAsOfMs.get(tags[TAG.nodeClaim] ?? "")];
    if (!isKerf(by) || asOfMs === undefined) return;
    const excesses = evidence.poolSince(pool, asOfMs).map(({ limits }) => {
      const usage = Object.keys(limits).length > 0 ? usageOf(world, catalog, pool) : {};
      const [name, limit = 0] = Object.entries(limits).find(([each, most]) => amountOf(usage, each) > most) ?? [];
      return name && `${formatQuantity(name, amountOf(usage, name))} ${name}, over ${formatQuantity(name, limit)}`;
    });
    if (excesses[0] && excesses.every(Boolean)) fail(2, `${id} takes NodePool ${pool} to ${excesses[0]}`);
  });

  return (commands: readonly Command[], { asOfMs }: Tick): void => {
    for (const command of commands)
      if (command.type === "Provision" || command.type === "Repack")
        for (const { claim } of command.launch) plannedAsOfMs.set(claim, asOfMs);
  };
}

/** An instance of this cluster's that runs, and that no claim stands for. */
export function leakIn(world: World): string | undefined {
  const { cluster } = world;
  const leaked = world
    .instances()
    .filter((instance) => isOn(instance) && instance.tags[TAG.cluster] === cluster.settings.clusterName)
    .find(({ id, tags }) => !cluster.of("NodeClaim").get(tags[TAG.nodeClaim])?.status?.providerID?.endsWith(id));
  return leaked && `${leaked.id} runs, and no NodeClaim stands for it`;
}
