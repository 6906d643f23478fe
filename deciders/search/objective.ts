import type { NodePool } from "../../schemas/objects/node-pool.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import type { View } from "../core/view.ts";
import type { Replacement } from "./replacement.ts";

/** Of two plans, the one with an eviction more must save this much more an hour: about 35 cents a month. */
const MICROS_PER_EVICTION = 500;
/** For a while after a repack, an eviction is charged this many times as much. */
const JUST_MOVED_FACTOR = 8;
const JUST_MOVED_MS = 30 * MINUTE;

/** What it costs to evict a pod, as Karpenter reckons it: 1, moved by its deletion cost and priority. */
export const evictionCostOf = ({ deletionCost = 0, shape }: Pod): number =>
  Math.min(Math.max(1 + deletionCost / 2 ** 27 + shape.priority / 2 ** 25, 0), 10);

export function hasJustMoved(view: View, { name }: NodePool): boolean {
  const endedAtMs = view.state.setbacks.get(name)?.atMs;
  return view.state.plans.in(name).length > 0 || (endedAtMs !== undefined && !view.reached(endedAtMs + JUST_MOVED_MS));
}

/** What a choice would change, in micros an hour. Lower is better. */
export interface CostDelta {
  fleet: number;
  disruption: number;
  /** For the time that pods spend without a node, which no choice is charged for. */
  waiting: number;
}

/** The one objective by which replacements are compared. Rules that refuse one outright are in `rules.ts`. */
export function costDelta(view: View, pool: NodePool, { pods, savingMicros }: Replacement): CostDelta {
  const each = MICROS_PER_EVICTION * (hasJustMoved(view, pool) ? JUST_MOVED_FACTOR : 1);
  const evictions = pods.reduce((sum, pod) => sum + evictionCostOf(pod), 0);
  return { fleet: -savingMicros, disruption: each * evictions, waiting: 0 };
}

export const totalOf = ({ fleet, disruption, waiting }: CostDelta): number => fleet + disruption + waiting;
