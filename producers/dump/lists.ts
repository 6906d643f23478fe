import { isMapping } from "../../schemas/kube/fields.ts";
import { textAt } from "../normalize/raw.ts";

type Mapping = Record<string, unknown>;

/** Stands in a list for an item that was handed on before the list's end had been read. */
export const TAKEN = Symbol("taken");

/** The items of a typed list such as `PodList` need not repeat their kind. */
export function typedItem(list: Mapping, item: Mapping): Mapping {
  const kind = textAt(list, "kind")?.slice(0, -"List".length);
  return kind ? { ...item, kind: item.kind || kind, apiVersion: item.apiVersion || list.apiVersion } : item;
}

/** Takes items out of one list while it is being parsed, so that a large one is never in memory as a whole. */
export class ItemTaker {
  #next = 0;

  /** Of the items before `end`. One whose kind is not known yet stays, for the list's end to explain or refuse. */
  take(list: Mapping, items: unknown[], end: number): Mapping[] {
    const taken: Mapping[] = [];
    if (textAt(list, "kind")?.endsWith("List") === false) return taken;
    for (; this.#next < end; this.#next++) {
      const item = items[this.#next];
      const typed = isMapping(item) ? typedItem(list, item) : undefined;
      if (!typed || !textAt(typed, "kind") || !textAt(typed, "apiVersion")) continue;
      taken.push(typed);
      items[this.#next] = TAKEN;
    }
    return taken;
  }
}
