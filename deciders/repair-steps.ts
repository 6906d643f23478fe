/** Where the removal of a sick node differs from any other, up to its termination. */
import { isTerminated, type Machine } from "../projections/machines.ts";
import { actionKey } from "../schemas/commands/index.ts";
import type { Pass } from "./pass.ts";
import { dueAtMs, sicknessOf } from "./repair-clock.ts";

export const isStopped = ({ instance }: Machine): boolean =>
  instance?.state === "stopping" || instance?.state === "stopped";

/** Whether a request to terminate it has been made and not refused, or is in flight. */
export function isTerminationSent({ state }: Pass, machine: Machine): boolean {
  const { instanceId = "", removal } = machine;
  const request = state.attempts.get(
    actionKey({ type: "TerminateInstance", instanceId, leaving: [], voluntary: true }),
  );
  return isTerminated(machine) || removal?.terminate !== undefined || (request !== undefined && !request.outcome);
}

/** Whether no drain can work. A kubelet that reports `Ready=False` lives; Kubernetes says Unknown of a silent one. */
export function isDead(machine: Machine): boolean {
  const isSilent = (machine.node?.conditions.Ready?.status ?? "Unknown") === "Unknown";
  return isStopped(machine) || (isSilent && machine.removal?.reason.kind === "Unhealthy");
}

export function isRecovering(pass: Pass, machine: Machine): boolean {
  if (machine.removal?.reason.kind !== "Unhealthy" || machine.node?.repair === "now") return false;
  const sickness = sicknessOf(pass.state, machine);
  return !sickness || !pass.reached(dueAtMs(sickness));
}
