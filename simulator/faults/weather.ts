/** What is wrong just now. A fault sets a field, and puts it back when it ends. */
export class Weather {
  /** The longest that a watch event is held up. */
  lateMs = 0;
  /** The kinds whose watches cannot be started. */
  unwatchable: readonly string[] = [];
  /** The share of calls that get no answer. */
  timeouts = 0;
  /** The share of calls that are turned away. */
  throttling = 0;
  /** How far the wall clock is off. */
  skewMs = 0;
  /** How far the scenario has stepped it besides. */
  steppedMs = 0;
  isDiskFull = false;
  /** The longest that an append is held up. */
  diskMs = 0;
}

/** A watch event is never later than this. */
export const LATEST_EVENT_MS = 8000;
/** A call that got no answer lands within this, or never. */
export const LATEST_CALL_MS = 60_000;
export const DISK_FULL = "ENOSPC: no space left on device";
