import { isDeleting, type Machine } from "../../projections/machines.ts";
import type { Waiting } from "../../schemas/launch.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { isFinished, isTerminating, isWorkload, type Pod } from "../../schemas/objects/pod.ts";
import { isForced } from "../../schemas/reasons/repack.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { shieldsNothing } from "../drain-timing.ts";
import type { Pass } from "../pass.ts";
import { podProtection } from "../pods.ts";
import { isRepack } from "../repack/blockers.ts";

const LAUNCHES_THAT_MAY_FAIL = 3;
const STALLED_FOR_MS = 30 * MINUTE;
/** A victim may have hours of grace, a finalizer or a dead kubelet. After this long a new node is the surer way. */
const VICTIMS_AWAITED_MS = 3 * MINUTE;

/** The scheduler is making room for it by preemption. A pod that Kerf nominated has no victims, and still counts. */
function isPreempting(pass: Pass, { status, shape }: Pod): boolean {
  return pass.state.pods.in(status.nominatedNodeName).some((victim) => {
    const { deletedAtMs } = victim.status;
    if (deletedAtMs === undefined || victim.shape.priority >= shape.priority) return false;
    return !pass.reached(deletedAtMs - victim.shape.gracePeriodMs + VICTIMS_AWAITED_MS);
  });
}

/** Pods that are about to be evicted and made again, as they will then be: without a node. */
function displacedFrom(pass: Pass, { pods, subject }: Machine): Pod[] {
  const allLeave = shieldsNothing(pass.verdictOn(subject)?.reason);
  return (
    pods
      .filter((pod) => isWorkload(pod) && pod.owner && !isFinished(pod) && (allLeave || !podProtection(pass, pod)))
      // A StatefulSet makes its pod again only once the old one is gone; other owners have done so already.
      .filter((pod) =>
        isTerminating(pod) ? pod.owner?.kind === "StatefulSet" : allLeave || !pass.allowances.neverAllows(pod),
      )
      .map((pod) => ({ ...pod, status: { phase: "Pending", ready: false } }))
  );
}

/** The pods that need a node, by key: the pending ones, then those on machines that are being drained. */
export function demandOf(pass: Pass): Map<string, Pod> {
  const { state } = pass;
  const pending = state.waiting.values().flatMap(({ pod }) => state.pods.get(pod) ?? []);
  const leaving = pass.machines.filter((machine) => {
    const { verdict, reason } = pass.verdictOn(machine.subject) ?? {};
    // A plan has its own replacements, and stops where they do not suffice.
    return verdict === "remove" && reason && (!isRepack(reason) || isForced(reason) || isDeleting(machine));
  });
  const pods = [
    ...pending.filter((pod) => !isPreempting(pass, pod) && !pass.verdictOn({ kind: "Pod", name: keyOf(pod) })),
    ...leaving.flatMap((machine) => displacedFrom(pass, machine)),
  ];
  return new Map(pods.map((pod) => [keyOf(pod), pod]));
}

/** Until when a pod that launches have not helped may cause no more. */
export function stalledUntil(pass: Pass, waiting: Waiting | undefined): number | undefined {
  if (waiting?.lastLaunchAtMs === undefined || waiting.launches < LAUNCHES_THAT_MAY_FAIL) return undefined;
  const untilMs = waiting.lastLaunchAtMs + STALLED_FOR_MS * 2 ** Math.min(waiting.launches - LAUNCHES_THAT_MAY_FAIL, 5);
  return pass.reached(untilMs) ? undefined : untilMs;
}
