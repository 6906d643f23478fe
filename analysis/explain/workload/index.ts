import { MoveKind, type Episode, type WorkloadAccount } from "../../../schemas/accounts.ts";
import { keyOf } from "../../../schemas/objects/common.ts";
import { counted, listed } from "../../../schemas/values/text.ts";
import { formatDuration, formatTimeNear, MINUTE, SECOND } from "../../../schemas/values/time.ts";
import type { WorkloadName } from "../../../schemas/workload-name.ts";
import { groupBy } from "../../groups.ts";
import { formatRate } from "../../money.ts";
import type { Moment } from "../../source.ts";
import { optionalTime } from "../../time.ts";
import { sum } from "../../waste/amounts.ts";
import { belongsTo } from "../../workloads.ts";
import { explanation, type Explanation } from "../explanation.ts";
import { influencesOnPods } from "../influences.ts";
import { judge } from "../judge.ts";
import { departuresOf, earlierDeparturesOf } from "./departures.ts";
import { episodesOf, type Incident } from "./episodes.ts";
import { heldBy } from "./holds.ts";
import { readLives, type Lives } from "./lives.ts";
import { presentOf } from "./present.ts";
import { waitsOf } from "./waits.ts";

/** Enough to see a pod's drain begin, and its successor become ready. */
const AROUND_DEPARTURE_MS = 30 * MINUTE;

const MOVERS = { kerf: "by Kerf", karpenter: "by Karpenter", ec2: "because of EC2", other: "because of others" };

const isMove = ({ kind }: Pick<Episode, "kind">): boolean => MoveKind.safeParse(kind).success;
const podsIn = (episodes: readonly Episode[]): number => sum(episodes.map(({ podCount }) => podCount));

function whereItIs({ podCount, pendingPodCount, nodes, costPerHour, unpricedPodCount }: WorkloadAccount): string {
  const bound = podCount - pendingPodCount;
  if (bound === 0) return `It has ${counted(podCount, "pending pod")}, and none on a node.`;
  const pending = pendingPodCount > 0 ? `, and ${pendingPodCount} pending` : "";
  const unpriced = unpricedPodCount > 0 ? `, without ${unpricedPodCount} whose node has no known price` : "";
  const cost =
    unpricedPodCount === bound
      ? "No price is known there."
      : `${bound === 1 ? "Its" : "Their"} requests cost ${formatRate(costPerHour)}${unpriced}.`;
  return `It has ${counted(bound, "pod")} on ${counted(nodes.length, "node")}${pending}. ${cost}`;
}

function whyNoPods({ replicas, pods }: WorkloadAccount, { all, deletedAtMs }: Lives, nowMs: number): string {
  const lastMs = all.reduce((latest, { left }) => Math.max(latest, left?.atMs ?? 0), 0);
  const last = lastMs > 0 && pods.length === 0 ? ` Its last pod left at ${formatTimeNear(lastMs, nowMs)}.` : "";
  if (replicas === undefined && deletedAtMs !== undefined)
    return `It was deleted at ${formatTimeNear(deletedAtMs, nowMs)}.`;
  if (replicas === 0) return `It is scaled to zero.${last}`;
  if (pods.length > 0) return `None of its pods runs: ${pods.length} ${pods.length === 1 ? "has" : "have"} finished.`;
  return replicas === undefined
    ? `It has no pods.${last}`
    : `It asks for ${counted(replicas, "replica")}, but the source holds none of its pods.${last}`;
}

function pastNotes({ since, moves, waits, movedPodCount, waitedPodCount }: WorkloadAccount, nowMs: number): string[] {
  const movers = Array.from(
    groupBy(moves, ({ by = "other" }) => by),
    ([by, own]) => `${podsIn(own)} ${MOVERS[by]}`,
  );
  const moved = movedPodCount === 0 ? "no pod was moved" : `${counted(movedPodCount, "pod")} moved: ${listed(movers)}`;
  const longest = waits.reduce((most, { longestSeconds = 0 }) => Math.max(most, longestSeconds), 0);
  return [
    since === undefined
      ? "A dump has no history, beyond its pods' own times and Karpenter's Events. A log has every move."
      : `Since ${formatTimeNear(Date.parse(since), nowMs)}, where the log begins, ${moved}.`,
    ...(waitedPodCount > 0
      ? [`${counted(waitedPodCount, "pod")} waited for a node, for up to ${formatDuration(longest * SECOND)}.`]
      : []),
  ];
}

export async function explainWorkload(moment: Moment, workload: WorkloadName): Promise<Explanation> {
  const { state, isRecorded } = moment;
  const { nowMs } = state;
  const pods = state.pods.values().filter((pod) => belongsTo(pod, workload));
  const deployment = workload.kind === "Deployment" ? state.deployments.get(keyOf(workload)) : undefined;
  const judged = judge(moment, undefined);
  const lives = await readLives(moment, workload);
  const departures = episodesOf([...earlierDeparturesOf(lives), ...departuresOf(lives, nowMs)], isRecorded);
  const [moves, waits] = [departures.filter(isMove), episodesOf(waitsOf(lives, nowMs), isRecorded)];
  const account: WorkloadAccount = {
    ...workload,
    replicas: deployment?.replicas,
    ...presentOf(state, judged, pods),
    holds: heldBy(state, pods),
    since: isRecorded ? optionalTime(lives.firstAtMs) : undefined,
    movedPodCount: podsIn(moves),
    waitedPodCount: podsIn(waits),
    moves,
    waits,
    endings: departures.filter((episode) => !isMove(episode)),
  };
  // Kerf watches no StatefulSet or Job, so it cannot tell one that is gone from one that is at rest.
  const gone = lives.deletedAtMs !== undefined && !deployment && account.podCount === 0;
  return explanation(state, {
    kind: workload.kind,
    name: keyOf(workload),
    gone,
    message: account.podCount > 0 ? whereItIs(account) : whyNoPods(account, lives, nowMs),
    notes: pastNotes(account, nowMs),
    remedies: account.holds.flatMap(({ remedies }) => remedies),
    influences: influencesOnPods(state, judged, pods, workload),
    workload: account,
  });
}

/** Why one pod of a workload left, at about that time. It reads only that stretch of the log. */
export async function departureOf(moment: Moment, workload: WorkloadName, pod: string, atMs: number) {
  const reach = { fromMs: atMs - AROUND_DEPARTURE_MS, untilMs: atMs + AROUND_DEPARTURE_MS };
  const isIts = (incident: Incident) => incident.pod.name === pod;
  return departuresOf(await readLives(moment, workload, reach), moment.state.nowMs).findLast(isIts);
}
