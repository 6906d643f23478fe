/** Which pods waited for a node, and for what. */
import { describeReason } from "../../../schemas/reasons/wording.ts";
import { SECOND } from "../../../schemas/values/time.ts";
import type { Reason } from "../../../schemas/verdicts.ts";
import { tallied } from "../../summaries.ts";
import type { Cause, Incident } from "./episodes.ts";
import type { Life } from "./life.ts";
import type { Lives } from "./lives.ts";

/** A pod that is bound sooner, and that no scheduler was seen to refuse, only stood in the queue. */
const SHORTEST_WAIT_MS = 5 * SECOND;

/** They pass in seconds, and say nothing of why there was no room. */
const isPassing = (reason: Reason): boolean =>
  reason.kind === "Batching" || (reason.kind === "FitsNode" && !reason.overdue);

/** The same for all the pods that share the cause, so it names no pod's own node. */
function underKerf({ verdicts }: Life, { launches }: Lives, nowMs: number): Omit<Cause, "kind"> | undefined {
  const reasons = verdicts.flatMap(({ reason, advice }) => (advice || isPassing(reason) ? [] : reason));
  const launching = reasons.findLast((reason) => reason.kind === "Provisioning");
  const held = reasons.findLast(({ kind }) => kind !== "Provisioning");
  if (!launching && !held) return undefined;
  const launch = launching && launches.get(launching.claim);
  const types = launch && tallied(launch.command.launch.map(({ offer }) => offer.instanceType));
  const sentences = [
    held?.kind === "FitsNode"
      ? "By Kerf's model a node had room, but kube-scheduler did not use it."
      : held && describeReason(held, nowMs),
    launching &&
      `${held ? "Then" : "No node had room, until"} ${types ? `Kerf launched ${types}` : "a new node came up"}.`,
  ];
  return { reason: (held ?? launching)?.kind, message: sentences.filter(Boolean).join(" "), commandId: launch?.id };
}

function underKarpenter({ karpenter }: Life): Omit<Cause, "kind"> | undefined {
  const event = karpenter.findLast(({ reason }) => reason === "Nominated" || reason === "FailedScheduling");
  if (!event) return undefined;
  const { reason, message } = event;
  if (reason === "FailedScheduling") return { reason, message: `Karpenter said: ${message}` };
  return {
    reason,
    message: "No node had room, and Karpenter chose one that it was launching or expected to have room.",
  };
}

/** An observer's verdict counts only where it says what the cluster lacks, and not what Kerf would do. */
function byStatus({ wasRefused, verdicts }: Life, nowMs: number): Omit<Cause, "kind"> {
  const misfit = verdicts.findLast(({ reason }) => reason.kind === "NoInstanceType")?.reason;
  if (misfit) return { reason: misfit.kind, message: describeReason(misfit, nowMs) };
  if (wasRefused === "gated") return { reason: "SchedulingGated", message: "Held by scheduling gates." };
  return wasRefused
    ? { reason: "Unschedulable", message: "kube-scheduler found no node with room." }
    : { message: "The source does not say why." };
}

export function waitsOf(lives: Lives, nowMs: number): Incident[] {
  return lives.all.flatMap((life) => {
    const { key, pod, seen, boundAtMs, left, wasRefused } = life;
    const atMs = Math.min(pod.createdAtMs ?? seen.atMs, seen.atMs);
    const endMs = boundAtMs ?? left?.atMs;
    const waitedMs = Math.max((endMs ?? nowMs) - atMs, 0);
    if (waitedMs < (wasRefused ? Number(endMs !== undefined) * SECOND : SHORTEST_WAIT_MS)) return [];
    return {
      cause: { kind: "wait", ...(underKerf(life, lives, nowMs) ?? underKarpenter(life) ?? byStatus(life, nowMs)) },
      // Creation times are kept to the second, and the log must know the pod by the time that is given.
      atMs: seen.atMs - atMs < SHORTEST_WAIT_MS ? seen.atMs : atMs,
      seq: seen.seq,
      pod: {
        name: key,
        to: pod.status.nodeName,
        seconds: Math.round(waitedMs / SECOND),
        ...(endMs === undefined && { ongoing: true }),
      },
    };
  });
}
