import { z } from "zod";
import { RemovalReason } from "../reasons/removal.ts";
import { RemovalStep, RemovalTarget } from "../removal.ts";
import { SurgeFailure } from "../surge.ts";
import { Reason } from "../verdicts.ts";
import { command, ObjectRef, PodRef } from "./common.ts";

export const REMOVAL_TRANSITIONS = [
  /** Opens a removal for each target. As advice, it opens none. */
  command("Disrupt", {
    remove: z.array(RemovalTarget.extend({ reason: RemovalReason })).min(1),
    /** Workload pods that will have to move. */
    evictions: z.int(),
    plan: z.string().optional(),
  }),
  command("AdvanceRemoval", { instanceId: z.string(), step: RemovalStep }),
  /** These pods, by UID, now have room elsewhere. */
  command("NoteRoom", { instanceId: z.string(), pods: z.array(z.string()) }),
  command("CompleteRemoval", { instanceId: z.string() }),
  command("RollBackRemoval", { instanceId: z.string(), because: Reason }),
] as const;

export const Mark = z.enum(["none", "shunned", "idle", "leaving", "closed", "disrupted"]);
export type Mark = z.infer<typeof Mark>;

const kind = z.enum(["Node", "NodeClaim", "EC2NodeClass"]);

/** The service of a pod that is told to move, and how many pods that has then. */
const ServiceSize = z.object({ kind: z.string(), name: z.string(), pods: z.int() });

export const REMOVAL_ACTIONS = [
  /**
   * Sets Kerf's taints on a Node to exactly these. A disrupted taint that Karpenter set is taken off only with `sweep`.
   * A disrupted node is taken out of load balancers, unless it is `serving`.
   */
  command("MarkNode", { node: ObjectRef, mark: Mark, sweep: z.boolean(), serving: z.literal(true).optional() }),
  command("EvictPod", {
    pod: PodRef,
    node: z.string(),
    /** The duration of a `do-not-disrupt` that has run out. Any other one saves the pod. */
    unprotected: z.int().optional(),
    service: ServiceSize.optional(),
    /** For a pod that tolerates the taint: how many such pods the node has, and whether this one has started. */
    tolerant: z.object({ onNode: z.int(), started: z.boolean() }).optional(),
  }),
  /** Takes `pod-template-hash` off a pod and marks it, so that its ReplicaSet starts a successor while it serves. */
  command("SurgePod", { pod: PodRef, node: z.string(), unprotected: z.int().optional() }),
  /** Undoes that in two steps: the label goes back on, and once a ReplicaSet has adopted the pod, the mark comes off. */
  command("ReturnPod", {
    pod: PodRef,
    node: z.string(),
    step: z.enum(["label", "mark"]),
    failed: SurgeFailure.optional(),
  }),
  /**
   * Bypasses PDBs, so it is only for a drain deadline: one that the user set, or that of a repair or an interruption.
   * And for a surged pod that its Deployment would have deleted.
   */
  command("DeletePod", { pod: PodRef, node: z.string(), gracePeriodSeconds: z.int().positive() }),
  /** Refused if a fresh read shows anything that the decision did not know of. */
  command("TerminateInstance", {
    instanceId: z.string(),
    /** Its Node, which must still be tainted. */
    node: ObjectRef.optional(),
    /** The pods that may go down with it, by UID. */
    leaving: z.array(z.string()),
    /** Those of them that may only while they are not ready. */
    unready: z.array(z.string()).optional(),
    /** Whether `do-not-disrupt` on the Node still saves it. */
    voluntary: z.boolean(),
    /** It was not drained, so its kubelet must still be silent or its instance stopped. */
    dead: z.literal(true).optional(),
  }),
  command("DeleteObject", { kind, object: ObjectRef }),
  command("SetFinalizer", { kind, object: ObjectRef, present: z.boolean() }),
] as const;
