import { isTrue } from "../schemas/objects/common.ts";
import { instanceIdOf, type Instance } from "../schemas/objects/instance.ts";
import type { NodeClaim } from "../schemas/objects/node-claim.ts";
import type { NodePool } from "../schemas/objects/node-pool.ts";
import type { Node } from "../schemas/objects/node.ts";
import type { Pod } from "../schemas/objects/pod.ts";
import type { Removal } from "../schemas/removal.ts";
import type { Labels } from "../schemas/values/scalars.ts";
import type { Subject } from "../schemas/verdicts.ts";
import { LABEL } from "../schemas/well-known.ts";
import type { State } from "./state.ts";

/** A Node, its NodeClaim and its instance, joined by instance ID. Any of them may be missing, but never all. */
export interface Machine {
  /** What its verdict is filed under: the Node, else the NodeClaim, else the instance. */
  subject: Subject;
  node?: Node;
  claim?: NodeClaim;
  instanceId?: string;
  instance?: Instance;
  removal?: Removal;
  labels: Labels;
  poolName?: string;
  pool?: NodePool;
  /** Every pod bound to it, finished ones too. */
  pods: readonly Pod[];
}

function join(state: State, subject: Subject, instanceId: string | undefined, node?: Node, claim?: NodeClaim): Machine {
  const instance = instanceId === undefined ? undefined : state.instances.get(instanceId);
  const removal = instanceId === undefined ? undefined : state.removals.get(instanceId);
  const labels = node?.labels ?? claim?.labels ?? {};
  const poolName = claim?.labels[LABEL.nodePool] ?? labels[LABEL.nodePool] ?? instance?.nodePool;
  // Pods can outlive their Node object, and still run.
  const formerName = state.nodes.has(claim?.nodeName ?? "") ? undefined : claim?.nodeName;
  const pool = poolName === undefined ? undefined : state.pools.get(poolName);
  return {
    subject,
    node,
    claim,
    instanceId,
    instance,
    removal,
    labels,
    poolName,
    pool,
    pods: state.pods.in(node?.name ?? formerName),
  };
}

/** Nodes, then claims without a Node, then this cluster's instances with neither; each in the order first seen. */
export function machinesOf(state: State): Machine[] {
  const machines: Machine[] = [];
  for (const node of state.nodes.values()) {
    const id = instanceIdOf(node.providerId);
    machines.push(join(state, { kind: "Node", name: node.name }, id, node, state.claims.in(id)[0]));
  }
  for (const claim of state.claims.values()) {
    const id = instanceIdOf(claim.providerId);
    if (state.nodes.in(id).length === 0)
      machines.push(join(state, { kind: "NodeClaim", name: claim.name }, id, undefined, claim));
  }
  const running = state.instances.values().filter(({ owned, state }) => owned && state !== "terminated");
  for (const id of new Set([
    ...running.map(({ id }) => id),
    ...state.removals.values().map(({ instanceId }) => instanceId),
  ])) {
    if (state.nodes.in(id).length + state.claims.in(id).length === 0)
      machines.push(join(state, { kind: "Instance", name: id }, id));
  }
  return machines;
}

/** Undefined until it is initialized. Where no time is known, it is taken as just now. */
export function initializedAtMs(state: State, { claim, node }: Machine): number | undefined {
  if (!claim || !node) return undefined;
  if (!isTrue(claim.conditions, "Initialized") && node.labels[LABEL.initialized] !== "true") return undefined;
  const stamped = isTrue(claim.conditions, "Initialized") ? claim.conditions.Initialized?.sinceMs : undefined;
  return (
    stamped ??
    node.conditions.Ready?.sinceMs ??
    node.createdAtMs ??
    state.clocks.get(node.name)?.firstSeenAtMs ??
    state.nowMs
  );
}

export const isDeleting = ({ node, claim }: Machine): boolean =>
  (claim?.deletedAtMs ?? node?.deletedAtMs) !== undefined;

/** Whether its instance has been told to terminate, by anyone. */
export function isTerminated({ instance, removal, claim }: Machine): boolean {
  if (instance?.state === "shutting-down" || instance?.state === "terminated") return true;
  return (
    removal?.terminate?.result === "accepted" ||
    (claim !== undefined && isTrue(claim.conditions, "InstanceTerminating"))
  );
}
