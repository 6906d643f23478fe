import type { CommandOf } from "../commands/index.ts";
import { keyOf } from "../objects/common.ts";
import type { RemovalReason } from "./removal.ts";
import { describeReason } from "./wording.ts";

/** A pod that Kerf is about to end, and why. */
export interface PodEnding {
  action: CommandOf<"EvictPod" | "DeletePod" | "ForceOutPod">;
  node: string;
  /** Why its node goes. Absent for a surged pod that no ReplicaSet has taken back. */
  reason?: RemovalReason;
  /** Whether its successor was asked for first. */
  surged: boolean;
}

/** An Event's message is cut at its end, where the way to learn more is. */
const LONGEST_REASON = 500;

const PURPOSES: Partial<Record<RemovalReason["kind"], string>> = {
  Underutilized: "consolidate",
  Drifted: "replace",
  Expired: "replace",
  Unhealthy: "repair",
};

function whatHappened({ action: { type }, node, reason, surged }: PodEnding): string {
  if (!reason)
    return `Kerf ${type === "EvictPod" ? "evicted" : "deleted"} this pod from node ${node}: it was left over from a surge, and no ReplicaSet took it back.`;
  const purpose = `to ${PURPOSES[reason.kind] ?? "remove"} node ${node}`;
  return {
    EvictPod: `Kerf ${surged ? "started a successor and then " : ""}evicted this pod ${purpose}.`,
    DeletePod: `Kerf deleted this pod at the deadline of its drain, ${purpose}.`,
    ForceOutPod: `Kerf deleted this pod, whose instance was off, ${purpose}.`,
  }[type];
}

export function describeEnding(ending: PodEnding): string {
  // Read on another day, a time needs its date.
  const why = ending.reason ? ` ${describeReason(ending.reason, 0).slice(0, LONGEST_REASON)}` : "";
  return `${whatHappened(ending)}${why} For more, run: kerf explain ${keyOf(ending.action.pod)} LOG`;
}
