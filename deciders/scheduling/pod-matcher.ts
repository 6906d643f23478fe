import { memo } from "../../schemas/memo.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import type { Requirement, Selector } from "../../schemas/values/requirements.ts";
import { own } from "../../schemas/values/scalars.ts";

/** A requirement that names the values which a matching pod can have. */
export const narrowingOf = (selector: Selector): Requirement | undefined =>
  selector.find(({ operator }) => operator === "In");

/** The items of a growing list that concern a pod. Replicas share one answer, and each is tested only against likely items. */
export class PodMatcher<Item> {
  readonly items: Item[] = [];
  /** The places of the items, by a label and value that their pods must have. */
  readonly #byLabel = new Map<string, Map<string, number[]>>();
  readonly #unnarrowed: number[] = [];
  readonly #answers = new Map<object, Map<string, { tested: number; items: Item[] }>>();

  constructor(private readonly concerns: (item: Item, pod: Pod) => boolean) {}

  /** Adds an item. It can concern only pods that match `selector`, and none if there is no selector. */
  add(item: Item, selector: Selector | undefined): void {
    const place = this.items.push(item) - 1;
    const narrowing = selector && narrowingOf(selector);
    if (selector && !narrowing) this.#unnarrowed.push(place);
    if (!narrowing) return;
    const byValue = memo(this.#byLabel, narrowing.key, () => new Map());
    for (const value of new Set(narrowing.values)) memo(byValue, value, () => []).push(place);
  }

  of(pod: Pod): readonly Item[] {
    if (this.items.length === 0) return this.items;
    const alike = memo(this.#answers, pod.labels, () => new Map());
    const kind = pod.status.deletedAtMs === undefined ? pod.namespace : `${pod.namespace}/terminating`;
    const answer = memo(alike, kind, () => ({ tested: 0, items: [] }));
    if (answer.tested === this.items.length) return answer.items;
    for (const place of this.#likelyFor(pod, answer.tested)) {
      const item = this.items[place];
      if (item !== undefined && this.concerns(item, pod)) answer.items.push(item);
    }
    answer.tested = this.items.length;
    return answer.items;
  }

  #likelyFor({ labels }: Pod, from: number): number[] {
    const places = this.#unnarrowed.filter((place) => place >= from);
    for (const [key, byValue] of this.#byLabel) {
      const value = own(labels, key);
      for (const place of (value !== undefined && byValue.get(value)) || []) if (place >= from) places.push(place);
    }
    return places.sort((a, b) => a - b);
  }
}
