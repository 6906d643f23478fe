import { cheapestBin, type Bin, type Budget, type Contents, type Item, type Problem } from "./model.ts";

/** The steps that `packExactly` would take. */
export function exactSteps(problem: Problem, contents: Contents): number {
  let subsets = 1;
  let splits = 1;
  for (const [, count] of contents) {
    subsets *= count + 1;
    splits *= ((count + 1) * (count + 2)) / 2;
  }
  return subsets * (40 + 5 * contents.length + problem.types.length / 2) + splits / 2;
}

/**
 * The best packing, by dynamic programming over every subset of the contents. A subset is a number with one digit
 * for each item, its count, so taking one subset from another is a subtraction.
 */
export function packExactly(problem: Problem, contents: Contents, budget: Budget): readonly Bin[] {
  const subsets = contents.reduce((product, [, count]) => product * (count + 1), 1);
  const single: (Bin | undefined)[] = [undefined];
  const singlePrice = new Float64Array(subsets);
  const price = new Float64Array(subsets).fill(Infinity, 1);
  const binCount = new Int32Array(subsets);
  const firstBin = new Int32Array(subsets);
  const parts = new Int32Array(subsets);

  for (let subset = 1; subset < subsets; subset++) {
    const held: [Item, number][] = [];
    let partCount = 1;
    let place = 1;
    let topStart = 0;
    for (const [item, most] of contents) {
      const count = Math.floor(subset / place) % (most + 1);
      if (count > 0) {
        held.push([item, count]);
        topStart = partCount;
        for (let at = 0; at < partCount * count; at++) parts[partCount + at] = (parts[at] ?? 0) + place;
        partCount *= count + 1;
      }
      place *= most + 1;
    }
    const bin = cheapestBin(problem, held, budget);
    single.push(bin);
    singlePrice[subset] = bin?.type.price ?? Infinity;

    // Some bin holds the subset's last item, so only the parts that have it need a try.
    for (let at = topStart; at < partCount; at++) {
      const part = parts[at] ?? 0;
      const total = (singlePrice[part] ?? 0) + (price[subset - part] ?? 0);
      const lowest = price[subset] ?? 0;
      if (total > lowest) continue;
      const count = 1 + (binCount[subset - part] ?? 0);
      if (total === lowest && count >= (binCount[subset] ?? 0)) continue;
      price[subset] = total;
      binCount[subset] = count;
      firstBin[subset] = part;
    }
    budget.spend(10 + 2 * contents.length + partCount / 2);
  }

  const bins: Bin[] = [];
  for (let subset = subsets - 1; subset > 0; subset -= firstBin[subset] ?? 0) {
    const bin = single[firstBin[subset] ?? 0];
    if (!bin) throw new Error("An item fits no bin type, although such items were set aside");
    bins.push(bin);
  }
  return bins;
}
