/** What the dashboard and the command line both say of a status. */
import type { ClusterStatus, RollBackStage, RolloutStatus } from "./status.ts";

/** Where nothing was read or heard, a cluster's zeros are not figures. */
export const hasFigures = ({ freshness, heardAt }: ClusterStatus): boolean =>
  freshness !== "unreadable" && heardAt !== undefined;

/** A sum that leaves out all that runs is no cost of zero. */
export const hasCost = ({
  costPerHour,
  unpricedNodes,
}: Pick<ClusterStatus, "costPerHour" | "unpricedNodes">): boolean => costPerHour > 0 || unpricedNodes === 0;

const ROLL_BACK_WORDS: Record<RollBackStage, string> = {
  underWay: "rolling back",
  pinned: "pinned back",
  done: "rolled back",
};

/** For a rollout that is rolled back, or one of its waves. Undefined for any other. */
export function rollBackWords(rollout: RolloutStatus, { rollBack }: Pick<RolloutStatus, "rollBack"> = rollout) {
  return rollout.rollBack && (rollBack ? ROLL_BACK_WORDS[rollBack] : "not reached");
}

export const UNDERUSE =
  "Underuse is the unrequested share of nodes that could go or are held. A repack may save more or less";
