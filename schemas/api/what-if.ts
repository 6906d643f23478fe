import { z } from "zod";
import { PerHour, Time, TimeParameter } from "./common.ts";

/** One field of a form. */
export const PoolSetting = z.object({
  key: z.string().describe("For `set`"),
  label: z.string(),
  value: z.string().describe("What it is now"),
  choices: z.array(z.string()).optional(),
  hint: z.string(),
});
export type PoolSetting = z.infer<typeof PoolSetting>;

export const PoolSettings = z.object({
  pools: z.array(z.object({ name: z.string(), settings: z.array(PoolSetting) })),
});
export type PoolSettings = z.infer<typeof PoolSettings>;

export const WhatIfRequest = z.strictObject({
  set: z.array(z.string().max(1000)).max(100).optional().describe("KEY=VALUE, as for kerf what-if --set"),
  apply: z.string().optional().describe("NodePools or PDBs as YAML, as for kerf what-if --apply"),
  since: TimeParameter.optional(),
  until: TimeParameter.optional(),
});
export type WhatIfRequest = z.infer<typeof WhatIfRequest>;

export const WhatIfArm = z.object({
  cost: z.number().describe("US dollars over the whole period"),
  finalCostPerHour: PerHour,
  launches: z.int(),
  evictions: z.int(),
  pendingPodSeconds: z.number(),
  points: z.array(z.object({ at: Time, costPerHour: PerHour, nodes: z.int(), pendingPods: z.int() })),
});
export type WhatIfArm = z.infer<typeof WhatIfArm>;

export const WhatIfView = z.object({
  since: Time,
  until: Time,
  changes: z.array(z.string()).describe("What differs between the arms, in words"),
  baseline: WhatIfArm,
  changed: WhatIfArm,
  notes: z.array(z.string()),
});
export type WhatIfView = z.infer<typeof WhatIfView>;
