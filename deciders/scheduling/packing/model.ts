/** One kind of thing to pack. `index` is its place in `Problem.items` and in every vector by item. */
export interface Item {
  readonly index: number;
  readonly size: Float64Array;
  readonly maxPerBin: number;
  /** Symmetric, and never the item itself. */
  readonly conflicts: readonly number[];
  /** By `BinType.index`. */
  readonly allowed: Uint8Array | undefined;
}

export interface BinType {
  /** Its place in the caller's list. */
  readonly index: number;
  /** At least 1, so that value for money is defined and a free bin is still not wasted. */
  readonly price: number;
  readonly capacity: Float64Array;
}

export interface Problem {
  readonly items: readonly Item[];
  /** Cheapest first. Every item fits at least one. */
  readonly types: readonly BinType[];
  readonly dimensions: number;
  /** The sizes of all items end to end, for the innermost loop. */
  readonly sizes: Float64Array;
}

export type Contents = readonly (readonly [item: Item, count: number])[];

/** A sparse vector. */
export type Weights = readonly (readonly [place: { readonly index: number }, weight: number])[];

export interface Bin {
  readonly type: BinType;
  readonly contents: Contents;
}

/** How many of each item are still to pack. */
export type ItemCounts = Float64Array;
/** What one of each item is thought to cost, in the unit of prices. */
export type Values = Float64Array;

/** Counts work in steps of about 10 ns, so that a search ends at the same point on every machine. */
export class Budget {
  used = 0;
  private readonly steps: number;
  private readonly parent: Budget | undefined;

  constructor(steps: number, parent?: Budget) {
    this.steps = steps;
    this.parent = parent;
  }

  get left(): number {
    return Math.max(0, this.steps - this.used);
  }

  spend(steps: number): void {
    this.used += steps;
    this.parent?.spend(steps);
  }

  /** A part of what is left. What the part spends, the whole spends too. */
  share(fraction: number, atMost = Infinity): Budget {
    return new Budget(Math.min(atMost, this.left * fraction), this);
  }
}

export function priceOf(bins: readonly Bin[]): number {
  return bins.reduce((sum, bin) => sum + bin.type.price, 0);
}

/** The cheaper packing, then the one with fewer bins, then the first. */
export function better(first: readonly Bin[], second: readonly Bin[]): readonly Bin[] {
  return (priceOf(second) - priceOf(first) || second.length - first.length) < 0 ? second : first;
}

export function valueOf(contents: Weights, values: Values): number {
  let sum = 0;
  for (const entry of contents) sum += entry[1] * (values[entry[0].index] ?? 0);
  return sum;
}

export function contentsOf(items: readonly Item[], demand: ItemCounts): Contents {
  const contents: [Item, number][] = [];
  for (const item of items) {
    const count = demand[item.index] ?? 0;
    if (count > 0) contents.push([item, count]);
  }
  return contents;
}

export function addTo(demand: ItemCounts, contents: Contents, times: number): void {
  for (const [item, count] of contents) demand[item.index] = (demand[item.index] ?? 0) + count * times;
}

export function itemCountsOf(problem: Problem, bins: readonly Bin[]): ItemCounts {
  const demand = new Float64Array(problem.items.length);
  for (const bin of bins) addTo(demand, bin.contents, 1);
  return demand;
}

/** How many bins with these contents the demand can fill. */
export function repeatsIn(demand: ItemCounts, contents: Contents): number {
  let repeats = Infinity;
  for (const [item, count] of contents) repeats = Math.min(repeats, Math.floor((demand[item.index] ?? 0) / count));
  return repeats;
}

/** How many of one size fit in the room. Infinite for a size of nothing. */
export function copiesIn(room: Float64Array, size: Float64Array): number {
  let copies = Infinity;
  for (let dimension = 0; dimension < size.length; dimension++) {
    const needed = size[dimension] ?? 0;
    if (needed > 0) copies = Math.min(copies, (room[dimension] ?? 0) / needed);
  }
  return Math.floor(copies);
}

export function covers(room: Float64Array, size: Float64Array): boolean {
  for (let dimension = 0; dimension < size.length; dimension++) {
    if ((size[dimension] ?? 0) > (room[dimension] ?? 0)) return false;
  }
  return true;
}

export function addSize(total: Float64Array, size: Float64Array, times: number): void {
  for (let dimension = 0; dimension < size.length; dimension++) {
    total[dimension] = (total[dimension] ?? 0) + (size[dimension] ?? 0) * times;
  }
}

export function allows(item: Pick<Item, "allowed">, type: BinType): boolean {
  return item.allowed === undefined || (item.allowed[type.index] ?? 0) !== 0;
}

/** The cheapest single bin that holds all of the contents, if any does. */
export function cheapestBin(problem: Problem, contents: Contents, budget: Budget): Bin | undefined {
  budget.spend(30 + 3 * contents.length + problem.types.length / 2);
  const total = new Float64Array(problem.dimensions);
  for (const [item, count] of contents) {
    if (count > item.maxPerBin) return undefined;
    addSize(total, item.size, count);
  }
  const type = problem.types.find(
    (candidate) => covers(candidate.capacity, total) && contents.every(([item]) => allows(item, candidate)),
  );
  return type && !hasConflict(contents, budget) ? { type, contents } : undefined;
}

function hasConflict(contents: Contents, budget: Budget): boolean {
  if (contents.every(([item]) => item.conflicts.length === 0)) return false;
  const present = new Set(contents.map(([item]) => item.index));
  return contents.some(([item]) => {
    budget.spend(3 + item.conflicts.length);
    return item.conflicts.some((other) => present.has(other));
  });
}
