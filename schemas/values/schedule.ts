import { Cron } from "croner";
import { patternOf } from "./cron-pattern.ts";

const CACHED_SCHEDULES = 1000;
const parsed = new Map<string, Cron>();

function cronOf(schedule: string, timezone: string): Cron {
  const key = `${timezone} ${schedule}`;
  let cron = parsed.get(key);
  if (!cron) {
    if (parsed.size >= CACHED_SCHEDULES) parsed.clear();
    parsed.set(key, (cron = new Cron(patternOf(schedule) ?? schedule, { timezone })));
  }
  return cron;
}

/** Five cron fields, or a macro such as `@daily`. */
export const isSchedule = (schedule: string): boolean => patternOf(schedule) !== undefined;

export function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat("en", { timeZone });
    return true;
  } catch {
    return false;
  }
}

/** The first firing strictly after `afterMs`, if there is one. */
export function nextFiring(schedule: string, timezone: string, afterMs: number): number | undefined {
  return cronOf(schedule, timezone).nextRun(new Date(afterMs))?.getTime();
}
