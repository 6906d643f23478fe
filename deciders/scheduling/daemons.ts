import type { State } from "../../projections/state.ts";
import { memo } from "../../schemas/memo.ts";
import { isDaemon, type Pod } from "../../schemas/objects/pod.ts";
import type { DaemonSet } from "../../schemas/objects/workloads.ts";
import { nodeAffinityRejection } from "./constraints/node-affinity.ts";
import { taintRejection } from "./constraints/taints.ts";
import type { Host } from "./host.ts";
import { Placement } from "./placement.ts";

const due = new WeakMap<readonly Pod[], WeakMap<Host, readonly Pod[]>>();
const standIns = new WeakMap<readonly DaemonSet[], readonly Pod[]>();

/** For each DaemonSet, a pod of its name that stands for the one it will make on any node. */
export function daemonPodsOf(state: State): readonly Pod[] {
  const daemonSets = state.daemonSets.values();
  return memo(standIns, daemonSets, () =>
    daemonSets.map((daemonSet): Pod => ({
      ...daemonSet,
      owner: { kind: "DaemonSet", name: daemonSet.name },
      status: { phase: "Pending", ready: false },
    })),
  );
}

/** The DaemonSet pods that belong on this host and have not landed. */
export const daemonsDue = (state: State, host: Host): readonly Pod[] =>
  memo(
    memo(due, daemonPodsOf(state), () => new WeakMap()),
    host,
    () => findDue(state, host),
  );

function findDue(state: State, host: Host): Pod[] {
  const landed = host.pods.filter(isDaemon);
  return daemonPodsOf(state).filter(
    ({ namespace, name, shape }) =>
      !landed.some((pod) => pod.owner?.name === name && pod.namespace === namespace) &&
      !taintRejection(shape, host.taints) &&
      !nodeAffinityRejection(shape, host),
  );
}

/** The hosts with their pods, and on those that are open the DaemonSet pods that are still to land. */
export function placementWithDaemons(state: State, hosts: readonly Host[]): Placement {
  const placement = new Placement(state, hosts);
  for (const host of hosts)
    if (!host.closed) for (const daemon of daemonsDue(state, host)) placement.place(daemon, host);
  return placement;
}
