import { z } from "zod";

export const TaintEffect = z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]);

export const Taint = z.object({ key: z.string(), value: z.string().optional(), effect: TaintEffect });
export type Taint = z.infer<typeof Taint>;

/** An absent key or effect matches every one. */
export const Toleration = z.object({
  key: z.string().optional(),
  operator: z.enum(["Equal", "Exists", "Gt", "Lt"]),
  value: z.string().optional(),
  effect: TaintEffect.optional(),
});
export type Toleration = z.infer<typeof Toleration>;

export function tolerates(tolerations: readonly Toleration[], taint: Taint): boolean {
  return tolerations.some(({ key, operator, value = "", effect }) => {
    if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
    if (operator === "Gt") return Number(taint.value) > Number(value);
    if (operator === "Lt") return Number(taint.value) < Number(value);
    return operator === "Exists" || value === (taint.value ?? "");
  });
}

/** A node holds at most one taint of a key and effect. */
export const sameTaint = (a: Taint, b: Taint): boolean => a.key === b.key && a.effect === b.effect;
export const hasTaint = (taints: readonly Taint[], taint: Taint): boolean =>
  taints.some((held) => sameTaint(held, taint));
export const formatTaint = ({ key, value, effect }: Taint): string => `${key}${value ? `=${value}` : ""}:${effect}`;
