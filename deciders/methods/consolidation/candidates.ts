import { priceOf } from "../../../projections/cost.ts";
import { initializedAtMs, type Machine } from "../../../projections/machines.ts";
import { isReady } from "../../../schemas/objects/node.ts";
import { keep, wait, type Verdict } from "../../../schemas/verdicts.ts";
import type { Context } from "../../core/context.ts";
import { quietSince } from "../../core/emptiness.ts";
import { nominationOf } from "../../core/nomination.ts";
import { occupantsOf, samplePods } from "../../core/pods.ts";
import { remembered, rememberedOfAll } from "../../core/remembered.ts";

/** `consolidateAfter` keeps a node from removal, never from receiving pods. */
export const consolidationWait = remembered((view, machine): Verdict | undefined => {
  const { state } = view;
  const afterMs = machine.pool?.consolidateAfter;
  if (typeof afterMs !== "number") return undefined;
  const quiet = quietSince(machine.clock, initializedAtMs(state, machine) ?? state.nowMs);
  const untilMs = quiet.sinceMs + afterMs;
  return view.reached(untilMs)
    ? undefined
    : wait({ kind: "ConsolidateAfter", ...quiet, afterMs, setting: "consolidateAfter", occupied: true }, untilMs);
});

export const notEvaluated = remembered((view, machine): Verdict =>
  keep({ kind: "NotEvaluated", pods: samplePods(occupantsOf(view, machine)) }),
);

/** What a node's own state says, whatever else the pass decides. */
interface Standing {
  claim: string;
  clock: Verdict | undefined;
  unfit: Verdict | undefined;
}

export const standingsOfAll = rememberedOfAll((view, machine): Standing => {
  const { node, claim, instanceId } = machine;
  // The pods of a node that is not Ready would never finish leaving. That is a matter for repair.
  const unready = node && isReady(node) && instanceId !== undefined ? undefined : notEvaluated(view, machine);
  const unfit =
    priceOf(view.state, machine) === undefined
      ? keep({ kind: "NoCheaperOption", cause: "NoPrice", priceMicros: 0 })
      : unready;
  return { claim: claim?.name ?? "", clock: consolidationWait(view, machine), unfit };
});

/** Why a node that runs pods is not up for consolidation. */
export function exclusionOf(
  context: Context,
  machine: Machine,
  { claim, clock, unfit }: Standing,
): Verdict | undefined {
  const blocker = context.blockers.blockerOf(machine, { kind: "Underutilized" });
  // Short Jobs come and go while the clock runs, and would rewrite the verdict each time.
  const held = blocker?.reason.kind === "NotRestartable" ? (clock ?? blocker) : (blocker ?? clock);
  return held ?? nominationOf(context, claim) ?? unfit;
}
