import { contextOf } from "../../deciders/admit/gate.ts";
import type { Context } from "../../deciders/core/context.ts";
import type { Decided } from "../../deciders/core/decided.ts";
import { decide } from "../../deciders/decide.ts";
import { priceOf } from "../../projections/cost.ts";
import { isBilled } from "../../projections/machines.ts";
import { emptyState, type State } from "../../projections/state.ts";
import { subjectKey } from "../../schemas/verdicts.ts";
import { suspectOf, type Suspect } from "./holds.ts";
import { trialRepack, type Repacked, type TrialOptions } from "./trial.ts";

/** The slow part of a report: what holds each node, and what a trial saves without that. */
export interface Findings {
  /** The state that was asked about. That of `context` lacks what makes Kerf hold still. */
  given: State;
  context: Context;
  decided: Decided;
  suspects: readonly Suspect[];
  repacked: Repacked;
}

/** Waste is a matter of the cluster, so what only makes Kerf itself hold still is put aside. */
function asLastSeen(state: State): State {
  const { lost, setbacks, histories, karpenterPods } = emptyState();
  return {
    ...state,
    lost,
    setbacks,
    histories,
    karpenterPods,
    facts: {
      ...state.facts,
      behindMs: 0,
      karpenterLeases: [],
      commitmentChanges: undefined,
      fleet: state.facts.fleet && { ...state.facts.fleet, awaited: undefined },
    },
  };
}

export interface FindingsOptions extends TrialOptions {
  /** By default the trial lifts every hold. The nodes that this refuses stay, and can take pods. */
  mayGo?: (suspect: Suspect) => boolean;
}

export async function findingsOf(given: State, { mayGo = () => true, ...options }: FindingsOptions): Promise<Findings> {
  const state = asLastSeen(given);
  const decided = decide(state);
  const verdicts = new Map(decided.verdicts.map(({ subject, verdict }) => [subjectKey(subject), verdict]));
  // Nothing is decided and no repack runs, so any node may go and any may take pods.
  const context = contextOf({ ...state, plans: emptyState().plans }, decided.held);
  const suspects = context.machines.flatMap((machine) => {
    const verdict = verdicts.get(subjectKey(machine.subject));
    const isPriced = isBilled(machine) && priceOf(state, machine) !== undefined;
    return (verdict && isPriced ? suspectOf(context, machine, verdict) : undefined) ?? [];
  });
  return { given, context, decided, suspects, repacked: await trialRepack(context, suspects.filter(mayGo), options) };
}
