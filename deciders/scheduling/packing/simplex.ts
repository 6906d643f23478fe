import { addSize, valueOf, type Budget, type Values, type Weights } from "./model.ts";

/** A column must be worth this much more than its price to enter. Smaller gains are lost in rounding anyway. */
export const MIN_GAIN = 1.0002;

/** What one unit of a column costs, and how much of each need it covers. */
export interface Column {
  readonly type: { readonly price: number };
  readonly contents: Weights;
}

interface Row<C> {
  /** Absent where the row holds a surplus, or still the stand-in that it began with. */
  column: C | undefined;
  amount: number;
  /** This row of the basis's inverse, by need. */
  readonly inverse: Float64Array;
}

export interface Need<C> {
  readonly index: number;
  readonly amount: number;
  /** The first basis covers one unit of the need at this price, with this column if there is one. */
  readonly price: number;
  readonly column?: C;
}

/** The revised simplex method for: cover the needs with fractions of columns at the lowest price. */
export class Simplex<C extends Column> {
  /** The dual values: what one more of each need would cost. */
  readonly values: Values;
  private readonly rows: Row<C>[];
  private readonly needs: readonly Need<C>[];
  private readonly budget: Budget;

  constructor(needs: readonly Need<C>[], width: number, budget: Budget) {
    this.needs = needs;
    this.budget = budget;
    this.values = new Float64Array(width);
    this.rows = needs.map(({ index, amount, price, column }) => {
      const inverse = new Float64Array(width);
      inverse[index] = 1;
      this.values[index] = price;
      return { column, amount, inverse };
    });
  }

  /** The columns in use, the largest amount first. */
  get mix(): { column: C; amount: number }[] {
    return this.rows
      .flatMap(({ column, amount }) => (column && amount > 1e-9 ? [{ column, amount }] : []))
      .sort((a, b) => b.amount - a.amount);
  }

  /** Pivots until none of the columns gains. The cap ends a cycle among degenerate bases, whatever the budget. */
  settle(columns: readonly C[]): void {
    for (let pivots = 20 * this.needs.length; pivots > 0 && this.budget.left > 0; pivots--) {
      if (!this.improve(columns)) return;
    }
  }

  private improve(columns: readonly C[]): boolean {
    const overCovered = this.needs.find(({ index }) => (this.values[index] ?? 0) < -1e-3);
    if (overCovered) return this.enter([[overCovered, -1]], undefined);
    let best: C | undefined;
    let bestGain = MIN_GAIN;
    for (const column of columns) {
      const gain = valueOf(column.contents, this.values) / column.type.price;
      if (gain > bestGain) [best, bestGain] = [column, gain];
      this.budget.spend(2 + column.contents.length);
    }
    return best !== undefined && this.enter(best.contents, best);
  }

  /** False if rounding errors leave no row for the column to replace. */
  private enter(contents: Weights, column: C | undefined): boolean {
    this.budget.spend(20 + this.rows.length * (5 + contents.length + this.values.length / 4));
    const rates = this.rows.map((row) => valueOf(contents, row.inverse));
    let leaving: Row<C> | undefined;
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
    addSize(this.values, inverse, (column?.type.price ?? 0) - valueOf(contents, this.values));
    leaving.column = column;
    leaving.amount = amount;
    return true;
  }
}
