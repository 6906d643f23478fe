import { isDeleting } from "../../projections/machines.ts";
import { isTrue } from "../../schemas/objects/common.ts";
import { missedDeadline, mustStay } from "../core/launch-deadlines.ts";
import type { Pass } from "../pass.ts";

/** Advice opens no launch, but still names the claims whose Node is overdue, so that no pod counts on them. */
export function adviseOnLaunches(pass: Pass): void {
  for (const machine of pass.machines) {
    const { node, claim, instanceId, subject } = machine;
    if (node || !claim || instanceId === undefined || isDeleting(machine) || pass.verdictOn(subject)) continue;
    // The Node of a claim that has had one may only have been left out of a dump.
    if (claim.nodeName !== undefined || isTrue(claim.conditions, "Registered") || mustStay(pass, machine)) continue;
    const reason = missedDeadline(pass, undefined, claim);
    if (reason) pass.remove(machine, reason);
  }
}
