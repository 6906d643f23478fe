/** Who moved a pod, where the records of the pod or of its node say so. */
import type { Episode } from "../../../schemas/accounts.ts";
import type { KarpenterEvent } from "../../../schemas/karpenter-event.ts";
import { isTerminating } from "../../../schemas/objects/pod.ts";
import type { RemovalReason } from "../../../schemas/reasons/removal.ts";
import { describeReason } from "../../../schemas/reasons/wording.ts";
import { SECOND } from "../../../schemas/values/time.ts";
import type { Cause } from "./episodes.ts";
import type { Fate } from "./node-fates.ts";
import { isOfJob, type Leaver } from "./successors.ts";

/** Nodes and pods come through watches of their own, so either may be seen to go first. */
const WATCHES_AGREE_MS = 2 * SECOND;

const DEEDS = {
  EvictPod: "Evicted by Kerf",
  DeletePod: "Deleted by Kerf at the deadline of a drain",
  ForceOutPod: "Cleared away by Kerf once the instance was off",
};

const PURPOSES: Partial<Record<RemovalReason["kind"], string>> = {
  Underutilized: ", to consolidate",
  Drifted: ", to replace the node",
  Expired: ", to replace the node",
  Unhealthy: ", to repair the node",
};

/** A node's reason begins with "It" or "Its", which here would be the pod. */
function ofNode(reason: RemovalReason, nowMs: number): string {
  return describeReason(reason, nowMs)
    .replace(/^Its (Node|NodeClaim)\b/, "The $1")
    .replace(/^It\b/, "The node")
    .replace(/^Its\b/, "The node's")
    .replace(/\bits (?=(spot )?instance)/, "the node's ");
}

function behind(reason: RemovalReason): Pick<Episode, "kind" | "by"> {
  if (reason.kind === "Unhealthy") return { kind: "repair", by: "kerf" };
  if (reason.kind === "Deleted") return { kind: "drain", by: "other" };
  if (reason.kind === "Orphaned") return { kind: "lost", by: "other" };
  if (reason.kind !== "Interrupted") return { kind: "eviction", by: "kerf" };
  return { kind: "interruption", by: reason.cause === "StateChange" ? "other" : "ec2" };
}

function byKerf({ orders, surgedAtMs, left }: Leaver, nowMs: number): Cause | undefined {
  const order = orders.findLast(({ hasFailed }) => !hasFailed);
  if (!order) return undefined;
  const { removal } = order;
  if (!removal || removal.advice) {
    const why = left.pod.surged ? ", as left over from a surge" : "";
    return {
      kind: "eviction",
      by: "kerf",
      message: `${order.type === "EvictPod" ? "Evicted" : "Deleted"} by Kerf${why}.`,
    };
  }
  const { reason, id } = removal;
  const cause = behind(reason);
  const why = ofNode(reason, nowMs);
  const isSurge = surgedAtMs !== undefined && order.type === "EvictPod";
  const deed = isSurge ? "Surged by Kerf, successor first" : DEEDS[order.type];
  return {
    ...cause,
    ...(isSurge && cause.kind === "eviction" && { kind: "surge" }),
    reason: reason.kind,
    message: cause.by === "kerf" ? `${deed}${PURPOSES[reason.kind] ?? ""}. ${why}` : `${why} ${deed} in response.`,
    commandId: id,
  };
}

/** `event` is what it said of the pod, if that was heard. */
export function byKarpenter(event: KarpenterEvent | undefined, fate?: Fate): Cause {
  const { karpenterReason, notice } = fate?.news ?? {};
  const deed = !event
    ? "Drained by Karpenter"
    : event.reason === "Evicted"
      ? "Evicted by Karpenter"
      : "Deleted by Karpenter at the deadline of a drain";
  const said = event?.reason === "Evicted" ? event.message.split(": ").at(-1) : undefined;
  // So it calls every drain that it did not choose: of a claim that expired, was interrupted or was deleted.
  const reason = karpenterReason ?? (said === "Forceful Termination" ? undefined : said);
  if (reason)
    return { kind: "eviction", by: "karpenter", reason, message: `${deed}, which removed the node as ${reason}.` };
  if (notice) return { kind: "interruption", by: "ec2", reason: notice.reason, message: `${deed}. ${notice.message}` };
  return {
    kind: "eviction",
    by: "karpenter",
    message: `${deed}, which gave no reason, as when a node expires or is deleted.`,
  };
}

function withItsNode({ left: { fate, atMs }, removedAtMs = Infinity }: Leaver, nowMs: number): Cause | undefined {
  if (!fate) return undefined;
  const { isDown, news } = fate;
  const removal = fate.removal ?? (news.removal && news.removal.atMs <= removedAtMs ? news.removal : undefined);
  const isGone = (news.goneAtMs ?? Infinity) <= atMs + WATCHES_AGREE_MS;
  if (!isDown && !isGone) return undefined;
  if (news.karpenterReason !== undefined) return byKarpenter(undefined, fate);
  const lost = isDown ? "Lost with the node, which was not Ready." : "Lost with the node, which went away.";
  const cause = removal && behind(removal.reason);
  if (removal && cause && cause.kind !== "eviction") {
    const { reason, id, advice } = removal;
    return {
      ...cause,
      reason: reason.kind,
      message: `${lost}${cause.kind === "repair" ? " Kerf repaired the node." : ""} ${ofNode(reason, nowMs)}`,
      commandId: advice ? undefined : id,
    };
  }
  const { notice } = news;
  if (notice) return { kind: "interruption", by: "ec2", reason: notice.reason, message: `${lost} ${notice.message}` };
  return { kind: "lost", by: "other", message: lost };
}

export function onRecord(life: Leaver, nowMs: number): Cause | undefined {
  const { pod, fate, isSurplus } = life.left;
  if (isOfJob(life) && pod.status.phase === "Succeeded" && !isTerminating(pod))
    return { kind: "finished", message: "Finished." };
  const event = life.karpenter.findLast(({ reason }) => reason === "Evicted" || reason === "Disrupted");
  return (
    byKerf(life, nowMs) ?? (event && byKarpenter(event, fate)) ?? (isSurplus ? undefined : withItsNode(life, nowMs))
  );
}

export function byDrainer({ left: { fate } }: Leaver): Cause | undefined {
  if (fate?.drainer === "karpenter") return byKarpenter(undefined, fate);
  if (fate?.drainer === "kerf")
    return {
      kind: "eviction",
      by: "kerf",
      message: "Drained by the Kerf that manages the cluster, whose log says why.",
    };
  if (!fate?.drainer) return undefined;
  const message =
    fate.drainer === "autoscaler"
      ? "Drained by Cluster Autoscaler."
      : "Taken off a cordoned node, as by kubectl drain, and not by Kerf.";
  return { kind: "drain", by: "other", message };
}
