import type { Action } from "../schemas/commands/index.ts";
import type { Result } from "../schemas/decisions.ts";
import { keyOf } from "../schemas/objects/common.ts";
import type { Pod } from "../schemas/objects/pod.ts";
import { sameValue } from "../schemas/values/canonical.ts";
import type { MutableState } from "./state.ts";

const FAILURES_TO_PAUSE = 20;

/** The words of the API server's authorizer. A webhook that refuses one pod says Forbidden too, but not these. */
export const lacksRightToPatchPods = ({ code, message = "" }: Result): boolean =>
  code === "Forbidden" && message.includes('cannot patch resource "pods"');

export function notePodPatch({ facts, nowMs }: MutableState, action: Action, result: Result): void {
  if (lacksRightToPatchPods(result)) facts.podPatching = { forbiddenAtMs: nowMs };
  else if (action.type === "SetDeletionCost" && (result.result !== "done" || facts.podPatching?.failures)) {
    const failures = result.result === "done" ? 0 : (facts.podPatching?.failures ?? 0) + 1;
    const pause = failures >= FAILURES_TO_PAUSE && { failures: 0, pausedAtMs: nowMs };
    facts.podPatching = { ...facts.podPatching, failures, ...pause };
  }
}

const withoutSteering = ({ steeredCost, strayCostMark, ...pod }: Pod): Pod => pod;

/** Whether nothing has changed of a pod but Kerf's own deletion cost. */
export function isOnlySteered({ pods }: MutableState, after: Pod): boolean {
  const before = pods.get(keyOf(after));
  return before !== undefined && sameValue(withoutSteering(before), withoutSteering(after));
}
