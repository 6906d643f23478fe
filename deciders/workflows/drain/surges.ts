/** Starts surges, and puts right every marked pod that no drain will evict. The marks alone say which those are. */
import type { Machine } from "../../../projections/machines.ts";
import { podRefOf } from "../../../schemas/commands/common.ts";
import { actionKey, type Action } from "../../../schemas/commands/index.ts";
import { keyOf } from "../../../schemas/objects/common.ts";
import { isFinished, isTerminating, type Pod } from "../../../schemas/objects/pod.ts";
import type { Hold } from "../../../schemas/reasons/holds.ts";
import type { SurgeFailure } from "../../../schemas/surge.ts";
import { MINUTE, SECOND } from "../../../schemas/values/time.ts";
import { endOfSurge } from "../../admit/surges.ts";
import { failureOf } from "../../core/attempts.ts";
import { isUnhurried } from "../../core/drain-care.ts";
import { evictionHold } from "../../core/evictions.ts";
import { podProtection } from "../../core/pods.ts";
import { hasReplica, isHomeless, patienceMsOf, replicasOf } from "../../core/services.ts";
import { isUnwanted, surgeObstacleOf, surgeRestOf } from "../../core/surge.ts";
import { isOnItsWayOut } from "../../core/tolerant-pods.ts";
import type { HoldOf, View } from "../../core/view.ts";
import type { WorkflowContext } from "../context.ts";

/** A ReplicaSet that has not adopted its pod by then is gone. */
const ADOPTED_WITHIN_MS = 30 * SECOND;
/** How long an eviction that got no answer may yet take effect. */
const LATE_CALL_MS = 2 * MINUTE;

const unprotectedOf = ({ doNotDisrupt }: Pod) => (doNotDisrupt === true ? undefined : doNotDisrupt);
const targetOf = (pod: Pod) => ({ pod: podRefOf(pod), node: pod.status.nodeName ?? "" });

export function surge(context: WorkflowContext, pod: Pod, node: string): Hold {
  const action: Action = { type: "SurgePod", pod: podRefOf(pod), node, unprotected: unprotectedOf(pod) };
  context.outbox.want(action);
  context.gate.evictions.count(pod);
  return (
    failureOf(context, action) ?? { kind: "Surging", pod: keyOf(pod), untilMs: context.state.nowMs + patienceMsOf(pod) }
  );
}

/** A pod among those that are going which leaves its service with none ready, for the verdict to say why. */
export function outageAmong(
  context: WorkflowContext,
  machine: Machine,
  going: ReadonlySet<Pod>,
): HoldOf<"Draining">["outage"] {
  for (const pod of isUnhurried(machine) ? going : []) {
    const cause = context.gate.evictions.isLastReady(pod) && surgeObstacleOf(context, pod);
    if (cause) return { pod: keyOf(pod), cause };
  }
  return undefined;
}

function hasFailed(view: View, pod: Pod): boolean {
  if (surgeRestOf(view, pod) || view.reached(endOfSurge(view, pod))) return true;
  const successors = [...replicasOf(view, pod)].filter((other) => !other.surged && !isTerminating(other));
  return successors.length > 0 && successors.filter((other) => !isHomeless(view, other)).length === 0;
}

/** Ends a pod that nothing has adopted as its Deployment would have: at once if that wants none, else once it is spare. */
function endOrphan(context: WorkflowContext, pod: Pod): void {
  if (isFinished(pod) || (isUnwanted(context.state, pod) && !podProtection(context, pod))) {
    const gracePeriodSeconds = Math.max(1, Math.ceil(pod.shape.gracePeriodMs / SECOND));
    context.outbox.want({ type: "DeletePod", ...targetOf(pod), gracePeriodSeconds });
  } else if (context.gate.evictions.hasSuccessor(pod) && !evictionHold(context, pod)) {
    context.outbox.want({ type: "EvictPod", ...targetOf(pod), unprotected: unprotectedOf(pod) });
  }
}

function mayYetBeEvicted({ state, outbox, reached }: WorkflowContext, pod: Pod): boolean {
  if (outbox.commands.some((command) => command.type === "EvictPod" && command.pod.uid === pod.uid)) return true;
  const outcome = state.attempts.get(actionKey({ type: "EvictPod", ...targetOf(pod) }))?.outcome;
  return outcome?.result === "unknown" && !reached(outcome.atMs + LATE_CALL_MS);
}

function tendReleased(context: WorkflowContext, pod: Pod, isDraining: boolean): void {
  const { state, outbox } = context;
  // Its ReplicaSet would delete the successor, and the eviction then take the last pod.
  if (mayYetBeEvicted(context, pod)) return;
  // A Deployment that was deleted without its ReplicaSets leaves them to make the successor.
  const isSpare =
    isFinished(pod) || (isUnwanted(state, pod) && !hasReplica(context, pod, (other) => !isTerminating(other)));
  const failed: SurgeFailure | undefined = isDraining && !isSpare && hasFailed(context, pod) ? "Late" : undefined;
  if (!isDraining || isSpare || failed) outbox.want({ type: "ReturnPod", ...targetOf(pod), step: "label", failed });
}

function tend(context: WorkflowContext, isDraining: (node: string) => boolean): void {
  const { state } = context;
  for (const { pod: key, stage, sinceMs } of state.surges.values()) {
    const pod = state.pods.get(key);
    if (!pod || !stage || isOnItsWayOut(context, pod)) continue;
    if (stage === "released") tendReleased(context, pod, isDraining(pod.status.nodeName ?? ""));
    else if (stage === "adopted") context.outbox.want({ type: "ReturnPod", ...targetOf(pod), step: "mark" });
    else if (context.reached(sinceMs + ADOPTED_WITHIN_MS)) endOrphan(context, pod);
  }
}

/** Runs after the removals, so that it knows which have been rolled back. */
export const tendSurges = (context: WorkflowContext): void =>
  tend(context, (name) => context.ledger.reasonToRemove({ kind: "Node", name }) !== undefined);

export const undoSurges = (context: WorkflowContext): void => tend(context, () => false);
