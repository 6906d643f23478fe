import { z } from "zod";
import { own, type Labels } from "./scalars.ts";

export const Operator = z.enum(["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Gte", "Lte"]);

/** One condition on a label. */
export const Requirement = z.object({
  key: z.string(),
  operator: Operator,
  values: z.array(z.string()),
  /** Only in NodePools and NodeClaims. */
  minValues: z.int().optional(),
});
export type Requirement = z.infer<typeof Requirement>;

/** Requirements that must all hold; `matchLabels` become `In`. An empty selector matches everything. */
export const Selector = z.array(Requirement);
export type Selector = z.infer<typeof Selector>;

const integerOf = (text: string | undefined): number =>
  text !== undefined && /^[+-]?\d+$/.test(text) ? Number(text) : NaN;

/** `value` is undefined where the label is absent. */
export function allows({ operator, values }: Requirement, value: string | undefined): boolean {
  switch (operator) {
    case "In":
      return value !== undefined && values.includes(value);
    case "NotIn":
      return value === undefined || !values.includes(value);
    case "Exists":
      return value !== undefined;
    case "DoesNotExist":
      return value === undefined;
    case "Gt":
      return integerOf(value) > integerOf(values[0]);
    case "Lt":
      return integerOf(value) < integerOf(values[0]);
    case "Gte":
      return integerOf(value) >= integerOf(values[0]);
    case "Lte":
      return integerOf(value) <= integerOf(values[0]);
  }
}

export const firstUnmet = (selector: Selector, labels: Labels): Requirement | undefined =>
  selector.find((requirement) => !allows(requirement, own(labels, requirement.key)));

export const matches = (selector: Selector, labels: Labels): boolean => firstUnmet(selector, labels) === undefined;

export const selectorOf = (labels: Labels): Selector =>
  Object.entries(labels).map(([key, value]) => ({ key, operator: "In", values: [value] }));

export const formatRequirement = ({ key, operator, values }: Requirement): string =>
  values.length > 0 ? `${key} ${operator} [${values.join(", ")}]` : `${key} ${operator}`;
