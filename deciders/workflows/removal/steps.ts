import type { Machine } from "../../../projections/machines.ts";
import { refOf } from "../../../schemas/commands/common.ts";
import type { Action } from "../../../schemas/commands/index.ts";
import { isReady } from "../../../schemas/objects/node.ts";
import { isFinished } from "../../../schemas/objects/pod.ts";
import type { Hold } from "../../../schemas/reasons/holds.ts";
import type { Removal, RemovalStep } from "../../../schemas/removal.ts";
import { hasTaint } from "../../../schemas/values/taints.ts";
import { MINUTE, SECOND } from "../../../schemas/values/time.ts";
import { DISRUPTED_TAINT } from "../../../schemas/well-known.ts";
import { failureOf } from "../../core/attempts.ts";
import { podsToEvict } from "../../core/evictions.ts";
import { unreadablePart } from "../../core/ownership.ts";
import { occupantsOf, samplePods } from "../../core/pods.ts";
import { tolerantOn } from "../../core/tolerant-pods.ts";
import type { View } from "../../core/view.ts";
import type { WorkflowContext } from "../context.ts";
import { drain, isVacant } from "../drain/index.ts";
import { drainDeadlineOf, holdBeforeDrain, isStillStopping, SHORTEST_DRAIN_MS } from "../drain/timing.ts";
import { attachedVolumes } from "../drain/volumes.ts";
import { disruptedMark, hasLeftBalancers, steerTraffic } from "./load-balancers.ts";
import { forceShutdown, releaseStranded } from "./release.ts";
import { holdWhileSilent, isDead } from "./repair.ts";

/** Pods deleted at the drain deadline get a second to stop. */
const AFTER_DEADLINE_MS = 3 * SECOND;
const NOT_FOUND_REPEATS = 3;
/** EC2 may not know an instance this young, though it exists. */
const EC2_LAG_MS = 5 * MINUTE;

export interface Position {
  step: RemovalStep;
  hold?: Hold;
}

/** Whether the instance surely runs no more. Neither `shutting-down` nor absence from a list shows that. */
function isOff(view: View, machine: Machine, { terminate, notFound }: Removal): boolean {
  const { instance, node, claim } = machine;
  if (instance?.state === "terminated" || (instance?.state === "shutting-down" && notFound >= NOT_FOUND_REPEATS))
    return true;
  if (notFound < NOT_FOUND_REPEATS || !terminate || terminate.result === "unknown") return false;
  if (terminate.result === "accepted") return true;
  // An EC2 that knows none of this cluster's instances may be another account's, which is no reason to force a volume off.
  const hasVolumes = view.state.attachments.in(node?.name).length > 0;
  if (hasVolumes && !view.state.instances.values().some(({ owned }) => owned)) return false;
  // EC2 forgets an instance an hour after its end. But a Node that is Ready shows that EC2 was asked in the wrong place.
  return !(node && isReady(node)) && view.reached((claim?.createdAtMs ?? node?.createdAtMs ?? 0) + EC2_LAG_MS);
}

function attempt(context: WorkflowContext, step: RemovalStep, actions: readonly Action[]): Position {
  for (const action of actions) context.outbox.want(action);
  return { step, hold: actions.map((action) => failureOf(context, action)).find(Boolean) };
}

function objectsOf({ node, claim }: Machine) {
  return [
    ...(node ? [{ kind: "Node", ...node } as const] : []),
    ...(claim ? [{ kind: "NodeClaim", ...claim } as const] : []),
  ];
}

/** Deletes the Node and the claim. Until the instance is off, only one that a finalizer will hold in place. */
export function deletions(machine: Machine, { off }: { off: boolean }): Action[] {
  return objectsOf(machine)
    .filter(({ deletedAtMs, hasFinalizer }) => deletedAtMs === undefined && (off || hasFinalizer))
    .map(({ kind, ...object }) => ({ type: "DeleteObject", kind, object: refOf(object) }));
}

/** Releases the Node before the claim: while the claim stands, a restart on an empty log can still tell whose the Node is. */
function release(context: WorkflowContext, machine: Machine): Position {
  const [first] = objectsOf(machine);
  const unfinalize: Action[] =
    first?.deletedAtMs !== undefined && first.hasFinalizer
      ? [{ type: "SetFinalizer", kind: first.kind, object: refOf(first), present: false }]
      : [];
  return attempt(context, "release", [...deletions(machine, { off: true }), ...unfinalize]);
}

function emptyNode(context: WorkflowContext, machine: Machine, removal: Removal): Position | undefined {
  const { node } = machine;
  const unreadable = unreadablePart(context.state, machine);
  if (unreadable) return { step: removal.step === "taint" ? "taint" : "drain", hold: unreadable };
  if (!node) {
    const pods = occupantsOf(context, machine);
    return pods.length > 0 ? { step: "drain", hold: { kind: "Draining", pods: samplePods(pods) } } : undefined;
  }
  if (!hasTaint(node.taints, DISRUPTED_TAINT) || !node.taintedByKerf)
    return attempt(context, "taint", [
      disruptedMark(node, { serving: !isDead(context, machine) && !isVacant(context, machine) }),
    ]);
  if (isDead(context, machine)) return undefined;
  if (removal.taintedAtMs === undefined) return { step: "drain" };
  const early = holdWhileSilent(context, machine) ?? holdBeforeDrain(context, machine, removal);
  const { hold, allGo } = early ? { hold: early, allGo: false } : drain(context, machine, node.name);
  const failure = steerTraffic(context, node, { hold, allGo });
  if (early) return { step: "drain", hold };

  const deadlineMs = drainDeadlineOf(machine);
  if (!context.reached(removal.taintedAtMs + SHORTEST_DRAIN_MS)) return { step: "drain", hold };
  if (isStillStopping(context, machine, podsToEvict(context, machine))) return { step: "drain", hold };
  if (
    deadlineMs !== undefined &&
    context.reached(Math.max(deadlineMs, removal.taintedAtMs + SHORTEST_DRAIN_MS) + AFTER_DEADLINE_MS)
  )
    return undefined;
  if (hold) return { step: "drain", hold };
  // A pod that has come back may be ready in a moment, so that is no time to wait.
  if (tolerantOn(machine).length === 0 && !hasLeftBalancers(context, node)) return { step: "drain", hold: failure };
  const volumes = attachedVolumes(context, machine);
  return volumes && { step: "volumes", hold: volumes };
}

/**
 * Finds the first step that is not done, and does what it asks. Until EC2 has accepted the termination every step is
 * checked anew on each pass, so a taint that was taken off or a pod that arrived late sends the removal back.
 */
export function takeStep(
  context: WorkflowContext,
  machine: Machine,
  removal: Removal,
  { voluntary }: { voluntary: boolean },
): Position {
  if (isOff(context, machine, removal)) {
    const hold = releaseStranded(context, machine, removal);
    return hold ? { step: "release", hold } : release(context, machine);
  }
  if (removal.terminate?.result === "accepted" || machine.instance?.state === "shutting-down") {
    const { step, hold } = attempt(context, "shutdown", deletions(machine, { off: false }));
    return { step, hold: forceShutdown(context, machine, removal) ?? hold };
  }
  const position = emptyNode(context, machine, removal);
  if (position) return position;
  const leaving = machine.pods.filter((pod) => !isFinished(pod)).map(({ uid }) => uid);
  const node = machine.node && refOf(machine.node);
  const isForced = isDead(context, machine) || context.reached(drainDeadlineOf(machine) ?? Infinity);
  const unready = isForced ? [] : occupantsOf(context, machine).map(({ uid }) => uid);
  return attempt(context, "terminate", [
    {
      type: "TerminateInstance",
      instanceId: removal.instanceId,
      node,
      leaving,
      unready: unready.length > 0 ? unready : undefined,
      voluntary,
      dead: isDead(context, machine) || undefined,
    },
  ]);
}
