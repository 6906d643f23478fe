import type { Machine } from "../../../projections/machines.ts";
import { memo, once } from "../../../schemas/memo.ts";
import type { NodePool } from "../../../schemas/objects/node-pool.ts";
import { searchKey } from "../../../schemas/repack.ts";
import { DAY } from "../../../schemas/values/time.ts";
import { keep, wait, type Verdict } from "../../../schemas/verdicts.ts";
import type { Context } from "../../core/context.ts";
import { leave, type Proposals } from "../../core/proposal.ts";
import { isStillLearning } from "../../offers/standings.ts";
import { backOffOf, isBusy, proposeRepack, standingAdvice } from "../repack.ts";
import { exclusionOf, notEvaluated } from "./candidates.ts";
import { searchPool } from "./round.ts";
import { examinationOf, isGathering, isRoundDue, isShrinking, shortestGapMs } from "./timing.ts";

const UNDERUTILIZED = { kind: "Underutilized" } as const;

const keptFor = once(keep);

function* consolidatePool(context: Context, pool: NodePool, candidates: readonly Machine[]): Proposals {
  const { state } = context;
  const last = state.searches.get(searchKey({ pool: pool.name, concern: "consolidation" }));
  const resting = isBusy(context, pool) ? wait({ kind: "Queued", pool: pool.name }) : backOffOf(context, pool, DAY);
  const held = context.budgets.hold(pool, "Underutilized");
  // A node that could go, and that only a budget or a PDB held, is worth another look as soon as it may be free.
  const isFree = (machine: Machine) => {
    const examined = examinationOf(context, machine);
    return examined && !examined.finding && !context.blockers.delayOf(machine, UNDERUTILIZED);
  };
  const isOwed = !held && candidates.some(isFree);
  const advice = standingAdvice(context, candidates, ({ kind }) => kind === "Underutilized");
  const isDue =
    !last ||
    isRoundDue(context, last, candidates) ||
    (isOwed && !advice && context.reached(last.atMs + shortestGapMs(context)));
  // While drains use up the budget the cluster is changing too fast for a search to be worth its time.
  const isMoving = held?.reason.kind === "Budget" && held.reason.disrupting > 0;

  if (context.steps.isUnlimited && !resting) yield* searchPool(context, pool, candidates, { roundSeq: state.seq });
  else if (isStillLearning(context, pool)) return yield* judgeUnsearched(context, candidates, undefined);
  else if (resting || isMoving) return yield* judgeUnsearched(context, candidates, resting ?? held);
  else if (last && !last.complete && context.steps.allowsSearch())
    yield* searchPool(context, pool, candidates, { roundSeq: last.roundSeq, advice });
  else if (
    isDue &&
    !isGathering(context, pool, candidates) &&
    !isShrinking(context, pool, last) &&
    context.steps.allowsSearch()
  )
    yield* searchPool(context, pool, candidates, { roundSeq: state.seq });
  else if (advice) yield* proposeRepack(pool, advice);
  yield* judgeUnsearched(context, candidates, undefined, held ?? wait({ kind: "Queued", pool: pool.name }));
}

/** `unexamined` is for a node that no search has reached, and `free` for one that could go. */
function* judgeUnsearched(
  context: Context,
  candidates: readonly Machine[],
  unexamined: Verdict | undefined,
  free = unexamined,
): Proposals {
  for (const machine of candidates) {
    if (context.ledger.isDecided(machine.subject)) continue;
    const examined = examinationOf(context, machine);
    const otherwise = () => (examined ? (context.blockers.delayOf(machine, UNDERUTILIZED) ?? free) : unexamined);
    const verdict = examined?.finding ? keptFor(examined.finding) : otherwise();
    yield leave(machine.subject, verdict ?? notEvaluated(context, machine));
  }
}

/** Repacks the nodes that no other method has decided on. The pool searched longest ago goes first. */
export function* proposeConsolidation(context: Context): Proposals {
  const byPool = new Map<NodePool, Machine[]>();
  for (const machine of context.machines) {
    const { pool, subject } = machine;
    if (context.ledger.isDecided(subject) || !pool) continue;
    const exclusion = exclusionOf(context, machine);
    if (exclusion) yield leave(subject, exclusion);
    else memo(byPool, pool, () => []).push(machine);
  }
  const searchedAtMs = ({ name }: NodePool) =>
    context.state.searches.get(searchKey({ pool: name, concern: "consolidation" }))?.atMs ?? 0;
  for (const [pool, candidates] of [...byPool].sort(([a], [b]) => searchedAtMs(a) - searchedAtMs(b))) {
    yield* consolidatePool(
      context,
      pool,
      candidates.filter(({ subject }) => !context.ledger.isDecided(subject)),
    );
  }
}
