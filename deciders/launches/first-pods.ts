/**
 * Nodes cannot be opened at one instant, and kube-scheduler puts all of a small service on the first. So where a service
 * asks to be spread, Kerf itself binds its first pod on each new node, until it has its few places.
 */
import type { Machine } from "../../projections/machines.ts";
import { podRefOf } from "../../schemas/commands/common.ts";
import type { CommandOf } from "../../schemas/commands/index.ts";
import { memo, once } from "../../schemas/memo.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { Node } from "../../schemas/objects/node.ts";
import { isFinished, isTerminating, type Pod } from "../../schemas/objects/pod.ts";
import type { Pass } from "../pass.ts";
import { podRulesOf } from "../scheduling/planner/relations.ts";
import { buysCapacity, domainOf, placesFor, spreadWishesOf, workloadOf } from "../scheduling/spread-wish.ts";

/** Volumes, devices and hard rules about other pods need the scheduler's own checks. */
const isPlain = ({ volumeClaims, otherScheduler, shape }: Pod): boolean =>
  !volumeClaims && !otherScheduler && !shape.claimsDevices && !podRulesOf(shape).some(({ hard }) => hard);

const nodesByWorkload = once((machines: readonly Machine[]) => {
  const nodes = new Map<string, Set<Node>>();
  for (const { node, pods, removal } of machines)
    for (const pod of pods)
      if (
        node &&
        !removal &&
        !isFinished(pod) &&
        !isTerminating(pod) &&
        (pod.shape.spread ?? pod.shape.podAntiAffinity)
      )
        memo(nodes, workloadOf(pod), () => new Set()).add(node);
  return nodes;
});

export const wishesOn = ({ expectedPods, state }: Pass, claim: string) =>
  spreadWishesOf((expectedPods.get(claim) ?? []).filter((pod) => state.waiting.has(keyOf(pod)))).filter(buysCapacity);

/** The bindings that this new node still needs. One that has been refused is left to the scheduler. */
export function firstBindingsOn(pass: Pass, node: Node, claim: string): CommandOf<"BindPod">[] {
  const lacking = wishesOn(pass, claim).filter((wish) => {
    const placeOf = ({ name, labels }: Node) => domainOf({ id: name, labels }, wish.topologyKey);
    const places = new Set(Array.from(nodesByWorkload(pass.machines).get(workloadOf(wish.pod)) ?? [], placeOf));
    return isPlain(wish.pod) && places.size < placesFor(wish, Infinity) && !places.has(placeOf(node));
  });
  return [...new Set(lacking.map(({ pod }) => pod))]
    .map((pod) => ({ type: "BindPod", pod: podRefOf(pod), node: node.name }) as const)
    .filter((binding) => !pass.failureOf(binding));
}
