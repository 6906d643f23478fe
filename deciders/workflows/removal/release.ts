/** Frees the pods and volumes that an instance took down with it, in any removal. */
import type { Machine } from "../../../projections/machines.ts";
import { podRefOf, refOf } from "../../../schemas/commands/common.ts";
import { actionKey, type Action } from "../../../schemas/commands/index.ts";
import { isFinished, isStatic, isTerminating, isWorkload, type Pod } from "../../../schemas/objects/pod.ts";
import { sampleOf, type Hold } from "../../../schemas/reasons/holds.ts";
import type { Removal, RemovalStep } from "../../../schemas/removal.ts";
import { hasTaint, tolerates } from "../../../schemas/values/taints.ts";
import { MINUTE } from "../../../schemas/values/time.ts";
import { OUT_OF_SERVICE_TAINT } from "../../../schemas/well-known.ts";
import { failureOf } from "../../core/attempts.ts";
import { samplePods } from "../../core/pods.ts";
import type { View } from "../../core/view.ts";
import type { WorkflowContext } from "../context.ts";

/** Bare metal can take this long to shut down in good order. Pods that wait for it cut that short. */
const FORCE_AFTER_MS = { awaited: 5 * MINUTE, unawaited: 15 * MINUTE };
const FORCE_AGAIN_MS = 4 * MINUTE;
/** A Node is kept no longer than this, since Kubernetes forces volumes off by itself after six minutes. */
const LONGEST_RELEASE_MS = 7 * MINUTE;

const stepSinceMs = ({ state }: View, removal: Removal, step: RemovalStep): number =>
  removal.step === step ? removal.stepAtMs : state.nowMs;

const strandedPods = ({ pods }: Machine): Pod[] =>
  pods.filter(
    (pod) =>
      !isStatic(pod) && (isWorkload(pod) || pod.volumeClaims !== undefined) && (!isFinished(pod) || isTerminating(pod)),
  );

const strandedVolumes = ({ state }: View, { node }: Machine): string[] =>
  state.attachments.in(node?.name).map(({ name, volumeName }) => volumeName ?? name);

/** Forces an instance that is stuck shutting down, and says so. */
export function forceShutdown(context: WorkflowContext, machine: Machine, removal: Removal): Hold | undefined {
  const isAwaited = strandedPods(machine).length + strandedVolumes(context, machine).length > 0;
  const afterMs = FORCE_AFTER_MS[isAwaited ? "awaited" : "unawaited"];
  if (!context.reached(stepSinceMs(context, removal, "shutdown") + afterMs)) return undefined;
  const force: Action = { type: "ForceTermination", instanceId: removal.instanceId };
  const outcome = context.state.attempts.get(actionKey(force))?.outcome;
  if (outcome?.result !== "done" || context.reached(outcome.atMs + FORCE_AGAIN_MS)) context.outbox.want(force);
  return { kind: "ShutdownForced" };
}

/** A finalizer can keep a pod after its forced delete, and that is not Kerf's to wait for. */
function isDone({ state }: View, wanted: Action, { uid }: Pod): boolean {
  const { action, outcome } = state.attempts.get(actionKey(wanted)) ?? {};
  return outcome?.result === "done" && action?.type === "ForceOutPod" && action.pod.uid === uid;
}

/**
 * Frees the pods of an instance that is off. Gives what the Node must stay for: deleting it before its volumes have detached
 * would leave them to Kubernetes' timer.
 */
export function releaseStranded(context: WorkflowContext, machine: Machine, removal: Removal): Hold | undefined {
  const { node } = machine;
  const { instanceId } = removal;
  const sinceMs = stepSinceMs(context, removal, "release");
  const pods = strandedPods(machine).filter((pod) => {
    const wasThere = (pod.createdAtMs ?? 0) <= sinceMs;
    if (!tolerates(pod.shape.tolerations, OUT_OF_SERVICE_TAINT)) return wasThere;
    // A pod that tolerates the taint could be made again on this Node, so it is deleted after the Node unless it has volumes.
    return node ? wasThere && pod.volumeClaims !== undefined : wasThere || !pod.status.ready;
  });
  const volumes = strandedVolumes(context, machine);
  if (pods.length + volumes.length === 0 || context.reached(sinceMs + LONGEST_RELEASE_MS)) return undefined;
  const waiting: Hold =
    volumes.length > 0
      ? { kind: "VolumesAttached", volumes: sampleOf(volumes) }
      : { kind: "Draining", pods: samplePods(pods) };

  if (node && !hasTaint(node.taints, OUT_OF_SERVICE_TAINT)) {
    const marking: Action = { type: "MarkOutOfService", instanceId, node: refOf(node) };
    context.outbox.want(marking);
    return failureOf(context, marking) ?? waiting;
  }
  const deletes = pods.flatMap((pod) => {
    const action: Action = { type: "ForceOutPod", instanceId, pod: podRefOf(pod) };
    return isDone(context, action, pod) ? [] : [action];
  });
  for (const action of deletes) context.outbox.want(action);
  if (deletes.length + volumes.length === 0) return undefined;
  return deletes.map((action) => failureOf(context, action)).find(Boolean) ?? waiting;
}
