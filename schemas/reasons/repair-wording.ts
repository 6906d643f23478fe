import type { InterruptionCause } from "../interruption.ts";
import { isStatusCheck } from "../repair.ts";
import { counted, listed } from "../values/text.ts";
import { formatDuration, formatTimeNear } from "../values/time.ts";
import type { BreakerCount, Outage, Prognosis, Sickness } from "./repair.ts";

function describeIllness({ condition, reasons, sinceMs, relapsed }: Sickness, nowMs: number): string {
  const what = isStatusCheck(condition) ? `EC2's ${condition}` : `Its ${condition} condition`;
  const why = reasons.length > 0 ? ` (${listed(reasons.slice(-3), reasons.length)})` : "";
  return `${what} has been failing ${relapsed ? "on and off " : ""}since ${formatTimeNear(sinceMs, nowMs)}${why}`;
}

export const describeSickness = (sickness: Sickness, nowMs: number): string =>
  `${describeIllness(sickness, nowMs)}; it is tolerated for ${formatDuration(sickness.afterMs)}.`;

export function describeCount({ scope, name = "", count, allowed, total }: BreakerCount): string {
  if (scope === "hour")
    return `this would be repair ${count} within an hour, and a cluster of ${counted(total, "node")} is allowed ${allowed}`;
  const where = `${scope === "pool" ? "NodePool" : "zone"} ${name}`;
  return `${count} of ${counted(total, "node")} in ${where} ${count === 1 ? "is" : "are"} unhealthy, and ${allowed} may be`;
}

export function describeOutage({ condition, others, recovered, because, untilMs }: Outage, nowMs: number): string {
  const what = `${condition} failed on it and on ${counted(others, "other node")} together, and ${recovered} recovered`;
  const why = {
    healing: "It may be the next",
    unexplained: "That may be the network's fault",
    turn: "Such nodes are repaired in turns",
  }[because];
  const until = untilMs === undefined ? "a node of its pool or zone is Ready" : formatTimeNear(untilMs, nowMs);
  return `${what}. ${why}, so its repair waits until ${until}.`;
}

export const describeSilence = ({ sinceMs, untilMs }: { sinceMs: number; untilMs: number }, nowMs: number): string =>
  `Its kubelet has been silent only since ${formatTimeNear(sinceMs, nowMs)}. It is drained if that returns, and counts as dead at ${formatTimeNear(untilMs, nowMs)}.`;

export function describePrognosis(prognosis: Prognosis, nowMs: number): string {
  const outlook = {
    Scheduled: `Repair starts at ${formatTimeNear(prognosis.sinceMs + prognosis.afterMs, nowMs)}.`,
    Started: "It is being removed.",
    Held: "Repair is due, but held: kerf explain says by what.",
    Off: "Repair is switched off or paused for it.",
  }[prognosis.repair];
  return `${describeIllness(prognosis, nowMs)}. ${outlook}`;
}

export function describeInterruption(
  { cause, endsAtMs }: { cause: InterruptionCause; endsAtMs?: number },
  nowMs: number,
): string {
  const when = endsAtMs === undefined ? "" : ` at ${formatTimeNear(endsAtMs, nowMs)}`;
  return {
    Rebalance: "EC2 advises that its spot instance is at a raised risk of being reclaimed.",
    ScheduledChange: "AWS has scheduled maintenance or retirement for its instance.",
    ReservationEnding: `EC2 takes back its instance's capacity reservation${when}.`,
    SpotWarning: `EC2 reclaims its spot instance${when}.`,
    StateChange: "Its instance is being stopped or terminated, and not by Kerf.",
  }[cause];
}
