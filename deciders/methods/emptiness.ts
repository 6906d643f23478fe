import { keep, wait } from "../../schemas/verdicts.ts";
import type { BudgetGate } from "../admit/budgets.ts";
import { judgeEmptiness } from "../core/emptiness.ts";
import { podsToEvict } from "../core/evictions.ts";
import { samplePods } from "../core/pods.ts";
import type { Pass } from "../pass.ts";

/** Removes the empty machines that are due, and gives a verdict to all others that are not for consolidation to judge. */
export function decideEmptiness(pass: Pass, gate: BudgetGate): void {
  const due = [];
  for (const machine of pass.machines) {
    if (pass.verdictOn(machine.subject)) continue;
    const verdict = judgeEmptiness(pass, machine);
    const { reason } = verdict;
    if (reason.kind === "NotEvaluated") continue;
    const expected = pass.expectedPods.get(machine.claim?.name ?? "");
    const isIdle = reason.kind === "Empty" || reason.kind === "Unused" || reason.kind === "ConsolidateAfter";
    if (isIdle && expected) pass.judge(machine.subject, wait({ kind: "Nominated", pods: samplePods(expected) }));
    else if (reason.kind === "Empty" || reason.kind === "Unused") due.push({ machine, reason });
    else pass.judge(machine.subject, verdict);
  }

  for (const { machine, reason } of due.sort((a, b) => a.reason.sinceMs - b.reason.sinceMs)) {
    // Only DaemonSet pods are left, but a PDB can cover those too.
    const pdb = podsToEvict(pass, machine)
      .map((pod) => pass.allowances.hold(pod))
      .find(Boolean);
    const held = pdb ? keep(pdb) : machine.pool && gate.admit(machine.pool, "Empty");
    if (held) pass.judge(machine.subject, held);
    else pass.remove(machine, reason);
  }
}
