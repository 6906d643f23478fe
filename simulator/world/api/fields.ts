/** The parts that kinds share. Fields that the world does not read are kept, unchecked and untyped. */
import { z } from "zod";
import { labels, name, parsedText, text } from "../../../schemas/kube/fields.ts";
import { parseQuantity } from "../../../schemas/values/resources.ts";
import { TaintEffect } from "../../../schemas/values/taints.ts";
import { SIM_ANNOTATION } from "../settings.ts";

export const open = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape> => z.looseObject(shape);
export const some = <Shape extends z.ZodRawShape>(shape: Shape) => open(shape).partial();
export const strings = z.array(text);
export const count = z.int().nonnegative();
export const timestamp = parsedText("a time such as 2027-01-04T09:00:00Z", (value) =>
  Number.isNaN(Date.parse(value)) ? undefined : value,
);
export const countOrPercent = z.union([count, z.string().regex(/^\d+%?$/, "must be a count or a percentage")]);

export const Quantities = z.record(
  z.string(),
  z
    .union([z.string(), z.number().transform(String)])
    .refine((value) => parseQuantity("", value) !== undefined, "must be a quantity such as 500m or 2Gi"),
);
export type Quantities = z.infer<typeof Quantities>;

const annotations = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String));
const podAnnotations = annotations.superRefine((given, context) => {
  for (const key of [SIM_ANNOTATION.startSeconds, SIM_ANNOTATION.runSeconds, SIM_ANNOTATION.stopSeconds])
    if (!/^\d+(\.\d+)?$/.test(given[key] ?? "0"))
      context.addIssue({ code: "custom", path: [key], message: "must be a number of seconds" });
});

export const TemplateMeta = open({ labels: labels.default({}), annotations: podAnnotations.optional() });

export const Owner = open({
  apiVersion: z.string().optional(),
  kind: name,
  name,
  uid: z.string().default(""),
  controller: z.boolean().optional(),
  blockOwnerDeletion: z.boolean().optional(),
});
export type Owner = z.infer<typeof Owner>;

export const Meta = open({
  name,
  uid: z.string().default(""),
  ...TemplateMeta.shape,
  ...some({
    namespace: z.string(),
    generateName: z.string(),
    resourceVersion: text,
    generation: count,
    creationTimestamp: timestamp,
    deletionTimestamp: timestamp,
    deletionGracePeriodSeconds: count,
    finalizers: strings,
    ownerReferences: z.array(Owner),
    managedFields: z.array(z.unknown()),
  }).shape,
});
export type Meta = z.infer<typeof Meta>;

export const Condition = open({
  type: name,
  status: parsedText("True, False or Unknown", (value) =>
    ["True", "False", "Unknown"].find((status) => status.toLowerCase() === value.toLowerCase()),
  ),
  ...some({ reason: z.string(), message: z.string(), lastTransitionTime: z.string() }).shape,
});
export type Condition = z.infer<typeof Condition>;

export const Expression = open({
  key: name,
  operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]),
  values: strings.optional(),
});
export type Expression = z.infer<typeof Expression>;

export const LabelSelector = some({ matchLabels: labels, matchExpressions: z.array(Expression) });
export type LabelSelector = z.infer<typeof LabelSelector>;

export const NodeTerm = some({ matchExpressions: z.array(Expression), matchFields: z.array(Expression) });
export type NodeTerm = z.infer<typeof NodeTerm>;
export const NodeSelector = open({ nodeSelectorTerms: z.array(NodeTerm) });
export type NodeSelector = z.infer<typeof NodeSelector>;

export const Taint = open({ key: name, value: text.optional(), effect: TaintEffect, timeAdded: timestamp.optional() });
export type Taint = z.infer<typeof Taint>;

export const Toleration = some({ key: text, operator: text, value: text, effect: text, tolerationSeconds: z.int() });
export type Toleration = z.infer<typeof Toleration>;
