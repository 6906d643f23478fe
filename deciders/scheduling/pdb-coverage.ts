/** Which PDBs select which pods. A PDB's status changes all the time and its selector hardly ever, so this outlasts it. */
import type { State } from "../../projections/state.ts";
import { latest, memo, once } from "../../schemas/memo.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import type { Pdb } from "../../schemas/objects/workloads.ts";
import { matches } from "../../schemas/values/requirements.ts";
import type { Labels } from "../../schemas/values/scalars.ts";
import { narrowingOf } from "./pod-matcher.ts";

export class Coverage {
  readonly #byLabels = new WeakMap<Labels, Map<string, readonly string[]>>();

  constructor(private readonly pdbs: State["pdbs"]) {}

  /** The keys of the PDBs that select the pod. */
  of({ labels, namespace }: Pod): readonly string[] {
    return memo(
      memo(this.#byLabels, labels, () => new Map()),
      namespace,
      () =>
        this.pdbs
          .in(namespace)
          .filter(({ selector }) => selector && matches(selector, labels))
          .map(keyOf),
    );
  }

  /** The PDBs that select any of the pods, and whether one pod has several. */
  readonly ofAll = once((pods: readonly Pod[]) => {
    const each = pods.map((pod) => this.of(pod));
    return { keys: new Set(each.flat()), overlap: each.some(({ length }) => length > 1) };
  });
}

const selectionOf = once((pdb: Pdb) => JSON.stringify([keyOf(pdb), pdb.selector]));
const selectionsOf = once((pdbs: readonly Pdb[]) => pdbs.map(selectionOf));
const lastCoverage = latest<Coverage>();

export const coverageOf = ({ pdbs }: State): Coverage =>
  lastCoverage(pdbs, selectionsOf(pdbs.values()), () => new Coverage(pdbs));

/** The unfinished pods that a PDB selects, in the order first seen. */
export function podsUnder({ model, pods }: State, { selector, namespace }: Pdb): Pod[] {
  if (!selector) return [];
  const narrowing = narrowingOf(selector);
  const likely = narrowing
    ? [...new Set(narrowing.values)].flatMap((value) => [...model.labelled(narrowing.key).with(value)])
    : [...model.byNamespace.with(namespace)];
  return likely
    .filter((pod) => pod.namespace === namespace && matches(selector, pod.labels))
    .map((pod) => ({ pod, place: pods.placeOf(keyOf(pod)) ?? 0 }))
    .sort((a, b) => a.place - b.place)
    .map(({ pod }) => pod);
}
