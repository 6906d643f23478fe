/** A pod's deletion cost is Kerf's only while Kerf's mark holds the same text. Any other is the user's. */
import { ANNOTATION } from "./well-known.ts";

export const isKerfsCost = (cost: string | undefined, mark: string | undefined): boolean =>
  mark !== undefined && cost === mark;

/** The annotations to take off a pod, to leave nothing of Kerf's deletion cost. */
export function ownCostKeysOf(annotations: Readonly<Record<string, string>>): string[] {
  const [cost, mark] = [annotations[ANNOTATION.deletionCost], annotations[ANNOTATION.deletionCostMark]];
  if (isKerfsCost(cost, mark)) return [ANNOTATION.deletionCost, ANNOTATION.deletionCostMark];
  return mark === undefined ? [] : [ANNOTATION.deletionCostMark];
}

/** The costs of steered nodes are multiples of this, which leaves room to order one workload's pods between them. */
export const COST_STEP = 100_000;

/** The cost of the steered node that a pod's cost was given for. */
export const nodeCostOf = (cost: number): number => Math.floor(cost / COST_STEP) * COST_STEP;

/** An odd cost is a turn that the pod takes for another node's sake, and says nothing of its own node. */
export const isLent = (cost: number): boolean => cost % 2 !== 0;
