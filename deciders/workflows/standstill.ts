import { isDeleting, isTerminated, type Machine } from "../../projections/machines.ts";
import { TABLE_OF } from "../../projections/state.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { keep, wait } from "../../schemas/verdicts.ts";
import type { HoldOf } from "../core/view.ts";
import type { WorkflowContext } from "./context.ts";
import { clearDeletionCosts } from "./deletion-costs/index.ts";
import { undoSurges } from "./drain/surges.ts";
import { clearMarks } from "./marks.ts";
import { canRollBack, holdRemoval } from "./removal/index.ts";
import { abandonRepacks } from "./repacks.ts";

/** A list that never comes must not stop all saving for good. */
const ADD_ONS_AWAITED_MS = 15 * MINUTE;

export function standDown(context: WorkflowContext, karpenter: HoldOf<"KarpenterRunning">): void {
  for (const machine of context.machines) {
    const { removal, subject } = machine;
    if (removal && !canRollBack(context, machine, removal)) holdRemoval(context, machine, removal, karpenter);
    else if (removal)
      context.outbox.record({ type: "RollBackRemoval", instanceId: removal.instanceId, because: karpenter });
    context.gate.judge(subject, keep(karpenter));
  }
  for (const { pod } of context.state.waiting.values()) context.gate.judge({ kind: "Pod", name: pod }, keep(karpenter));
  abandonRepacks(context, karpenter);
  undoSurges(context);
  clearMarks(context);
  clearDeletionCosts(context);
}

function holdMachine(context: WorkflowContext, machine: Machine, stale: HoldOf<"StaleView">): void {
  if (machine.removal) holdRemoval(context, machine, machine.removal, stale);
  else context.gate.judge(machine.subject, wait(stale));
}

export function holdRemovals(context: WorkflowContext, stale: HoldOf<"StaleView">): void {
  for (const machine of context.machines)
    if (machine.removal !== undefined || isDeleting(machine) || isTerminated(machine))
      holdMachine(context, machine, stale);
}

/** Holds whatever has no verdict yet. */
export function holdAll(context: WorkflowContext, stale: HoldOf<"StaleView">): void {
  for (const machine of context.machines)
    if (!context.ledger.isDecided(machine.subject)) holdMachine(context, machine, stale);
  for (const { pod } of context.state.waiting.values()) context.gate.judge({ kind: "Pod", name: pod }, wait(stale));
}

/** Without the list of buffers their nodes look empty, and without that of overlays dear types look cheap. */
export function holdForAddOns(context: WorkflowContext): void {
  const { state } = context;
  for (const source of ["CapacityBuffer", "NodeOverlay"] as const) {
    const gap = state.lost.get(source);
    // What the log holds is a fair guess, and a right that is missing will not come by waiting.
    if (!gap || state[TABLE_OF[source]].size > 0 || gap.cause.startsWith("Forbidden")) continue;
    const untilMs = gap.sinceMs + ADD_ONS_AWAITED_MS;
    if (context.reached(untilMs)) continue;
    const verdict = wait({ kind: "StaleView", source, cause: gap.cause }, untilMs);
    for (const { subject } of context.machines) context.gate.judge(subject, verdict);
  }
}
