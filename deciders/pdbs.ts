import type { State } from "../projections/state.ts";
import { keyOf } from "../schemas/objects/common.ts";
import type { Pod } from "../schemas/objects/pod.ts";
import type { Pdb } from "../schemas/objects/workloads.ts";
import { matches } from "../schemas/values/requirements.ts";
import { countOf } from "../schemas/values/scalars.ts";
import type { HoldOf } from "./view.ts";

/**
 * The evictions that PDBs allow, shared by every drain in a pass. The Eviction API has the last word: this only spares
 * it calls that it would refuse, and names the PDB.
 */
export class Allowances {
  readonly #spent = new Map<Pdb, number>();

  constructor(private readonly state: State) {}

  /** Why the pod cannot be evicted now. */
  hold(pod: Pod): HoldOf<"PodDisruptionBudget"> | undefined {
    const pdbs = this.#covering(pod);
    const [pdb] = pdbs;
    // The API server refuses a pod under two PDBs, whatever they allow.
    if (!pdb || (pdbs.length === 1 && (isFree(pod, pdb) || this.#left(pdb) > 0))) return undefined;
    return { kind: "PodDisruptionBudget", pod: keyOf(pod), pdbs: pdbs.map(keyOf) };
  }

  /** Whether no amount of waiting would let the pod be evicted. */
  neverAllows(pod: Pod): boolean {
    const pdbs = this.#covering(pod);
    return pdbs.length > 1 || pdbs.some((pdb) => allowsNone(pdb) && !isFree(pod, pdb));
  }

  spend(pod: Pod): void {
    for (const pdb of this.#covering(pod)) if (!isFree(pod, pdb)) this.#spent.set(pdb, (this.#spent.get(pdb) ?? 0) + 1);
  }

  #covering(pod: Pod): Pdb[] {
    if (pod.status.phase === "Pending") return [];
    return this.state.pdbs.in(pod.namespace).filter(({ selector }) => selector && matches(selector, pod.labels));
  }

  #left(pdb: Pdb): number {
    const isCurrent = pdb.status !== undefined && pdb.status.observedGeneration >= (pdb.generation ?? 0);
    return (isCurrent ? (pdb.status?.disruptionsAllowed ?? 0) : 0) - (this.#spent.get(pdb) ?? 0);
  }
}

function allowsNone({ maxUnavailable, minAvailable, status }: Pdb): boolean {
  const expected = Math.max(status?.expectedPods ?? 1, 1);
  return maxUnavailable
    ? countOf(maxUnavailable, expected) === 0
    : minAvailable !== undefined && countOf(minAvailable, expected) >= expected;
}

/** An unready pod can go without using up an allowance. */
function isFree(pod: Pod, { alwaysEvictsUnready, status }: Pdb): boolean {
  if (pod.status.ready) return false;
  return (
    alwaysEvictsUnready ||
    (status !== undefined && status.desiredHealthy > 0 && status.currentHealthy >= status.desiredHealthy)
  );
}
