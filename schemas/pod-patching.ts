import { z } from "zod";
import { TimeMs } from "./values/scalars.ts";

/** How patches of pods have fared lately. */
export const PodPatching = z.object({
  /** When the API server last said that Kerf lacks the right. */
  forbiddenAtMs: TimeMs.optional(),
  /** Deletion costs that could not be written, in a row. */
  failures: z.int().optional(),
  /** When too many had failed in a row. */
  pausedAtMs: TimeMs.optional(),
});
export type PodPatching = z.infer<typeof PodPatching>;
