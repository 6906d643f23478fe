import { isDeleting } from "../../projections/machines.ts";
import { isManaging } from "../../projections/state.ts";
import { isTrue } from "../../schemas/objects/common.ts";
import type { Context } from "../core/context.ts";
import { missedDeadline, mustStay } from "../core/launch-deadlines.ts";
import { remove, type Proposals } from "../core/proposal.ts";

/** An observer follows no launch, but still names the claims whose Node is overdue, so that no pod counts on them. */
export function* proposeOverdueClaims(context: Context): Proposals {
  if (isManaging(context.state)) return;
  for (const machine of context.machines) {
    const { node, claim, instanceId, subject } = machine;
    if (node || !claim || instanceId === undefined || isDeleting(machine) || context.ledger.isDecided(subject))
      continue;
    // The Node of a claim that has had one may only have been left out of a dump.
    if (claim.nodeName !== undefined || isTrue(claim.conditions, "Registered") || mustStay(context, machine)) continue;
    const reason = missedDeadline(context, undefined, claim);
    if (reason) yield remove(machine, reason);
  }
}
