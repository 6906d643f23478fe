import { z } from "zod";
import { Operator } from "../values/requirements.ts";
import { labels, listOf, name, text } from "./fields.ts";

export const KubeRequirement = z.object({
  key: name,
  operator: Operator,
  values: listOf(text),
  minValues: z.int().min(1).max(50).nullish(),
});
export type KubeRequirement = z.infer<typeof KubeRequirement>;

export const KubeLabelSelector = z.object({ matchLabels: labels.nullish(), matchExpressions: listOf(KubeRequirement) });
export type KubeLabelSelector = z.infer<typeof KubeLabelSelector>;

export const KubeNodeSelectorTerm = z.object({
  matchExpressions: listOf(KubeRequirement),
  matchFields: listOf(KubeRequirement),
});
export type KubeNodeSelectorTerm = z.infer<typeof KubeNodeSelectorTerm>;

export const KubeNodeSelector = z.object({ nodeSelectorTerms: listOf(KubeNodeSelectorTerm) });
