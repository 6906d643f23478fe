import type { Host } from "../../../projections/model/host.ts";
import { avoidedZonesOf } from "../../../projections/zones.ts";
import { memo, once } from "../../../schemas/memo.ts";
import { keyOf } from "../../../schemas/objects/common.ts";
import type { NodePool } from "../../../schemas/objects/node-pool.ts";
import type { Pod } from "../../../schemas/objects/pod.ts";
import { MINUTE, SECOND } from "../../../schemas/values/time.ts";
import { keep, wait, type Verdict } from "../../../schemas/verdicts.ts";
import { LABEL } from "../../../schemas/well-known.ts";
import type { Context } from "../../core/context.ts";
import type { Sliced } from "../../core/sliced.ts";
import type { Rise } from "../../core/trend.ts";
import { leave, type Proposal, type Proposals } from "../../core/proposal.ts";
import type { View } from "../../core/view.ts";
import { podsInNeed } from "../../demand/index.ts";
import { isStillLearning, poolStandings } from "../../offers/standings.ts";
import { availableHostsOf, type AvailableHost } from "../../scheduling/available-hosts.ts";
import { taintRejection } from "../../scheduling/constraints/taints.ts";
import { filledWith } from "../../scheduling/host.ts";
import { planApart } from "../../scheduling/plan-apart.ts";
import type { PlanRequest, PodAssignment } from "../../scheduling/plan-types.ts";
import { planInSlices } from "../../scheduling/plan.ts";
import { layOutHosts } from "../../scheduling/projected-cluster.ts";
import { buysCapacity, spreadWishesOf } from "../../scheduling/spread-wish.ts";
import { plannedNodeOf } from "../planned-node.ts";
import { planAhead, risingPools, type Ahead } from "./ahead.ts";
import { heldByCohort, isBatchClosed, oneTrialEach } from "./batches.ts";
import { fitsOf } from "./no-fit.ts";
import { spreadShortfallsOf, type Patience } from "./spread.ts";
import { stalledUntil } from "./stalled.ts";

/** A node launched this lately comes up soon enough before one that is bought now to wait for it. */
const YOUNG_LAUNCH_MS = 15 * SECOND;
/** kube-scheduler retries a pod within seconds of a change that lets it fit. */
const SCHEDULER_AGREES_MS = 2 * MINUTE;

/** What the method has found so far. It goes into the ledger at the end. */
interface Findings {
  expected: Map<string, Pod[]>;
  withoutRoom: Set<string>;
  forecastHosts: Set<string>;
  plan?: PodAssignment;
}

/** Only a pod that is pending has a verdict, and not one that is still on a node being drained. */
function* judgePod({ state }: View, pod: Pod, verdict: Verdict): Proposals {
  const name = keyOf(pod);
  if (state.waiting.has(name)) yield leave({ kind: "Pod", name }, verdict);
}

function expect({ expected }: Findings, claim: string | undefined, pod: Pod): void {
  if (claim !== undefined) memo(expected, claim, () => []).push(pod);
}

/** Notes that a pod has a place, and gives its verdict. */
function notePlaced(view: View, findings: Findings, pod: Pod, available: AvailableHost): Verdict {
  const { host, claim, openSinceMs, awaited = [] } = available;
  if (openSinceMs === undefined || taintRejection(pod.shape, awaited)) {
    expect(findings, claim, pod);
    return wait({ kind: "Provisioning", claim: claim ?? host.id, instanceType: host.labels[LABEL.instanceType] });
  }
  findings.withoutRoom.delete(keyOf(pod));
  const { waiting, clocks } = view.state;
  const pendingSinceMs = waiting.get(keyOf(pod))?.sinceMs ?? Infinity;
  const roomSinceMs = Math.max(openSinceMs, clocks.get(host.id)?.lastPodEventAtMs ?? 0);
  // Where the scheduler disagrees, the pod must not keep an empty node for ever.
  const overdue = view.reached(Math.max(pendingSinceMs, roomSinceMs) + SCHEDULER_AGREES_MS);
  if (!overdue) expect(findings, claim, pod);
  return { verdict: overdue ? "keep" : "wait", reason: { kind: "FitsNode", node: host.id, overdue } };
}

/** The plan's launches, with what rising pools will need next. A spread's launches stay as they are. */
function lookAhead(
  context: Context,
  rising: ReadonlyMap<NodePool, Rise>,
  { hosts, pools }: Pick<PlanRequest, "hosts" | "pools">,
  { placed, launches, deferred }: PodAssignment,
): Ahead {
  const ahead: Ahead = { launches, early: new Set(), hosts: new Set() };
  if (rising.size === 0 || deferred.length > 0) return ahead;
  const filled = hosts.map(filledWith(placed));
  for (const offered of pools) {
    const rise = rising.get(offered.pool);
    const own = launches.filter(({ pool }) => pool === offered.pool);
    if (
      rise &&
      !spreadWishesOf(
        context.state,
        own.flatMap(({ pods }) => pods),
      ).some(buysCapacity)
    )
      planAhead(context, offered, rise, filled, ahead);
  }
  return ahead;
}

function* buy(context: Context, { launches, early }: Ahead): Proposals {
  if (launches.length === 0) return;
  const isHeld = heldByCohort(context);
  const ready = isBatchClosed(context, launches) ? launches.filter(({ pods }) => !pods.some(isHeld)) : [];
  const due = new Set(oneTrialEach(context.state, ready));
  for (const pod of launches.flatMap((launch) => (due.has(launch) ? [] : launch.pods)))
    yield* judgePod(context, pod, wait({ kind: "Batching" }));
  if (due.size > 0)
    yield {
      kind: "Launch",
      nodes: Array.from(due, (launch) => ({
        ...plannedNodeOf(context, launch),
        ...(early.has(launch) && { ahead: true as const }),
      })),
    };
}

/** The cheapest plan that puts no workload which asks to be spread in too few places. */
function* planFor(
  context: Context,
  request: Pick<PlanRequest, "pods" | "hosts" | "pools">,
  patience: Omit<Patience, "isYoung">,
): Sliced<PodAssignment> {
  const { state } = context;
  const steps = context.steps.left;
  function* plan(pods: readonly Pod[]) {
    const made = yield* planInSlices({ ...request, state, pods, steps });
    context.steps.spend(made.stepsUsed);
    return made;
  }
  const plain = yield* plan(request.pods);
  if (spreadWishesOf(state, request.pods).length === 0) return plain;
  // A drain acts on the first room that it is shown, even while the batch is open.
  if (!isBatchClosed(context, plain.launches) && !request.pods.some(patience.canWait)) return plain;
  const isYoung = once(
    ({ id }: Host) => !context.reached((state.launches.get(id)?.startedAtMs ?? -Infinity) + YOUNG_LAUNCH_MS),
  );
  const spread = spreadShortfallsOf(state, plain, request.hosts, { ...patience, isYoung });
  return yield* planApart(state, { pods: request.pods, ...spread, plain, plan });
}

/**
 * Finds room for the pods that need it, on nodes that run or boot, and buys the cheapest set for the rest. `patient` has
 * the keys of the pods whose drain would wait for a new node.
 */
export function* proposeProvisioning(context: Context, patient: ReadonlySet<string>): Proposals {
  const { state } = context;
  const standings = poolStandings(context);
  const findings: Findings = { expected: new Map(), withoutRoom: new Set(), forecastHosts: new Set() };
  const promise = (isComplete: boolean, homeless: readonly Pod[] = []): Proposal => ({
    kind: "Promise",
    provisioned: { ...findings, homeless: new Set(homeless), isComplete },
  });
  if (state.pools.values().some((pool) => isStillLearning(context, pool))) {
    // A plan made now could pass over the very pool that the pods belong in.
    for (const { pod: name } of state.waiting.values()) yield leave({ kind: "Pod", name }, wait({ kind: "Batching" }));
    yield promise(false);
    return;
  }
  for (const { name, obstacle } of standings)
    if (obstacle && obstacle.kind !== "Static")
      yield leave({ kind: "NodePool", name }, keep({ kind: "CannotLaunch", obstacle }));

  const demand = podsInNeed(context);
  for (const [key, pod] of demand) {
    findings.withoutRoom.add(key);
    const waiting = state.waiting.get(key);
    const untilMs = stalledUntil(context, waiting);
    if (!waiting || untilMs === undefined) continue;
    yield* judgePod(context, pod, wait({ kind: "LaunchesDidNotHelp", launches: waiting.launches, untilMs }, untilMs));
    demand.delete(key);
  }
  const rising = risingPools(context);
  if (demand.size + rising.size === 0) {
    yield promise(true);
    return;
  }

  yield* layOutHosts(context);
  const available = new Map(availableHostsOf(context, demand).map((each) => [each.host, each]));
  const pools = standings.flatMap(({ offering }) => offering?.() ?? []);
  const hosts = [...available.keys()];
  yield;
  const plan = yield* planFor(
    context,
    { pods: [...demand.values()], hosts, pools },
    {
      canWait: (pod) => patient.has(keyOf(pod)),
      isRunning: (host) => available.get(host)?.openSinceMs !== undefined,
    },
  );
  const ahead = lookAhead(context, rising, { hosts, pools }, plan);
  findings.forecastHosts = ahead.hosts;
  findings.plan = { ...plan, launches: [...ahead.launches] };
  for (const [pod, host] of plan.placed)
    yield* judgePod(context, pod, notePlaced(context, findings, pod, available.get(host) ?? { host }));
  const avoidedZones = avoidedZonesOf(state);
  const noFit = { kind: "NoInstanceType", ...(avoidedZones.length > 0 && { avoidedZones }) } as const;
  for (const unplaced of plan.unplaced)
    yield* judgePod(context, unplaced.pod, keep({ ...noFit, pools: fitsOf(unplaced, standings) }));
  for (const pod of plan.deferred) yield* judgePod(context, pod, wait({ kind: "Batching" }));
  yield promise(
    plan.deferred.length === 0,
    plan.unplaced.map(({ pod }) => pod),
  );
  yield* buy(context, ahead);
}
