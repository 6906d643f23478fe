import type { Machine } from "../../projections/machines.ts";
import { refOf } from "../../schemas/commands/common.ts";
import type { RemovalReason } from "../../schemas/reasons/removal.ts";
import { settingOf } from "../../schemas/settings.ts";
import { isStopped, isTerminationSent } from "../core/instances.ts";
import { machineProtection } from "../core/pods.ts";
import type { Pass } from "../pass.ts";

type Interrupted = Extract<RemovalReason, { kind: "Interrupted" }>;

/** The most pressing thing that the queue, the instance's state or its scheduled events say. */
function interruptionOf({ state }: Pass, machine: Machine, instanceId: string): Interrupted | undefined {
  const { cause, endsAtMs } = state.interruptions.get(instanceId) ?? {};
  if (cause && endsAtMs !== undefined) return { kind: "Interrupted", cause, endsAtMs };
  if (isStopped(machine)) return { kind: "Interrupted", cause: "StateChange" };
  if (state.instanceStatuses.get(instanceId)?.events.length && !state.lost.has("InstanceStatus"))
    return { kind: "Interrupted", cause: "ScheduledChange" };
  return cause && { kind: "Interrupted", cause };
}

/** Only an end that is coming anyway takes over a removal that is under way. */
function takesOver(pass: Pass, machine: Machine, held: RemovalReason, { endsAtMs }: Interrupted): boolean {
  const hasEnd = held.kind === "Interrupted" && held.endsAtMs !== undefined;
  return endsAtMs !== undefined && !hasEnd && !isTerminationSent(pass, machine);
}

/** Advice is acted on only where the pool asks for that, and gives way to `do-not-disrupt`. */
function followsAdvice(pass: Pass, machine: Machine, instanceId: string): boolean {
  const { facts, interruptions } = pass.state;
  const { node, pool } = machine;
  if (settingOf(facts.settings, pool, "rebalance") === "replace" && !machineProtection(pass, machine)) return true;
  if (node && !interruptions.get(instanceId)?.shown)
    pass.want({ type: "ShowRebalanceAdvice", instanceId, node: refOf(node) });
  return false;
}

/** Starts the removal of each machine that AWS is about to take away. No budget or breaker could keep it. */
export function decideInterruptions(pass: Pass): void {
  for (const machine of pass.machines) {
    const { instanceId, instance, claim, pool, removal, subject } = machine;
    const reason = instanceId === undefined ? undefined : interruptionOf(pass, machine, instanceId);
    if (instanceId === undefined || !reason || pass.verdictOn(subject)) continue;
    if (removal ? !takesOver(pass, machine, removal.reason, reason) : !claim || instance?.owned === false) continue;
    if (settingOf(pass.state.facts.settings, pool, "pause").includes("interruption")) continue;
    if (reason.cause !== "Rebalance" || followsAdvice(pass, machine, instanceId)) pass.remove(machine, reason);
  }
}
