import type { Host } from "../../../projections/model/host.ts";
import { once } from "../../../schemas/memo.ts";
import { keyOf } from "../../../schemas/objects/common.ts";
import type { Pod } from "../../../schemas/objects/pod.ts";
import { MINUTE, SECOND } from "../../../schemas/values/time.ts";
import { keep, wait, type Verdict } from "../../../schemas/verdicts.ts";
import { LABEL } from "../../../schemas/well-known.ts";
import { demandOf } from "../../demand/index.ts";
import { isStillLearning, type PoolStanding } from "../../offers/standings.ts";
import type { Pass } from "../../pass.ts";
import { availableHostsOf, type AvailableHost } from "../../scheduling/available-hosts.ts";
import { planApart } from "../../scheduling/plan-apart.ts";
import type { PlanRequest, PodAssignment, Unplaced } from "../../scheduling/plan-types.ts";
import { planPods } from "../../scheduling/plan.ts";
import { spreadWishesOf } from "../../scheduling/spread-wish.ts";
import { plannedNodeOf } from "../planned-node.ts";
import { heldByCohort, isBatchClosed, oneTrialEach } from "./batches.ts";
import { spreadShortfallsOf } from "./spread.ts";
import { stalledUntil } from "./stalled.ts";

/** A node launched this lately comes up soon enough before one that is bought now to wait for it. */
const YOUNG_LAUNCH_MS = 15 * SECOND;
/** kube-scheduler retries a pod within seconds of a change that lets it fit. */
const SCHEDULER_AGREES_MS = 2 * MINUTE;

/** Only a pod that is pending has a verdict, and not one that is still on a node being drained. */
function judgePod(pass: Pass, pod: Pod, verdict: Verdict): void {
  const name = keyOf(pod);
  if (pass.state.waiting.has(name)) pass.judge({ kind: "Pod", name }, verdict);
}

function expect(pass: Pass, claim: string | undefined, pod: Pod): void {
  if (claim === undefined) return;
  const pods = pass.expectedPods.get(claim) ?? [];
  pods.push(pod);
  pass.expectedPods.set(claim, pods);
}

function notePlaced(pass: Pass, pod: Pod, { host, claim, openSinceMs }: AvailableHost): void {
  if (openSinceMs === undefined) {
    expect(pass, claim, pod);
    return judgePod(
      pass,
      pod,
      wait({ kind: "Provisioning", claim: claim ?? host.id, instanceType: host.labels[LABEL.instanceType] }),
    );
  }
  pass.withoutRoom.delete(keyOf(pod));
  const { waiting, clocks } = pass.state;
  const pendingSinceMs = waiting.get(keyOf(pod))?.sinceMs ?? Infinity;
  const roomSinceMs = Math.max(openSinceMs, clocks.get(host.id)?.lastPodEventAtMs ?? 0);
  // Where the scheduler disagrees, the pod must not keep an empty node for ever.
  const overdue = pass.reached(Math.max(pendingSinceMs, roomSinceMs) + SCHEDULER_AGREES_MS);
  if (!overdue) expect(pass, claim, pod);
  judgePod(pass, pod, { verdict: overdue ? "keep" : "wait", reason: { kind: "FitsNode", node: host.id, overdue } });
}

function noFit({ pod, pools: rejections }: Unplaced, standings: readonly PoolStanding[]): Verdict {
  const pools = standings.map(({ name: pool, obstacle, obstacleFor }) => {
    const rejection = rejections.find((other) => other.pool === pool)?.rejection;
    const resting = rejection?.kind === "UntoleratedTaint" ? undefined : obstacleFor?.(pod);
    return resting ? { pool, obstacle: resting } : { pool, obstacle, rejection };
  });
  return keep({ kind: "NoInstanceType", pools });
}

function buy(pass: Pass, { launches }: PodAssignment): void {
  if (launches.length === 0) return;
  const isHeld = heldByCohort(pass);
  const ready = isBatchClosed(pass, launches) ? launches.filter(({ pods }) => !pods.some(isHeld)) : [];
  const due = new Set(oneTrialEach(pass.state, ready));
  for (const pod of launches.flatMap((launch) => (due.has(launch) ? [] : launch.pods)))
    judgePod(pass, pod, wait({ kind: "Batching" }));
  if (due.size === 0) return;
  const planned = Array.from(due, (launch) => {
    const node = plannedNodeOf(pass, launch);
    for (const pod of launch.pods)
      judgePod(pass, pod, wait({ kind: "Provisioning", claim: node.claim, instanceType: node.offer.instanceType }));
    return node;
  });
  pass.commands.push({ type: "Provision", launch: planned });
}

/** The cheapest plan that puts no workload which asks to be spread in too few places. */
function planFor(pass: Pass, request: Pick<PlanRequest, "pods" | "hosts" | "pools">): PodAssignment {
  const { state, stepsLeft: steps } = pass;
  const plan = (pods: readonly Pod[]) => {
    const made = planPods({ ...request, state, pods, steps });
    pass.stepsLeft -= made.stepsUsed;
    return made;
  };
  const plain = plan(request.pods);
  if (spreadWishesOf(request.pods).length === 0 || !isBatchClosed(pass, plain.launches)) return plain;
  const isYoung = once(
    ({ id }: Host) => !pass.reached((state.launches.get(id)?.startedAtMs ?? -Infinity) + YOUNG_LAUNCH_MS),
  );
  return planApart(state, { pods: request.pods, ...spreadShortfallsOf(plain, request.hosts, isYoung), plain, plan });
}

/** Finds room for the pods that need it, on nodes that run or boot, and buys the cheapest set for the rest. */
export function decideProvisioning(pass: Pass, standings: readonly PoolStanding[]): void {
  const { state } = pass;
  if (state.pools.values().some((pool) => isStillLearning(pass, pool))) {
    // A plan made now could pass over the very pool that the pods belong in.
    for (const { pod: name } of state.waiting.values()) pass.judge({ kind: "Pod", name }, wait({ kind: "Batching" }));
    pass.hasPlannedAll = false;
    return;
  }
  for (const { name, obstacle } of standings)
    if (obstacle) pass.judge({ kind: "NodePool", name }, keep({ kind: "CannotLaunch", obstacle }));

  const demand = demandOf(pass);
  for (const [key, pod] of demand) {
    pass.withoutRoom.add(key);
    const waiting = state.waiting.get(key);
    const untilMs = stalledUntil(pass, waiting);
    if (!waiting || untilMs === undefined) continue;
    judgePod(pass, pod, wait({ kind: "LaunchesDidNotHelp", launches: waiting.launches, untilMs }, untilMs));
    demand.delete(key);
  }
  if (demand.size === 0) return;

  const available = new Map(availableHostsOf(pass, demand).map((each) => [each.host, each]));
  const pools = standings.flatMap(({ offering }) => offering?.() ?? []);
  const plan = planFor(pass, { pods: [...demand.values()], hosts: [...available.keys()], pools });
  for (const { pod } of plan.unplaced) pass.homeless.add(pod);
  for (const [pod, host] of plan.placed) notePlaced(pass, pod, available.get(host) ?? { host });
  for (const unplaced of plan.unplaced) judgePod(pass, unplaced.pod, noFit(unplaced, standings));
  for (const pod of plan.deferred) judgePod(pass, pod, wait({ kind: "Batching" }));
  pass.hasPlannedAll = plan.deferred.length === 0;
  buy(pass, plan);
}
