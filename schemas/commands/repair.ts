import { z } from "zod";
import { Prognosis } from "../reasons/repair.ts";
import { command, ObjectRef, PodRef } from "./common.ts";

export const REPAIR_TRANSITIONS = [
  /** Ends the wait of a sick or interrupted node for its replacement. */
  command("BeginDrain", { instanceId: z.string() }),
] as const;

export const REPAIR_ACTIONS = [
  /** For an instance that is stuck shutting down. */
  command("ForceTermination", { instanceId: z.string() }),
  // These two are refused unless a fresh read shows that the instance is off.
  /** Sets the taint at which Kubernetes detaches a node's volumes without waiting for its kubelet. */
  command("MarkOutOfService", { instanceId: z.string(), node: ObjectRef }),
  /** A delete with no grace period, which does not wait for the kubelet. */
  command("ForceOutPod", { instanceId: z.string(), pod: PodRef }),
  /** Sets `NodeHealthy` on the claim, and publishes an Event. Without a prognosis the node has recovered. */
  command("ShowHealth", { node: ObjectRef, claim: ObjectRef, prognosis: Prognosis.optional() }),
  /** Publishes rebalance advice that Kerf does not act on. */
  command("ShowRebalanceAdvice", { instanceId: z.string(), node: ObjectRef }),
] as const;
