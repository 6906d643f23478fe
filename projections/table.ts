export interface ReadonlyTable<T> {
  readonly size: number;
  get(key: string): T | undefined;
  has(key: string): boolean;
  /** In the order first seen. The array is the same one until the table changes, so it can key a cache. */
  values(): readonly T[];
  /** The rows of one group, in the order first seen. The array is the same one until the group changes. */
  in(group: string | undefined): readonly T[];
}

interface Row<T> {
  value: T;
  ordinal: number;
}

interface Group<T> {
  rows: Set<Row<T>>;
  sorted?: readonly T[];
}

const NONE: readonly never[] = [];

/**
 * Immutable values by key, with one index. Every order is that of first sight, whatever order rows joined a group in,
 * so a table refilled from `entries()` reads exactly as the original does.
 */
export class Table<T> implements ReadonlyTable<T> {
  readonly #rows = new Map<string, Row<T>>();
  readonly #groups = new Map<string, Group<T>>();
  readonly #groupOf: (value: T) => string | undefined;
  #values?: readonly T[];
  #nextOrdinal = 0;

  constructor(groupOf: (value: T) => string | undefined = () => undefined) {
    this.#groupOf = groupOf;
  }

  get size(): number {
    return this.#rows.size;
  }

  get(key: string): T | undefined {
    return this.#rows.get(key)?.value;
  }

  has(key: string): boolean {
    return this.#rows.has(key);
  }

  values(): readonly T[] {
    return (this.#values ??= Array.from(this.#rows.values(), (row) => row.value));
  }

  entries(): [string, T][] {
    return Array.from(this.#rows, ([key, row]) => [key, row.value]);
  }

  in(name: string | undefined): readonly T[] {
    const group = name === undefined ? undefined : this.#groups.get(name);
    if (!group) return NONE;
    return (group.sorted ??= [...group.rows].sort((a, b) => a.ordinal - b.ordinal).map((row) => row.value));
  }

  set(key: string, value: T): void {
    let row = this.#rows.get(key);
    if (row) this.#leaveGroup(row);
    else this.#rows.set(key, (row = { value, ordinal: this.#nextOrdinal++ }));
    row.value = value;
    this.#joinGroup(row);
    this.#values = undefined;
  }

  /** Changes a row that exists; a late word about one that is gone cannot revive it. */
  update(key: string, change: (value: T) => T): void {
    const row = this.#rows.get(key);
    if (row) this.set(key, change(row.value));
  }

  delete(key: string): void {
    const row = this.#rows.get(key);
    if (!row) return;
    this.#leaveGroup(row);
    this.#rows.delete(key);
    this.#values = undefined;
  }

  deleteWhere(test: (value: T) => boolean): void {
    for (const [key, row] of this.#rows) if (test(row.value)) this.delete(key);
  }

  #joinGroup(row: Row<T>): void {
    const name = this.#groupOf(row.value);
    if (name === undefined) return;
    const rows = this.#groups.get(name)?.rows ?? new Set();
    this.#groups.set(name, { rows: rows.add(row) });
  }

  #leaveGroup(row: Row<T>): void {
    const name = this.#groupOf(row.value);
    const group = name === undefined ? undefined : this.#groups.get(name);
    if (name === undefined || !group) return;
    group.rows.delete(row);
    group.sorted = undefined;
    if (group.rows.size === 0) this.#groups.delete(name);
  }
}
