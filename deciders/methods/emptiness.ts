import { wait } from "../../schemas/verdicts.ts";
import type { Context } from "../core/context.ts";
import { judgeEmptiness } from "../core/emptiness.ts";
import { samplePods } from "../core/pods.ts";
import { leave, remove, type Proposals } from "../core/proposal.ts";

/** Removes the empty machines that are due, and gives a verdict to all others that are not for consolidation to judge. */
export function* proposeEmptiness(context: Context): Proposals {
  const due = [];
  for (const machine of context.machines) {
    if (context.ledger.isDecided(machine.subject)) continue;
    const verdict = judgeEmptiness(context, machine);
    const { reason } = verdict;
    if (reason.kind === "NotEvaluated") continue;
    const expected = context.ledger.expectedPods.get(machine.claim?.name ?? "");
    const isIdle = reason.kind === "Empty" || reason.kind === "Unused" || reason.kind === "ConsolidateAfter";
    if (isIdle && expected) yield leave(machine.subject, wait({ kind: "Nominated", pods: samplePods(expected) }));
    else if (reason.kind === "Empty" || reason.kind === "Unused") due.push({ machine, reason });
    else yield leave(machine.subject, verdict);
  }

  for (const { machine, reason } of due.sort((a, b) => a.reason.sinceMs - b.reason.sinceMs))
    yield remove(machine, reason);
}
