import type { State } from "../../projections/state.ts";
import type { PlannedNode } from "../../schemas/launch.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { digestOf } from "../../schemas/values/canonical.ts";
import { maxResources } from "../../schemas/values/resources.ts";
import type { Launch } from "../scheduling/plan-types.ts";

/** The name goes into a tag and must never come again, even from a new log of the same cluster. */
const claimName = ({ seq, nowMs }: State, pool: string, index: number): string =>
  `${pool}-${digestOf([seq, nowMs, index]).slice(0, 8)}`;

/** A launch of the plan, as it is recorded. */
export function plannedNodeOf(
  state: State,
  { pool, offer, alternatives, labels, pods, requests, runnerUp }: Launch,
  index: number,
): PlannedNode {
  const zonesOf = new Map<string, string[]>();
  for (const { instanceType, zone } of alternatives)
    zonesOf.set(instanceType, [...(zonesOf.get(instanceType) ?? []), zone]);
  const { instanceType, zone, capacityType, priceMicros } = offer;
  return {
    claim: claimName(state, pool.name, index),
    pool: pool.name,
    offer: { instanceType, zone, capacityType, priceMicros },
    options: Array.from(zonesOf, ([type, zones]) => ({ instanceType: type, zones })),
    capacity: alternatives.map(({ capacity }) => capacity).reduce(maxResources, {}),
    labels,
    pods: pods.map(keyOf),
    requests,
    second: runnerUp.next,
    cheaper: runnerUp.rejected,
  };
}
