import { actionKey, type Action, type CommandOf } from "../schemas/commands/index.ts";
import type { Result } from "../schemas/decisions.ts";
import { keyOf } from "../schemas/objects/common.ts";
import type { Pod } from "../schemas/objects/pod.ts";
import type { SurgeFailure } from "../schemas/surge.ts";
import { DAY, HOUR } from "../schemas/values/time.ts";
import type { MutableState } from "./state.ts";

const FIRST_REST_MS = HOUR;
const LONGEST_REST_MS = DAY;
const REFUSALS_TO_GIVE_UP = 3;
/** A webhook that is down answers 500, for as long as it is down. */
const FAILURES_TO_GIVE_UP = 10;
const REFUSALS = ["Forbidden", "Invalid", "BadRequest"];

/** The marks themselves fill the table, so a Kerf with no log finds every surge. */
export function noteSurge({ surges, nowMs }: MutableState, key: string, pod: Pod | undefined): void {
  const known = surges.get(key);
  if (pod && known?.stage === pod.surged) return;
  if (!pod || (!pod.surged && !known?.failed)) return surges.delete(key);
  surges.set(key, { pod: key, stage: pod.surged, sinceMs: nowMs, failed: known?.failed });
}

function rest({ surges, pods, nowMs }: MutableState, key: string, cause: SurgeFailure): void {
  const known = surges.get(key) ?? { pod: key, sinceMs: nowMs };
  const { times = 0, untilMs = 0 } = known.failed ?? {};
  if (!pods.has(key) || untilMs > nowMs) return;
  const restMs = Math.min(FIRST_REST_MS * 2 ** times, LONGEST_REST_MS);
  surges.set(key, { ...known, failed: { cause, times: times + 1, untilMs: nowMs + restMs } });
}

export function noteReturn(state: MutableState, { pod, failed }: CommandOf<"ReturnPod">): void {
  if (failed) rest(state, keyOf(pod), failed);
}

export function noteSurgeRefused(state: MutableState, action: Action, { code = "" }: Result): void {
  if (action.type !== "SurgePod") return;
  const most = REFUSALS.includes(code) ? REFUSALS_TO_GIVE_UP : FAILURES_TO_GIVE_UP;
  if ((state.attempts.get(actionKey(action))?.failures ?? 0) >= most) rest(state, keyOf(action.pod), "Refused");
}
