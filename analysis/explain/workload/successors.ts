/** Kubernetes moves no pod: its owner makes another. This finds which, and whether that was of a new template. */
import { own } from "../../../schemas/values/scalars.ts";
import { MINUTE, SECOND } from "../../../schemas/values/time.ts";
import { groupBy } from "../../groups.ts";
import type { Departure, Life } from "./life.ts";

const REVISION_LABEL = "controller-revision-hash";
const REPLACED_WITHIN_MS = 30 * SECOND;
/** A Job backs off for up to six minutes. */
const RETRIED_WITHIN_MS = 7 * MINUTE;

export type Leaver = Life & { left: Departure };

export const isOfSet = ({ pod }: Life): boolean => pod.owner?.kind === "StatefulSet";
export const isOfJob = ({ pod }: Life): boolean => pod.owner?.kind === "Job" || pod.owner?.kind === "CronJob";

/** Stands for the template that a pod was made from. Undefined for a StatefulSet's that does not say. */
export const revisionOf = (life: Life): string | undefined =>
  isOfSet(life) ? own(life.pod.labels, REVISION_LABEL) : life.pod.owner?.name;

const lineOf = (life: Life): string | undefined => (isOfSet(life) ? life.key : life.pod.owner?.name);
const startOf = ({ surgedAtMs, left }: Leaver): number => surgedAtMs ?? left.atMs;

/** A ReplicaSet replaces a pod as soon as that is told to go. The others wait until it has gone. */
export function replacedByMs(life: Leaver): number {
  const goneAtMs = life.removedAtMs ?? Infinity;
  if (isOfJob(life)) return life.left.atMs + life.pod.shape.gracePeriodMs + RETRIED_WITHIN_MS;
  return (isOfSet(life) ? goneAtMs : life.left.atMs) + REPLACED_WITHIN_MS;
}

/** Pairs each with the next pod that its owner made. `all` is in the order first seen. */
export function successorsOf(leavers: readonly Leaver[], all: readonly Life[]): Map<Life, Life> {
  const successors = new Map<Life, Life>();
  const lines = groupBy(all, lineOf);
  for (const [line, own] of groupBy(leavers, lineOf)) {
    const candidates: readonly Life[] = lines.get(line) ?? [];
    let at = 0;
    for (const life of own.sort((a, b) => startOf(a) - startOf(b))) {
      // Pods that were listed together are not each other's successors.
      const isTooEarly = ({ seen }: Life) => seen.atMs < startOf(life) || seen.atMs <= life.seen.atMs;
      let next;
      while ((next = candidates[at]) && isTooEarly(next)) at++;
      if (!next || next.seen.atMs > replacedByMs(life)) continue;
      successors.set(life, next);
      at++;
    }
  }
  return successors;
}

/** Makes a test of whether a Deployment's pod made way for a later ReplicaSet's, which may come before it goes or after. */
export function rolloutTestOf(all: readonly Life[]): (life: Leaver) => boolean {
  const isLater = (a: Life, b: Life) =>
    a.seen.atMs - b.seen.atMs || (a.pod.createdAtMs ?? 0) - (b.pod.createdAtMs ?? 0);
  const sorted = all.toSorted(isLater);
  /** For each, the latest one before it of another revision. */
  const others: (Life | undefined)[] = [];
  sorted.forEach((life, at) => {
    const before = sorted[at - 1];
    others.push(before && revisionOf(before) !== revisionOf(life) ? before : others[at - 1]);
  });
  return (life) => {
    const untilMs = (life.removedAtMs ?? Infinity) + REPLACED_WITHIN_MS;
    let [low, high] = [0, sorted.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((sorted[middle]?.seen.atMs ?? 0) <= untilMs) low = middle;
      else high = middle - 1;
    }
    const latest = sorted[low];
    const other = latest && revisionOf(latest) !== revisionOf(life) ? latest : others[low];
    return other !== undefined && isLater(other, life) > 0 && (other.left?.atMs ?? Infinity) > life.left.atMs;
  };
}
