import { clusterBill } from "../../projections/bill/index.ts";
import { offeringOf, priceOf } from "../../projections/cost.ts";
import type { Foldable } from "../../projections/fold.ts";
import { isBilled, isTerminated, machinesOf } from "../../projections/machines.ts";
import { UNBOUND, type State } from "../../projections/state.ts";
import { toDollars } from "../../schemas/values/scalars.ts";
import { formatTime, HOUR, SECOND } from "../../schemas/values/time.ts";
import { HOURS_A_MONTH } from "../../schemas/waste.ts";
import type { Arm, Point } from "../../schemas/what-if.ts";
import { billWith } from "../bill.ts";
import { Downtime } from "./downtime.ts";
import { isOnDrainingNode, isWanted, podKeyOf } from "./pods.ts";

/** Whether the state lists the cluster, as it does not for a moment after each start. */
export const isListed = ({ lost }: State): boolean =>
  !["Node", "NodeClaim", "NodePool", "Pod"].some((source) => lost.has(source));

export const rounded = (value: number, places: number): number => Math.round(value * 10 ** places) / 10 ** places + 0;

/** What takes the place of a state's own facts, so that every arm is billed alike. */
type Billing = Partial<State["facts"]>;

/** A fleet at one time, or on average. Prices are for an hour. */
export interface Fleet {
  priceMicros: number;
  /** The parts of that which go on spot instances, and on commitments that cover nothing. */
  spotMicros: number;
  unusedMicros: number;
  nodes: number;
}
const NO_FLEET: Fleet = { priceMicros: 0, spotMicros: 0, unusedMicros: 0, nodes: 0 };

const combined = (a: Fleet, b: Fleet, combine: (a: number, b: number) => number): Fleet => ({
  priceMicros: combine(a.priceMicros, b.priceMicros),
  spotMicros: combine(a.spotMicros, b.spotMicros),
  unusedMicros: combine(a.unusedMicros, b.unusedMicros),
  nodes: combine(a.nodes, b.nodes),
});

/**
 * EC2 stops billing an instance as it starts to shut down, which is some time before its objects go. `ended` collects
 * those instances: once the claim that said so has gone, an observer lists one as running until it next asks EC2.
 */
export function fleetOf(state: State, billing: Billing = {}, ended = new Set<string | undefined>()): Fleet {
  const priced = { ...state, facts: { ...state.facts, ...billing } };
  const billed = machinesOf(state).filter(isBilled);
  for (const machine of billed)
    if (machine.instanceId !== undefined && isTerminated(machine)) ended.add(machine.instanceId);
  const running = billed.filter((machine) => !isTerminated(machine) && !ended.has(machine.instanceId));
  const bill = running.length < billed.length ? billWith(priced, running, []) : clusterBill(priced);
  const spotMicros = running
    .filter((machine) => offeringOf(machine)?.capacityType === "spot")
    .reduce((sum, machine) => sum + (priceOf(priced, machine) ?? 0), 0);
  return { priceMicros: bill.totalMicros, spotMicros, unusedMicros: bill.unusedMicros, nodes: running.length };
}

export const pendingPodsIn = (state: State): number => state.pods.in(UNBOUND).filter(isWanted).length;

/** All that a gauge needs of the state at its start, which a fold is about to change. */
export function openingOf(state: State, billing: Billing) {
  const ended = new Set<string | undefined>();
  return {
    billing,
    fleet: fleetOf(state, billing, ended),
    ended,
    pendingPods: pendingPodsIn(state),
    nodeNames: state.nodes.values().map(({ name }) => name),
  };
}
export type Opening = ReturnType<typeof openingOf>;

/** Measures a log by its records alone, so that what was recorded and what is simulated are measured alike. */
export class Gauge {
  /** When each node that was there at the start went. */
  readonly goneAtMs = new Map<string, number>();
  readonly #series: Point[] = [];
  /** The fleet summed over time: up to now, and up to each point of the series. */
  #spent = NO_FLEET;
  readonly #spentBy: Fleet[] = [];
  readonly #inherited: Set<string>;
  readonly #ended: Opening["ended"];
  readonly #sums = { pendingMs: 0, downMs: 0, lostJobMs: 0, launches: 0, evictions: 0, peakNodes: 0 };
  readonly #downtime = new Downtime();
  readonly #billing: Billing;
  #now;
  #hasFleetChanged = false;
  #atMs: number;

  /** `times` are those of the series, the first being the start. */
  constructor(
    { billing, fleet, ended, pendingPods, nodeNames }: Opening,
    private readonly times: readonly number[],
  ) {
    this.#billing = billing;
    this.#atMs = times[0] ?? 0;
    this.#inherited = new Set(nodeNames);
    this.#ended = new Set(ended);
    this.#now = { fleet, pendingPods, servicesDown: 0 };
    this.#sums.peakNodes = fleet.nodes;
  }

  /** As it was last read. */
  get fleet(): Fleet {
    return this.#now.fleet;
  }

  /** Call it before the record is folded into `state`. */
  note(state: State, record: Foldable): void {
    const { type, data, atMs } = record;
    this.advance(state, atMs);
    if (/^(Node(Added|Changed|Removed|Overlay|Pool)|NodeClaim|Instance|ObjectRemoved|Decision|Outcome)/.test(type))
      this.#hasFleetChanged = true;
    if (type === "NodeAdded" && !this.#inherited.has(data.name)) this.#sums.launches++;
    if (type === "NodeRemoved" && this.#inherited.delete(data.key)) this.goneAtMs.set(data.key, atMs);
    const pod = type === "PodAdded" ? data : state.pods.get(podKeyOf(record) ?? "");
    if (!pod) return;
    this.#downtime.note(pod);
    const isDeleted = type === "PodTerminating" || type === "PodRemoved";
    if (!isDeleted || !isWanted({ ...pod, surged: undefined }) || !isOnDrainingNode(state, pod)) return;
    this.#sums.evictions++;
    if (pod.runsOnce || pod.owner?.kind === "Job")
      this.#sums.lostJobMs += Math.max(atMs - (pod.status.startedAtMs ?? atMs), 0);
  }

  /** The state holds until then. */
  advance(state: State | undefined, toMs: number): void {
    if (toMs <= this.#atMs) return;
    if (state) this.#read(state);
    this.#sample(toMs);
    this.#sum(toMs);
  }

  /** The mean fleet up to now, from the first point of the series at or after `fromMs`. */
  meanSince(fromMs: number): Fleet {
    const at = this.times.findIndex((atMs) => atMs >= fromMs);
    const [before, spanMs] = [this.#spentBy[at], this.#atMs - (this.times[at] ?? Infinity)];
    return before && spanMs > 0 ? combined(this.#spent, before, (all, early) => (all - early) / spanMs) : this.fleet;
  }

  /** The last state holds until the end, which by default is the last time of the series. */
  finish(state: State | undefined, endMs = this.times.at(-1) ?? 0): Arm {
    this.advance(state, endMs);
    if (state) this.#read(state);
    this.#sample(endMs + 1);
    const { pendingMs, downMs, lostJobMs, ...counts } = this.#sums;
    const mean = this.meanSince(-Infinity);
    const dollarsOf = (microMs: number) => rounded(toDollars(microMs / HOUR), 4);
    return {
      dollars: dollarsOf(this.#spent.priceMicros),
      dollarsPerMonth: rounded(toDollars(mean.priceMicros) * HOURS_A_MONTH, 2),
      ...(this.#isCommitted && { unusedCommitmentDollars: dollarsOf(this.#spent.unusedMicros) }),
      costPerHourAtEnd: toDollars(this.fleet.priceMicros),
      meanNodes: rounded(mean.nodes, 2),
      nodesAtEnd: this.fleet.nodes,
      ...counts,
      pendingPodSeconds: Math.round(pendingMs / SECOND),
      pendingPodsAtEnd: this.#now.pendingPods,
      lostJobSeconds: Math.round(lostJobMs / SECOND),
      downSeconds: Math.round(downMs / SECOND),
      series: this.#series,
    };
  }

  get #isCommitted(): boolean {
    return this.#billing.settings?.commitments !== undefined;
  }

  #read(state: State): void {
    if (!isListed(state)) return;
    // Time alone can end a commitment.
    const fleet = this.#hasFleetChanged || this.#isCommitted ? fleetOf(state, this.#billing, this.#ended) : this.fleet;
    this.#hasFleetChanged = false;
    this.#now = { fleet, pendingPods: pendingPodsIn(state), servicesDown: this.#downtime.servicesDown(state) };
    this.#sums.peakNodes = Math.max(this.#sums.peakNodes, fleet.nodes);
  }

  #sample(beforeMs: number): void {
    const { fleet, pendingPods } = this.#now;
    const point = { costPerHour: toDollars(fleet.priceMicros), nodes: fleet.nodes, pendingPods };
    for (let atMs; (atMs = this.times[this.#series.length]) !== undefined && atMs < beforeMs;) {
      this.#sum(atMs);
      this.#series.push({ at: formatTime(atMs), ...point });
      this.#spentBy.push(this.#spent);
    }
  }

  #sum(toMs: number): void {
    const elapsedMs = Math.max(toMs - this.#atMs, 0);
    this.#atMs += elapsedMs;
    this.#spent = combined(this.#spent, this.fleet, (spent, rate) => spent + rate * elapsedMs);
    this.#sums.pendingMs += this.#now.pendingPods * elapsedMs;
    this.#sums.downMs += this.#now.servicesDown * elapsedMs;
  }
}
