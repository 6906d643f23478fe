import { FURTHEST_BEHIND_MS } from "../projections/absence.ts";
import { sourcesOf } from "../projections/fold.ts";
import type { Machine } from "../projections/machines.ts";
import { isManaging, rejectedKey, type State } from "../projections/state.ts";
import { keyOf } from "../schemas/objects/common.ts";
import { isEc2Class } from "../schemas/objects/node-pool.ts";
import { isReady } from "../schemas/objects/node.ts";
import type { Rejected } from "../schemas/observations.ts";
import type { Hold } from "../schemas/reasons/holds.ts";
import { formatDuration, MINUTE } from "../schemas/values/time.ts";
import { KARPENTER_LEASE, LABEL } from "../schemas/well-known.ts";

export type HoldOf<Kind extends Hold["kind"]> = Extract<Hold, { kind: Kind }>;

const LISTED_WITHIN_MS = 3 * MINUTE;

/** Why the state may not show the cluster as it is. */
export function staleness({ facts, lost }: State): HoldOf<"StaleView"> | undefined {
  const needed = facts.writer ? sourcesOf(facts.writer) : [];
  const gap = lost.values().find(({ source }) => needed.includes(source));
  if (gap) return { kind: "StaleView", source: gap.source, cause: gap.cause };
  if (facts.behindMs <= FURTHEST_BEHIND_MS) return undefined;
  return { kind: "StaleView", cause: `the log is ${formatDuration(facts.behindMs)} behind` };
}

/** Two controllers must never act on one cluster. Advice can be given beside Karpenter. */
export function liveKarpenter(state: State): HoldOf<"KarpenterRunning"> | undefined {
  if (!isManaging(state)) return undefined;
  const [namespace] = state.facts.karpenterLeases;
  if (namespace !== undefined)
    return { kind: "KarpenterRunning", evidence: "Lease", name: `${namespace}/${KARPENTER_LEASE}` };
  // In the pods' own order, which a keyframe keeps.
  const pod =
    state.karpenterPods.size > 0
      ? state.pods
          .values()
          .map(keyOf)
          .find((key) => state.karpenterPods.has(key))
      : undefined;
  return pod === undefined ? undefined : { kind: "KarpenterRunning", evidence: "Pod", name: pod };
}

export const invalid = ({ kind, key, problem }: Rejected): HoldOf<"Invalid"> => ({
  kind: "Invalid",
  object: kind,
  key,
  problem,
});

/** An object that bears on this machine and could not be read. It might be a pod that runs there. */
export function unreadablePart({ rejected }: State, { node, claim, twin }: Machine): HoldOf<"Invalid"> | undefined {
  if (node && twin) {
    return invalid({
      kind: "Node",
      key: node.name,
      problem: { field: "spec.providerID", message: `Node ${twin.name} has the same one` },
    });
  }
  if (rejected.size === 0) return undefined;
  const nodeName = node?.name ?? claim?.nodeName;
  const found =
    rejected.in(nodeName)[0] ??
    rejected.get(rejectedKey("Node", nodeName ?? "")) ??
    rejected.get(rejectedKey("NodeClaim", claim?.name ?? ""));
  return found && invalid(found);
}

/** Why a machine is not Kerf's to touch, even when a user deletes it. */
export function foreignness({ claim, node, pool, instance, removal }: Machine): HoldOf<"NotManaged"> | undefined {
  if (removal) return undefined;
  if (claim && !isEc2Class(claim.nodeClassRef)) {
    return {
      kind: "NotManaged",
      cause: "ForeignClass",
      name: `${claim.nodeClassRef.kind}.${claim.nodeClassRef.group}`,
    };
  }
  if (!claim && node && !instance?.owned && !(node.hasFinalizer && LABEL.nodeClass in node.labels)) {
    return { kind: "NotManaged", cause: "NoClaim" };
  }
  if (pool?.replicas !== undefined) return { kind: "NotManaged", cause: "StaticPool", name: pool.name };
  return undefined;
}

export const listedByMs = ({ claim }: Machine): number => (claim?.createdAtMs ?? 0) + LISTED_WITHIN_MS;

/** It runs, yet EC2 does not list it under this cluster's tags. Kerf could drain it, but never terminate it. */
function isUnlisted(state: State, machine: Machine): boolean {
  const { node, instanceId } = machine;
  const isOldEnough = listedByMs(machine) <= state.nowMs;
  return isManaging(state) && instanceId !== undefined && node !== undefined && isReady(node) && isOldEnough;
}

/** Why Kerf removes this machine only when a user asks it to. */
export function reasonToLeaveAlone(state: State, machine: Machine): HoldOf<"Invalid" | "NotManaged"> | undefined {
  const { claim, pool, poolName, instance } = machine;
  const unreadable = unreadablePart(state, machine);
  if (unreadable) return unreadable;
  const badPool = state.rejected.size > 0 && state.rejected.get(rejectedKey("NodePool", poolName ?? ""));
  if (badPool) return invalid(badPool);
  if (!claim) return { kind: "NotManaged", cause: "NoClaim" };
  if (!pool) return { kind: "NotManaged", cause: "PoolMissing", name: poolName };
  const isForeign = instance ? !instance.owned : isUnlisted(state, machine);
  return isForeign ? { kind: "NotManaged", cause: "ForeignInstance", name: machine.instanceId } : undefined;
}
