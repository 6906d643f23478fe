/** The fleet log's entries as people read them. Keyframes hold each message, so the fold's own wording cannot change. */
import type { Commitment } from "../../schemas/commitment.ts";
import type { Limit } from "../../schemas/fleet/policy.ts";
import type { RolloutSpec } from "../../schemas/fleet/rollout.ts";
import { formatSelector } from "../../schemas/fleet/selector.ts";
import type { AuditEntry, ShownChange } from "../../schemas/fleet/status.ts";
import { describeLimit, describeShare, NAMES_TOLD } from "../../schemas/fleet/wording.ts";
import { counted } from "../../schemas/values/text.ts";
import { formatDuration, formatTime } from "../../schemas/values/time.ts";
import { scopeOf } from "./commitments.ts";

const limitLine = (limit: Limit): string =>
  `Limit ${describeLimit(limit)} on ${formatSelector(limit.selector) || "every cluster"}`;

function commitmentLine(commitment: Commitment): string {
  const { expiresAtMs } = commitment;
  const until = expiresAtMs === undefined ? "" : `, until ${formatTime(expiresAtMs)}`;
  return `Commitment: ${describeShare(commitment)}, for ${scopeOf(commitment)}${until}`;
}

function rolloutLines({ terms, nodeClasses, waves, tolerance, onFailure }: RolloutSpec): string[] {
  const { joinWithinMs, illForMs, maxFailures } = tolerance;
  return [
    ...terms.map(({ alias, id, name, owner }) => `Image ${alias ?? id ?? name}${owner ? ` of ${owner}` : ""}`),
    `Node classes: ${nodeClasses?.join(", ") ?? "all"}`,
    ...waves.map(
      ({ name, selector, soakMs, updatedPercent }) =>
        `Wave ${name} on ${formatSelector(selector) || "the rest"}: ${updatedPercent}% of nodes, then a soak of ${formatDuration(soakMs)}`,
    ),
    `A node fails if it does not join in ${formatDuration(joinWithinMs)}, or is ill for ${formatDuration(illForMs)}`,
    `After more than ${counted(maxFailures, "failure")} it ${onFailure === "halt" ? "halts" : "rolls back"}`,
  ];
}

const ifCut = (lines: string[]) => (lines.length > NAMES_TOLD ? lines : []);

function detailsOf(action: AuditEntry["action"]): string[] {
  switch (action.kind) {
    case "ApplyPolicy":
      return [...action.policy.limits.map(limitLine), ...(action.policy.commitments ?? []).map(commitmentLine)];
    case "StartRollout":
      return rolloutLines(action.spec);
    case "Thaw":
      return ifCut(action.freezes);
    case "SetShares":
      return ifCut(action.shares.map(describeShare));
    case "NoteFailures":
      return action.failures.map(
        ({ cluster, instanceId, node, cause }) => `${node ?? instanceId} in ${cluster}: ${cause}`,
      );
    default:
      return [];
  }
}

export function shownChangeOf(entry: AuditEntry): ShownChange {
  const { action } = entry;
  const message =
    action.kind === "RollBackRollout"
      ? `Began to roll back rollout ${action.rollout}: ${action.because}`
      : entry.message;
  return { ...entry, message, details: detailsOf(action) };
}
