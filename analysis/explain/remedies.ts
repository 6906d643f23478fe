import type { Hold } from "../../schemas/reasons/holds.ts";
import { counted, listed } from "../../schemas/values/text.ts";
import type { Reason, Verdict } from "../../schemas/verdicts.ts";
import { ANNOTATION, DISRUPTED_TAINT } from "../../schemas/well-known.ts";
import { annotatePod, type Editable } from "./editable.ts";
import { dueRemedy, findingRemedies } from "./repack-remedies.ts";

/** What would change a verdict, its clock aside. */
export function remediesFor({ reason, progress, due }: Verdict, editable: Editable): string[] {
  return [...remediesOf(progress?.hold ?? reason, editable), ...(due ? [dueRemedy(due, editable)] : [])];
}

/** A pod's annotation is edited on the pod, for now, and where its successors get it from. */
function podEdit(editable: Editable, pod: string, edit: string): string {
  const template = editable.templateOf(pod);
  return `${annotatePod(pod, edit)}${template === `pod ${pod}` ? "" : `, and likewise in ${template}`}`;
}

function remediesOf(reason: Reason | Hold, editable: Editable): string[] {
  const { node, claim, pool } = editable;
  switch (reason.kind) {
    case "NoCheaperOption":
    case "PodsDoNotFit":
      return findingRemedies(reason, editable);
    case "PodStays":
      return [
        `Narrow the tolerations in ${editable.templateOf(reason.pod)}, so that it does not tolerate ${DISRUPTED_TAINT.key}.`,
      ];
    case "NotRestartable":
    case "AwaitingCompletion":
      return [
        `Let ${reason.pod} end. Or, if it can safely be evicted, say so: ${podEdit(editable, reason.pod, `${ANNOTATION.restartable}=true`)}.`,
      ];
    case "Paced":
      return [
        `Nothing but its workload's other pods becoming ready. A PodDisruptionBudget over ${reason.pod} would set the pace instead.`,
      ];
    case "Surging":
      return reason.untilMs === undefined
        ? ["Nothing but its ReplicaSet adopting it, which takes a moment."]
        : [`Nothing but the successor of ${reason.pod} becoming ready.`];
    case "SurgeFailed":
      return [
        reason.cause === "Late"
          ? `Find out why no new pod becomes ready beside ${reason.pod}: a quota, an image, or a lock that the old pod holds.`
          : `Let Kerf change the label pod-template-hash and the annotation ${ANNOTATION.surged} of ${reason.pod}.`,
        `Or have it evicted, with an outage: ${podEdit(editable, reason.pod, `${ANNOTATION.surge}=never`)}.`,
      ];
    case "Buffer":
      return reason.buffers.names.slice(0, 1).map((name) => `Make CapacityBuffer ${name} smaller, or delete it.`);
    case "BufferRoom":
      return reason.shortfall?.kind === "NoInstanceType"
        ? ["Change its template or its size, or widen a NodePool's requirements or limits."]
        : [];
    case "BufferUnresolved":
      return reason.cause === "Unread"
        ? []
        : ["Point it at a PodTemplate, Deployment, StatefulSet or ReplicaSet in its namespace that Kerf may get."];
    case "RisingDemand":
      return [
        `It goes once the rise ends. Set ${ANNOTATION.buyAhead}: "off" on NodePool ${reason.pool} to keep no room for one.`,
      ];
    case "SwingingDemand":
      return [`It goes once the swings end. Or set ${ANNOTATION.emptyAfter} on ${pool}, and it goes after that time.`];
    case "Prepaid":
      return [`If its place in the reservation is needed elsewhere: kubectl delete node ${node}`];

    case "Static":
      return reason.obstacle === undefined
        ? [`To give up nodes, lower its replicas: kubectl scale nodepool ${reason.pool} --replicas N.`]
        : [
            `Let NodePool ${reason.pool} launch one node beyond its ${counted(reason.replicas, "replica")}. Or run kubectl delete nodeclaim ${claim}, and it is replaced afterwards.`,
          ];
    case "Standalone":
      return reason.awaits === undefined
        ? [`To remove it: kubectl delete nodeclaim ${claim}`]
        : [`Nothing but ${reason.awaits} going. If that takes long, explain ${reason.awaits} says why.`];
    case "AwaitingReplacement":
      return reason.claims
        .slice(0, 1)
        .map((next) => `Nothing but its replacements coming up. If that takes long, explain ${next} says why.`);
    case "Queued":
      return [
        `The nodes ahead of it have to go first. Wider budgets in NodePool ${reason.pool}, or looser PDBs, let more go at once.`,
      ];
    case "BackOff":
      return [
        "Time alone ends the rest. To see why the plans fell short, read the log's EndPlan commands, and explain them.",
      ];
    case "Budget":
      return [
        `Raise spec.disruption.budgets[${reason.index}].nodes of NodePool ${reason.pool}, or narrow its reasons or schedule.`,
      ];
    case "Permit":
      return reason.refusal
        ? [`Raise limit ${reason.refusal.limit} with kerf fleet apply. kerf fleet status shows who holds its permits.`]
        : ["See that the hub runs, and that kerf fleet status shows this cluster as live."];
    case "Freeze":
      return [`End it with kerf fleet thaw ${reason.freeze}.`];
    case "RolloutHalted":
      return ["Resume the rollout or roll it back, with kerf fleet rollout."];
    case "AwaitingHub":
      return [
        "Run kerf serve on this cluster's log, and give it a policy with kerf fleet apply, even one without limits.",
      ];
    case "PodDisruptionBudget":
      if (reason.pdbs.length === 1 && reason.blocks && reason.blocks.sinceMs === undefined)
        return [
          `Loosen PodDisruptionBudget ${listed(reason.pdbs)}, which allows no eviction even with every pod ready: raise its maxUnavailable above 0, or keep its minAvailable below the number of replicas.${reason.noSurge ? "" : ` A Deployment's pod with ${ANNOTATION.surge}: always moves past it, once a successor is ready.`}`,
        ];
      return reason.pdbs.length > 1
        ? [
            `Narrow the selectors of the PodDisruptionBudgets ${listed(reason.pdbs)}, so that only one of them covers ${reason.pod}.`,
          ]
        : [
            `Make more of the pods under PodDisruptionBudget ${listed(reason.pdbs)} ready, or loosen its minAvailable or maxUnavailable.`,
          ];
    case "DoNotDisrupt":
      return [
        reason.pod === undefined
          ? `Take the annotation off: kubectl annotate node ${node} ${ANNOTATION.doNotDisrupt}-`
          : `Let the pod finish, or take the annotation off: ${podEdit(editable, reason.pod, `${ANNOTATION.doNotDisrupt}-`)}.`,
      ];
    case "Policy":
      return reason.setting === "consolidationPolicy"
        ? [
            `Set spec.disruption.consolidationPolicy to WhenEmptyOrUnderutilized in NodePool ${reason.pool}, so that its pods may be repacked.`,
          ]
        : [`Set ${reason.setting} to a duration in NodePool ${reason.pool}.`];
    case "NotEvaluated":
      return ["Kerf's search goes on from pass to pass, until it has examined every node."];
    case "Paused":
      return [
        `Take ${reason.concern} out of ${ANNOTATION.pause} on NodePool ${reason.pool}, or out of poolDefaults in the config.`,
      ];
    case "RepairAfter":
      return [
        `Run kubectl annotate node ${node} ${ANNOTATION.repair}=now to repair it at once, or =off to keep it. ${ANNOTATION.repairAfter} on ${pool} sets the time.`,
      ];
    case "RepairBreaker":
      return [
        `Look for a cause that these nodes share. If the fault is their own, run kubectl annotate node ${node} ${ANNOTATION.repair}=now for each, or raise ${ANNOTATION.repairBreaker} on ${pool}.`,
      ];
    case "Outage":
      return [
        `Look for a cause that these nodes share. If the fault is their own, run kubectl annotate node ${node} ${ANNOTATION.repair}=now for each.`,
      ];
    case "Invalid":
      return [`Correct ${reason.problem.field} in ${reason.object} ${reason.key}.`];
    case "ZonalShift":
      return [
        `It ends with the shift, which Application Recovery Controller can cancel. kubectl delete node ${node} still drains it.`,
      ];
    case "Lifeboat":
      return ["Restore Kerf's access to Kafka; /readyz says why it fails. Kerf then returns by itself."];
    case "StaleView":
      return [`Restore Kerf's access to ${reason.source ?? "its log"}; /readyz says what it cannot reach.`];
    case "KarpenterRunning":
      return ["Scale Karpenter to zero. Kerf takes over once its pods are gone and its Lease has run out."];
    case "NoInstanceType":
      return [
        "Change what the pod asks for, or widen a NodePool's requirements or limits so that it can hold the pod.",
      ];
    case "LaunchesDidNotHelp":
      return ["See the scheduler's Events on the pod: it refuses the new nodes for a reason that Kerf does not model."];
    default:
      return [];
  }
}
