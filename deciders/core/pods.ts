import type { Machine } from "../../projections/machines.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { isReady } from "../../schemas/objects/node.ts";
import { isFinished, isReleased, isTerminating, isWorkload, type Pod } from "../../schemas/objects/pod.ts";
import { sampleOf, type Sample } from "../../schemas/reasons/holds.ts";
import { tolerates } from "../../schemas/values/taints.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { DISRUPTED_TAINT } from "../../schemas/well-known.ts";
import type { HoldOf, View } from "./view.ts";

/** A pod this long past the end of its grace period is held by a finalizer or a dead kubelet, and not by its work. */
const STUCK_AFTER_MS = MINUTE;

/** Whether a pod may still be running, or be about to. */
export function isActive(view: View, pod: Pod): boolean {
  const { deletedAtMs, phase, nodeName = "" } = pod.status;
  if (isFinished(pod) || deletedAtMs === undefined) return !isFinished(pod);
  // A live kubelet says when the containers have stopped. Its word beats Kerf's clock, which may be ahead.
  const node = view.state.nodes.get(nodeName);
  return (phase === "Running" && node !== undefined && isReady(node)) || !view.reached(deletedAtMs + STUCK_AFTER_MS);
}

/** The pods that keep a node from being empty. */
export const occupantsOf = (view: View, machine: Machine): Pod[] =>
  machine.pods.filter((pod) => isWorkload(pod) && isActive(view, pod));

export const samplePods = (pods: readonly Pod[]): Sample => ({
  ...sampleOf(pods.slice(0, 3).map(keyOf)),
  count: pods.length,
});

/** A pod's `do-not-disrupt`, while it lasts. One given as a duration lasts at least until the pod has started. */
export function podProtection(view: View, pod: Pod): HoldOf<"DoNotDisrupt"> | undefined {
  const { doNotDisrupt, status } = pod;
  if (doNotDisrupt === undefined || isFinished(pod) || isTerminating(pod)) return undefined;
  if (doNotDisrupt === true || status.startedAtMs === undefined) return { kind: "DoNotDisrupt", pod: keyOf(pod) };
  const untilMs = status.startedAtMs + doNotDisrupt;
  return view.reached(untilMs) ? undefined : { kind: "DoNotDisrupt", pod: keyOf(pod), untilMs };
}

/** The `do-not-disrupt` on a node or its pods that lasts longest. */
export function machineProtection(view: View, { node, pods }: Machine): HoldOf<"DoNotDisrupt"> | undefined {
  if (node?.doNotDisrupt) return { kind: "DoNotDisrupt" };
  let longest: HoldOf<"DoNotDisrupt"> | undefined;
  for (const pod of pods) {
    const protection = podProtection(view, pod);
    if (protection && (!longest || (protection.untilMs ?? Infinity) > (longest.untilMs ?? Infinity)))
      longest = protection;
  }
  return longest;
}

export const ridesOut = (pod: Pod): boolean => tolerates(pod.shape.tolerations, DISRUPTED_TAINT);

/** A workload's pod that no taint keeps off, so that its replacement can be put on the very node that it has left. */
export const isTolerant = (pod: Pod): boolean => isWorkload(pod) && ridesOut(pod);

/**
 * The pods that will need another node. A StatefulSet makes its pod again only once the old one is gone, and a released
 * pod's successor counts for itself.
 */
export const movableOn = ({ pods }: Pick<Machine, "pods">): Pod[] =>
  pods.filter(
    (pod) =>
      isWorkload(pod) &&
      !isFinished(pod) &&
      !isReleased(pod) &&
      (!isTerminating(pod) || pod.owner?.kind === "StatefulSet"),
  );
