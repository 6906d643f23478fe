import { allows, copiesIn, valueOf, type Bin, type BinType, type Budget, type Problem, type Values } from "./model.ts";

export interface Appraisal {
  readonly values: Values;
  /** The types that are best for some item come first. */
  readonly types: readonly BinType[];
}

/** Values each item at its cost in a bin full of its like. Awkward shapes come out dear, so they are placed first. */
export function appraise(problem: Problem, limits: "withLimits" | "bySize", budget: Budget): Appraisal {
  const values = new Float64Array(problem.items.length);
  const homes = new Set<BinType>();
  for (const item of problem.items) {
    const limit = Math.min(limits === "withLimits" ? item.maxPerBin : Infinity, Number.MAX_SAFE_INTEGER);
    let home: BinType | undefined;
    let lowest = Infinity;
    for (const type of problem.types) {
      if (!allows(item, type)) continue;
      const each = type.price / Math.min(limit, copiesIn(type.capacity, item.size));
      if (each < lowest) [home, lowest] = [type, each];
    }
    values[item.index] = lowest;
    if (home) homes.add(home);
  }
  budget.spend(2 * problem.items.length * problem.types.length);
  return { values, types: [...new Set([...homes, ...problem.types])] };
}

/** Moves each value towards what the item cost in this packing, so that the next one sooner places what packed badly. */
export function corrected(values: Values, bins: readonly Bin[], rate: number, budget: Budget): Values {
  const paid = new Float64Array(values.length);
  const counts = new Float64Array(values.length);
  for (const { type, contents } of bins) {
    const markup = type.price / valueOf(contents, values);
    for (const [{ index }, count] of contents) {
      paid[index] = (paid[index] ?? 0) + count * markup;
      counts[index] = (counts[index] ?? 0) + count;
    }
    budget.spend(3 * contents.length);
  }
  return values.map((value, index) => {
    const count = counts[index] ?? 0;
    return count === 0 ? value : value * (1 - rate + rate * Math.min(2, (paid[index] ?? 0) / count));
  });
}
