import type { KubeLabelSelector, KubeNodeSelectorTerm, KubeRequirement } from "../../schemas/kube/selectors.ts";
import type { NodeSelectorTerm } from "../../schemas/objects/pod.ts";
import { selectorOf, type Selector } from "../../schemas/values/requirements.ts";
import { nonEmpty, present } from "./common.ts";

export const requirementsOf = (requirements: KubeRequirement[] | null | undefined): Selector =>
  (requirements ?? []).map(({ key, operator, values, minValues }) =>
    present({ key, operator, values: values ?? [], minValues }),
  );

export const labelSelectorOf = (selector: KubeLabelSelector | null | undefined): Selector | undefined =>
  selector ? [...selectorOf(selector.matchLabels ?? {}), ...requirementsOf(selector.matchExpressions)] : undefined;

export const nodeTermOf = (term: KubeNodeSelectorTerm): NodeSelectorTerm =>
  present({ labels: requirementsOf(term.matchExpressions), fields: nonEmpty(requirementsOf(term.matchFields)) });
