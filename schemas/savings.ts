import { z } from "zod";
import { Point } from "./what-if.ts";

/** The cluster under one controller. Money is in US dollars, and a month is 730 hours. */
export const SavingsSide = z.object({
  perMonth: z.number(),
  perHour: z.number(),
  /** At that rate: a mean, where the rate is one. */
  nodes: z.number(),
  /** Those that go on waiting for a node. */
  pendingPods: z.int(),
  /** Spent from `since` to `until`, the takeover included. Only a log has that. */
  dollars: z.number().nullish(),
  /** These four are over a log's span. From one moment only `withKerf` has them: they are the takeover's, and come once. */
  evictions: z.int().nullish(),
  pendingPodSeconds: z.int().nullish(),
  /** How long the evicted pods of Jobs had run. */
  lostJobSeconds: z.int().nullish(),
  /** Summed over the services that had no ready pod. */
  downSeconds: z.int().nullish(),
  series: z.array(Point),
});
export type SavingsSide = z.infer<typeof SavingsSide>;

export const SavingsFix = z.object({
  title: z.string(),
  /** On top of switching, and of the fixes before it. */
  savingPerMonth: z.number(),
  /** Shell commands, one a line. What no command can reach is in comments. */
  edit: z.string(),
  risk: z.string(),
});
export type SavingsFix = z.infer<typeof SavingsFix>;

/** What `kerf savings -o json` prints. */
export const Savings = z.object({
  /** The answer, in a sentence or two. */
  summary: z.string(),
  /**
   * `replay`: a log's demand, simulated under Kerf. `settle`: one moment, simulated until nothing changes. `repack`: one
   * moment of a cluster too large for that, repacked on paper. `none`: there is nothing for Kerf to manage.
   */
  method: z.enum(["replay", "settle", "repack", "none"]),
  /** Both are the same for one moment. */
  since: z.string(),
  until: z.string(),
  /** Whether Kerf manages the cluster already, so that `withKerf` is `today`. */
  managed: z.boolean(),
  today: SavingsSide,
  withKerf: SavingsSide,
  /** Negative where Kerf would cost more. */
  savingPerMonth: z.number(),
  /** From the start until the last node that the switch removes has gone. */
  takeoverSeconds: z.int().nullish(),
  /** In the order in which to make them. */
  fixes: z.array(SavingsFix),
  /** How far to trust the figures, and how they were reached. */
  trust: z.object({ level: z.enum(["rough", "fair", "good"]), reasons: z.array(z.string()) }),
  pricesEstimated: z.boolean(),
  /** What the figures include and leave out. */
  notes: z.array(z.string()),
});
export type Savings = z.infer<typeof Savings>;
