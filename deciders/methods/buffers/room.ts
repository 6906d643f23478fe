/** The hosts that chunks can be on, once every real pod has its place. */
import type { Host } from "../../../projections/model/host.ts";
import { keyOf } from "../../../schemas/objects/common.ts";
import { isTerminating, isWorkload, type Pod } from "../../../schemas/objects/pod.ts";
import { LABEL } from "../../../schemas/well-known.ts";
import type { Context } from "../../core/context.ts";
import { availableHostsOf } from "../../scheduling/available-hosts.ts";
import { filledWith, hostOfOffer } from "../../scheduling/host.ts";

export interface Room {
  host: Host;
  /** What its seats are recorded under. Absent for a node that provisioning has only just planned. */
  seat?: string;
  isRunning: boolean;
  /** Only a buffer would keep it. */
  isSpare: boolean;
  /** A repack will remove it. */
  isLeaving: boolean;
}

/** Nodes that run first, then those that boot, then those that are planned. Closed ones are there for their pods. */
export function roomsOf(context: Context): Room[] {
  const { state, ledger } = context;
  const { placed = new Map<Pod, Host>(), launches = [], unplaced = [] } = ledger.provisioned.plan ?? {};
  const fill = filledWith(placed);
  const demand = [...placed.keys(), ...launches.flatMap(({ pods }) => pods), ...unplaced.map(({ pod }) => pod)];
  const leaving = new Set(Array.from(ledger.leaving, ({ subject }) => subject.name));
  const available = availableHostsOf(context, new Map(demand.map((pod) => [keyOf(pod), pod])));
  const existing = available.map(({ host: given, claim, openSinceMs }): Room => {
    const host = fill(given);
    const isStatic = state.pools.get(host.labels[LABEL.nodePool] ?? "")?.replicas !== undefined;
    const isUsed = host.pods.some((pod) => isWorkload(pod) && !isTerminating(pod));
    return {
      host,
      seat: claim ?? host.id,
      isRunning: openSinceMs !== undefined,
      isSpare: claim !== undefined && !isStatic && !isUsed,
      isLeaving: leaving.has(host.id),
    };
  });
  const planned = launches.map(({ pool, offer, labels, pods }, at): Room => {
    const host = { ...hostOfOffer(`planned node ${at}`, offer, pool.template.taints, labels), pods };
    return { host, isRunning: false, isSpare: false, isLeaving: false };
  });
  return [...existing, ...planned];
}
