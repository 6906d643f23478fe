import type { Machine } from "../../../projections/machines.ts";
import { memo, once } from "../../../schemas/memo.ts";
import type { NodePool } from "../../../schemas/objects/node-pool.ts";
import { searchKey } from "../../../schemas/repack.ts";
import { DAY } from "../../../schemas/values/time.ts";
import { keep, wait, type Verdict } from "../../../schemas/verdicts.ts";
import { delayOf } from "../../admit/blockers.ts";
import type { BudgetGate } from "../../admit/budgets.ts";
import { isStillLearning, type PoolStanding } from "../../offers/standings.ts";
import type { Pass } from "../../pass.ts";
import { backOffOf, isBusy, standingAdvice, startPlan } from "../repack.ts";
import { exclusionOf, notEvaluated } from "./candidates.ts";
import { searchPool } from "./round.ts";
import { examinationOf, isGathering, isRoundDue, isShrinking, shortestGapMs } from "./timing.ts";

const UNDERUTILIZED = { kind: "Underutilized" } as const;

const keptFor = once(keep);

function consolidatePool(
  pass: Pass,
  gate: BudgetGate,
  standings: readonly PoolStanding[],
  pool: NodePool,
  candidates: readonly Machine[],
): void {
  const { state } = pass;
  const last = state.searches.get(searchKey({ pool: pool.name, concern: "consolidation" }));
  const resting = isBusy(pass, pool) ? wait({ kind: "Queued", pool: pool.name }) : backOffOf(pass, pool, DAY);
  const held = gate.hold(pool, "Underutilized");
  // A node that could go, and that only a budget or a PDB held, is worth another look as soon as it may be free.
  const isFree = (machine: Machine) => {
    const examined = examinationOf(pass, machine);
    return examined && !examined.finding && !delayOf(pass, machine, UNDERUTILIZED);
  };
  const isOwed = !held && candidates.some(isFree);
  const advice = standingAdvice(pass, candidates, ({ kind }) => kind === "Underutilized");
  const isDue =
    !last || isRoundDue(pass, last, candidates) || (isOwed && !advice && pass.reached(last.atMs + shortestGapMs(pass)));
  // While drains use up the budget the cluster is changing too fast for a search to be worth its time.
  const isMoving = held?.reason.kind === "Budget" && held.reason.disrupting > 0;

  if (pass.isExhaustive && !resting) searchPool(pass, gate, standings, pool, candidates, { roundSeq: state.seq });
  else if (isStillLearning(pass, pool)) return judgeUnsearched(pass, candidates, undefined);
  else if (resting || isMoving) return judgeUnsearched(pass, candidates, resting ?? held);
  else if (last && !last.complete && pass.hasSteps())
    searchPool(pass, gate, standings, pool, candidates, { roundSeq: last.roundSeq, advice });
  else if (isDue && !isGathering(pass, pool, candidates) && !isShrinking(pass, pool, last) && pass.hasSteps())
    searchPool(pass, gate, standings, pool, candidates, { roundSeq: state.seq });
  else if (advice) startPlan(pass, gate, pool, advice);
  judgeUnsearched(pass, candidates, undefined, held ?? wait({ kind: "Queued", pool: pool.name }));
}

/** `unexamined` is for a node that no search has reached, and `free` for one that could go. */
function judgeUnsearched(
  pass: Pass,
  candidates: readonly Machine[],
  unexamined: Verdict | undefined,
  free = unexamined,
): void {
  for (const machine of candidates) {
    if (pass.verdictOn(machine.subject)) continue;
    const examined = examinationOf(pass, machine);
    const otherwise = () => (examined ? (delayOf(pass, machine, UNDERUTILIZED) ?? free) : unexamined);
    const verdict = examined?.finding ? keptFor(examined.finding) : otherwise();
    pass.judge(machine.subject, verdict ?? notEvaluated(pass, machine));
  }
}

/** Repacks the nodes that no other concern has a verdict on. The pool searched longest ago goes first. */
export function decideConsolidation(pass: Pass, gate: BudgetGate, standings: readonly PoolStanding[]): void {
  const byPool = new Map<NodePool, Machine[]>();
  for (const machine of pass.machines) {
    const { pool, subject } = machine;
    if (pass.verdictOn(subject) || !pool) continue;
    const exclusion = exclusionOf(pass, machine);
    if (exclusion) pass.judge(subject, exclusion);
    else memo(byPool, pool, () => []).push(machine);
  }
  const searchedAtMs = ({ name }: NodePool) =>
    pass.state.searches.get(searchKey({ pool: name, concern: "consolidation" }))?.atMs ?? 0;
  for (const [pool, candidates] of [...byPool].sort(([a], [b]) => searchedAtMs(a) - searchedAtMs(b))) {
    consolidatePool(
      pass,
      gate,
      standings,
      pool,
      candidates.filter(({ subject }) => !pass.verdictOn(subject)),
    );
  }
}
