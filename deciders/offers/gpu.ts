import type { Selector } from "../../schemas/values/requirements.ts";
import type { Resources } from "../../schemas/values/resources.ts";
import { own, type Labels } from "../../schemas/values/scalars.ts";
import { LABEL } from "../../schemas/well-known.ts";

export const needsGpu = (requests: Resources): boolean => Object.hasOwn(requests, "nvidia.com/gpu");

/** EC2 ends the name of a family that has a fraction of a GPU in `f`, as in `g6f` and `gr6f`. */
export const hasGpuSlice = (labels: Labels): boolean => /^g[a-z]*\d+[a-z]*f\./.test(labels[LABEL.instanceType] ?? "");

/** Whether these requirements ask for that node's type or family by name. */
export function namesTypeOf(requirements: Selector, labels: Labels): boolean {
  const type = own(labels, LABEL.instanceType) ?? "";
  const names: Labels = { [LABEL.instanceType]: type, [LABEL.instanceFamily]: type.slice(0, type.indexOf(".")) };
  return requirements.some(({ key, operator, values }) => operator === "In" && values.includes(own(names, key) ?? "."));
}
