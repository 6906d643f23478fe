import { Filler } from "./fill.ts";
import {
  addSize,
  addTo,
  allows,
  Budget,
  cheapestBin,
  contentsOf,
  repeatsIn,
  type Bin,
  type BinType,
  type Contents,
  type Item,
  type ItemCounts,
  type Problem,
  type Values,
} from "./model.ts";
import { Simplex } from "./simplex.ts";

/** A type needed fewer times than this is left to the finer methods. */
const MIN_AMOUNT = 2;
/** The share of the mix that is bought before it is worked out again. */
const STRIDE = 1 / 3;
/** The finer methods take over once the types that are left cost this many times the best mix. */
const MAX_MARKUP = 1.06;
const MAX_GIVEN_UP = 16;

/**
 * Packs most of a large demand for small items quickly, and takes what it packed out of `demand`. It finds the
 * cheapest mix of types whose capacities add up to the total size, and fills those evenly in every scarce dimension.
 * A type is given up once what goes into it is worth less than `minYield` of its price.
 */
export function packBulk(problem: Problem, demand: ItemCounts, minYield: number, budget: Budget): Bin[] {
  const bins: Bin[] = [];
  const values = new Float64Array(problem.items.length);
  const filler = new Filler(problem, demand, values, budget);

  /** False if the type no longer fills well. */
  function buy(type: BinType, wanted: number, unitPrices: Float64Array): boolean {
    for (let left = wanted; left > 0;) {
      const filled = filler.fill(type, 0);
      if (dot(sizeOf(filled.contents, problem.dimensions), unitPrices) < minYield * type.price) return false;
      const bin = cheapestBin(problem, filled.contents, budget) ?? filled;
      const repeats = Math.min(left, repeatsIn(demand, bin.contents));
      for (let repeat = 0; repeat < repeats; repeat++) bins.push(bin);
      addTo(demand, bin.contents, -repeats);
      left -= repeats;
    }
    return true;
  }

  for (const allowed of new Set(problem.items.map((item) => item.allowed))) {
    const group = problem.items.filter((item) => item.allowed === allowed);
    const types = problem.types.filter((type) => allows({ allowed }, type));
    const suitable = new Set(types);
    for (let givenUp = 0; givenUp < MAX_GIVEN_UP; givenUp = types.length - suitable.size) {
      const total = sizeOf(contentsOf(group, demand), problem.dimensions);
      const { mix, unitPrices, price } = cheapestMix(total, [...suitable], budget);
      const plenty = mix.filter(({ amount }) => amount >= MIN_AMOUNT);
      if (plenty.length === 0 || (givenUp > 0 && price > MAX_MARKUP * cheapestMix(total, types, budget).price)) break;
      const inventory = new Float64Array(problem.dimensions);
      for (const { column, amount } of mix) addSize(inventory, column.type.capacity, amount);
      const scarcity = total.map((needed, dimension) => needed / Math.max(needed, inventory[dimension] ?? 0, 1));
      for (const { column, amount } of plenty) {
        valueByShare(values, group, column.type, scarcity);
        if (!buy(column.type, Math.ceil(amount * STRIDE), unitPrices)) suitable.delete(column.type);
      }
    }
  }
  return bins;
}

function dot(a: Float64Array, b: Float64Array): number {
  return a.reduce((sum, each, at) => sum + each * (b[at] ?? 0), 0);
}

function sizeOf(contents: Contents, dimensions: number): Float64Array {
  const total = new Float64Array(dimensions);
  for (const [item, count] of contents) addSize(total, item.size, count);
  return total;
}

/** An LP with one row for each dimension, scaled to a need of 1. It is so small that it always runs to its end. */
function cheapestMix(total: Float64Array, types: readonly BinType[], budget: Budget) {
  const standInPrice = 1e6 * (types.at(-1)?.price ?? 1);
  const needs = [...total].flatMap((needed, index) =>
    needed > 0 ? [{ index, needed, amount: 1, price: standInPrice }] : [],
  );
  const columns = types.map((type) => ({
    type,
    contents: needs.map((need) => [need, (type.capacity[need.index] ?? 0) / need.needed] as const),
  }));
  budget.spend(100 + 5 * types.length * needs.length);
  const simplex = new Simplex<(typeof columns)[number]>(needs, total.length, new Budget(Infinity, budget));
  simplex.settle(columns);
  const unitPrices = total.map((needed, index) => (needed > 0 ? (simplex.values[index] ?? 0) / needed : 0));
  return { mix: simplex.mix, unitPrices, price: dot(total, unitPrices) };
}

function valueByShare(values: Values, group: readonly Item[], type: BinType, scarcity: Float64Array): void {
  values.fill(0);
  for (const item of group) {
    let share = 0;
    for (const [dimension, weight] of scarcity.entries()) {
      share += (weight * weight * (item.size[dimension] ?? 0)) / ((type.capacity[dimension] ?? 0) + 1);
    }
    // Large items go first, which saves the small ones for filling gaps.
    values[item.index] = share * (1 + share / 8);
  }
}
