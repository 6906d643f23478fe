import type { Host } from "../../../projections/model/host.ts";
import { memo } from "../../../schemas/memo.ts";
import type { NodeSelectorTerm, PodShape } from "../../../schemas/objects/pod.ts";
import type { Rejection } from "../../../schemas/reasons/rejections.ts";
import { allows, firstUnmet, selectorOf, type Requirement } from "../../../schemas/values/requirements.ts";
import { own } from "../../../schemas/values/scalars.ts";

type Labelled = Pick<Host, "labels" | "name">;
type Unmet = Extract<Rejection, { kind: "UnmetRequirement" }>;

const unmet = (requirement: Requirement, found: string | undefined): Unmet =>
  found === undefined ? { kind: "UnmetRequirement", requirement } : { kind: "UnmetRequirement", requirement, found };

export function termRejection({ labels, fields = [] }: NodeSelectorTerm, host: Labelled): Unmet | undefined {
  if (labels.length === 0 && fields.length === 0) return { kind: "UnmetRequirement" };
  const label = firstUnmet(labels, host.labels);
  if (label) return unmet(label, own(host.labels, label.key));
  const field = fields.find((requirement) => !allows(requirement, host.name));
  return field && unmet(field, host.name);
}

/** Any one term must match. If none does, the first speaks for them all. */
export function termsRejection(terms: readonly NodeSelectorTerm[], host: Labelled): Unmet | undefined {
  let first: Unmet | undefined;
  for (const term of terms) {
    const rejection = termRejection(term, host);
    if (!rejection) return undefined;
    first ??= rejection;
  }
  return first;
}

const selectors = new WeakMap<object, Requirement[]>();

export function nodeAffinityRejection({ nodeSelector, nodeAffinity }: PodShape, host: Labelled): Rejection | undefined {
  const selector = nodeSelector && memo(selectors, nodeSelector, () => selectorOf(nodeSelector));
  const label = selector && firstUnmet(selector, host.labels);
  if (label) return unmet(label, own(host.labels, label.key));
  return nodeAffinity && termsRejection(nodeAffinity, host);
}

/** Every requirement on labels that the pod's node selector and required affinity hold. */
export const nodeRequirementsOf = ({ nodeSelector = {}, nodeAffinity = [] }: PodShape): Requirement[] => [
  ...selectorOf(nodeSelector),
  ...nodeAffinity.flatMap((term) => term.labels),
];
