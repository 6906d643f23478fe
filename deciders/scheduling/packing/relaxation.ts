import { Filler } from "./fill.ts";
import { addSize, cheapestBin, contentsOf, valueOf } from "./model.ts";
import type { Bin, Budget, Contents, Demand, Problem, Values } from "./model.ts";

/** A bin must be worth this much more than its price to enter. Smaller gains are lost in rounding anyway. */
const MIN_GAIN = 1.0002;
const POLISH_MARGIN = 0.95;
const EPSILON = 1e-9;

export interface Relaxation {
  /** Bins, each in a fractional amount, that together cover the demand. */
  readonly mix: readonly { readonly bin: Bin; readonly amount: number }[];
  readonly price: number;
  /** Every bin that was considered, to start the next relaxation from. */
  readonly known: readonly Bin[];
}

interface Row {
  /** Absent where the row holds an item's surplus. */
  bin: Bin | undefined;
  amount: number;
  /** This row of the basis's inverse, by item. */
  readonly inverse: Float64Array;
}

/** The revised simplex method for: cover the demand with fractions of bins at the lowest price. */
class Simplex {
  readonly rows: Row[] = [];
  /** The dual values: what one more of each item would cost. */
  readonly values: Values;
  private readonly budget: Budget;

  constructor(problem: Problem, wanted: Contents, budget: Budget) {
    this.budget = budget;
    this.values = new Float64Array(problem.items.length);
    for (const [item, amount] of wanted) {
      const bin = cheapestBin(problem, [[item, 1]], budget);
      const inverse = new Float64Array(problem.items.length);
      inverse[item.index] = 1;
      this.values[item.index] = bin?.type.price ?? 0;
      this.rows.push({ bin, amount, inverse });
    }
  }

  /** Brings a column into the basis. False if rounding errors leave no row for it to replace. */
  enter(contents: Contents, bin: Bin | undefined): boolean {
    this.budget.spend(20 + this.rows.length * (5 + contents.length / 2 + this.values.length / 5));
    const rates = this.rows.map((row) => valueOf(contents, row.inverse));
    let leaving: Row | undefined;
    let pivot = 0;
    let amount = Infinity;
    for (const [at, row] of this.rows.entries()) {
      const rate = rates[at] ?? 0;
      if (rate > 1e-7 && row.amount / rate < amount) [leaving, pivot, amount] = [row, rate, row.amount / rate];
    }
    if (!leaving) return false;
    const { inverse } = leaving;
    for (let at = 0; at < inverse.length; at++) inverse[at] = (inverse[at] ?? 0) / pivot;
    for (const [at, row] of this.rows.entries()) {
      const rate = rates[at] ?? 0;
      if (row === leaving || rate === 0) continue;
      addSize(row.inverse, inverse, -rate);
      row.amount = Math.max(0, row.amount - rate * amount);
    }
    addSize(this.values, inverse, (bin?.type.price ?? 0) - valueOf(contents, this.values));
    leaving.bin = bin;
    leaving.amount = amount;
    return true;
  }
}

/** Column generation: the simplex values the items, and the filler looks for a bin that is worth more than its price. */
export function relax(problem: Problem, demand: Demand, start: readonly Bin[], budget: Budget): Relaxation {
  const wanted = contentsOf(problem.items, demand);
  const simplex = new Simplex(problem, wanted, budget);
  const { values } = simplex;
  const filler = new Filler(problem, demand, values, budget);
  const known = [...new Set(start)].flatMap((bin) => trimmed(problem, bin, demand, budget) ?? []);

  function improveFromKnown(): boolean {
    const negative = wanted.find(([item]) => (values[item.index] ?? 0) < -1e-3);
    if (negative) return simplex.enter([[negative[0], -1]], undefined);
    let best: Bin | undefined;
    let bestGain = MIN_GAIN;
    for (const bin of known) {
      const gain = valueOf(bin.contents, values) / bin.type.price;
      if (gain > bestGain) [best, bestGain] = [bin, gain];
      budget.spend(2 + bin.contents.length / 2);
    }
    return best !== undefined && simplex.enter(best.contents, best);
  }

  function settle(): void {
    // The cap ends a cycle among degenerate bases, whatever the budget.
    for (let pivots = 20 * wanted.length; pivots > 0 && budget.left > 0; pivots--) if (!improveFromKnown()) return;
  }

  settle();
  for (let found = true, rounds = 20 + 5 * wanted.length; found && rounds > 0; rounds--) {
    found = false;
    for (const type of problem.types) {
      if (budget.left === 0) break;
      const bin = filler.fill(type, POLISH_MARGIN * type.price);
      if (valueOf(bin.contents, values) <= MIN_GAIN * type.price) continue;
      known.push(cheapestBin(problem, bin.contents, budget) ?? bin);
      settle();
      found = true;
    }
  }
  const mix = simplex.rows.flatMap(({ bin, amount }) => (bin && amount > EPSILON ? [{ bin, amount }] : []));
  return { mix, known, price: mix.reduce((sum, { bin, amount }) => sum + amount * bin.type.price, 0) };
}

/** The bin without what the demand no longer asks for, in the cheapest type that then holds it. */
export function trimmed(problem: Problem, bin: Bin, demand: Demand, budget: Budget): Bin | undefined {
  budget.spend(5 + bin.contents.length);
  if (bin.contents.every(([item, count]) => count <= (demand[item.index] ?? 0))) return bin;
  const contents = bin.contents
    .map(([item, count]) => [item, Math.min(count, demand[item.index] ?? 0)] as const)
    .filter(([, count]) => count > 0);
  return contents.length > 0 ? cheapestBin(problem, contents, budget) : undefined;
}
