import type { Foldable } from "../../projections/fold.ts";
import type { State } from "../../projections/state.ts";
import type { PodMove } from "../../schemas/api/explanations.ts";
import { memo } from "../../schemas/memo.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";

/** A pod that is made later than this after another has left is a scale-up's. A Job backs off for up to six minutes. */
const REPLACED_WITHIN_MS = { Job: 7 * MINUTE, other: 30 * SECOND };

/** What a pod shares with its successor. A StatefulSet's has its very name. */
function lineOf({ namespace, name, owner }: Pod): string | undefined {
  return owner && `${namespace}/${owner.kind}/${owner.kind === "StatefulSet" ? name : owner.name}`;
}

function patienceMsOf({ owner, shape }: Pod): number {
  if (owner?.kind === "StatefulSet") return Infinity;
  return owner?.kind === "Job" ? shape.gracePeriodMs + REPLACED_WITHIN_MS.Job : REPLACED_WITHIN_MS.other;
}

/** The place that a pod has left in its workload. */
interface Vacancy {
  move: PodMove;
  /** The times between which a successor is made. */
  fromMs: number;
  untilMs: number;
  isFilled: boolean;
}

/**
 * Where pods went. Kubernetes moves no pod: its owner makes another, as the first starts to terminate or is surged. So a
 * pod that is made just then is a successor, and stands for one that was planned for its node, if any was.
 */
export class Landings {
  readonly moves: PodMove[] = [];
  readonly #staying = new Map<string, { move: PodMove; pod: Pod }>();
  /** By `lineOf`. */
  readonly #vacancies = new Map<string | undefined, Vacancy[]>();
  /** Those that have no node yet. */
  readonly #successors = new Set<string>();
  readonly #surged = new Map<string, PodMove>();
  readonly #pending = new Map<string, PodMove>();

  /** `state` is the one that the moves were decided on. */
  constructor(
    state: State,
    moves: readonly PodMove[],
    /** Gives the Node of a claim, and any other name back. */
    private readonly nodeOf: (name: string) => string,
  ) {
    for (const move of moves) {
      const pod = state.pods.get(move.pod);
      this.moves.push(move);
      if (move.from === undefined) this.#pending.set(move.pod, move);
      else if (pod) this.#staying.set(move.pod, { move, pod });
      // Kubernetes ends the pods of a dead node by itself, and may have replaced them before any repair.
      const deletedAtMs = pod?.status.deletedAtMs;
      if (pod && deletedAtMs !== undefined) this.#leave(move.pod, deletedAtMs - pod.shape.gracePeriodMs);
    }
    if (this.#vacancies.size === 0) return;
    const others = state.pods
      .values()
      .filter((pod) => this.#vacancies.has(lineOf(pod)) && pod.status.deletedAtMs === undefined);
    for (const pod of others.sort((a, b) => (a.createdAtMs ?? 0) - (b.createdAtMs ?? 0))) {
      this.#made(pod, pod.createdAtMs ?? 0);
      this.#bound(pod);
    }
  }

  /** Whether some pod that left, or was pending, may yet land. */
  isWaiting(nowMs: number): boolean {
    const isOpen = ({ isFilled, untilMs }: Vacancy) => isFilled || nowMs <= untilMs;
    return this.#pending.size > 0 || [...this.#vacancies.values()].some((all) => all.some(isOpen));
  }

  /** Once a command has ended, what leaves is none of its doing. */
  end(): void {
    this.#staying.clear();
  }

  /** Takes a record and the state after it. */
  add(record: Foldable, state: State): void {
    const { type, data, atMs } = record;
    if (type === "PodChanged" && data.status.deletedAtMs === undefined) this.#followSurge(data, atMs);
    if (type === "PodTerminating" || type === "PodRemoved") this.#leave(data.key, atMs);
    if (type === "PodRemoved") this.#pending.delete(data.key);
    if (type === "PodAdded") this.#made(data, atMs);
    const pod = type === "PodAdded" ? data : type === "PodBound" ? state.pods.get(data.key) : undefined;
    if (pod) this.#bound(pod);
  }

  /** A pod that goes back to its ReplicaSet has not moved after all. */
  #followSurge(pod: Pod, atMs: number): void {
    const key = keyOf(pod);
    const surged = this.#surged.get(key);
    if (pod.surged === "released") {
      const move = this.#leave(key, atMs);
      if (move) this.#surged.set(key, Object.assign(move, { surged: true }));
    } else if (surged) {
      this.#surged.delete(key);
      Object.assign(surged, { landedOn: undefined, successor: undefined, surged: undefined });
      this.#vacancies.set(lineOf(pod), this.#vacancies.get(lineOf(pod))?.filter(({ move }) => move !== surged) ?? []);
      this.#staying.set(key, { move: surged, pod });
    }
  }

  #leave(key: string, atMs: number): PodMove | undefined {
    const { move, pod } = this.#staying.get(key) ?? {};
    this.#staying.delete(key);
    if (move && pod?.owner) {
      const vacancy = { move, fromMs: atMs, untilMs: atMs + patienceMsOf(pod), isFilled: false };
      memo(this.#vacancies, lineOf(pod), () => []).push(vacancy);
    }
    return move;
  }

  #made(pod: Pod, atMs: number): void {
    const vacancy = this.#vacancies
      .get(lineOf(pod))
      ?.find(({ isFilled, fromMs, untilMs }) => !isFilled && fromMs <= atMs && atMs <= untilMs);
    if (!vacancy) return;
    vacancy.isFilled = true;
    this.#successors.add(keyOf(pod));
  }

  #bound(pod: Pod): void {
    const [key, node] = [keyOf(pod), pod.status.nodeName];
    if (node === undefined) return;
    const pending = this.#pending.get(key);
    this.#pending.delete(key);
    if (pending) pending.landedOn = node;
    if (!this.#successors.delete(key)) return;
    const all = this.#vacancies.get(lineOf(pod)) ?? [];
    const filled = all.filter(({ isFilled }) => isFilled);
    const vacancy = filled.find(({ move }) => this.nodeOf(move.plannedTo ?? "") === node) ?? filled[0];
    if (!vacancy) return;
    all.splice(all.indexOf(vacancy), 1);
    Object.assign(vacancy.move, { landedOn: node, successor: key });
  }
}
