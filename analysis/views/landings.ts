import type { Foldable } from "../../projections/fold.ts";
import type { State } from "../../projections/state.ts";
import type { PodMove } from "../../schemas/api/explanations.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { Pod } from "../../schemas/objects/pod.ts";

const ownerKey = ({ namespace, owner }: Pod): string | undefined => owner && `${namespace}/${owner.kind}/${owner.name}`;

/**
 * Where pods went. Kubernetes moves no pod: its owner makes another. So each pod that leaves is paired with the next
 * of its owner's to be bound, by name for a StatefulSet's, and else with one that lands where it was planned to.
 */
export class Landings {
  readonly moves: PodMove[] = [];
  readonly #staying = new Map<string, { move: PodMove; owner: string | undefined }>();
  /** By owner. */
  readonly #homeless = new Map<string, PodMove[]>();
  readonly #pending = new Map<string, PodMove>();

  /** Whether some pod that left, or was pending, has yet to land. */
  get isWaiting(): boolean {
    return this.#pending.size > 0 || [...this.#homeless.values()].some((moves) => moves.length > 0);
  }

  expect(state: State, move: PodMove): void {
    const pod = state.pods.get(move.pod);
    this.moves.push(move);
    if (move.from === undefined) this.#pending.set(move.pod, move);
    else this.#staying.set(move.pod, { move, owner: pod && ownerKey(pod) });
  }

  /** Once a command has ended, what leaves is none of its doing. */
  end(): void {
    this.#staying.clear();
  }

  /** Takes a record and the state after it. `nodeOf` gives the Node of a claim, and any other name back. */
  add({ type, data }: Foldable, state: State, nodeOf: (name: string) => string): void {
    if (type === "PodTerminating" || type === "PodRemoved") this.#leave(data.key);
    if (type === "PodRemoved") this.#pending.delete(data.key);
    const key = type === "PodBound" ? data.key : type === "PodAdded" ? keyOf(data) : undefined;
    const pod = key === undefined ? undefined : state.pods.get(key);
    const node = pod?.status.nodeName;
    if (key === undefined || !pod || node === undefined) return;

    const pending = this.#pending.get(key);
    this.#pending.delete(key);
    if (pending) pending.landedOn = node;
    const homeless = this.#homeless.get(ownerKey(pod) ?? "") ?? [];
    const move =
      homeless.find((each) => each.pod === key) ??
      homeless.find(({ plannedTo }) => plannedTo !== undefined && nodeOf(plannedTo) === node) ??
      homeless[0];
    if (!move) return;
    homeless.splice(homeless.indexOf(move), 1);
    move.landedOn = node;
    move.successor = key;
  }

  #leave(key: string): void {
    const { move, owner } = this.#staying.get(key) ?? {};
    this.#staying.delete(key);
    if (move && owner !== undefined) this.#homeless.set(owner, [...(this.#homeless.get(owner) ?? []), move]);
  }
}
