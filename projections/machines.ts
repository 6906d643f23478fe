import type { PodClock } from "../schemas/clock.ts";
import { once } from "../schemas/memo.ts";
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
  clock?: PodClock;
  /** Another Node that has the same provider ID. */
  twin?: Node;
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
    clock: node && state.clocks.get(node.name),
    twin: node && twinOf(state, node, instanceId),
  };
}

const twinOf = ({ nodes }: State, node: Node, instanceId: string | undefined): Node | undefined =>
  nodes.in(instanceId).find((other) => other !== node);

function isCurrent(state: State, node: Node, machine: Machine): boolean {
  const { instanceId = "", poolName = "" } = machine;
  return (
    machine.pods === state.pods.in(node.name) &&
    machine.clock === state.clocks.get(node.name) &&
    machine.claim === state.claims.in(instanceId)[0] &&
    machine.instance === state.instances.get(instanceId) &&
    machine.removal === state.removals.get(instanceId) &&
    machine.pool === state.pools.get(poolName) &&
    machine.twin === twinOf(state, node, instanceId)
  );
}

const lastJoined = new WeakMap<Node, Machine>();
const instanceIdOfClaim = once(({ providerId }: NodeClaim) => instanceIdOf(providerId));

/** The same object for as long as none of its parts changes, so it can key a cache. */
function machineOfNode(state: State, node: Node): Machine {
  const last = lastJoined.get(node);
  if (last && isCurrent(state, node, last)) return last;
  const id = instanceIdOf(node.providerId);
  const machine = join(state, { kind: "Node", name: node.name }, id, node, state.claims.in(id)[0]);
  lastJoined.set(node, machine);
  return machine;
}

/** Nodes, then claims without a Node, then this cluster's instances with neither; each in the order first seen. */
export function machinesOf(state: State): Machine[] {
  const machines = state.nodes.values().map((node) => machineOfNode(state, node));
  for (const claim of state.claims.values()) {
    const id = instanceIdOfClaim(claim);
    if (state.nodes.in(id).length === 0)
      machines.push(join(state, { kind: "NodeClaim", name: claim.name }, id, undefined, claim));
  }
  const isAlone = (id: string) => state.nodes.in(id).length + state.claims.in(id).length === 0;
  const running = state.instances
    .values()
    .filter(({ id, owned, state }) => owned && state !== "terminated" && isAlone(id));
  const leaving = state.removals
    .values()
    .map(({ instanceId }) => instanceId)
    .filter(isAlone);
  for (const id of new Set([...running.map(({ id }) => id), ...leaving]))
    machines.push(join(state, { kind: "Instance", name: id }, id));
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
