import { z } from "zod";
import { command, PodRef } from "./common.ts";

export const STEERING_ACTIONS = [
  /** Sets Kerf's deletion cost on a pod, or without `cost` takes it off. A user's value is never touched. */
  command("SetDeletionCost", { pod: PodRef, cost: z.int().optional() }),
] as const;
