/** The Deployment controller's arithmetic. Each function changes the `replicas` of the sizes that it is given. */
import { shareOf } from "../api/facts.ts";
import type { Kinds } from "../api/objects.ts";

type Spec = Kinds["Deployment"]["spec"];

/** One ReplicaSet. Lists of them are oldest first. */
export interface Size {
  replicas: number;
  available: number;
  /** The Deployment's replicas and surge when this was last sized. */
  sizedForMost: number | undefined;
}

const total = (sizes: Size[], of = (size: Size) => size.replicas) => sizes.reduce((sum, size) => sum + of(size), 0);

export function limitsOf({ replicas, strategy }: Spec): { most: number; leastAvailable: number } {
  if (strategy?.type === "Recreate") return { most: replicas, leastAvailable: replicas };
  const { maxSurge = "25%", maxUnavailable = "25%" } = strategy?.rollingUpdate ?? {};
  const surge = shareOf(maxSurge, replicas, Math.ceil);
  const unavailable = shareOf(maxUnavailable, replicas, Math.floor) || (surge === 0 ? 1 : 0);
  return { most: replicas + surge, leastAvailable: Math.max(replicas - unavailable, 0) };
}

/** One step of a rolling update: the new ReplicaSet grows if it may, and otherwise the old ones shrink. */
export function roll(spec: Spec, current: Size, old: Size[]): void {
  const { most, leastAvailable } = limitsOf(spec);
  const grown = Math.min(spec.replicas, Math.max(current.replicas, most - total(old)));
  if (grown !== current.replicas) {
    current.replicas = grown;
    return;
  }
  let spare = total(old) + current.available - leastAvailable;
  const unavailableIn = (size: Size) => size.replicas - size.available;
  for (const mostToCut of [unavailableIn, (size: Size) => size.replicas])
    for (const size of old) {
      const cut = Math.max(Math.min(spare, mostToCut(size)), 0);
      spare -= cut;
      size.replicas -= cut;
    }
}

/** A change of `replicas` in the middle of a rollout is shared out in proportion, so that it does not hasten it. */
export function rescale(spec: Spec, current: Size | undefined, all: Size[]): void {
  const active = all.filter(({ replicas }) => replicas > 0);
  if (active.length <= 1) {
    const only = active[0] ?? current ?? all.at(-1);
    if (only) only.replicas = spec.replicas;
    return;
  }
  if (spec.strategy?.type === "Recreate") return;
  const most = spec.replicas > 0 ? limitsOf(spec).most : 0;
  const before = total(active);
  const change = most - before;
  const largestFirst = (change > 0 ? active.toReversed() : active).toSorted((a, b) => b.replicas - a.replicas);
  let left = change;
  for (const size of largestFirst) {
    const fair = Math.round((size.replicas * most) / (size.sizedForMost || before)) - size.replicas;
    const share = left === 0 ? 0 : change > 0 ? Math.min(fair, left) : Math.max(fair, left);
    size.replicas += share;
    left -= share;
  }
  const [largest] = largestFirst;
  if (largest) largest.replicas = Math.max(largest.replicas + left, 0);
}
