import { dive, diveSteps } from "./dive.ts";
import { exactSteps, packExactly } from "./exact.ts";
import { packGreedily } from "./greedy.ts";
import { mergeBins, repackGroups } from "./improve.ts";
import { better, contentsOf } from "./model.ts";
import type { Bin, Budget, Demand, Problem } from "./model.ts";
import { appraise, corrected } from "./values.ts";

const EXACT_STEPS = 2_000_000;
const CORRECTION_PASSES = 12;
const CORRECTION_RATE = 0.5;

/** Exact for a few items. Otherwise a greedy packing, which each later stage improves while the budget lasts. */
export function solve(problem: Problem, demand: Demand, budget: Budget): readonly Bin[] {
  const contents = contentsOf(problem.items, demand);
  if (exactSteps(problem, contents) <= Math.min(EXACT_STEPS, budget.left))
    return packExactly(problem, contents, budget);

  let appraisal = appraise(problem, "bySize", budget);
  let best = packGreedily(problem, demand, appraisal, budget.share(1 / 6));
  if (budget.left > 0 && problem.items.some((item) => item.maxPerBin < Infinity)) {
    const limited = appraise(problem, "withLimits", budget);
    const bins = packGreedily(problem, demand, limited, budget.share(1 / 6));
    if (better(best, bins) === bins) [best, appraisal] = [bins, limited];
  }

  const canDive = diveSteps(problem, contents.length) <= budget.left;
  const passes = budget.share(canDive ? 1 / 8 : 2 / 3);
  let latest = best;
  let { values } = appraisal;
  for (let pass = 0; pass < (canDive ? 1 : CORRECTION_PASSES) && passes.left > budget.left / 10; pass++) {
    values = corrected(values, latest, CORRECTION_RATE, passes);
    latest = packGreedily(problem, demand, { ...appraisal, values }, passes.share(1 / 4));
    if (better(best, latest) === latest) [best, appraisal] = [latest, { ...appraisal, values }];
  }

  if (canDive) best = dive(problem, best, appraisal, budget.share(3 / 4));
  best = repackGroups(problem, best, appraisal, budget.share(4 / 5));
  return mergeBins(problem, best, budget);
}
