/** A workload that is spread over zones can leave a steered node only as fast as it leaves the other zones. */
import type { State } from "../../../projections/state.ts";
import { COST_STEP } from "../../../schemas/deletion-cost.ts";
import { memo } from "../../../schemas/memo.ts";
import type { Pod } from "../../../schemas/objects/pod.ts";
import { isSkewKept, placeOf, rulesOf, type Costed } from "./spread.ts";

/**
 * Puts the candidates in an order in which the zones take turns. Where a zone has no candidate left, one of its other
 * pods takes the turn. The costs lie between those of nodes, and a pod keeps its own while that is still in order.
 */
export function inTurns(state: State, replicas: readonly Pod[], candidates: readonly Costed[]): readonly Costed[] {
  const rule = replicas[0] && rulesOf(replicas[0]).find(isSkewKept);
  if (!rule) return candidates;
  const wanted = new Map(candidates.map(({ pod, cost }) => [pod, cost]));
  const rankOf = (pod: Pod) => wanted.get(pod) ?? 0;
  const line = replicas.toSorted(
    (a, b) => rankOf(a) - rankOf(b) || (a.steeredCost ?? 0) - (b.steeredCost ?? 0) || (a.name < b.name ? -1 : 1),
  );
  // Each queue has its first pod last.
  const queues = new Map<string, Pod[]>();
  for (const pod of line.toReversed()) {
    const place = placeOf(state, pod, rule.topologyKey);
    if (place !== undefined) memo(queues, place, () => []).push(pod);
  }

  const turns = new Map<Pod, number>();
  let lastCost = -Infinity;
  for (const pod of line) {
    const [level, own] = [wanted.get(pod), queues.get(placeOf(state, pod, rule.topologyKey) ?? "")];
    while (level !== undefined && own && own.length > 1 && !turns.has(pod) && lastCost + 1 < level + COST_STEP) {
      const fullest = [...queues.values()].reduce((a, b) => (b.length > a.length ? b : a), own);
      const next = (fullest.length - own.length < rule.maxSkew ? own : fullest).pop() as Pod;
      const [least, kept = 0] = [Math.max(lastCost, level) + 1, next.steeredCost];
      turns.set(next, (lastCost = kept >= least && kept < level + COST_STEP ? kept : least));
    }
  }
  return Array.from(turns, ([pod, cost]) => ({ pod, cost }));
}
