import {
  addSize,
  allows,
  contentsOf,
  copiesIn,
  type Bin,
  type BinType,
  type Budget,
  type Contents,
  type Values,
} from "./model.ts";

/**
 * The most valuable filling above `floor` that a depth-first search finds within the budget. It finds the tight fits
 * of a few large items, which the filler misses; among many small items it is of little use.
 */
export function searchFilling(
  type: BinType,
  wanted: Contents,
  values: Values,
  floor: number,
  budget: Budget,
): Bin | undefined {
  const choices = wanted
    .map(([item, count]) => ({ item, most: Math.min(count, item.maxPerBin), value: values[item.index] ?? 0 }))
    .filter(({ item, value }) => value > 0 && allows(item, type))
    .sort((a, b) => b.value - a.value);
  // By choice and dimension: the most value that a unit of room can still bring from there on.
  const densities = choices.map((_, from) =>
    type.capacity.map((_room, dimension) =>
      choices.slice(from).reduce((most, { item, value }) => Math.max(most, value / (item.size[dimension] ?? 0)), 0),
    ),
  );
  budget.spend(50 + choices.length * (40 + choices.length * type.capacity.length));
  const room = type.capacity.slice();
  const taken = new Float64Array(values.length);
  let best: Bin | undefined;
  let bestValue = floor;

  function visit(depth: number, value: number): void {
    budget.spend(2 * room.length);
    if (value > bestValue) {
      bestValue = value;
      best = {
        type,
        contents: contentsOf(
          wanted.map(([item]) => item),
          taken,
        ),
      };
    }
    const choice = choices[depth];
    const density = densities[depth];
    if (!choice || !density) return;
    for (let dimension = 0; dimension < room.length; dimension++) {
      if (value + (room[dimension] ?? 0) * (density[dimension] ?? 0) <= bestValue) return;
    }
    const { item } = choice;
    const clashes = item.conflicts.some((other) => (taken[other] ?? 0) > 0);
    const most = clashes ? 0 : Math.min(choice.most, copiesIn(room, item.size));
    for (let count = most; count >= 0 && budget.left > 0; count--) {
      taken[item.index] = count;
      addSize(room, item.size, -count);
      visit(depth + 1, value + count * choice.value);
      addSize(room, item.size, count);
    }
    taken[item.index] = 0;
  }

  visit(0, 0);
  return best;
}
