import type { State } from "../../projections/state.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { Pdb } from "../../schemas/objects/workloads.ts";
import { matches } from "../../schemas/values/requirements.ts";
import { countOf, formatAmount } from "../../schemas/values/scalars.ts";
import { counted, listed } from "../../schemas/values/text.ts";
import type { Found, Workload } from "./workloads.ts";

const objectOf = (pdb: Pdb) => `PodDisruptionBudget ${keyOf(pdb)}`;
const STUCK = "so their nodes are never consolidated, and cannot be drained for drift or expiry";

function* neverAllows(pdb: Pdb, covered: readonly Workload[]): Generator<Found, void, undefined> {
  const { maxUnavailable, minAvailable, status, generation = 0 } = pdb;
  const amount = maxUnavailable ?? minAvailable;
  if (!amount || (status && status.disruptionsAllowed > 0 && status.observedGeneration >= generation)) return;
  const object = objectOf(pdb);
  const field = maxUnavailable ? "spec.maxUnavailable" : "spec.minAvailable";
  const pods = status?.expectedPods || covered.reduce((sum, { count }) => sum + count, 0);
  const isAtAnyScale = maxUnavailable ? countOf(amount, 1) === 0 : "percent" in amount && amount.percent >= 100;
  if (isAtAnyScale || (!maxUnavailable && pods > 0 && countOf(amount, pods) >= pods)) {
    const of = isAtAnyScale ? "" : ` of ${counted(pods, "pod")}${"percent" in amount ? ", rounded up," : ""}`;
    const message = `${formatAmount(amount)}${of} never allows an eviction, even with every pod ready, ${STUCK}.`;
    const fix = isAtAnyScale ? "Use maxUnavailable: 1." : "Use maxUnavailable: 1, or add replicas.";
    return yield { rule: "PdbNeverAllows", object, field, message, fix };
  }
  const unscaled = covered.find(({ pod }) => ["Job", "DaemonSet"].includes(pod.owner?.kind ?? ""));
  if (unscaled && (maxUnavailable || "percent" in amount)) {
    const message = `This counts from a number of replicas, and ${unscaled.name} has none. Kubernetes then allows no eviction of its pods, ${STUCK}.`;
    yield { rule: "PdbWithoutScale", object, field, message, fix: "Give minAvailable as a number of pods." };
  }
}

export function* lintPdbs(state: State, workloads: readonly Workload[]): Generator<Found, void, undefined> {
  const covered = new Map(state.pdbs.values().map((pdb) => [pdb, [] as Workload[]]));
  for (const workload of workloads) {
    const { namespace, labels } = workload.pod;
    const [pdb, ...others] = state.pdbs.in(namespace).filter(({ selector }) => selector && matches(selector, labels));
    if (!pdb) continue;
    for (const each of [pdb, ...others]) covered.get(each)?.push(workload);
    if (others.length === 0) continue;
    yield {
      rule: "PdbOverlap",
      object: objectOf(pdb),
      field: "spec.selector",
      message: `The pods of ${workload.name} are also under ${listed(others.map(keyOf))}. Kubernetes evicts no pod that has two PDBs, whatever they allow, ${STUCK}.`,
      fix: "Delete all but one, or narrow their selectors so that no pod has two.",
    };
  }
  for (const [pdb, own] of covered) {
    yield* neverAllows(pdb, own);
    const isUnused = !pdb.selector || (own.length === 0 && workloads.length > 0 && !pdb.status?.expectedPods);
    if (!isUnused) continue;
    yield {
      rule: "PdbSelectsNothing",
      object: objectOf(pdb),
      field: "spec.selector",
      message: `It ${pdb.selector ? `matches no pod in ${pdb.namespace}` : "is missing"}, so the PDB protects nothing.`,
      fix: "Give it the labels of the pods that it is meant for, or delete the PDB.",
    };
  }
}
