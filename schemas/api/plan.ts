import { z } from "zod";
import { PerHour } from "./common.ts";

const Names = z.array(z.string());

const PlanLaunch = z.object({
  nodePool: z.string(),
  nodeClaim: z.string(),
  instanceType: z.string(),
  zone: z.string(),
  capacityType: z.string(),
  pricePerHour: PerHour,
  priceEstimated: z.boolean(),
  marginalPerHour: PerHour.optional().describe("What it adds to the bill, where that is less than its price"),
  pods: Names,
});

const PlanAction = z.object({
  reason: z.string(),
  remove: Names.describe("Nodes. A machine without one is only in the next two"),
  removeNodeClaims: Names,
  removeInstances: Names,
  launch: z.array(PlanLaunch),
  evictions: z.int(),
  plan: z
    .object({
      remove: Names,
      removeLater: Names,
      launchLater: Names.optional(),
      evictions: z.int(),
      savingPerHour: PerHour,
    })
    .optional()
    .describe("All of a repack, which may take several waves of the budget"),
});
export type PlanAction = z.infer<typeof PlanAction>;

/** These keys of `kerf plan -o json`. */
export const PlanView = z.object({
  costPerHour: z
    .object({ before: PerHour.optional(), after: PerHour.optional(), afterPlans: PerHour.optional() })
    .describe("Now, after the first wave, and after the last. Absent where a node has no known price"),
  pricesEstimated: z.boolean(),
  commands: z.array(PlanAction),
});
export type PlanView = z.infer<typeof PlanView>;
