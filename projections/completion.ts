import type { Subject, Verdict } from "../schemas/verdicts.ts";
import { subjectKey } from "../schemas/verdicts.ts";
import { isManaging, type MutableState, type State } from "./state.ts";

/** Verdicts that Kerf gives while it cannot act, which say nothing of whether a node is due. */
const STANDSTILLS = ["StaleView", "Lifeboat"];

/** When a node's wait would have begun, had it never been stopped. */
export function completionWaitSince({ completionWaits, nowMs }: State, node: string): number {
  const { sinceMs = nowMs, stoppedAtMs = nowMs } = completionWaits.get(node) ?? {};
  return sinceMs + nowMs - stoppedAtMs;
}

/**
 * Keeps how long a node has waited for pods that cannot be restarted, for as long as it is due to be replaced. The clock
 * runs only while the node is closed to new pods for that wait, so not under an observer or a closed budget.
 */
export function noteCompletionWait(state: MutableState, subject: Subject, { verdict, reason, due }: Verdict): void {
  const { completionWaits, verdicts, nowMs } = state;
  if (subject.kind !== "Node") return;
  // The verdict that rolls a removal back names only the objection.
  const isGoing = verdict === "remove" || verdicts.get(subjectKey(subject))?.verdict.verdict === "remove";
  if (STANDSTILLS.includes(reason.kind)) return;
  const known = completionWaits.get(subject.name);
  if (!due && !isGoing) completionWaits.delete(subject.name);
  else if (reason.kind === "AwaitingCompletion" && isManaging(state))
    completionWaits.set(subject.name, { sinceMs: completionWaitSince(state, subject.name) });
  else if (known && known.stoppedAtMs === undefined)
    completionWaits.set(subject.name, { ...known, stoppedAtMs: nowMs });
}

/** A manager that takes over from an observer finds verdicts that it has no reason to log again. */
export function beginCompletionWaits(state: MutableState): void {
  if (!isManaging(state)) return state.completionWaits.deleteWhere(() => true);
  for (const { subject, verdict } of state.verdicts.values())
    if (verdict.reason.kind === "AwaitingCompletion") noteCompletionWait(state, subject, verdict);
}
