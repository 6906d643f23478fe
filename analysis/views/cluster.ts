import { pricesAreEstimated, unpricedCountOf } from "../../projections/cost.ts";
import { machinesOf } from "../../projections/machines.ts";
import { pendingPodsOf, podCountOf } from "../../projections/pod-counts.ts";
import type { State } from "../../projections/state.ts";
import { usageOf } from "../../projections/usage.ts";
import { wasteByBlocker } from "../../projections/waste.ts";
import type {
  AlertView,
  ClusterView,
  PendingPodView,
  RunningView,
  Span,
  SurgeView,
} from "../../schemas/api/cluster.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { describeVerdict, STEP_WORDS } from "../../schemas/reasons/wording.ts";
import { toDollars, toMicros } from "../../schemas/values/scalars.ts";
import { formatTime } from "../../schemas/values/time.ts";
import { isAlert, type RecordedVerdict } from "../../schemas/verdicts.ts";
import { billView } from "../bill.ts";
import { groupBy } from "../groups.ts";
import { optionalTime } from "../time.ts";
import { blockersOf, verdictOn } from "./blockers.ts";
import { totalsOf } from "./fullness.ts";
import { poolsOf } from "./map.ts";
import { buffersOf, markerOf } from "./marks.ts";

const PENDING_LISTED = 200;
const ALERTS_LISTED = 200;

function pendingViews(state: State, pods: readonly Pod[]): PendingPodView[] {
  const judged = pods.map((pod) => {
    const verdict = verdictOn(state, { kind: "Pod", name: keyOf(pod) });
    const isServed = !verdict || (["Provisioning", "FitsNode"].includes(verdict.reason.kind) && !isAlert(verdict));
    return { pod, verdict, stuck: !isServed };
  });
  return judged
    .sort((a, b) => Number(b.stuck) - Number(a.stuck))
    .slice(0, PENDING_LISTED)
    .map(({ pod, verdict, stuck }) => ({
      name: keyOf(pod),
      since: optionalTime(pod.createdAtMs),
      reason: verdict?.reason.kind ?? "NotEvaluated",
      message: verdict ? describeVerdict(verdict, state.nowMs) : "The scheduler has not given up on it.",
      stuck,
    }));
}

/** One cause can stop thousands of pods, which must not crowd out a node or a pool. */
const alertViews = (alerts: readonly RecordedVerdict[], nowMs: number): AlertView[] =>
  alerts
    .toSorted((a, b) => Number(a.subject.kind === "Pod") - Number(b.subject.kind === "Pod"))
    .slice(0, ALERTS_LISTED)
    .map(({ subject, verdict }) => ({
      ...subject,
      reason: verdict.reason.kind,
      message: describeVerdict(verdict, nowMs),
    }));

function runningOf(state: State): RunningView[] {
  const byCommand = groupBy(state.removals.values(), ({ id, plan }) => plan ?? id);
  const removing = Array.from(byCommand, ([commandId, removals]) => ({
    commandId,
    reason: removals[0].reason.kind,
    since: formatTime(removals[0].startedAtMs),
    step: STEP_WORDS[removals[0].step],
    nodes: removals.map(({ node, claim, instanceId }) => node ?? claim ?? instanceId),
  }));
  const preparing = state.plans
    .values()
    .filter(({ id }) => !byCommand.has(id))
    .map(({ id, remove, movedAtMs, started }) => ({
      commandId: id,
      reason: remove[0]?.reason.kind ?? "Underutilized",
      since: formatTime(movedAtMs),
      step: started.length === 0 ? "Preparing" : "Between waves",
      nodes: remove.map(({ node }) => node),
    }));
  return [...removing, ...preparing];
}

const surgesOf = ({ surges, pods }: State): SurgeView[] =>
  surges
    .values()
    .filter(({ stage }) => stage === "released" || stage === "returned")
    .sort((a, b) => a.sinceMs - b.sinceMs)
    .map(({ pod, stage, sinceMs }) => ({
      pod,
      node: pods.get(pod)?.status.nodeName,
      since: formatTime(sinceMs),
      undoing: stage === "returned",
    }));

/** A cluster by the verdicts that its state holds. It searches for nothing, so its cost is linear in the cluster. */
export function clusterView(state: State, span: Span, recorded: boolean): ClusterView {
  const machines = machinesOf(state);
  const [underuse, buffers, surges] = [wasteByBlocker(state), buffersOf(state), surgesOf(state)];
  const pending = pendingPodsOf(state);
  const alerts = state.verdicts.values().filter(({ verdict }) => isAlert(verdict));
  const usage = usageOf(state);
  return {
    cluster: state.cluster,
    at: formatTime(state.nowMs),
    seq: state.seq,
    span,
    recorded,
    mode: state.facts.writer?.mode,
    lost: state.lost.values().map(({ source, sinceMs, cause }) => ({ source, since: formatTime(sinceMs), cause })),
    ...totalsOf(usage),
    bill: billView(state),
    pricesEstimated: pricesAreEstimated(state),
    unpricedNodes: unpricedCountOf(state),
    wastePerHour: toDollars(underuse.reduce((sum, { perHour }) => sum + toMicros(perHour), 0)),
    nodeCount: usage.nodes,
    podCount: podCountOf(state),
    pools: poolsOf(state, machines, markerOf(state, buffers, surges)),
    blockers: blockersOf(state, machines, underuse),
    alertCount: alerts.length,
    alerts: alertViews(alerts, state.nowMs),
    pendingPodCount: pending.length,
    pendingPods: pendingViews(state, pending),
    ...(state.buffers.size > 0 && { buffers }),
    running: runningOf(state),
    surges,
  };
}
