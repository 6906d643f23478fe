import { MINUTE } from "../../schemas/values/time.ts";
import type { Verdict } from "../../schemas/verdicts.ts";
import type { Pass } from "../pass.ts";

/** An empty node that goes sooner than this is not worth moving pods onto. */
const STAYS_LONG_MS = 10 * MINUTE;

/** Whether a node with this verdict will be there for long enough to move pods onto. */
export function isStaying(pass: Pass, verdict: Verdict): boolean {
  const { reason, untilMs = 0 } = verdict;
  if (
    verdict.verdict === "remove" ||
    verdict.due ||
    (reason.kind === "Budget" && reason.reason === "Empty" && verdict.verdict === "wait")
  )
    return false;
  const isIdle = reason.kind === "ConsolidateAfter" && !reason.occupied && reason.setting !== "kerf.dev/unused-after";
  return !isIdle || untilMs - pass.state.nowMs > STAYS_LONG_MS;
}

/** Empty, and only time stands between it and removal. A node that was never used is still waiting for its pods. */
export function isIdle({ verdict, reason }: Verdict): boolean {
  if (reason.kind === "ConsolidateAfter") return !reason.occupied && reason.setting !== "kerf.dev/unused-after";
  return verdict === "wait" && (reason.kind === "Budget" || reason.kind === "Permit") && reason.reason === "Empty";
}

/** It must be replaced and only waits its turn, so a pod that landed there would have to move again. */
export const isNextInLine = ({ verdict, reason, due, untilMs }: Verdict): boolean =>
  due !== undefined &&
  verdict === "wait" &&
  untilMs === undefined &&
  (reason.kind === "Budget" || reason.kind === "Permit" || reason.kind === "Queued");
