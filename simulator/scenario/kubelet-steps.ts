/** The steps of a timeline that take kubelets away and bring them back. */
import { InputError } from "../../schemas/errors.ts";
import { showValue } from "../../schemas/problem.ts";
import type { Step } from "../../schemas/scenario.ts";
import { counted } from "../../schemas/values/text.ts";
import { TAG } from "../../schemas/well-known.ts";
import type { World } from "../world/world.ts";

/** Runs something later, and keeps the run from settling until then. */
type Later = (delayMs: number, act: () => void) => void;

export function playKillKubelet(world: World, nodeName: string, step: NonNullable<Step["killKubelet"]>, later: Later) {
  const { for: forMs, times = 1, every } = step;
  world.killKubelet(nodeName);
  if (forMs) later(forMs, () => world.reviveKubelet(nodeName));
  if (every && times > 1)
    later(every, () => {
      if (world.cluster.nodes.get(nodeName)) playKillKubelet(world, nodeName, { ...step, times: times - 1 }, later);
    });
  return `The kubelet of ${nodeName} died`;
}

export function playCutOff(world: World, step: NonNullable<Step["cutOff"]>, later: Later): string | undefined {
  const { pool, zone, count = Infinity, returnOver, neverReturn } = step;
  if (pool !== undefined && !world.cluster.of("NodePool").get(pool))
    throw new InputError(`there is no NodePool ${showValue(pool)}`);
  if (zone !== undefined && !world.zones().includes(zone)) throw new InputError(`there is no zone ${showValue(zone)}`);
  const reached = world
    .instances()
    .filter((each) => (zone ?? each.zone) === each.zone && (pool === undefined || each.tags[TAG.nodePool] === pool))
    .map(({ nodeName }) => nodeName)
    .filter((name) => world.isKubeletAlive(name) && world.cluster.nodes.get(name));
  const names = new Set<string>();
  while (names.size < Math.min(count, reached.length))
    names.add(world.random.stream("victims").pick(reached.filter((name) => !names.has(name))));
  for (const name of names) world.killKubelet(name);
  const returning = [...names].slice(neverReturn);
  returning.forEach((name, index) => {
    const lateMs = Math.round((returnOver * index) / Math.max(returning.length - 1, 1));
    later(step.for + lateMs, () => world.reviveKubelet(name));
  });
  return names.size > 0 ? `${counted(names.size, "kubelet")} lost the API server` : undefined;
}
