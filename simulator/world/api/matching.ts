/** Selectors and taints. Deliberately not the controller's own code, so that a mistake in either one shows. */
import { own, type Labels } from "../../../schemas/values/scalars.ts";
import type { Expression, LabelSelector, NodeSelector, NodeTerm, Taint, Toleration } from "./fields.ts";
import type { Node } from "./objects.ts";
import type { PodSpec } from "./pod-spec.ts";

function holds({ key, operator, values = [] }: Expression, labels: Labels): boolean {
  const value = own(labels, key);
  if (value === undefined) return operator === "NotIn" || operator === "DoesNotExist";
  if (operator === "In" || operator === "NotIn") return values.includes(value) === (operator === "In");
  if (operator === "Exists" || operator === "DoesNotExist") return operator === "Exists";
  const difference = /^-?\d+$/.test(value) ? Number(value) - Number(values[0]) : NaN;
  return operator === "Gt" ? difference > 0 : difference < 0;
}

function hasLabels(wanted: Labels | undefined, labels: Labels): boolean {
  for (const key in wanted) if (labels[key] !== wanted[key]) return false;
  return true;
}

/** An absent selector selects nothing, and an empty one everything. */
export function selects(selector: LabelSelector | undefined, labels: Labels): boolean {
  if (!selector || !hasLabels(selector.matchLabels, labels)) return false;
  return selector.matchExpressions?.every((expression) => holds(expression, labels)) ?? true;
}

/** Narrows a selector to the pods that have, or lack, the same values as `labels` for these keys. */
export function narrowed(selector: LabelSelector | undefined, labels: Labels, same?: string[], other?: string[]) {
  if (!selector || (!same && !other)) return selector;
  const expressions = (operator: "In" | "NotIn", keys: string[] = []) =>
    keys.flatMap((key) => {
      const value = own(labels, key);
      return value === undefined ? [] : [{ key, operator, values: [value] }];
    });
  const added = [...expressions("In", same), ...expressions("NotIn", other)];
  return { ...selector, matchExpressions: [...(selector.matchExpressions ?? []), ...added] };
}

export function meetsTerm({ metadata }: Node, { matchExpressions = [], matchFields = [] }: NodeTerm): boolean {
  return (
    matchExpressions.length + matchFields.length > 0 &&
    matchExpressions.every((expression) => holds(expression, metadata.labels)) &&
    matchFields.every((expression) => holds(expression, { "metadata.name": metadata.name }))
  );
}

export const meetsSelector = (node: Node, selector: NodeSelector | undefined): boolean =>
  selector?.nodeSelectorTerms.some((term) => meetsTerm(node, term)) ?? true;

export const meetsAffinity = (node: Node, spec: PodSpec): boolean =>
  hasLabels(spec.nodeSelector, node.metadata.labels) &&
  meetsSelector(node, spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution);

export function tolerationOf({ tolerations }: PodSpec, taint: Taint): Toleration | undefined {
  return tolerations?.find(
    ({ key, effect, operator, value = "" }) =>
      (!key || key === taint.key) &&
      (!effect || effect === taint.effect) &&
      (operator === "Exists" || value === (taint.value ?? "")),
  );
}

/** Whether no taint keeps such a pod from being placed on the node. */
export const toleratesNode = (node: Node, spec: PodSpec): boolean =>
  node.spec.taints?.every((taint) => taint.effect === "PreferNoSchedule" || tolerationOf(spec, taint)) ?? true;
