import {
  addSize,
  allows,
  contentsOf,
  copiesIn,
  type Bin,
  type BinType,
  type Budget,
  type Item,
  type ItemCounts,
  type Problem,
  type Values,
} from "./model.ts";

const POLISH_ROUNDS = 4;
/** Among more items than this, a good fit turns up without starting afresh from each. */
const FEW = 24;

/** Fills one bin at a time with as much value as it can find: a heuristic for the vector knapsack problem. */
export class Filler {
  private readonly problem: Problem;
  private readonly demand: ItemCounts;
  private readonly values: Values;
  private readonly budget: Budget;
  private readonly wanted: readonly Item[];
  /** The bin in hand: the count of each item, then the room in each dimension. One array, so that undo is a copy. */
  private readonly state: Float64Array;
  private readonly saved: Float64Array;
  private readonly room: Float64Array;
  private readonly scarcity: Float64Array;
  private readonly barred: Uint8Array;
  /** The wanted items that have conflicts. */
  private readonly touchy: readonly Item[];
  /** Its first `openCount` entries are the indexes of the items that may still go in. */
  private readonly open: Int32Array;
  private openCount = 0;
  private eligible: readonly Item[] = [];
  private value = 0;

  /** `demand` may fall and `values` may change between calls. */
  constructor(problem: Problem, demand: ItemCounts, values: Values, budget: Budget) {
    this.problem = problem;
    this.demand = demand;
    this.values = values;
    this.budget = budget;
    this.wanted = problem.items.filter((item) => (demand[item.index] ?? 0) > 0);
    this.state = new Float64Array(problem.items.length + problem.dimensions);
    this.saved = this.state.slice();
    this.room = this.state.subarray(problem.items.length);
    this.scarcity = new Float64Array(problem.dimensions);
    this.barred = new Uint8Array(problem.items.length);
    this.touchy = this.wanted.filter((item) => item.conflicts.length > 0);
    this.open = new Int32Array(problem.items.length);
    budget.spend(100 + problem.items.length);
  }

  /** A first filling worth `polishFrom` or more is then improved by exchanges, which costs many times as much. */
  fill(type: BinType, polishFrom: number): Bin {
    this.state.fill(0);
    this.room.set(type.capacity);
    this.value = 0;
    this.eligible = this.wanted.filter(
      (item) => this.spare(item) > 0 && (this.values[item.index] ?? 0) > 0 && allows(item, type),
    );
    this.budget.spend(30 + 2 * this.wanted.length);
    this.topUp();
    if (this.value >= polishFrom) this.polish();
    return { type, contents: contentsOf(this.eligible, this.state) };
  }

  private taken(item: Item): number {
    return this.state[item.index] ?? 0;
  }

  private spare(item: Item): number {
    return Math.min(this.demand[item.index] ?? 0, item.maxPerBin) - this.taken(item);
  }

  private take(item: Item, count: number): void {
    this.state[item.index] = this.taken(item) + count;
    this.value += count * (this.values[item.index] ?? 0);
    addSize(this.room, item.size, -count);
  }

  private bar(item: Item): void {
    for (const other of item.conflicts) this.barred[other] = 1;
    this.budget.spend(item.conflicts.length / 4);
  }

  /** Takes a third of what fits at a time, so that the choice turns to other shapes as one dimension runs short. */
  private topUp(except?: Item): void {
    const { open, barred } = this;
    let openCount = 0;
    for (const item of this.eligible) {
      barred[item.index] = 0;
      if (item !== except && this.spare(item) > 0) open[openCount++] = item.index;
    }
    this.openCount = openCount;
    for (const item of this.touchy) if (this.taken(item) > 0) this.bar(item);
    this.budget.spend(10 + this.eligible.length + this.touchy.length);
    for (let item = this.densest(); item; item = this.densest()) {
      const spare = this.spare(item);
      const count = Math.min(spare, Math.max(1, Math.floor(copiesIn(this.room, item.size) / 3)));
      this.take(item, count);
      if (item.conflicts.length > 0) this.bar(item);
      if (count === spare) barred[item.index] = 1;
    }
  }

  /** The item with the most value for the share of the room that it takes. Drops from `open` what cannot go in. */
  private densest(): Item | undefined {
    const { room, scarcity, values, barred, open, openCount } = this;
    const { sizes, dimensions, items } = this.problem;
    for (let at = 0; at < dimensions; at++) scarcity[at] = 1 / ((room[at] ?? 0) + 1);
    this.budget.spend(10 + (openCount * (dimensions + 2)) / 4);
    let best = -1;
    let bestValue = 0;
    let bestShare = 1;
    let kept = 0;
    candidates: for (let place = 0; place < openCount; place++) {
      const index = open[place] ?? 0;
      if (barred[index] === 1) continue;
      let share = 0;
      for (let at = 0; at < dimensions; at++) {
        const needed = sizes[index * dimensions + at] ?? 0;
        if (needed > (room[at] ?? 0)) continue candidates;
        share += needed * (scarcity[at] ?? 0);
      }
      open[kept++] = index;
      const value = values[index] ?? 0;
      if (value * bestShare > bestValue * share) {
        best = index;
        bestValue = value;
        bestShare = share;
      }
    }
    this.openCount = kept;
    return best < 0 ? undefined : items[best];
  }

  private polish(): void {
    for (let round = 0; round < POLISH_ROUNDS; round++) {
      const before = this.value;
      for (const item of this.eligible) {
        for (let count = 1; count < 2 * this.taken(item) && this.budget.left > 0; count *= 2) {
          this.tryWithout(item, Math.min(count, this.taken(item)));
        }
      }
      for (const item of this.eligible)
        if (this.spare(item) > 0 && this.eligible.length <= FEW && this.budget.left > 0) this.tryWith(item);
      if (this.value === before) return;
    }
  }

  private tryWithout(item: Item, count: number): void {
    const before = this.value;
    this.saved.set(this.state);
    this.take(item, -count);
    this.topUp(item);
    if (copiesIn(this.room, item.size) > 0) this.topUp();
    this.undoUnlessAbove(before);
  }

  /** Starts afresh from an item that the greedy order passes over, such as one that takes most of the bin. */
  private tryWith(item: Item): void {
    const before = this.value;
    const count = this.taken(item) + 1;
    this.saved.set(this.state);
    for (const other of this.eligible) this.take(other, -this.taken(other));
    if (copiesIn(this.room, item.size) >= count) {
      this.take(item, count);
      this.topUp();
    }
    this.budget.spend(2 * this.eligible.length);
    this.undoUnlessAbove(before);
  }

  private undoUnlessAbove(before: number): void {
    if (this.value > before * (1 + 1e-9)) return;
    this.state.set(this.saved);
    this.value = before;
  }
}
