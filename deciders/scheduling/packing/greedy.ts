import { Filler } from "./fill.ts";
import {
  addTo,
  cheapestBin,
  contentsOf,
  repeatsIn,
  valueOf,
  type Bin,
  type BinType,
  type Budget,
  type ItemCounts,
  type Problem,
} from "./model.ts";
import type { Appraisal } from "./values.ts";

/** Only a filling this close to the best one is worth polishing. */
const POLISH_MARGIN = 0.97;
/** Even with no budget, each choice looks at this many other types. */
const MIN_RIVALS = 2;

interface Candidate {
  readonly type: BinType;
  bin: Bin | undefined;
  /** Value for money when last filled. It tends to fall as items run out, so an old figure serves as a ceiling. */
  merit: number;
}

/** Buys the bin with the best value for money until nothing is left. It finishes even with no budget. */
export function packGreedily(
  problem: Problem,
  wanted: ItemCounts,
  appraisal: Appraisal,
  budget: Budget,
): readonly Bin[] {
  const { values } = appraisal;
  const demand = wanted.slice();
  const filler = new Filler(problem, demand, values, budget);
  const candidates = appraisal.types.map((type): Candidate => ({ type, bin: undefined, merit: Infinity }));
  const bins: Bin[] = [];
  let spent = 0;
  let shortcut: { after: number; last: Bin; price: number } | undefined;
  let winner: Candidate | undefined;

  function refresh(candidate: Candidate, meritToBeat: number): void {
    if (candidate.bin && repeatsIn(demand, candidate.bin.contents) > 0) return;
    candidate.bin = filler.fill(candidate.type, POLISH_MARGIN * meritToBeat * candidate.type.price);
    candidate.merit = valueOf(candidate.bin.contents, values) / candidate.type.price;
  }

  /** Each bin may spend on its choice the share of the budget that it holds of the value left. */
  function choose(valueLeft: number): Candidate | undefined {
    const start = budget.used;
    const available = budget.left;
    if (winner) refresh(winner, winner.merit);
    let best = winner && winner.merit > 0 ? winner : undefined;
    for (let rivals = 0; ; rivals++) {
      const share = best && winner ? (best.merit * best.type.price) / valueLeft : 1 / 4;
      if (best && rivals >= MIN_RIVALS && budget.used - start >= available * share) return best;
      const rival = mostPromising(candidates, best?.merit ?? 0);
      budget.spend(10 + candidates.length / 3);
      if (!rival) return best;
      refresh(rival, best?.merit ?? 0);
      if (rival.merit > (best?.merit ?? 0)) best = rival;
    }
  }

  for (let rest = contentsOf(problem.items, demand); rest.length > 0; rest = contentsOf(problem.items, demand)) {
    // The best value for money can leave a remainder that costs more than one larger bin for everything.
    const last = cheapestBin(problem, rest, budget);
    if (last && spent + last.type.price < (shortcut?.price ?? Infinity)) {
      shortcut = { after: bins.length, last, price: spent + last.type.price };
    }
    winner = choose(valueOf(rest, values));
    if (!winner?.bin) throw new Error("An item fits no bin type, although such items were set aside");
    const bin = cheapestBin(problem, winner.bin.contents, budget) ?? winner.bin;
    // The last few repeats go one at a time, so that each gets its chance of the shortcut.
    const repeats = Math.max(1, Math.floor(repeatsIn(demand, bin.contents) / 2));
    for (let repeat = 0; repeat < repeats; repeat++) bins.push(bin);
    addTo(demand, bin.contents, -repeats);
    spent += repeats * bin.type.price;
    budget.spend(problem.items.length + repeats);
  }
  return shortcut && shortcut.price <= spent ? [...bins.slice(0, shortcut.after), shortcut.last] : bins;
}

function mostPromising(candidates: readonly Candidate[], meritToBeat: number): Candidate | undefined {
  let found: Candidate | undefined;
  let highest = meritToBeat;
  for (const candidate of candidates) {
    if (candidate.merit <= highest) continue;
    found = candidate;
    highest = candidate.merit;
  }
  return found;
}
