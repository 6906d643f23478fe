import { isDeleting, type Machine } from "../../projections/machines.ts";
import { refOf } from "../../schemas/commands/common.ts";
import type { Mark } from "../../schemas/commands/removal.ts";
import { hasTaint } from "../../schemas/values/taints.ts";
import { DISRUPTED_TAINT, IDLE_TAINT, LEAVING_TAINT, RESERVED_TAINT } from "../../schemas/well-known.ts";
import { isIdle, isNextInLine } from "../core/outlook.ts";
import { foreignness, reasonToLeaveAlone } from "../core/ownership.ts";
import type { Pass } from "../pass.ts";

function mark(pass: Pass, { node }: Machine, wanted: Exclude<Mark, "disrupted">, sweep: boolean): void {
  if (!node) return;
  const isDisrupted = node.taintedByKerf || (sweep && hasTaint(node.taints, DISRUPTED_TAINT));
  const isAsWanted =
    (wanted === "idle") === hasTaint(node.taints, IDLE_TAINT) &&
    (wanted === "leaving") === hasTaint(node.taints, LEAVING_TAINT);
  if (isDisrupted || !isAsWanted) {
    pass.want({ type: "MarkNode", node: refOf(node), mark: wanted, sweep });
  }
}

/** Keeps taints in step with verdicts, which also sweeps what an earlier Kerf or Karpenter left. Removals set their own. */
export function decideMarks(pass: Pass): void {
  for (const machine of pass.machines) {
    const verdict = pass.verdictOn(machine.subject);
    if (!verdict || (verdict.verdict === "remove" && !pass.leaving.has(machine))) continue;
    const isLeaving = pass.leaving.has(machine) || isNextInLine(verdict);
    const isOurs = !foreignness(machine) && !reasonToLeaveAlone(pass.state, machine);
    mark(pass, machine, isLeaving ? "leaving" : isIdle(verdict) ? "idle" : "none", isOurs);
  }
}

/** Takes off Kerf's own taints, but for that of a node which is past saving. */
export function clearMarks(pass: Pass): void {
  for (const machine of pass.machines) {
    const { node } = machine;
    if (node && hasTaint(node.taints, RESERVED_TAINT)) pass.want({ type: "OpenNode", node: refOf(node), pods: [] });
    if (!isDeleting(machine) && pass.verdictOn(machine.subject)?.verdict !== "remove")
      mark(pass, machine, "none", false);
  }
}
