/** A binary heap. */
export class Heap<T> {
  readonly #items: T[] = [];

  constructor(private readonly comesFirst: (a: T, b: T) => boolean) {}

  peek(): T | undefined {
    return this.#items[0];
  }

  push(item: T): void {
    const items = this.#items;
    let at = items.length;
    while (at > 0) {
      const above = (at - 1) >> 1;
      const parent = items[above];
      if (parent === undefined || !this.comesFirst(item, parent)) break;
      items[at] = parent;
      at = above;
    }
    items[at] = item;
  }

  pop(): T | undefined {
    const items = this.#items;
    const first = items[0];
    const last = items.pop();
    if (last === undefined || items.length === 0) return first;
    let at = 0;
    for (let below = 1; below < items.length; below = 2 * at + 1) {
      const left = items[below];
      const right = items[below + 1];
      if (left !== undefined && right !== undefined && this.comesFirst(right, left)) below++;
      const child = items[below];
      if (child === undefined || !this.comesFirst(child, last)) break;
      items[at] = child;
      at = below;
    }
    items[at] = last;
    return first;
  }
}
