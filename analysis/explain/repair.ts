import { isExceeded, RepairBreaker } from "../../deciders/methods/repair/breaker.ts";
import { toleratedMs } from "../../deciders/methods/repair/clock.ts";
import { machinesOf, type Machine } from "../../projections/machines.ts";
import { illnessesOf } from "../../projections/repair.ts";
import type { State } from "../../projections/state.ts";
import { describeCount, describeInterruption } from "../../schemas/reasons/repair-wording.ts";
import { HEALED_AFTER_MS, type Illness } from "../../schemas/repair.ts";
import { counted } from "../../schemas/values/text.ts";
import { formatDuration, formatTime, formatTimeNear } from "../../schemas/values/time.ts";

const breakerCounts = (state: State, machine: Machine) =>
  new RepairBreaker(state, machinesOf(state)).countsFor(machine);

/** A node's running clocks, and what the breaker counts for it. Undefined where no clock runs. */
export function healthView(state: State, machine: Machine) {
  const illnesses = illnessesOf(state, machine.node);
  if (illnesses.length === 0) return undefined;
  return {
    conditions: illnesses.map(({ condition, sinceMs, healthySinceMs, reasons }) => ({
      type: condition,
      unhealthySince: formatTime(sinceMs),
      healthySince: healthySinceMs === undefined ? undefined : formatTime(healthySinceMs),
      repairDue: formatTime(sinceMs + toleratedMs(state, machine.pool, condition)),
      reasons: reasons.map(({ reason, firstSeenAtMs, lastSeenAtMs, reports }) => ({
        reason,
        firstSeen: formatTime(firstSeenAtMs),
        lastSeen: formatTime(lastSeenAtMs),
        reports,
      })),
    })),
    breaker: breakerCounts(state, machine).map((count) => ({ ...count, holds: isExceeded(count) })),
  };
}

function describeClock({ condition, sinceMs, healthySinceMs, reasons }: Illness, nowMs: number): string[] {
  const at = (ms: number) => formatTimeNear(ms, nowMs);
  const clock = `The clock of ${condition} has run since ${at(sinceMs)}.`;
  return [
    healthySinceMs === undefined
      ? `${clock} Only ${formatDuration(HEALED_AFTER_MS)} of health resets it, and no new report does.`
      : `${clock} It has been healthy since ${at(healthySinceMs)}, and the clock resets at ${at(healthySinceMs + HEALED_AFTER_MS)}.`,
    ...reasons.map(
      ({ reason, firstSeenAtMs, lastSeenAtMs, reports }) =>
        `${reason}: ${counted(reports, "report")}, first seen at ${at(firstSeenAtMs)} and last at ${at(lastSeenAtMs)}.`,
    ),
  ];
}

export function healthNotes(state: State, machine: Machine): string[] {
  const clocks = illnessesOf(state, machine.node).flatMap((illness) => describeClock(illness, state.nowMs));
  const counts = clocks.length > 0 ? breakerCounts(state, machine).map(describeCount) : [];
  const unheeded = machine.removal ? undefined : state.interruptions.get(machine.instanceId ?? "");
  return [
    ...clocks,
    ...(counts.length > 0 ? [`The repair breaker counts: ${counts.join("; ")}.`] : []),
    ...(unheeded ? [describeInterruption(unheeded, state.nowMs)] : []),
  ];
}
