import { addSize, allows, contentsOf, copiesIn } from "./model.ts";
import type { Bin, BinType, Budget, Demand, Item, Problem, Values } from "./model.ts";

const POLISH_ROUNDS = 4;
/** Among more items than this, a good fit turns up without starting afresh from each. */
const FEW = 24;

/** Fills one bin at a time with as much value as it can find: a heuristic for the vector knapsack problem. */
export class Filler {
  private readonly demand: Demand;
  private readonly values: Values;
  private readonly budget: Budget;
  private readonly wanted: readonly Item[];
  /** The bin in hand: the count of each item, then the room in each dimension. One array, so that undo is a copy. */
  private readonly state: Float64Array;
  private readonly saved: Float64Array;
  private readonly room: Float64Array;
  private readonly scarcity: Float64Array;
  private readonly barred: Uint8Array;
  private eligible: readonly Item[] = [];
  private value = 0;

  /** `demand` may fall and `values` may change between calls. */
  constructor(problem: Problem, demand: Demand, values: Values, budget: Budget) {
    this.demand = demand;
    this.values = values;
    this.budget = budget;
    this.wanted = problem.items.filter((item) => (demand[item.index] ?? 0) > 0);
    this.state = new Float64Array(problem.items.length + problem.dimensions);
    this.saved = this.state.slice();
    this.room = this.state.subarray(problem.items.length);
    this.scarcity = new Float64Array(problem.dimensions);
    this.barred = new Uint8Array(problem.items.length);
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
    this.barred.fill(0);
    if (except) this.barred[except.index] = 1;
    for (const item of this.eligible) if (item.conflicts.length > 0 && this.taken(item) > 0) this.bar(item);
    const open = this.eligible.filter((item) => this.spare(item) > 0);
    this.budget.spend(10 + 1.5 * this.eligible.length);
    for (let item = this.densest(open); item; item = this.densest(open)) {
      const spare = this.spare(item);
      const count = Math.min(spare, Math.max(1, Math.floor(copiesIn(this.room, item.size) / 3)));
      this.take(item, count);
      if (item.conflicts.length > 0) this.bar(item);
      if (count === spare) this.barred[item.index] = 1;
    }
  }

  /** The item with the most value for the share of the room that it takes. Drops from `open` what cannot go in. */
  private densest(open: Item[]): Item | undefined {
    const { room, scarcity, values, barred } = this;
    const dimensions = room.length;
    for (let dimension = 0; dimension < dimensions; dimension++) scarcity[dimension] = 1 / ((room[dimension] ?? 0) + 1);
    this.budget.spend(10 + (open.length * (dimensions + 2)) / 4);
    let best: Item | undefined;
    let bestValue = 0;
    let bestShare = 1;
    let kept = 0;
    candidates: for (const item of open) {
      if (barred[item.index] === 1) continue;
      let share = 0;
      for (let dimension = 0; dimension < dimensions; dimension++) {
        const needed = item.size[dimension] ?? 0;
        if (needed > (room[dimension] ?? 0)) continue candidates;
        share += needed * (scarcity[dimension] ?? 0);
      }
      open[kept++] = item;
      const value = values[item.index] ?? 0;
      if (value * bestShare > bestValue * share) {
        best = item;
        bestValue = value;
        bestShare = share;
      }
    }
    open.length = kept;
    return best;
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
