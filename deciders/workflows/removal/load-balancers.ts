/**
 * When a node that is being removed leaves its load balancers. With `externalTrafficPolicy: Local` a pod gets traffic
 * only through its own node, so the node stays in them for as long as one of its pods must stay.
 */
import { refOf } from "../../../schemas/commands/common.ts";
import { actionKey, type Action } from "../../../schemas/commands/index.ts";
import type { Node } from "../../../schemas/objects/node.ts";
import type { Hold } from "../../../schemas/reasons/holds.ts";
import { SECOND } from "../../../schemas/values/time.ts";
import { EXCLUDED_BY, LABEL } from "../../../schemas/well-known.ts";
import { failureOf } from "../../core/attempts.ts";
import type { View } from "../../core/view.ts";
import type { WorkflowContext } from "../context.ts";
import type { DrainProgress } from "../drain/index.ts";

/** Time for load balancers to hear of the label, before the instance goes. */
const NOTICE_MS = 5 * SECOND;

export const disruptedMark = (node: Node, { serving }: { serving: boolean }): Action => ({
  type: "MarkNode",
  node: refOf(node),
  mark: "disrupted",
  sweep: true,
  serving: serving || undefined,
});

/** Takes the node out once all its pods may go, and puts it back if one is held after all. Gives why that fails. */
export function steerTraffic(context: WorkflowContext, node: Node, { hold, allGo }: DrainProgress): Hold | undefined {
  const label = node.labels[LABEL.excludeFromLoadBalancers];
  const isHeld = hold !== undefined && hold.kind !== "Draining" && hold.kind !== "VolumesAttached";
  const isAsWanted = allGo ? label !== undefined : !isHeld || label !== EXCLUDED_BY;
  if (isAsWanted) return undefined;
  const marking = disruptedMark(node, { serving: !allGo });
  context.outbox.want(marking);
  return failureOf(context, marking);
}

export function hasLeftBalancers(view: View, node: Node): boolean {
  if (node.labels[LABEL.excludeFromLoadBalancers] === undefined) return false;
  const marking = view.state.attempts.get(actionKey(disruptedMark(node, { serving: false })));
  return !marking || (marking.outcome !== undefined && view.reached(marking.outcome.atMs + NOTICE_MS));
}
