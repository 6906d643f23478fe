import type { Finding, Rotation } from "../../schemas/reasons/repack.ts";
import { ANNOTATION } from "../../schemas/well-known.ts";
import type { Editable } from "./editable.ts";

export function findingRemedies(finding: Finding, editable: Editable): string[] {
  const { pool, claim } = editable;
  if (finding.kind === "PodsDoNotFit")
    return [
      finding.obstacle
        ? `Make room for ${finding.pod} on another node, or let ${pool} launch again.`
        : `Loosen what ${editable.templateOf(finding.pod)} asks for, or widen the requirements or limits of ${pool} so that it can hold the pod.`,
    ];
  return {
    Price: [`Lower its pods' requests, or allow cheaper types or spot in the requirements of ${pool}.`],
    MinSaving: [`Lower ${ANNOTATION.minSaving} on ${pool}, to accept more evictions for less.`],
    Balanced: [`Set spec.disruption.consolidationPolicy to WhenEmptyOrUnderutilized in ${pool}.`],
    SpotDiversity: [
      `Allow more instance types in the requirements of ${pool}, so that enough cheaper spot types remain.`,
    ],
    MinValues: [`Lower minValues in the requirements of ${pool}, or allow more instance types there.`],
    Spread: [
      `Drop the preference to be spread from ${finding.pod === undefined ? "its pods" : editable.templateOf(finding.pod)}, if one place is enough.`,
    ],
    DoesNotPay: [
      `Wait: the longer demand stays as it is, the less a move must save. Or: kubectl delete nodeclaim ${claim}`,
    ],
    JustMoved: ["Wait: half an hour after the pool's last plan, a smaller saving is enough again."],
    Undone: ["See where the scheduler put the pods last time, and why: Kerf does not make the same move twice."],
    Committed: [
      `Correct commitment ${finding.commitment ?? ""} in the config, if less of it is this cluster's to use.`,
    ],
    Lapsed: [`Wait, or put commitment ${finding.commitment ?? ""} right in the config.`],
    AwaitingShare: ["Wait. If it lasts, see with kerf fleet status whether the hub runs and hears this cluster."],
    NoPrice: ["Give Kerf a price for its type: access to AWS's prices, or offline --prices or --catalog."],
  }[finding.cause];
}

/** For a node that should have gone, besides lifting what holds it. */
export const dueRemedy = (due: Rotation, { claim }: Editable): string =>
  due.kind === "Expired"
    ? `It is overdue, and goes once nothing holds it. To remove it whatever the budgets, run kubectl delete nodeclaim ${claim}; PDBs still pace the drain.`
    : "It is replaced once nothing holds it. To keep it, undo the change that it has drifted from.";
