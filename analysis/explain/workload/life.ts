import type { KarpenterEvent } from "../../../schemas/karpenter-event.ts";
import type { Pod } from "../../../schemas/objects/pod.ts";
import type { Reason } from "../../../schemas/verdicts.ts";
import type { Fate } from "./node-fates.ts";

interface Mark {
  seq: number;
  atMs: number;
}

/** A request of Kerf's that a pod end. */
export interface Order {
  type: "EvictPod" | "DeletePod" | "ForceOutPod";
  hasFailed: boolean;
  /** What it was for, which may be called off before the pod is seen to leave. */
  removal?: Fate["removal"];
}

export interface Departure extends Mark {
  /** As it was then. */
  pod: Pod;
  fate?: Fate;
  /** Whether its Deployment then had more pods than it asked for. */
  isSurplus: boolean;
  followsUndoneSurge: boolean;
  /** How many pods its Deployment asked for. */
  replicas?: number;
}

/** What the records say of one pod. */
export interface Life {
  key: string;
  /** As last seen. */
  pod: Pod;
  seen: Mark;
  boundAtMs?: number;
  readyAtMs?: number;
  surgedAtMs?: number;
  left?: Departure;
  removedAtMs?: number;
  /** What kept it from being scheduled, by its own status. */
  wasRefused?: "unschedulable" | "gated";
  verdicts: { atMs: number; reason: Reason; advice: boolean }[];
  /** Those given before it left. */
  orders: Order[];
  karpenter: KarpenterEvent[];
}
