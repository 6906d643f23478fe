import { MINUTE } from "../../schemas/values/time.ts";
import type { Verdict } from "../../schemas/verdicts.ts";
import type { View } from "./view.ts";

/** An empty node that goes sooner than this is not worth moving pods onto. */
const STAYS_LONG_MS = 10 * MINUTE;

/** Whether a node with this verdict will be there for long enough to move pods onto. */
export function isStaying({ state }: View, verdict: Verdict): boolean {
  const { reason, untilMs = 0 } = verdict;
  if (
    verdict.verdict === "remove" ||
    verdict.due ||
    (reason.kind === "Budget" && reason.reason === "Empty" && verdict.verdict === "wait")
  )
    return false;
  const isIdle = reason.kind === "ConsolidateAfter" && !reason.occupied && reason.setting !== "kerf.dev/unused-after";
  return !isIdle || untilMs - state.nowMs > STAYS_LONG_MS;
}

/** Whether a node is empty, and only time stands between it and removal. A node that was never used is still waiting for its pods. */
export function isIdle({ verdict, reason }: Verdict): boolean {
  if (reason.kind === "ConsolidateAfter") return !reason.occupied && reason.setting !== "kerf.dev/unused-after";
  return verdict === "wait" && (reason.kind === "Budget" || reason.kind === "Permit") && reason.reason === "Empty";
}

/** Whether a node must be replaced and only waits its turn, so that a pod which landed there would move again. */
export const isNextInLine = ({ verdict, reason, due, untilMs }: Verdict): boolean =>
  due !== undefined &&
  verdict === "wait" &&
  untilMs === undefined &&
  (reason.kind === "Budget" || reason.kind === "Permit" || reason.kind === "Queued");
