/** Who ended a machine. A removal of Kerf's may only clear up after somebody else's. */
import type { Command } from "../../schemas/commands/index.ts";
import { describeReason } from "../../schemas/reasons/wording.ts";
import { formatTimeNear } from "../../schemas/values/time.ts";
import type { Reason } from "../../schemas/verdicts.ts";
import type { Explanation } from "./explanation.ts";
import type { MachineStory } from "./machine-story.ts";

/** Undefined where the removal was Kerf's own choice. */
function howTaken(reason: Reason): string | undefined {
  if (reason.kind === "Deleted") return "The removal was external, and Kerf finished it";
  if (reason.kind === "Orphaned" && reason.missing === "instance")
    return "Its instance was terminated externally, and Kerf cleaned up";
  if (reason.kind !== "Interrupted") return undefined;
  if (reason.cause === "StateChange") return "Its instance was stopped or terminated externally, and Kerf cleaned up";
  const isReclaimed = reason.cause === "SpotWarning" || reason.cause === "ReservationEnding";
  return isReclaimed ? "EC2 reclaimed its instance, and Kerf drained it and cleaned up" : undefined;
}

export const isTakenAway = (reason: Reason): boolean => howTaken(reason) !== undefined;

/** Whether somebody else had stopped or terminated the instance already, so that it only clears up. */
export const followsExternalEnd = (command: Command): boolean =>
  command.type === "Disrupt" &&
  command.remove.every(
    ({ reason }) =>
      (reason.kind === "Interrupted" && reason.cause === "StateChange") ||
      (reason.kind === "Orphaned" && reason.missing === "instance"),
  );

export function endOf(
  { removal, cancellation, gone, karpenter }: MachineStory,
  nowMs: number,
): Pick<Explanation, "message"> & Partial<Explanation> {
  const since = gone
    ? `It has been gone since ${formatTimeNear(gone.atMs, nowMs)} (record ${gone.seq}).`
    : "It is gone.";
  if (cancellation && (!removal || removal.reason.kind === "Deleted")) {
    const message = `${since} Kerf cancelled its launch (${cancellation.because}) in record ${cancellation.seq}.`;
    return { message, removedBy: "kerf" };
  }
  const by = karpenter.removalReason === undefined ? "" : ` Karpenter removed it as ${karpenter.removalReason}.`;
  if (!removal)
    return { message: `${since} The removal was external: Kerf gave no command for it.${by}`, removedBy: "external" };
  const command = `command ${removal.id}${removal.seq === undefined ? "" : ` (record ${removal.seq})`}`;
  const why = describeReason(removal.reason, nowMs);
  const taken = howTaken(removal.reason);
  if (removal.advice && taken)
    return {
      message: `${since} The removal was external, and Kerf only watched.${by}`,
      removedBy: "external",
      notes: [why],
    };
  if (removal.advice)
    return {
      message: `${since} The removal was external: Kerf only advised it, in ${command}.${by}`,
      removedBy: "external",
      notes: [`Its reason was: ${why}`],
    };
  return {
    verdict: "remove",
    reason: removal.reason.kind,
    basis: "recorded",
    message: `${since} ${taken ?? "Kerf removed it"} with ${command}.`,
    notes: [why],
    removedBy: taken ? "external" : "kerf",
  };
}
