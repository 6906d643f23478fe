import { z } from "zod";
import { Refusal } from "../fleet/permit.ts";
import { BudgetReason } from "../objects/node-pool.ts";
import { TimeMs } from "../values/scalars.ts";
import { reason } from "./common.ts";

/** What of the fleet holds a voluntary disruption. */
export const FLEET_HOLDS = [
  /** `refusal` is the hub's last answer, if it has given one. */
  reason("Permit", {
    pool: z.string(),
    reason: BudgetReason,
    limits: z.array(z.string()),
    refusal: Refusal.optional(),
  }),
  reason("Freeze", { freeze: z.string(), because: z.string(), untilMs: TimeMs.optional() }),
  reason("RolloutHalted", { rollout: z.string(), nodeClass: z.string() }),
  /** The cluster must join a fleet, and has had no orders yet. */
  reason("AwaitingHub", {}),
] as const;
export type FleetHold = z.infer<(typeof FLEET_HOLDS)[number]>;
