import { z } from "zod";

/** How a node differs from what its pool and class would launch now. */
export const Drift = z.object({
  /** Karpenter's name for it, such as `RequirementsDrifted`. */
  cause: z.string(),
  field: z.string(),
  was: z.string().optional(),
  now: z.string().optional(),
});
export type Drift = z.infer<typeof Drift>;

export const describeDrift = ({ field, was = "unset", now = "unset" }: Drift): string =>
  `${field} was ${was} and is now ${now}`;
