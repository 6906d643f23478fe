import { z } from "zod";

/** What to try, and over which part of a log. Times are RFC 3339, or relative to its last record, as `-2h`. */
export const WhatIfRequest = z.strictObject({
  /** NodePools and PodDisruptionBudgets, as YAML or JSON. Each replaces the one of its name, or is added. */
  apply: z.string().max(1_000_000).optional(),
  /** `KEY=VALUE` for every pool, or `POOL:KEY=VALUE`, such as `consolidateAfter=5m` or `gpu:kerf.dev/empty-after=1m`. */
  set: z.array(z.string().max(1000)).max(100).optional(),
  since: z.string().max(64).optional(),
  until: z.string().max(64).optional(),
});
export type WhatIfRequest = z.infer<typeof WhatIfRequest>;

export const Totals = z.object({
  /** Spent over the whole span. */
  dollars: z.number(),
  /** The mean rate, over 730 hours. */
  dollarsPerMonth: z.number(),
  /** The part of `dollars` that went on commitments that covered nothing. Absent where there are none. */
  unusedCommitmentDollars: z.number().optional(),
  costPerHourAtEnd: z.number(),
  meanNodes: z.number(),
  peakNodes: z.int(),
  nodesAtEnd: z.int(),
  launches: z.int(),
  evictions: z.int(),
  /** Summed over the workload pods that waited for a node. */
  pendingPodSeconds: z.int(),
  pendingPodsAtEnd: z.int(),
  /** How long the evicted pods of Jobs had run. */
  lostJobSeconds: z.int(),
  /** Summed over the services that wanted a pod, had had a ready one, and had none. */
  downSeconds: z.int(),
});
export type Totals = z.infer<typeof Totals>;

export const Point = z.object({ at: z.string(), costPerHour: z.number(), nodes: z.int(), pendingPods: z.int() });
export type Point = z.infer<typeof Point>;

/** Every arm's series has the same times. */
export const Arm = Totals.extend({ series: z.array(Point) });
export type Arm = z.infer<typeof Arm>;

/** What `kerf what-if -o json` prints. */
export const WhatIf = z.object({
  since: z.string(),
  until: z.string(),
  /** What differs between the arms, in words. */
  changes: z.array(z.string()),
  pricesEstimated: z.boolean(),
  /** Simulated as things were. */
  baseline: Arm,
  /** Simulated with the changes. */
  changed: Arm,
  /** `changed` less `baseline`. */
  difference: Totals,
  /** What the log says happened. A dump has none. */
  recorded: Arm.nullish(),
  /** `baseline` less `recorded`: how far to trust the simulation. The percentage is of the recorded dollars. */
  baselineError: Totals.extend({ dollarsPercent: z.number().nullish() }).nullish(),
  notes: z.array(z.string()),
});
export type WhatIf = z.infer<typeof WhatIf>;
