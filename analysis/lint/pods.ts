import { offersOf } from "../../deciders/offers/index.ts";
import { nodeAffinityRejection } from "../../deciders/scheduling/constraints/node-affinity.ts";
import { taintRejection } from "../../deciders/scheduling/constraints/taints.ts";
import { hostOfOffer } from "../../deciders/scheduling/host.ts";
import { machinesOf } from "../../projections/machines.ts";
import { movesByOwner } from "../../projections/moves.ts";
import type { State } from "../../projections/state.ts";
import { isResetting, resetterOf } from "../../projections/waste.ts";
import type { NodePool } from "../../schemas/objects/node-pool.ts";
import { isDaemon, type Pod } from "../../schemas/objects/pod.ts";
import { tolerates } from "../../schemas/values/taints.ts";
import { formatDuration } from "../../schemas/values/time.ts";
import { ANNOTATION, DISRUPTED_TAINT, LABEL } from "../../schemas/well-known.ts";
import { podSpecPath, type Found, type Workload } from "./workloads.ts";

/** A CronJob, with the usual time from one run to the next. */
export interface Scheduled extends Workload {
  everyMs: number;
}

function canLandIn(state: State, { shape }: Pod, pool: NodePool): boolean {
  const found = offersOf(state, pool);
  if (!("offers" in found) || taintRejection(shape, pool.template.taints)) return false;
  return found.offers.some((offer) => !nodeAffinityRejection(shape, hostOfOffer("", offer, [])));
}

/** Of a workload other than a CronJob there is no field that says how often it runs. */
function resets(owner: string, everyMs: number, pool: NodePool, afterMs: number): Found {
  const isScheduled = owner.startsWith("CronJob ");
  return {
    rule: "ClockResets",
    object: isScheduled ? owner : `NodePool ${pool.name}`,
    field: isScheduled ? "spec.schedule" : "spec.disruption.consolidateAfter",
    message: `${isScheduled ? "It runs" : `Pods of ${owner} land`} every ${formatDuration(everyMs)}, and consolidateAfter is ${formatDuration(afterMs)} in NodePool ${pool.name}. Each pod restarts its node's clock, and kube-scheduler prefers the emptiest node, which may then never go.`,
    fix: `Set consolidateAfter below ${formatDuration(everyMs)}, keep its pods on nodes that stay anyway, or under Kerf annotate them with ${ANNOTATION.resetsClock}: "false".`,
  };
}

/** From the schedules where the source has CronJobs, and from the pods that were seen to land. */
export function* lintClocks(state: State, cronJobs: readonly Scheduled[]): Generator<Found, void, undefined> {
  const machines = machinesOf(state);
  for (const pool of state.pools.values()) {
    const afterMs = pool.consolidateAfter;
    if (typeof afterMs !== "number" || afterMs === 0) continue;
    const named = new Set<string>();
    for (const { name, pod, everyMs } of cronJobs) {
      named.add(name);
      if (everyMs < afterMs && pod.resetsClock !== false && canLandIn(state, pod, pool))
        yield resets(name, everyMs, pool, afterMs);
    }
    const own = machines.filter((each) => each.pool === pool);
    // The runs of a Job may land on a different node each time.
    const runs = own
      .flatMap(({ subject }) => state.clocks.get(subject.name)?.moves ?? [])
      .filter(({ owner }) => owner?.kind === "Job")
      .sort((a, b) => a.atMs - b.atMs);
    const frequent = movesByOwner(runs).filter((each) => isResetting(each, afterMs, state.nowMs));
    for (const { owner, everyMs } of [...frequent, ...own.flatMap((each) => resetterOf(state, each, afterMs) ?? [])]) {
      if (everyMs === undefined || named.has(owner)) continue;
      named.add(owner);
      yield resets(owner, everyMs, pool, afterMs);
    }
  }
}

export function* lintWorkload(state: State, workload: Workload): Generator<Found, void, undefined> {
  const { name: object, pod, nodes } = workload;
  const path = podSpecPath(workload);
  const annotation = `${path}metadata.annotations[${ANNOTATION.doNotDisrupt}]`;
  const poolNames = new Set(Array.from(nodes, (name) => state.nodes.get(name)?.labels[LABEL.nodePool]));
  const pools = state.pools.values().filter(({ name }) => poolNames.has(name));
  if (isDaemon(pod)) {
    const message = "It protects every node that runs this DaemonSet, so none is ever consolidated, even when empty.";
    if (pod.doNotDisrupt === true)
      yield { rule: "ProtectedDaemonSet", object, field: annotation, message, fix: "Remove it." };
    return;
  }
  const isEndless = pod.doNotDisrupt === true && pod.owner !== undefined && pod.owner.kind !== "Job";
  for (const { name, template } of pools) {
    const { expireAfter, terminationGracePeriodMs: graceMs } = template;
    if (isEndless && typeof expireAfter === "number" && graceMs === undefined)
      yield {
        rule: "ExpiryBlocked",
        object,
        field: annotation,
        message: `Its pods never end by themselves, and NodePool ${name} has no terminationGracePeriod, so their nodes outlive expireAfter (${formatDuration(expireAfter)}) for good.`,
        fix: "Give the annotation a duration, use a PDB in its place, or set terminationGracePeriod in the NodePool.",
      };
    if (graceMs !== undefined && pod.shape.gracePeriodMs > graceMs)
      yield {
        rule: "GracePeriodCut",
        object,
        field: `${path}spec.terminationGracePeriodSeconds`,
        message: `Its pods ask for ${formatDuration(pod.shape.gracePeriodMs)}, and NodePool ${name} ends a drain after ${formatDuration(graceMs)}. They are deleted as soon as one begins, past any PDB, and get no more than that.`,
        fix: "Lower it, or raise the NodePool's terminationGracePeriod.",
      };
  }
  if (pools.length > 0 && tolerates(pod.shape.tolerations, DISRUPTED_TAINT))
    yield {
      rule: "ToleratesDisruption",
      object,
      field: `${path}spec.tolerations`,
      message: `Its pods tolerate ${DISRUPTED_TAINT.key}, so they can come straight back to a node that is being drained. Kerf does not consolidate their nodes, and Karpenter terminates those under them.`,
      fix: "Name the taints that they need to tolerate.",
    };
}
