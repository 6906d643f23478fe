/** When a drain starts a pod's successor first, and what the pod then waits for. */
import { isDeleting, type Machine } from "../../projections/machines.ts";
import { serviceKeyOf } from "../../projections/services.ts";
import { podRefOf } from "../../schemas/commands/common.ts";
import { actionKey } from "../../schemas/commands/index.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { isFinished, isReleased, isTerminating, type Pod } from "../../schemas/objects/pod.ts";
import type { Hold } from "../../schemas/reasons/holds.ts";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { wait, type Verdict } from "../../schemas/verdicts.ts";
import { hasReplica, patienceMsOf, replicasOf, serves } from "../core/services.ts";
import { deploymentOf, mayNotListDeployments, surgeObstacleOf, surgeRestOf } from "../core/surge.ts";
import type { View } from "../core/view.ts";

const SEEN_WITHIN_MS = 10 * SECOND;
/** A pod that cannot be put right must not hold its node for ever. */
const LONGEST_UNDOING_MS = 10 * MINUTE;

/** Whether a pod serves, and will go on doing so. */
export type Stays = (pod: Pod) => boolean;

export const isLastReady = (view: View, pod: Pod, stays: Stays): boolean =>
  serviceKeyOf(pod) !== undefined && !hasReplica(view, pod, stays);

/** When a surge, or its undoing, has had its time. */
export const endOfSurge = ({ state }: View, pod: Pod): number =>
  (state.surges.get(keyOf(pod))?.sinceMs ?? state.nowMs) +
  patienceMsOf(pod) +
  (deploymentOf(state, pod)?.minReadyMs ?? 0);

/** Whether its Deployment has another pod that it would call available. */
export function hasSuccessor(view: View, pod: Pod, stays: Stays): boolean {
  const minReadyMs = deploymentOf(view.state, pod)?.minReadyMs;
  const isAvailable = ({ status }: Pod) => !minReadyMs || view.reached((status.readyAtMs ?? 0) + minReadyMs);
  // The replicas come in no order, so each must be asked, or the time of the next pass would depend on that.
  return [...replicasOf(view, pod)].filter((other) => stays(other) && isAvailable(other)).length > 0;
}

/** Whether the patch may have been made, though the pod does not show it yet. */
function isOnItsWay(view: View, pod: Pod, type: "SurgePod" | "ReturnPod"): boolean {
  const key = actionKey({ type, pod: podRefOf(pod), node: pod.status.nodeName ?? "", step: "label" });
  const attempt = view.state.attempts.get(key);
  if (!attempt?.outcome) return attempt !== undefined;
  return attempt.outcome.result !== "failed" && !view.reached(attempt.outcome.atMs + SEEN_WITHIN_MS);
}

/** What a pod whose surge has begun waits for. One that is not ready serves nobody, and waits only to be put right. */
export function surgeHoldOf(view: View, pod: Pod, stays: Stays): Hold | undefined {
  const surging = { kind: "Surging", pod: keyOf(pod) } as const;
  if (!pod.surged)
    return isOnItsWay(view, pod, "SurgePod")
      ? { ...surging, untilMs: view.state.nowMs + patienceMsOf(pod) }
      : undefined;
  const untilMs = endOfSurge(view, pod);
  // Once the label is back on, its ReplicaSet may delete the successor at any moment.
  if (!isReleased(pod) || isOnItsWay(view, pod, "ReturnPod"))
    return view.reached(untilMs + LONGEST_UNDOING_MS) ? undefined : surging;
  return pod.status.ready && !hasSuccessor(view, pod, stays) ? { ...surging, untilMs } : undefined;
}

/** For the last ready pod of a service: whether to surge, or else what holds it. With neither, it is evicted. */
export function spare(view: View, pod: Pod, from: Machine): Hold | "surge" | undefined {
  const obstacle = surgeObstacleOf(view, pod);
  if (!obstacle) return "surge";
  // A node that a user has deleted cannot stay.
  if (obstacle === "Resting") return isDeleting(from) ? undefined : surgeRestOf(view, pod);
  const gap = obstacle === "Unlisted" && !mayNotListDeployments(view.state) && view.state.lost.get("Deployment");
  if (!gap || view.reached(gap.sinceMs + patienceMsOf(pod))) return undefined;
  return { kind: "StaleView", source: gap.source, cause: gap.cause };
}

/** What keeps a node from being repacked: a surge there that has failed, or that no drain is left to finish. */
export function surgeBlockerOf(view: View, { pods, removal }: Machine): Verdict | undefined {
  if (view.state.surges.size === 0) return undefined;
  for (const pod of pods) {
    if (isTerminating(pod) || isFinished(pod) || !view.state.surges.has(keyOf(pod))) continue;
    const isSpared =
      pod.surged !== undefined ||
      (serves(pod) && surgeObstacleOf(view, pod) === "Resting" && isLastReady(view, pod, serves));
    const rest = isSpared && surgeRestOf(view, pod);
    if (rest) return wait(rest, rest.untilMs);
    if (pod.surged && !removal) return wait({ kind: "Surging", pod: keyOf(pod) });
  }
  return undefined;
}
