/**
 * Pods that stay until there is room for them elsewhere, each for itself: those of a node that EC2 will take back at a
 * known time, and tolerant ones, which would otherwise come straight back.
 */
import { isDeleting, isTerminated, type Machine } from "../../../projections/machines.ts";
import { keyOf } from "../../../schemas/objects/common.ts";
import { isFinished, isTerminating, isWorkload, type Pod } from "../../../schemas/objects/pod.ts";
import type { Hold } from "../../../schemas/reasons/holds.ts";
import { isForced } from "../../../schemas/reasons/repack.ts";
import type { Context } from "../../core/context.ts";
import { isTolerant, podProtection, samplePods } from "../../core/pods.ts";
import type { View } from "../../core/view.ts";
import type { WorkflowContext } from "../context.ts";
import { endOfWaitForRoom, lastEvictionMsOf } from "./timing.ts";

/** A plan never evicts a pod that has nowhere to go, and sees to that itself. A drain that must finish does. */
export const isPaced = (machine: Machine): boolean =>
  machine.removal?.plan !== undefined && !isDeleting(machine) && !isForced(machine.removal.reason);

/** EC2 has given notice, and the instance runs until that is over. */
const isUnderNotice = ({ removal }: Machine): boolean =>
  removal?.reason.kind === "Interrupted" &&
  removal.reason.endsAtMs !== undefined &&
  removal.reason.cause !== "StateChange";

/** Until when a pod may wait for room, if it is one that does and none has been found. */
function waitsUntilMs(machine: Machine, pod: Pod): number | undefined {
  const { removal } = machine;
  if (!removal || !isWorkload(pod) || isTerminating(pod) || isFinished(pod)) return undefined;
  const waits =
    isUnderNotice(machine) ||
    (isTolerant(pod) && pod.owner !== undefined && !isPaced(machine) && removal.drainFromMs === undefined);
  if (!waits || removal.withRoom?.includes(pod.uid)) return undefined;
  return Math.min(lastEvictionMsOf(machine, pod), endOfWaitForRoom(removal));
}

/** A pod that is not ready serves nobody, and has nothing to wait for. */
export const awaitsRoom = (view: View, machine: Machine, pod: Pod): boolean =>
  pod.status.ready && !view.reached(waitsUntilMs(machine, pod) ?? -Infinity);

export const holdForRoom = (machine: Machine, pods: readonly Pod[]): Hold => ({
  kind: "AwaitingRoom",
  pods: samplePods(pods),
  untilMs: Math.max(...pods.map((pod) => waitsUntilMs(machine, pod) ?? 0)),
});

/** Provisioning looks for room only for a pod that will leave, and that something will make again. */
const isProvidedFor = (context: Context, machine: Machine, pod: Pod): boolean =>
  pod.owner !== undefined &&
  (isUnderNotice(machine) || (!podProtection(context, pod) && !context.pdbs.neverAllows(pod)));

/** Runs after provisioning, which knows which of them have somewhere to go. */
export function noteRoomFound(context: WorkflowContext): void {
  if (!context.ledger.provisioned.isComplete) return;
  for (const machine of context.machines) {
    if (!machine.removal || isTerminated(machine)) continue;
    const pods = machine.pods.filter(
      (pod) =>
        waitsUntilMs(machine, pod) !== undefined &&
        isProvidedFor(context, machine, pod) &&
        !context.ledger.provisioned.withoutRoom.has(keyOf(pod)),
    );
    if (pods.length > 0)
      context.outbox.record({
        type: "NoteRoom",
        instanceId: machine.removal.instanceId,
        pods: pods.map(({ uid }) => uid),
      });
  }
}
