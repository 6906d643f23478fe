import { z } from "zod";

/** How a node differs from what its pool and class would launch now. */
export const Drift = z.object({
  /** Karpenter's name for it, such as `RequirementsDrifted`. */
  cause: z.string(),
  field: z.string(),
  was: z.string().optional(),
  now: z.string().optional(),
  /** Karpenter found it, and Kerf cannot tell which field it was. */
  inherited: z.boolean().optional(),
});
export type Drift = z.infer<typeof Drift>;

export function describeDrift({ cause, field, was = "unset", now = "unset", inherited }: Drift): string {
  if (inherited) return `Karpenter had marked it ${cause}`;
  if (cause === "RequirementsDrifted") return `${field} is ${was}, and the pool now requires ${now}`;
  return `${field} was ${was} and is now ${now}`;
}
