/** Events under Karpenter's reasons, for the alerts and dashboards that match on them. Each follows an action of Kerf's. */
import type { Action } from "../schemas/commands/index.ts";
import type { Result } from "../schemas/decisions.ts";
import type { InterruptionCause } from "../schemas/interruption.ts";
import { describeVerdict } from "../schemas/reasons/wording.ts";
import { DAY, MINUTE } from "../schemas/values/time.ts";
import type { Progress, Reason, Verdict } from "../schemas/verdicts.ts";
import type { ActuatorClients } from "./clients.ts";
import { publishEvent } from "./reporting.ts";

interface Notice {
  reason: string;
  isWarning: boolean;
  /** No object gets it twice within one such period. */
  everyMs: number;
}

const normal = (reason: string, everyMs = 15 * MINUTE): Notice => ({ reason, isWarning: false, everyMs });
const warning = (reason: string, everyMs = 15 * MINUTE): Notice => ({ reason, isWarning: true, everyMs });

const OF_INTERRUPTION: Partial<Record<InterruptionCause, string>> = {
  SpotWarning: "SpotInterrupted",
  ScheduledChange: "InstanceUnhealthy",
  ReservationEnding: "CapacityReservationInstanceInterrupted",
};

function ofRemoval(reason: Reason, { hold }: Progress): Notice[] {
  const cause = reason.kind === "Interrupted" ? OF_INTERRUPTION[reason.cause] : undefined;
  return [
    ["Empty", "Unused", "Underutilized", "Drifted", "Expired"].includes(reason.kind) &&
      normal("DisruptionTerminating", DAY),
    cause !== undefined && warning(cause, DAY),
    reason.kind === "Interrupted" && warning("TerminatingOnInterruption", DAY),
    (hold?.kind === "PodDisruptionBudget" || hold?.kind === "DoNotDisrupt") && warning("FailedDraining"),
    hold?.kind === "VolumesAttached" && normal("AwaitingVolumeDetachment"),
  ].filter((notice) => notice !== false);
}

function ofVerdict({ verdict, reason, progress, untilMs, due }: Verdict): Notice[] {
  if (progress) return ofRemoval(reason, progress);
  switch (reason.kind) {
    case "DoNotDisrupt":
    case "PodDisruptionBudget":
    case "Budget":
      // One that running drains will free only sets the pace.
      return verdict === "keep" || untilMs !== undefined ? [normal("DisruptionBlocked")] : [];
    case "PodsDoNotFit":
      return [normal(due ? "DisruptionBlocked" : "Unconsolidatable")];
    case "NoCheaperOption":
    case "Policy":
      return [normal("Unconsolidatable")];
    case "RepairBreaker":
    case "Outage":
      return [warning("NodeRepairBlocked")];
    case "CannotLaunch":
      return reason.obstacle.kind === "NoInstanceType" ? [warning("NoCompatibleInstanceTypes")] : [];
    default:
      return [];
  }
}

function announcementOf(action: Action, { result, code, message = "", launch }: Result) {
  if (action.type === "ShowVerdict" && result === "done" && code !== "Gone") {
    const { subject, uid, verdict } = action;
    return { subject, uid, message: describeVerdict(verdict, 0), notices: ofVerdict(verdict) };
  }
  if (action.type !== "LaunchInstance" || result !== "failed" || !launch?.soldOut.length) return undefined;
  const subject = { kind: "NodeClaim", name: action.claim.name } as const;
  return {
    subject,
    uid: action.claim.uid,
    message: `${code ?? ""}: ${message}`,
    notices: [warning("InsufficientCapacityError")],
  };
}

/** An Event that is lost changes nothing about what the action did, so it is not tried again. */
export async function announce(action: Action, result: Result, clients: ActuatorClients): Promise<void> {
  const announcement = announcementOf(action, result);
  if (!announcement) return;
  const { subject, uid, message, notices } = announcement;
  await Promise.allSettled(
    notices.map((notice) => publishEvent(subject, uid, { ...notice, message, gist: `as ${notice.reason}` }, clients)),
  );
}
