import { priceOf } from "../../projections/cost.ts";
import type { Machine } from "../../projections/machines.ts";
import { wait, type Verdict } from "../../schemas/verdicts.ts";
import type { Context } from "../core/context.ts";
import { isConsolidated, judgeEmptiness } from "../core/emptiness.ts";
import { bufferHoldOf } from "../core/held-room.ts";
import { spansOf } from "../core/history.ts";
import { nominationOf } from "../core/nomination.ts";
import { leave, remove, type Proposals } from "../core/proposal.ts";
import { picking } from "../core/remembered.ts";
import { marginOf, sureSavingOf, usagesOfMachines } from "../offers/margin.ts";
import { Horizons } from "../search/horizon.ts";
import { costDelta, totalOf } from "../search/objective.ts";

/** Keeps an empty node that swinging demand would soon have bought again. */
function swingHold(context: Context, machine: Machine): Verdict | undefined {
  const { state, ledger } = context;
  const { pool } = machine;
  const listMicros = priceOf(state, machine);
  if (!pool || listMicros === undefined || spansOf(state, pool).length < 2) return undefined;
  const horizons = new Horizons(context, pool, ({ removal, subject }) => !removal && !ledger.reasonToRemove(subject));
  const horizon = horizons.ofSwings(listMicros);
  if (!horizon) return undefined;
  const savingMicros = sureSavingOf(marginOf(context).savingOf(usagesOfMachines(state, [machine])));
  const costs = costDelta(context, pool, { machines: [], savingMicros, launchedMicros: 0 }, horizon);
  return totalOf(costs) >= 0 ? wait({ kind: "SwingingDemand", priceMicros: savingMicros, costs }) : undefined;
}

const notForConsolidation = picking((view, machine) => {
  const verdict = judgeEmptiness(view, machine);
  return verdict.reason.kind === "NotEvaluated" ? undefined : verdict;
});

/** Removes the empty machines that are due, and gives a verdict to all others that are not for consolidation to judge. */
export function* proposeEmptiness(context: Context): Proposals {
  const { buffers } = context.ledger;
  const due = [];
  for (const [machine, verdict] of yield* notForConsolidation(context)) {
    if (context.ledger.isDecided(machine.subject)) continue;
    const { reason } = verdict;
    const nomination = nominationOf(context, machine.claim?.name);
    const isIdle = reason.kind === "Empty" || reason.kind === "Unused" || reason.kind === "ConsolidateAfter";
    if (isIdle && nomination) yield leave(machine.subject, nomination);
    else if (isIdle && (buffers.chunks.has(machine.subject.name) || !buffers.isComplete)) {
      // Consolidation may yet find a cheaper place for the room.
      if (!buffers.isComplete || !machine.pool || !isConsolidated(context.state, machine.pool))
        yield leave(machine.subject, bufferHoldOf(buffers, machine));
    } else if (isIdle && context.ledger.provisioned.forecastHosts.has(machine.subject.name))
      yield leave(machine.subject, wait({ kind: "RisingDemand", pool: machine.poolName ?? "" }));
    else if (reason.kind === "Empty" || reason.kind === "Unused") due.push({ machine, reason });
    else yield leave(machine.subject, verdict);
  }

  for (const { machine, reason } of due.sort((a, b) => a.reason.sinceMs - b.reason.sinceMs)) {
    // A pool that names a time has said how long an empty node is worth keeping.
    const hold = reason.setting === "consolidateAfter" && reason.afterMs === 0 && swingHold(context, machine);
    yield hold ? leave(machine.subject, hold) : remove(machine, reason);
  }
}
