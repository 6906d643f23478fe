/** Why each pod left. What was recorded as done to it comes first, and what must be inferred last. */
import { isFinished, isTerminating } from "../../../schemas/objects/pod.ts";
import { SECOND } from "../../../schemas/values/time.ts";
import type { Cause, Incident } from "./episodes.ts";
import type { Life } from "./life.ts";
import type { Lives } from "./lives.ts";
import { byDrainer, byKarpenter, onRecord } from "./movers.ts";
import { isOfJob, isOfSet, replacedByMs, revisionOf, rolloutTestOf, successorsOf, type Leaver } from "./successors.ts";

function scaleDownOf({ left: { pod, replicas, followsUndoneSurge } }: Leaver): Cause {
  if (followsUndoneSurge)
    return { kind: "surge-undone", message: "Spare, since Kerf gave up a surge and handed the old pod back." };
  const scaled = replicas === 0 ? "Scaled down to zero" : "Scaled down";
  if (pod.steeredCost === undefined || replicas === 0) return { kind: "scale-down", message: `${scaled}.` };
  const message = "Scaled down. Kerf's deletion cost put these first, to empty their nodes without an eviction.";
  return { kind: "steered-scale-down", message };
}

const ROLLOUT: Cause = { kind: "rollout", message: "Replaced in a rollout." };
const WITH_OWNER: Cause = { kind: "deleted", message: "Deleted with the Deployment." };

interface Sequel {
  successor?: Life;
  isRollout: boolean;
  /** Whether a successor may yet come, or may have come unseen. */
  isOpen: boolean;
}

function inferred(life: Leaver, { successor, isRollout, isOpen }: Sequel): Cause {
  const { pod, isSurplus } = life.left;
  if (isRollout) return ROLLOUT;
  if (isSurplus) return scaleDownOf(life);
  if (isFinished(pod) && !isTerminating(pod))
    return isOfJob(life)
      ? { kind: "failed", message: "Failed." }
      : {
          kind: "failure",
          by: "other",
          message: "Stopped on the node, as when the kubelet evicts a pod under pressure.",
        };
  const drain = (successor ?? (isOpen || isOfJob(life))) ? byDrainer(life) : undefined;
  if (drain) return drain;
  if (successor && revisionOf(life) === undefined)
    return { kind: "deleted", message: "Deleted and made again, by a rollout or by hand, and not by Kerf." };
  if (successor) return { kind: "deletion", by: "other", message: "Deleted, evicted or preempted, and not by Kerf." };
  return isOpen || isOfJob(life) ? { kind: "deleted", message: "Deleted, and not by Kerf." } : scaleDownOf(life);
}

/** When it was told to go, which for a pod that was listed on its way out is before it was seen. */
function leftAtMs({ left: { pod, atMs }, seen }: Leaver): number {
  const { deletedAtMs } = pod.status;
  return deletedAtMs === undefined || seen.atMs < atMs ? atMs : Math.min(deletedAtMs - pod.shape.gracePeriodMs, atMs);
}

export function departuresOf({ all, deletedAtMs = Infinity }: Lives, nowMs: number): Incident[] {
  // Of a pod that had finished before the source began, nothing is known that its status does not say.
  const leavers = all.filter(
    (life): life is Leaver =>
      life.left !== undefined && !(life.left.seq === life.seen.seq && isFinished(life.left.pod)),
  );
  const known = new Map(leavers.map((life) => [life, onRecord(life, nowMs)]));
  const isReplaced = (life: Leaver) => (known.get(life) ? known.get(life)?.kind !== "finished" : !life.left.isSurplus);
  const successors = successorsOf(leavers.filter(isReplaced), all);
  const madeWay = rolloutTestOf(all);
  return leavers.map((life) => {
    const { key, left, seen } = life;
    const successor = successors.get(life);
    const isRollout = isOfSet(life)
      ? successor !== undefined && revisionOf(successor) !== revisionOf(life)
      : !isOfJob(life) && !successor && madeWay(life);
    const isOpen = replacedByMs(life) > nowMs || left.atMs === seen.atMs;
    const isOrphan = !successor && !left.replicas && deletedAtMs >= seen.atMs && deletedAtMs <= replacedByMs(life);
    const cause = known.get(life) ?? (isOrphan ? WITH_OWNER : inferred(life, { successor, isRollout, isOpen }));
    const atMs = leftAtMs(life);
    const readyAtMs = successor?.readyAtMs;
    return {
      // A pod that never had a node was not moved off one.
      cause: left.fate || !cause.by ? cause : { kind: "deleted", message: "Deleted while it had no node." },
      atMs,
      seq: left.seq,
      pod: {
        name: key,
        from: left.pod.status.nodeName,
        successor: successor?.key,
        to: successor?.pod.status.nodeName,
        seconds: readyAtMs === undefined ? undefined : Math.max(0, Math.round((readyAtMs - atMs) / SECOND)),
      },
    };
  });
}

export const earlierDeparturesOf = ({ earlierEvictions }: Lives): Incident[] =>
  earlierEvictions.map((event) => ({
    cause: byKarpenter(event),
    atMs: event.saidAtMs,
    seq: event.seq,
    pod: { name: event.subject.name },
  }));
