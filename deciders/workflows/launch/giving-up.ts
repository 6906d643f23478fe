import type { Machine } from "../../../projections/machines.ts";
import type { Launch } from "../../../schemas/launch.ts";
import type { NodeClaim } from "../../../schemas/objects/node-claim.ts";
import type { RemovalReason } from "../../../schemas/reasons/removal.ts";
import type { Context } from "../../core/context.ts";
import { missedDeadline, mustStay } from "../../core/launch-deadlines.ts";
import { lackOf, missingDeviceOf } from "../../core/startup.ts";
import { askBehind } from "./blame.ts";
import { isSurplus, SURPLUS_AFTER_MS } from "./surplus.ts";

/** Why a node that is still starting should go instead. One that already runs a workload never does. */
export function reasonToGiveUp(
  context: Context,
  machine: Machine,
  launch: Launch,
  claim: NodeClaim,
): RemovalReason | undefined {
  const { node } = machine;
  if (mustStay(context, machine) || (node && lackOf(node, claim) === undefined)) return undefined;
  const { unwantedSinceMs: sinceMs } = launch;
  if (sinceMs !== undefined && isSurplus(context, launch))
    return { kind: "Unused", sinceMs, source: "launch", afterMs: SURPLUS_AFTER_MS, setting: "kerf.dev/unused-after" };
  const missed = missedDeadline(context, node, claim);
  const ask = missed && askBehind(context, launch, node && missingDeviceOf(node, claim));
  return ask ? { ...missed, ask } : missed;
}
