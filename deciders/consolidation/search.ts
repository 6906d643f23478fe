import type { Machine } from "../../projections/machines.ts";
import type { NodePool } from "../../schemas/objects/node-pool.ts";
import type { Finding } from "../../schemas/reasons/repack.ts";
import type { Repack } from "../../schemas/repack.ts";
import type { Pass } from "../pass.ts";
import { isRefusal, narrow, type Proposal, type Refusal } from "../repack/proposal.ts";
import type { Proposer } from "../repack/proposer.ts";
import { chargeFor, vet } from "./rules.ts";
import { subsetsOf } from "./subsets.ts";

const ALTERNATIVES_KEPT = 3;
/** Rehearsals go on for this long even when the pass's steps are spent, or a large pool would never get a plan. */
const REHEARSALS_AT_LEAST = 3;

export interface Searched {
  best?: Proposal;
  alternatives: Repack["alternatives"];
  /** Why each node cannot go alone. Undefined where it can, or is part of the best plan. */
  findings: Map<Machine, Finding | undefined>;
}

/** Finds the set of these nodes whose going saves most for the pods that it disturbs. */
export function searchWindow(pass: Pass, pool: NodePool, proposer: Proposer, window: readonly Machine[]): Searched {
  const scoreOf = (proposal: Proposal) => proposal.savingMicros - chargeFor(pass, pool, proposal);
  const hasSteps = () => proposer.stepsUsed < pass.stepsLeft;
  const vetted = (result: Proposal | Refusal) => (isRefusal(result) ? result : vet(pass, pool, result));
  const rehearsed = (proposal: Proposal) => vetted(proposer.rehearse(proposal, { keepSpread: true }));
  const findings = new Map<Machine, Finding | undefined>();
  const proposals: Proposal[] = [];
  const consider = (result: Proposal | Refusal | undefined): void => {
    const proposal = result && vetted(result);
    if (proposal && !isRefusal(proposal)) proposals.push(proposal);
  };

  for (const machine of window) {
    const alone = vetted(proposer.propose([machine]));
    const result = isRefusal(alone) ? alone : rehearsed(alone);
    findings.set(machine, isRefusal(result) ? result.finding : undefined);
    consider(result);
  }

  const movable = window.filter((machine) => findings.get(machine)?.kind !== "PodsDoNotFit");
  const whole = movable.length > 1 ? narrow(movable, (machines) => proposer.propose(machines)) : undefined;
  consider(whole);
  const idOf = (machines: readonly Machine[]) =>
    machines
      .map((machine) => window.indexOf(machine))
      .sort((a, b) => a - b)
      .join();
  const tried = new Set([idOf(whole?.machines ?? [])]);
  for (const subset of subsetsOf(movable, whole)) {
    if (!hasSteps()) break;
    if (subset.length > 1 && !tried.has(idOf(subset))) consider(proposer.propose(subset));
    tried.add(idOf(subset));
  }

  // A rehearsal can only lower a saving, so they stop at the first proposal that could not win.
  let best: Proposal | undefined;
  const lost = new Map<Proposal, string>();
  proposals.sort((a, b) => scoreOf(b) - scoreOf(a));
  for (const [index, proposal] of proposals.entries()) {
    if (best && scoreOf(best) >= scoreOf(proposal)) break;
    if (!proposal.destinations && index >= REHEARSALS_AT_LEAST && !hasSteps()) continue;
    const result = proposal.destinations ? proposal : rehearsed(proposal);
    if (isRefusal(result))
      lost.set(proposal, result.finding.kind === "NoCheaperOption" ? result.finding.cause : result.finding.kind);
    else if (!best || scoreOf(result) > scoreOf(best)) best = result;
  }
  // Nodes that can go only together are owed another look too, should a budget or a PDB hold them now.
  for (const machine of best?.machines ?? []) findings.set(machine, undefined);
  const figuresOf = ({ machines, savingMicros, pods }: Proposal) => `${machines.length} ${savingMicros} ${pods.length}`;
  const others = [
    ...new Map(
      proposals
        .filter(({ machines }) => idOf(machines) !== idOf(best?.machines ?? []))
        .map((other) => [figuresOf(other), other]),
    ).values(),
  ].slice(0, ALTERNATIVES_KEPT);
  const alternatives = others.map((proposal) => {
    const { machines, launches, savingMicros, pods } = proposal;
    const otherwise =
      savingMicros <= (best?.savingMicros ?? 0)
        ? "SavesLess"
        : pods.length > (best?.pods.length ?? 0)
          ? "EvictsMore"
          : "NeedsMoreRoom";
    return {
      nodes: machines.length,
      launches: launches.length,
      savingMicros,
      evictions: pods.length,
      lost: lost.get(proposal) ?? otherwise,
    };
  });
  return { best, alternatives, findings };
}
