import type { Pod } from "../../schemas/objects/pod.ts";
import type { Context } from "../core/context.ts";

/** Pods that need a node, as they will be when the scheduler sees them: bound to none. */
export interface Demand {
  source: "pending" | "displaced";
  pods: readonly Pod[];
}

export type DemandSource = (context: Context) => Demand;
