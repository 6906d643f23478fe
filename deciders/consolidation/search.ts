import type { Machine } from "../../projections/machines.ts";
import type { NodePool } from "../../schemas/objects/node-pool.ts";
import type { Finding } from "../../schemas/reasons/repack.ts";
import type { Repack } from "../../schemas/repack.ts";
import type { Pass } from "../pass.ts";
import { isRefusal, narrow, type Proposal, type Refusal } from "../repack/proposal.ts";
import type { Proposer } from "../repack/proposer.ts";
import { alternativesTo, idOf } from "./alternatives.ts";
import { chargeFor, vet } from "./rules.ts";
import { Screen } from "./screen.ts";
import { spareAmong } from "./spare.ts";
import { subsetsOf } from "./subsets.ts";

/** Rehearsals go on for this long even when the pass's steps are spent, or a large pool would never get a plan. */
const REHEARSALS_AT_LEAST = 1;

/** What each node's going alone would come to, before any rehearsal. */
export type Singles = Map<Machine, Proposal | Refusal>;

export interface Searched {
  best?: Proposal;
  alternatives: Repack["alternatives"];
  /** Why each node cannot go alone. Undefined where it can, or is part of the best plan. */
  findings: Map<Machine, Finding | undefined>;
}

export const findingsOf = (singles: Singles): Searched["findings"] =>
  new Map(Array.from(singles, ([machine, result]) => [machine, isRefusal(result) ? result.finding : undefined]));

const needsNoLaunch = (result: Proposal | Refusal | undefined): boolean =>
  result !== undefined && !isRefusal(result) && result.launches.length === 0;

/** One pool's search in one pass. */
export class Search {
  readonly #screen: Screen;

  constructor(
    private readonly pass: Pass,
    private readonly pool: NodePool,
    private readonly proposer: Proposer,
  ) {
    this.#screen = new Screen(pass, proposer, pool);
  }

  alone(machine: Machine): Proposal | Refusal {
    return this.#vetted(this.#screen.look(machine) ?? this.proposer.propose([machine]));
  }

  /** Finds the set of these nodes whose going saves most for the pods that it disturbs. */
  together(singles: Singles): Searched {
    const { pass, pool, proposer } = this;
    const scoreOf = (proposal: Proposal) => proposal.savingMicros - chargeFor(pass, pool, proposal);
    const findings = findingsOf(singles);
    const movable = [...singles.keys()].filter((machine) => findings.get(machine)?.kind !== "PodsDoNotFit");
    const proposals = [...singles.values(), ...this.#proposeSets(movable, singles)]
      .filter((result): result is Proposal => !isRefusal(result))
      .sort((a, b) => scoreOf(b) - scoreOf(a));

    let best: Proposal | undefined;
    const lost = new Map<Proposal, Finding>();
    for (const [index, proposal] of proposals.entries()) {
      // A rehearsal can only lower a saving. One that cannot win still gives a single node its verdict.
      const mayWin = !best || scoreOf(proposal) > scoreOf(best);
      const [only, ...others] = proposal.machines;
      const isSingle = others.length === 0;
      const isOwed = (mayWin && (index < REHEARSALS_AT_LEAST || proposal.launches.length === 0)) || (isSingle && !best);
      if (!isOwed && !(proposer.hasSteps && (mayWin || isSingle))) continue;
      const result = this.#vetted(
        proposer.rehearse(proposal, {
          keepSpread: true,
          isRough: !mayWin || (index >= REHEARSALS_AT_LEAST && !proposer.hasSteps),
        }),
      );
      if (isRefusal(result)) lost.set(proposal, result.finding);
      else if (!best || scoreOf(result) > scoreOf(best)) best = result;
      if (only && isSingle && isRefusal(result)) findings.set(only, result.finding);
    }
    // Nodes that can go only together are owed another look too, should a budget or a PDB hold them now.
    for (const machine of best?.machines ?? []) findings.set(machine, undefined);
    return { best, alternatives: alternativesTo(best, proposals, lost), findings };
  }

  #proposeSets(movable: readonly Machine[], singles: Singles): (Proposal | Refusal)[] {
    const { proposer } = this;
    const whole = movable.length > 1 ? narrow(movable, (machines) => proposer.propose(machines)) : undefined;
    const results: (Proposal | Refusal)[] = whole ? [whole] : [];
    const tried = new Set([idOf(whole?.machines ?? [])]);
    const spare = spareAmong(
      proposer,
      movable.filter((machine) => needsNoLaunch(singles.get(machine))),
    );
    if (spare.length > 1 && !tried.has(idOf(spare))) results.push(proposer.propose(spare));
    tried.add(idOf(spare));
    for (const subset of subsetsOf(movable, whole)) {
      if (!proposer.hasStepsToExplore) break;
      if (subset.length > 1 && !tried.has(idOf(subset))) results.push(proposer.propose(subset));
      tried.add(idOf(subset));
    }
    return results.map((result) => this.#vetted(result));
  }

  #vetted(result: Proposal | Refusal): Proposal | Refusal {
    return isRefusal(result) ? result : vet(this.pass, this.pool, result);
  }
}

/** The whole search of these nodes. */
export function searchWindow(pass: Pass, pool: NodePool, proposer: Proposer, window: readonly Machine[]): Searched {
  const search = new Search(pass, pool, proposer);
  return search.together(new Map(window.map((machine) => [machine, search.alone(machine)])));
}
