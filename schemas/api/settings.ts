import { z } from "zod";

/** One field of a form. */
export const PoolSetting = z.object({
  key: z.string().describe("For `set`"),
  label: z.string(),
  value: z.string().describe("What it is now"),
  path: z.array(z.string()).describe("Where it is in the pool's YAML"),
  unset: z.string().optional().describe("What holds where the YAML does not say"),
  follows: z.string().optional().describe("Without `unset`: the key of the setting whose value then holds"),
  choices: z.array(z.string()).optional(),
  hint: z.string(),
});
export type PoolSetting = z.infer<typeof PoolSetting>;

export const PoolSettings = z.object({
  pools: z.array(
    z.object({
      name: z.string(),
      settings: z.array(PoolSetting),
      yaml: z.string().describe("The pool as Kerf reads it, to edit for `apply`"),
    }),
  ),
});
export type PoolSettings = z.infer<typeof PoolSettings>;
