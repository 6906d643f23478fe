/** Where the removal of a sick node differs from any other, up to its termination. */
import type { Machine } from "../../../projections/machines.ts";
import { failuresOf, illnessesOf } from "../../../projections/repair.ts";
import { isFinished, isWorkload, type Pod } from "../../../schemas/objects/pod.ts";
import type { Hold } from "../../../schemas/reasons/holds.ts";
import { isStatusCheck } from "../../../schemas/repair.ts";
import { isStopped } from "../../core/instances.ts";
import type { View } from "../../core/view.ts";
import { RepairBreaker } from "../../methods/repair/breaker.ts";
import {
  dueAtMs,
  isBlipping,
  reconnectedByMs,
  RECONNECTS_WITHIN_MS,
  sicknessOf,
  toleratedMs,
} from "../../methods/repair/clock.ts";
import { doubtsOf } from "../../methods/repair/doubt.ts";
import { Outages } from "../../methods/repair/outages.ts";

/** A kubelet that reports `Ready=False` lives; Kubernetes says Unknown of a silent one. */
const isSilent = ({ node }: Machine): boolean => (node?.conditions.Ready?.status ?? "Unknown") === "Unknown";

/** How long a silence must last, unbroken. It is shorter where EC2 or a user also says that the node is broken. */
function fatalSilenceMs({ state }: View, { node, pool }: Machine): number {
  const checks = failuresOf(state, node).flatMap(({ condition }) => (isStatusCheck(condition) ? condition : []));
  const tolerated = ["Ready", ...checks].map((condition) => toleratedMs(state, pool, condition));
  return Math.min(...tolerated, node?.repair === "now" ? RECONNECTS_WITHIN_MS : Infinity);
}

/** Why a silent node under repair may not be dead. */
function doubtOfDeath(view: View, machine: Machine): Hold | undefined {
  const { state } = view;
  const { node } = machine;
  if (!node) return undefined;
  const illness = failuresOf(state, node).find(({ condition }) => condition === "Ready");
  const sinceMs = illness?.silentSinceMs ?? node.conditions.Ready?.sinceMs ?? illness?.sinceMs ?? 0;
  const isAskedFor = node.repair === "now";
  const untilMs = Math.max(sinceMs + fatalSilenceMs(view, machine), isAskedFor ? 0 : reconnectedByMs(state));
  if (!view.reached(untilMs)) return { kind: "Silent", sinceMs, untilMs };
  if (isAskedFor) return undefined;
  // An outage can begin after a repair has.
  const { exceeded, outage } = doubtsOf(machine, new RepairBreaker(state, view.machines), new Outages(view));
  if (exceeded && exceeded.scope !== "hour") return { kind: "RepairBreaker", ...exceeded };
  return outage && { kind: "Outage", ...outage };
}

const isSilentUnderRepair = (machine: Machine): boolean =>
  machine.removal?.reason.kind === "Unhealthy" && isSilent(machine);

/** Whether no drain can work, now or soon. */
export const isDead = (view: View, machine: Machine): boolean =>
  isStopped(machine) || (isSilentUnderRepair(machine) && !doubtOfDeath(view, machine));

/** Pods may still run behind a silent kubelet, so the repair waits for that to return, or to count as dead. */
export function holdWhileSilent(view: View, machine: Machine): Hold | undefined {
  const isAtStake = isSilentUnderRepair(machine) && machine.pods.some((pod) => isWorkload(pod) && !isFinished(pod));
  return isAtStake ? doubtOfDeath(view, machine) : undefined;
}

/** Kubernetes marks every pod unready when its node is, so on a node that lately was, that mark says nothing. */
export function mayServe({ state }: View, { node, removal }: Machine, { status }: Pod): boolean {
  if (status.ready || status.phase !== "Running" || removal?.reason.kind !== "Unhealthy") return status.ready;
  return illnessesOf(state, node).some(({ condition }) => condition === "Ready");
}

export function isRecovering(view: View, machine: Machine): boolean {
  const reason = machine.removal?.reason;
  if (reason?.kind !== "Unhealthy" || machine.node?.repair === "now" || isBlipping(reason.sickness)) return false;
  const sickness = sicknessOf(view.state, machine);
  return !sickness || !view.reached(dueAtMs(sickness));
}
