/** What holds each node, by the verdict that the state has on it. */
import { isBilled, type Machine } from "../../projections/machines.ts";
import type { State } from "../../projections/state.ts";
import { causeOf, culpritKey, culpritOf, type Culprit } from "../../projections/waste.ts";
import type { BlockerView } from "../../schemas/api/cluster.ts";
import { describeVerdict } from "../../schemas/reasons/wording.ts";
import { subjectKey, type Subject, type Verdict } from "../../schemas/verdicts.ts";
import { isHolding } from "../../schemas/waste-terms.ts";
import type { BlockerCost } from "../../schemas/waste.ts";
import { workloadPath, type WorkloadName } from "../../schemas/workload-name.ts";
import { editableFor } from "../explain/editable.ts";
import { remediesFor } from "../explain/remedies.ts";
import { groupBy } from "../groups.ts";
import { workloadsOf } from "../workloads.ts";

const BLOCKERS_LISTED = 50;

export const verdictOn = (state: State, subject: Subject): Verdict | undefined =>
  state.verdicts.get(subjectKey(subject))?.verdict;

/** Undefined for a node that is needed, is free to go, or is going. A repair that is held back counts. */
function holderOf(state: State, machine: Machine, verdict: Verdict): Culprit | undefined {
  const culprit = culpritOf(state, machine, verdict);
  const isRepairHeld = verdict.reason.kind === "RepairBreaker" || verdict.reason.kind === "Outage";
  return culprit && (isHolding(culprit.kind) || isRepairHeld) ? culprit : undefined;
}

/** A PDB that only sets the pace is no blocker, but a person may look for its nodes all the same. */
export function heldBy(state: State, machine: Machine): string | undefined {
  const verdict = verdictOn(state, machine.subject);
  if (!verdict) return undefined;
  const cause = causeOf(verdict);
  if (cause.kind === "PodDisruptionBudget") return `PodDisruptionBudget ${cause.pdbs.join(", ")}`;
  return holderOf(state, machine, verdict)?.name;
}

/** Those of the pods that the verdicts name. */
function workloadsBehind(state: State, verdicts: readonly Verdict[]): WorkloadName[] {
  const workloads = verdicts.map(causeOf).flatMap((cause) => {
    const pod = "pod" in cause ? state.pods.get(cause.pod ?? "") : undefined;
    return pod ? workloadsOf(pod).slice(0, 1) : [];
  });
  return Array.from(groupBy(workloads, workloadPath).values(), ([first]) => first);
}

export function blockersOf(
  state: State,
  machines: readonly Machine[],
  underuse: readonly BlockerCost[],
): BlockerView[] {
  const held = machines.filter(isBilled).flatMap((machine) => {
    const verdict = verdictOn(state, machine.subject);
    const culprit = verdict && holderOf(state, machine, verdict);
    return culprit ? { culprit, machine, verdict } : [];
  });
  const perHour = new Map(underuse.map((each) => [culpritKey(each), each.perHour]));
  return Array.from(groupBy(held, ({ culprit }) => culpritKey(culprit)))
    .map(([key, nodes]) => ({ nodes, wastePerHour: perHour.get(key) ?? 0 }))
    .sort((a, b) => b.wastePerHour - a.wastePerHour)
    .slice(0, BLOCKERS_LISTED)
    .map(({ nodes, wastePerHour }) => {
      const [{ culprit, machine, verdict }] = nodes;
      return {
        reason: culprit.kind,
        name: culprit.name,
        message: describeVerdict(verdict, state.nowMs),
        remedy: remediesFor(verdict, editableFor(state, machine))[0],
        wastePerHour,
        nodeCount: nodes.length,
        nodes: nodes.map((each) => each.machine.subject.name),
        workloads: workloadsBehind(
          state,
          nodes.map((each) => each.verdict),
        ),
      };
    });
}
