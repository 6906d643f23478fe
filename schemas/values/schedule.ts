import { Cron } from "croner";

const CACHED_SCHEDULES = 1000;
const parsed = new Map<string, Cron>();

const FIELD = /^[\w*?,/-]+$/;
const MACRO = /^@(annually|yearly|monthly|weekly|daily|midnight|hourly)$/;

function cronOf(schedule: string, timezone: string): Cron {
  const key = `${timezone} ${schedule}`;
  let cron = parsed.get(key);
  if (!cron) {
    if (parsed.size >= CACHED_SCHEDULES) parsed.clear();
    parsed.set(key, (cron = new Cron(patternOf(schedule), { timezone })));
  }
  return cron;
}

/** Karpenter's cron reads `?` as `*`, and `5/15` as from 5 to the field's end in steps of 15. */
function patternOf(schedule: string): string {
  const highest = [59, 23, 31, 12, 6];
  return schedule
    .trim()
    .split(/\s+/)
    .map((field, index) => field.replaceAll("?", "*").replace(/(^|,)(\w+)\//g, `$1$2-${highest[index] ?? ""}/`))
    .join(" ");
}

/** Five cron fields, or a macro such as `@daily`. */
export function isSchedule(schedule: string): boolean {
  const fields = schedule.trim().split(/\s+/);
  if (!MACRO.test(schedule) && (fields.length !== 5 || !fields.every((field) => FIELD.test(field)))) return false;
  try {
    cronOf(schedule, "UTC");
    return true;
  } catch {
    return false;
  }
}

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
