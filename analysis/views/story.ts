import { machinesOf, type Machine } from "../../projections/machines.ts";
import type { Episode, WorkloadAccount } from "../../schemas/accounts.ts";
import type { LifeEvent, PodRow, Story } from "../../schemas/api/explanations.ts";
import { InputError } from "../../schemas/errors.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { isFinished, isWorkload, type Pod } from "../../schemas/objects/pod.ts";
import { formatTime } from "../../schemas/values/time.ts";
import type { Step, Topic } from "../explain/explanation.ts";
import { explain, type Explanation } from "../explain/index.ts";
import { firstSight } from "../explain/sightings.ts";
import type { Moment } from "../source.ts";
import { workloadsOf } from "../workloads.ts";
import { amountsOf, requestedOn } from "./fullness.ts";
import { NotFound } from "./not-found.ts";

const EVENTS_LISTED = 500;
const PODS_OF_EPISODE = 20;

const KINDS: Partial<Record<Topic, LifeEvent["kind"]>> = {
  launch: "launch",
  clock: "clock",
  health: "condition",
  interruption: "condition",
  verdict: "verdict",
  decision: "drain",
  deletion: "drain",
  eviction: "pod",
  termination: "drain",
  gone: "gone",
};
const OPENS_DECISION = /^\w+: (Provision|Disrupt|Repack) /;

const eventOf = ({ at, seq, topic, summary, commandId, outcome }: Step): LifeEvent => ({
  at,
  seq,
  kind: KINDS[topic] ?? "other",
  summary,
  commandId: OPENS_DECISION.test(summary) ? commandId : undefined,
  outcome: outcome?.summary,
});

function timelineOf({ history, clockMoves, launches }: Explanation, pods: readonly Pod[]): LifeEvent[] {
  const steps = history
    .filter(({ topic, outcome }) => topic !== "routine" || outcome?.result === "failed")
    .map(eventOf);
  // A plan that removes others is where its new nodes begin.
  if (launches.length > 0 && steps[0]?.commandId !== undefined) steps[0].kind = "launch";
  const told = new Set(steps.filter(({ kind }) => kind === "clock").map(({ seq }) => seq));
  const moves = clockMoves
    .filter(({ seq }) => !told.has(seq))
    .map(({ at, seq, pod, change }): LifeEvent => {
      const summary = `Pod ${pod} ${change === "left" ? "left" : "was bound"}, which reset its clock`;
      return { at, seq, kind: "clock", summary };
    });
  const movers = new Set(clockMoves.map(({ pod }) => pod));
  const others = pods.flatMap((pod): LifeEvent[] => {
    const { boundAtMs } = pod.status;
    if (boundAtMs === undefined || movers.has(keyOf(pod))) return [];
    return [{ at: formatTime(boundAtMs), kind: "pod", summary: `Pod ${keyOf(pod)} was bound` }];
  });
  return [...steps, ...moves, ...others].sort(
    (a, b) => Date.parse(a.at) - Date.parse(b.at) || (a.seq ?? 0) - (b.seq ?? 0),
  );
}

/** On a busy node the pods' comings and goings would crowd out its launch and its drain, so they give way first. */
function shortened(events: readonly LifeEvent[]): LifeEvent[] {
  let excess = events.length - EVENTS_LISTED;
  return events.filter(({ kind }) => (kind !== "pod" && kind !== "clock") || excess-- <= 0).slice(-EVENTS_LISTED);
}

const podsOf = ({ pods }: Machine): PodRow[] =>
  pods
    .filter((pod) => !isFinished(pod))
    .map((pod) => ({
      name: keyOf(pod),
      owner: pod.owner && `${pod.owner.kind} ${pod.owner.name}`,
      workload: workloadsOf(pod)[0],
      daemon: !isWorkload(pod),
      ready: pod.status.ready,
      doNotDisrupt: pod.doNotDisrupt !== undefined,
      ...amountsOf(pod.shape.requests),
    }))
    .sort((a, b) => Number(a.daemon) - Number(b.daemon) || b.cpuMillis - a.cpuMillis);

/** Until its Node was first seen, a machine could be found only by its claim or its instance. */
function withEarlierName(events: LifeEvent[], { machine, history }: Explanation): LifeEvent[] {
  const named = history.find(({ summary }) => summary === firstSight(machine?.node ?? ""));
  const knownAs = machine?.nodeClaim ?? machine?.instanceId;
  if (!named || knownAs === undefined) return events;
  return events.map((event) => (Date.parse(event.at) < Date.parse(named.at) ? { ...event, knownAs } : event));
}

function forPage(account: WorkloadAccount): WorkloadAccount {
  const newest = (episodes: readonly Episode[]) =>
    episodes.slice(-EVENTS_LISTED).map((each) => ({ ...each, pods: each.pods.slice(0, PODS_OF_EPISODE) }));
  const { pods, nodes, moves, waits, endings } = account;
  return {
    ...account,
    ...{ pods: pods.slice(0, EVENTS_LISTED), nodes: nodes.slice(0, EVENTS_LISTED) },
    ...{ moves: newest(moves), waits: newest(waits), endings: newest(endings) },
  };
}

/** An explanation, with what a page needs around it. */
export async function storyOf(moment: Moment, wanted: string, namespace?: string): Promise<Story> {
  const told = await explain(moment, wanted, { namespace }).catch((error: unknown) => {
    throw error instanceof InputError && error.message.startsWith("There is no ") ? new NotFound(error.message) : error;
  });
  const { kind, name, at, gone, verdict, reason, until, message, remedies, influences, pod } = told;
  const workload = told.workload && forPage(told.workload);
  const pool = told.pool && { ...told.pool, launches: told.pool.launches.slice(-EVENTS_LISTED) };
  const machine = gone
    ? undefined
    : machinesOf(moment.state).find(({ subject }) => subject.kind === kind && subject.name === name);
  const all = timelineOf(told, machine?.pods ?? []);
  const timeline = withEarlierName(shortened(all), told);
  const removal = machine?.removal;
  const removedBy = gone ? all.findLast((event) => event.kind === "drain" && event.commandId)?.commandId : undefined;
  return {
    ...{ kind, name, at, gone, verdict, reason, until, message, remedies, influences, workload, pod, pool },
    evidence: [
      ...told.notes,
      ...told.nodePools.map((pool) => `NodePool ${pool.name}: ${pool.message}`),
      ...told.launches.flatMap(({ why }) => why),
    ],
    commandId: removal?.plan ?? removal?.id ?? removedBy ?? told.plan?.commandId,
    machine: told.machine && {
      ...told.machine,
      allocatable: machine?.node && amountsOf(machine.node.allocatable),
      requested: machine && requestedOn(machine),
    },
    pods: machine ? podsOf(machine) : [],
    timeline,
    timelineOmitted: all.length - timeline.length,
    explanation: {
      ...told,
      ...{ workload, pool },
      history: told.history.slice(-EVENTS_LISTED),
      clockMoves: told.clockMoves.slice(-EVENTS_LISTED),
    },
  };
}
