import type { Concern } from "../../schemas/objects/node-pool.ts";
import type { RepackReason } from "../../schemas/reasons/repack.ts";
import type { Reason, Verdict } from "../../schemas/verdicts.ts";

export const CONCERN_OF: Record<RepackReason["kind"], Concern> = {
  Underutilized: "consolidation",
  Drifted: "drift",
  Expired: "expiry",
};

export const isRepack = (reason: Reason): reason is RepackReason => Object.hasOwn(CONCERN_OF, reason.kind);

export const budgetReasonOf = ({ kind }: Pick<RepackReason, "kind">) => (kind === "Underutilized" ? kind : "Drifted");

export const withDue = (verdict: Verdict, reason: RepackReason): Verdict =>
  reason.kind === "Underutilized" ? verdict : { ...verdict, due: reason };

/** Whether its pods will go whatever protects them. */
export const shieldsNothing = (reason: Reason | undefined): boolean =>
  reason?.kind === "Unhealthy" ||
  (reason?.kind === "Interrupted" && (reason.endsAtMs !== undefined || reason.cause === "StateChange"));
