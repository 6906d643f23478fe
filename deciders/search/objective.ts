import type { NodePool } from "../../schemas/objects/node-pool.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import type { Pass } from "../pass.ts";
import type { Replacement } from "./replacement.ts";

/** Of two plans, the one with an eviction more must save this much more an hour: about 35 cents a month. */
const MICROS_PER_EVICTION = 500;
/** Just after a plan, moving pods again must pay eight times as much, and must pay. */
const JUST_MOVED_FACTOR = 8;
const JUST_MOVED_MS = 30 * MINUTE;

/** What it costs to evict a pod, as Karpenter reckons it: 1, moved by its deletion cost and priority. */
export const evictionCostOf = ({ deletionCost = 0, shape }: Pod): number =>
  Math.min(Math.max(1 + deletionCost / 2 ** 27 + shape.priority / 2 ** 25, 0), 10);

export function hasJustMoved(pass: Pass, { name }: NodePool): boolean {
  const endedAtMs = pass.state.setbacks.get(name)?.atMs;
  return pass.state.plans.in(name).length > 0 || (endedAtMs !== undefined && !pass.reached(endedAtMs + JUST_MOVED_MS));
}

/** What a proposal's evictions count against its saving. */
export function chargeFor(pass: Pass, pool: NodePool, { pods }: Replacement): number {
  const each = MICROS_PER_EVICTION * (hasJustMoved(pass, pool) ? JUST_MOVED_FACTOR : 1);
  return each * pods.reduce((sum, pod) => sum + evictionCostOf(pod), 0);
}
