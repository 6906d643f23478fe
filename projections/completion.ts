import type { Subject, Verdict } from "../schemas/verdicts.ts";
import { subjectKey } from "../schemas/verdicts.ts";
import { isManaging, type MutableState } from "./state.ts";

/** Verdicts that Kerf gives while it cannot act, which say nothing of whether a node is due. */
const STANDSTILLS = ["StaleView", "Lifeboat"];

/**
 * Keeps since when a node has waited for pods that cannot be restarted, for as long as it is due to be replaced. An
 * observer closes no node to new pods, so its time does not count.
 */
export function noteCompletionWait(state: MutableState, subject: Subject, { verdict, reason, due }: Verdict): void {
  const { completionWaits, verdicts, nowMs } = state;
  if (subject.kind !== "Node") return;
  // The verdict that rolls a removal back names only the objection.
  const isGoing = verdict === "remove" || verdicts.get(subjectKey(subject))?.verdict.verdict === "remove";
  if (!due && !isGoing && !STANDSTILLS.includes(reason.kind)) completionWaits.delete(subject.name);
  else if (reason.kind === "AwaitingCompletion" && isManaging(state) && !completionWaits.has(subject.name))
    completionWaits.set(subject.name, { sinceMs: nowMs });
}

/** A manager that takes over from an observer finds verdicts that it has no reason to log again. */
export function beginCompletionWaits(state: MutableState): void {
  if (!isManaging(state)) return state.completionWaits.deleteWhere(() => true);
  for (const { subject, verdict } of state.verdicts.values())
    if (verdict.reason.kind === "AwaitingCompletion") noteCompletionWait(state, subject, verdict);
}
