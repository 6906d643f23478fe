import type { PodAffinityTerm, PodShape } from "../../../schemas/objects/pod.ts";
import { requiredTerms } from "../constraints/pod-terms.ts";

const heaviestFirst = <T extends { weight?: number }>(all: readonly T[] = []): T[] =>
  all.filter(({ weight }) => weight !== undefined).sort((a, b) => (b.weight ?? 0) - (a.weight ?? 0));

/**
 * The shape with its preferences made hard, but for the first `relaxations` of them: pod affinity, pod anti-affinity and
 * node affinity, each heaviest first, then soft spread, and last the pools' soft taints. Undefined once none is left.
 */
export function hardened(shape: PodShape, relaxations: number, poolsHaveSoftTaints: boolean): PodShape | undefined {
  let toDrop = relaxations;
  const kept = <T>(preferences: readonly T[]): T[] => {
    const rest = preferences.slice(Math.max(toDrop, 0));
    toDrop -= preferences.length;
    return rest;
  };
  const hardTerms = (terms: PodAffinityTerm[] | undefined): PodAffinityTerm[] => [
    ...requiredTerms(terms),
    ...kept(heaviestFirst(terms)).map(({ weight: _weight, ...term }) => term),
  ];
  const podAffinity = hardTerms(shape.podAffinity);
  const podAntiAffinity = hardTerms(shape.podAntiAffinity);
  const [preferred] = kept(heaviestFirst(shape.preferredNodeAffinity));
  const spreads = shape.spread ?? [];
  const softSpread = kept(spreads.filter(({ required }) => !required));
  if (toDrop >= (poolsHaveSoftTaints ? 1 : 0)) return undefined;

  const nodeAffinity = preferred
    ? (shape.nodeAffinity ?? [{ labels: [] }]).map(({ labels, fields = [] }) => ({
        labels: [...labels, ...preferred.term.labels],
        fields: [...fields, ...(preferred.term.fields ?? [])],
      }))
    : shape.nodeAffinity;
  const spread = [
    ...spreads.filter(({ required }) => required),
    ...softSpread.map((each) => ({ ...each, required: true })),
  ];
  return { ...shape, podAffinity, podAntiAffinity, nodeAffinity, spread };
}
