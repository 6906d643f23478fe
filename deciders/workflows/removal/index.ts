import { isDeleting, isTerminated, type Machine } from "../../../projections/machines.ts";
import { actionKey } from "../../../schemas/commands/index.ts";
import { keyOf } from "../../../schemas/objects/common.ts";
import type { Hold } from "../../../schemas/reasons/holds.ts";
import { isForced } from "../../../schemas/reasons/repack.ts";
import type { Removal, RemovalStep } from "../../../schemas/removal.ts";
import { MINUTE } from "../../../schemas/values/time.ts";
import { wait, type Verdict } from "../../../schemas/verdicts.ts";
import { blockerOf } from "../../admit/blockers.ts";
import { frozenBeforeDrain } from "../../admit/fleet.ts";
import { judgeEmptiness } from "../../core/emptiness.ts";
import { machineProtection, occupantsOf } from "../../core/pods.ts";
import { isRepack } from "../../core/removal-reasons.ts";
import { orphanBreaker } from "../../methods/orphans.ts";
import { objectionToRepair } from "../../methods/repair/index.ts";
import type { Pass } from "../../pass.ts";
import { deletions, takeStep, type Position } from "./steps.ts";

/** A step that takes longer alerts. Only a shutdown is ever forced for it. */
const STEP_DEADLINE_MS: Record<RemovalStep, number> = {
  taint: MINUTE,
  drain: 15 * MINUTE,
  volumes: 10 * MINUTE,
  terminate: 5 * MINUTE,
  shutdown: 15 * MINUTE,
  release: 5 * MINUTE,
};

/** How long a request to terminate that got no answer may yet take effect. */
const LATE_CALL_MS = 2 * MINUTE;

/** Whether it is Kerf's own choice, and so must give way to whatever now speaks for the node. */
const isVoluntary = (machine: Machine, { reason }: Removal): boolean =>
  (reason.kind === "Empty" || reason.kind === "Unused" || (isRepack(reason) && !isForced(reason))) &&
  !isDeleting(machine);

/** There is a way back only while the instance is sure to keep running. */
export function canRollBack(pass: Pass, machine: Machine, { instanceId, terminate }: Removal): boolean {
  if (isDeleting(machine) || isTerminated(machine) || !(machine.node ?? machine.claim)) return false;
  const request = pass.state.attempts.get(
    actionKey({ type: "TerminateInstance", instanceId, leaving: [], voluntary: true }),
  );
  if (request && !request.outcome) return false;
  return terminate?.result !== "unknown" || pass.reached(terminate.atMs + LATE_CALL_MS);
}

export function verdictOfRemoval(pass: Pass, removal: Removal, { step, hold }: Position): Verdict {
  const sinceMs = step === removal.step ? removal.stepAtMs : pass.state.nowMs;
  const overdue = pass.reached(sinceMs + STEP_DEADLINE_MS[step]);
  return { verdict: "remove", reason: removal.reason, progress: { id: removal.id, step, sinceMs, overdue, hold } };
}

/** What now speaks against a removal that nobody asked Kerf for. */
function objectionTo(pass: Pass, machine: Machine, { reason, step, stepAtMs }: Removal): Verdict | undefined {
  if (isDeleting(machine) || isTerminated(machine) || reason.kind === "Deleted") return undefined;
  if (isRepack(reason)) {
    const isOverdue = step === "drain" && pass.reached(stepAtMs + STEP_DEADLINE_MS.drain);
    const stranded = isForced(reason) ? undefined : pass.traffic.strandedOn(machine, { isOverdue });
    const unfit = stranded && wait({ kind: "PodsDoNotFit", pod: keyOf(stranded.pod), rejection: stranded.rejection });
    return machine.node && (blockerOf(pass, machine, reason) ?? unfit);
  }
  if (reason.kind === "Interrupted") return undefined;
  if (reason.kind === "Unhealthy") return objectionToRepair(pass, machine, reason.sickness);
  if (reason.kind === "Orphaned") {
    const isBack = { NodeClaim: machine.claim, Node: machine.node, instance: undefined }[reason.missing];
    if (isBack) return wait({ kind: "NotInitialized" });
    return reason.missing === "instance" ? undefined : orphanBreaker(pass);
  }
  if (reason.kind === "NeverReady" || reason.source === "launch") {
    const isInUse = occupantsOf(pass, machine).length > 0 || machineProtection(pass, machine) !== undefined;
    return isInUse ? wait({ kind: "NotInitialized" }) : undefined;
  }
  const verdict = machine.node && judgeEmptiness(pass, machine);
  return verdict?.verdict === "remove" ? undefined : verdict;
}

function continueRemoval(pass: Pass, machine: Machine, removal: Removal): void {
  const { instanceId } = removal;
  const objection =
    objectionTo(pass, machine, removal) ?? (isDeleting(machine) ? undefined : frozenBeforeDrain(pass, removal));
  if (objection && canRollBack(pass, machine, removal)) {
    pass.commands.push({ type: "RollBackRemoval", instanceId, because: objection.reason });
    return pass.judge(machine.subject, objection);
  }
  if (objection) return pass.judge(machine.subject, verdictOfRemoval(pass, removal, { step: removal.step }));

  // Deleting either of a Node and its claim deletes both.
  if (isDeleting(machine)) for (const deletion of deletions(machine, { off: false })) pass.want(deletion);
  const position = takeStep(pass, machine, removal, { voluntary: isVoluntary(machine, removal) });
  if (position.step === "release" && !machine.node && !machine.claim) {
    pass.commands.push({ type: "CompleteRemoval", instanceId });
  } else if (position.step !== removal.step || (position.step === "drain" && removal.taintedAtMs === undefined)) {
    pass.commands.push({ type: "AdvanceRemoval", instanceId, step: position.step });
  }
  pass.judge(machine.subject, verdictOfRemoval(pass, removal, position));
}

/** Carries on with each removal, and opens one for each Node or NodeClaim that somebody has deleted. */
export function decideRemovals(pass: Pass): void {
  for (const machine of pass.machines) {
    const { removal, node, claim, subject } = machine;
    if (pass.verdictOn(subject)) continue;
    if (removal) {
      continueRemoval(pass, machine, removal);
    } else if (machine.instanceId !== undefined) {
      const [nodeAtMs, claimAtMs] = [node?.deletedAtMs ?? Infinity, claim?.deletedAtMs ?? Infinity];
      const atMs = Math.min(nodeAtMs, claimAtMs);
      if (atMs < Infinity)
        pass.remove(machine, { kind: "Deleted", object: atMs === claimAtMs ? "NodeClaim" : "Node", atMs });
    }
  }
}

/** Holds a removal where it is. */
export function holdRemoval(pass: Pass, machine: Machine, removal: Removal, hold: Hold): void {
  pass.judge(machine.subject, verdictOfRemoval(pass, removal, { step: removal.step, hold }));
}
