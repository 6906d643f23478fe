import type { NodeClaim } from "../../schemas/objects/node-claim.ts";
import { isReady, type Node } from "../../schemas/objects/node.ts";
import { amountOf } from "../../schemas/values/resources.ts";
import { formatTaint, hasTaint, type Taint } from "../../schemas/values/taints.ts";
import { RESERVED_TAINT, UNREGISTERED_TAINT } from "../../schemas/well-known.ts";

export const NOT_READY_TAINT: Taint = { key: "node.kubernetes.io/not-ready", effect: "NoSchedule" };

const TRANSIENT_KEYS = [
  NOT_READY_TAINT.key,
  "node.kubernetes.io/unreachable",
  "node.cloudprovider.kubernetes.io/uninitialized",
  UNREGISTERED_TAINT.key,
  RESERVED_TAINT.key,
];

/** Whether a taint is one that a starting node has only for a while. */
export function isPassing(taint: Taint, { startupTaints }: NodeClaim): boolean {
  return (
    TRANSIENT_KEYS.includes(taint.key) || taint.key.startsWith("readiness.k8s.io/") || hasTaint(startupTaints, taint)
  );
}

function lackToJoin(node: Node, claim: NodeClaim): string | undefined {
  if (!isReady(node)) return "its Node to be Ready";
  const taint = node.taints.find((held) => held.key !== RESERVED_TAINT.key && isPassing(held, claim));
  return taint && `the taint ${formatTaint(taint)} to be removed`;
}

/** A requested resource that a node does not report, where it lacks nothing else. Other pods can run there. */
export function missingDeviceOf(node: Node, claim: NodeClaim): string | undefined {
  if (lackToJoin(node, claim) !== undefined) return undefined;
  return Object.entries(claim.requests).find(
    ([name, amount]) => amount > 0 && amountOf(node.allocatable, name) === 0,
  )?.[0];
}

/** What a registered node lacks before it can run its pods, Kerf's own reservation aside. */
export function lackOf(node: Node, claim: NodeClaim): string | undefined {
  const device = missingDeviceOf(node, claim);
  return device === undefined ? lackToJoin(node, claim) : `its Node to report ${device}`;
}
