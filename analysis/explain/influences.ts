/** Buying ahead, steering, surges, commitments and buffers, where they bear on a node, a pod or a pool. */
import { surgeObstacleOf, surgeRestOf } from "../../deciders/core/surge.ts";
import { hasReplica } from "../../deciders/core/services.ts";
import { riseOf } from "../../deciders/core/trend.ts";
import { viewOf } from "../../deciders/core/view.ts";
import { covers } from "../../projections/bill/coverage.ts";
import { clusterBill, paidFor } from "../../projections/bill/index.ts";
import { usageOfMachine } from "../../projections/bill/usage.ts";
import type { Machine } from "../../projections/machines.ts";
import { serviceOf } from "../../projections/services.ts";
import { isManaging, type State } from "../../projections/state.ts";
import type { Influence } from "../../schemas/accounts.ts";
import type { PlannedNode } from "../../schemas/launch.ts";
import { bufferOfChunk } from "../../schemas/objects/buffer.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { NodePool } from "../../schemas/objects/node-pool.ts";
import { isFinished, isReleased, isTerminating, type Pod } from "../../schemas/objects/pod.ts";
import { describeSurge, SURGE_OBSTACLES } from "../../schemas/reasons/surge-wording.ts";
import { describeVerdict } from "../../schemas/reasons/wording.ts";
import { settingOf } from "../../schemas/settings.ts";
import { hasTaint } from "../../schemas/values/taints.ts";
import { counted } from "../../schemas/values/text.ts";
import { ANNOTATION, SHUNNED_TAINT } from "../../schemas/well-known.ts";
import type { WorkloadName } from "../../schemas/workload-name.ts";
import type { Judged } from "../decide.ts";
import { formatDollars } from "../money.ts";
import { few } from "../summaries.ts";
import { machineUnder, totalOf } from "./costs.ts";

type Said = string | false | undefined;

const of = (kind: Influence["kind"], ...messages: Said[]): Influence[] =>
  messages.flatMap((message) => (message ? { kind, message } : []));

const isLive = (pod: Pod): boolean => !isFinished(pod) && !isTerminating(pod);
const isSteered = (pod: Pod): boolean => pod.steeredCost !== undefined && isLive(pod);
const isShunned = ({ node }: Machine): boolean => node !== undefined && hasTaint(node.taints, SHUNNED_TAINT);

function deletionCostsOn(pods: readonly Pod[]): Said {
  const keys = pods.filter(isSteered).map(keyOf);
  return (
    keys.length > 0 &&
    `Kerf has lowered the deletion cost of ${few(keys, 2)}, so that a scale-down empties a node that should go.`
  );
}

function surgesOf(state: State, pods: readonly Pod[]): Said[] {
  const view = viewOf(state);
  const keys = pods.filter((pod) => isReleased(pod) && isLive(pod)).map(keyOf);
  const [rest] = pods.flatMap((pod) => surgeRestOf(view, pod) ?? []);
  return [
    keys.length > 0 && `Kerf is surging ${few(keys, 2)}: a pod serves until its successor is ready.`,
    rest && describeSurge(rest, state.nowMs),
  ];
}

/** How a service's only pod would be moved. */
function surgeOutlookOf(state: State, pods: readonly Pod[]): Said {
  const [pod, ...others] = pods.filter(isLive);
  const view = viewOf(state);
  if (!pod?.status.ready || others.length > 0 || pod.surged || !serviceOf(pod)) return undefined;
  if (hasReplica(view, pod, (other) => other !== pod && isLive(other))) return undefined;
  const obstacle = surgeObstacleOf(view, pod);
  const lone = `${keyOf(pod)} is its workload's only pod`;
  if (!obstacle) return `${lone}, so Kerf would start its successor before moving it.`;
  return (
    obstacle !== "Resting" &&
    `${lone}, and a move means an outage: no successor can start first, as ${SURGE_OBSTACLES[obstacle]}.`
  );
}

function commitmentsOn(state: State, machines: readonly Machine[], what: string): Said {
  const inUse = clusterBill(state).lines.filter(({ coveredMicros }) => coveredMicros > 0);
  const covered = (inUse.length > 0 ? machines : []).flatMap((machine) => {
    const usage = usageOfMachine(state, machine);
    const names = inUse.flatMap(({ commitment }) => (usage && covers(commitment, usage) ? commitment.name : []));
    return usage && names.length > 0 ? { names, listed: usage.priceMicros, paid: paidFor(state, machine) } : [];
  });
  if (covered.length === 0) return undefined;
  const names = [...new Set(covered.flatMap((each) => each.names))];
  const dollars = (key: "listed" | "paid") => formatDollars(totalOf(covered.map((each) => each[key])).costPerHour);
  const which =
    machines.length > 1 ? `${covered.length < machines.length ? covered.length : "all"} of its nodes` : what;
  return `Commitment ${few(names)} applies to ${which}: ${dollars("paid")} an hour of the bill, against ${dollars("listed")} at list price.`;
}

function buffersOn({ held }: Judged, machines: readonly Machine[]): Said {
  const chunks = machines.flatMap(({ subject }) => held.chunks.get(subject.name) ?? []);
  const buffers = [...new Set(chunks.flatMap((chunk) => bufferOfChunk(keyOf(chunk)) ?? []))];
  return chunks.length > 0 && `It holds room for ${counted(chunks.length, "chunk")} of CapacityBuffer ${few(buffers)}.`;
}

function buffersFor(state: State, judged: Judged, { kind, namespace, name }: WorkloadName): Said[] {
  return state.buffers.values().map((buffer) => {
    if (buffer.namespace !== namespace || buffer.target?.kind !== kind || buffer.target.name !== name) return undefined;
    const verdict = judged.verdictOn({ kind: "CapacityBuffer", name: keyOf(buffer) });
    const standing = verdict ? ` ${describeVerdict(verdict, state.nowMs)}` : "";
    return `CapacityBuffer ${keyOf(buffer)} keeps room for more pods of ${kind} ${name}.${standing}`;
  });
}

export const influencesOnMachine = (
  state: State,
  judged: Judged,
  machine: Machine,
  launch: PlannedNode | undefined,
): Influence[] => [
  ...of(
    "buy-ahead",
    launch?.ahead && "It was bought ahead, with room for pods that rising demand was expected to bring.",
  ),
  ...of(
    "steering",
    isShunned(machine) && `Its pool could do without it, so the taint ${SHUNNED_TAINT.key} steers new pods elsewhere.`,
    deletionCostsOn(machine.pods),
  ),
  ...of("surge", ...surgesOf(state, machine.pods)),
  ...of("commitment", commitmentsOn(state, [machine], "it")),
  ...of("buffer", buffersOn(judged, [machine])),
];

/** For one pod, or all of a workload's. */
export function influencesOnPods(
  state: State,
  judged: Judged,
  pods: readonly Pod[],
  workload: WorkloadName | undefined,
): Influence[] {
  const machines = [...new Set(pods.flatMap((pod) => (isFinished(pod) ? [] : (machineUnder(state, pod) ?? []))))];
  return [
    ...of("steering", deletionCostsOn(pods)),
    ...of("surge", ...surgesOf(state, pods), surgeOutlookOf(state, pods)),
    ...of("commitment", commitmentsOn(state, machines, "its node")),
    ...of("buffer", ...(workload ? buffersFor(state, judged, workload) : [])),
  ];
}

function buyingAheadIn(state: State, pool: NodePool, boughtAhead: number): Said[] {
  const isOff = settingOf(state.facts.settings, pool, "buyAhead") === "off";
  const buys = isManaging(state) ? "buys" : "would buy";
  return [
    isOff
      ? `${ANNOTATION.buyAhead} is off, so Kerf buys only for pods that are pending.`
      : riseOf(viewOf(state), pool) &&
        `Its demand keeps rising, so Kerf ${buys} room for the pods that are expected next.`,
    boughtAhead > 0 &&
      `${counted(boughtAhead, "node")} of those launched ${boughtAhead === 1 ? "was" : "were"} bought ahead.`,
  ];
}

export function influencesOnPool(
  state: State,
  judged: Judged,
  pool: NodePool,
  machines: readonly Machine[],
  boughtAhead: number,
): Influence[] {
  const { settings } = state.facts;
  const pods = machines.flatMap((machine) => machine.pods);
  const shunned = machines.filter(isShunned).map(({ subject }) => subject.name);
  return [
    ...of("buy-ahead", ...buyingAheadIn(state, pool, boughtAhead)),
    ...of(
      "steering",
      settingOf(settings, pool, "steerScaleDown") === "off" &&
        `${ANNOTATION.steerScaleDown} is off, so Kerf sets no deletion costs.`,
      shunned.length > 0 && `Kerf steers new pods away from ${few(shunned, 2)}, which the pool could do without.`,
      deletionCostsOn(pods),
    ),
    ...of(
      "surge",
      settingOf(settings, pool, "surge") === "never" &&
        `${ANNOTATION.surge} is never, so a lone replica is evicted before its successor starts.`,
      ...surgesOf(state, pods),
    ),
    ...of("commitment", commitmentsOn(state, machines, "its node")),
    ...of("buffer", buffersOn(judged, machines)),
  ];
}
