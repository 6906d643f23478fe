import { isManaging } from "../../projections/state.ts";
import type { PlannedNode } from "../../schemas/launch.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { digestOf } from "../../schemas/values/canonical.ts";
import { maxResources } from "../../schemas/values/resources.ts";
import type { Pass } from "../pass.ts";
import type { PlannedLaunch } from "../scheduling/plan-types.ts";

function claimName(pass: Pass, pool: string): string {
  const { seq, nowMs } = pass.state;
  const index = ++pass.nodesPlanned;
  // Advice must read the same on every pass. A real name goes into a tag, and must never come again, even from a new log.
  return `${pool}-${isManaging(pass.state) ? digestOf([seq, nowMs, index]).slice(0, 8) : `new-${index}`}`;
}

/** A launch of the plan, as it is recorded. */
export function plannedNodeOf(
  pass: Pass,
  { pool, offer, alternatives, labels, pods, requests, runnerUp }: PlannedLaunch,
): PlannedNode {
  const zonesOf = new Map<string, string[]>();
  for (const { instanceType, zone } of alternatives)
    zonesOf.set(instanceType, [...(zonesOf.get(instanceType) ?? []), zone]);
  const { instanceType, zone, capacityType, priceMicros } = offer;
  return {
    claim: claimName(pass, pool.name),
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
