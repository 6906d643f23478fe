import type { Machine } from "../../../projections/machines.ts";
import { workloadKeyOf } from "../../../projections/model/pod-index.ts";
import { refOf } from "../../../schemas/commands/common.ts";
import type { Action } from "../../../schemas/commands/index.ts";
import { keyOf } from "../../../schemas/objects/common.ts";
import type { NodeClaim } from "../../../schemas/objects/node-claim.ts";
import { isReady, type Node } from "../../../schemas/objects/node.ts";
import { hasTaint, tolerates } from "../../../schemas/values/taints.ts";
import { SECOND } from "../../../schemas/values/time.ts";
import { RESERVED_TAINT } from "../../../schemas/well-known.ts";
import type { Context } from "../../core/context.ts";
import { lackOf, NOT_READY_TAINT } from "../../core/startup.ts";
import type { WorkflowContext } from "../context.ts";
import { firstBindingsOn, wishesOn } from "./first-pods.ts";

/**
 * Left alone, kube-scheduler fills the first node to come up with whichever pods are first in its queue, and the rest no
 * longer fit the nodes bought for them. So a new node is kept closed until it is ready, and its pods are nominated for it
 * meanwhile.
 */

/** A Ready node opens after this long, since what it still lacks may need a pod that the taint keeps off. */
const RESERVED_WHILE_READY_MS = 10 * SECOND;
const RESERVED_AT_MOST_MS = 60 * SECOND;
const RESERVED_FOR_COHORT_MS = 20 * SECOND;
/** Launches that begin this close together are one cohort, since a burst of pods can be split between two batches. */
const ONE_COHORT_MS = 5 * SECOND;
const STEERED_FOR_MS = 90 * SECOND;

/** Whether a new node starts closed: only if pods compete for new nodes, and no DaemonSet that starts it is kept off. */
export function shouldReserve({ state, ledger }: Context, claim: NodeClaim): boolean {
  const own = ledger.expectedPods.get(claim.name)?.length ?? 0;
  if (own === 0 || own >= state.waiting.size) return false;
  return !state.daemonSets.values().some(({ shape: { tolerations } }) => {
    const startsNodes = [NOT_READY_TAINT, ...claim.startupTaints].some((taint) => tolerates(tolerations, taint));
    return startsNodes && !tolerates(tolerations, RESERVED_TAINT);
  });
}

/** Pods meant for nodes that are still closed crowd onto one that opens ahead of them, which upsets a tight packing. */
function isAheadOfCohort(context: Context, claim: NodeClaim): boolean {
  const { state } = context;
  const ownAtMs = state.launches.get(claim.name)?.startedAtMs ?? Infinity;
  const spreading = new Set(wishesOn(context, claim.name).map(({ pod }) => workloadKeyOf(pod)));
  const sharesSpread = (other: string) =>
    spreading.size > 0 && wishesOn(context, other).some(({ pod }) => spreading.has(workloadKeyOf(pod)));
  return state.launches.values().some(({ claim: name, startedAtMs, cancelled }) => {
    if (name === claim.name || cancelled || (Math.abs(startedAtMs - ownAtMs) > ONE_COHORT_MS && !sharesSpread(name)))
      return false;
    const other = state.claims.get(name);
    const node = state.nodes.get(other?.nodeName ?? "");
    return !other || !node || lackOf(node, other) !== undefined || firstBindingsOn(context, node, name).length > 0;
  });
}

function unnominatedFor({ state, ledger }: Context, node: Node, claim: NodeClaim): string[] {
  const pods = (ledger.expectedPods.get(claim.name) ?? []).filter(
    ({ status }) => status.nominatedNodeName !== node.name,
  );
  return pods.map(keyOf).filter((key) => state.waiting.has(key));
}

/**
 * The scheduler drops the nomination of a pod that it tried a moment before its node opened, and tries it again only
 * after the others. Until then its place must be kept.
 */
export function keepNominated(context: WorkflowContext, { node, claim }: Machine): void {
  if (!node || !claim || !context.ledger.expectedPods.has(claim.name) || hasTaint(node.taints, RESERVED_TAINT)) return;
  const isNew = isReady(node) && (node.createdAtMs ?? 0) + STEERED_FOR_MS > context.state.nowMs;
  const isContested = context.state.waiting.size > (context.ledger.expectedPods.get(claim.name)?.length ?? 0);
  const pods = isNew && isContested ? unnominatedFor(context, node, claim) : [];
  if (pods.length > 0) context.outbox.want({ type: "NominatePods", node: refOf(node), pods });
}

/** What a reserved node needs next: its pods nominated while it waits, its first pods bound, and to be opened once it is time. */
export function steeringOf(context: Context, node: Node, claim: NodeClaim): Action[] {
  const readyAtMs = isReady(node) ? node.conditions.Ready?.sinceMs : undefined;
  const dueAfter = (ms: number) =>
    Math.min((readyAtMs ?? Infinity) + ms, (node.createdAtMs ?? 0) + RESERVED_AT_MOST_MS);
  const isLacking = lackOf(node, claim) !== undefined;
  const bindings = isLacking ? [] : firstBindingsOn(context, node, claim.name);
  const isWaiting =
    (isLacking && !context.reached(dueAfter(RESERVED_WHILE_READY_MS))) ||
    ((bindings.length > 0 || isAheadOfCohort(context, claim)) && !context.reached(dueAfter(RESERVED_FOR_COHORT_MS)));
  const pods = unnominatedFor(context, node, claim);
  if (!isWaiting) return [{ type: "OpenNode", node: refOf(node), pods }];
  // Early, because a scheduler that sees a node open before it sees the nominations gives their room away.
  return pods.length > 0 ? [...bindings, { type: "NominatePods", node: refOf(node), pods }] : bindings;
}
