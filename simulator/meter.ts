import type { Bill } from "../projections/bill/index.ts";
import type { Catalog } from "../schemas/objects/catalog.ts";
import { toDollars } from "../schemas/values/scalars.ts";
import { HOUR, SECOND } from "../schemas/values/time.ts";
import type { Billing } from "./billing.ts";
import { Floor } from "./floor.ts";
import { Outages } from "./outages.ts";
import { conditionOf, controllerOf, isDeleting, isHealthy, isWorkload } from "./world/api/facts.ts";
import type { Pod } from "./world/api/objects.ts";
import { isOn } from "./world/aws/instances.ts";
import type { World } from "./world/world.ts";

/** Times are seconds since the figures began to count, and null for what never came. */
export interface Figures {
  seconds: number;
  costPerHourAtStart: number;
  costPerHour: number;
  peakCostPerHour: number;
  dollars: number;
  /** The part of `dollars` that went on commitments that covered nothing. Absent where there are none. */
  unusedCommitmentDollars?: number;
  /** What the pods would have cost at list price on fractions of the pools' cheapest machines, with no time to boot. */
  dollarsFloor: number;
  nodesAtStart: number;
  nodes: number;
  emptyNodes: number;
  unboundPods: number;
  unboundPodSeconds: number;
  launches: number;
  terminations: number;
  evictions: number;
  /** Ready workload pods on an instance when it was terminated. */
  podsKilled: number;
  /** How long the evicted pods of Jobs had run. */
  lostJobSeconds: number;
  /** Summed over the Deployments and StatefulSets that want a pod, have had a ready one, and have none. */
  downSeconds: number;
  /** When the last Job completed, if none has failed or is still to finish. */
  secondsToFinish: number | null;
  /** When every workload pod was first ready again, after one was not. */
  secondsToAllReady: number | null;
  secondsToFirstTermination: number | null;
  secondsTo90PercentOfSaving: number | null;
  /** The last change to the fleet, in a run that ended because nothing changed any more. */
  secondsToSettle: number | null;
}

interface Run extends Pick<Figures, "launches" | "terminations" | "evictions" | "podsKilled"> {
  atMs: number;
  start: { priceMicros: number; nodes: number };
  /** What the fleet has cost an hour, and until when. */
  prices: { untilMs: number; priceMicros: number }[];
  micros: number;
  unusedMicros: number;
  floorMicros: number;
  unboundPodMs: number;
  downMs: number;
  lostJobMs: number;
  jobCompletedAtMs?: number;
  wasUnready: boolean;
  allReadyAtMs?: number;
  firstTerminationAtMs?: number;
}

const rounded = (dollars: number): number => Math.round(dollars * 1000) / 1000;

/** Any owner but a StatefulSet replaces a pod as soon as it starts to terminate. */
export const isCounted = (pod: Pod): boolean =>
  isWorkload(pod) && (!isDeleting(pod) || controllerOf(pod)?.kind === "StatefulSet");

/** Measures a run from outside the controller: from the cloud's instances and the API server's pods. */
export class Meter {
  readonly now = { priceMicros: 0, unusedMicros: 0, nodes: 0, unboundPods: 0, unreadyPods: 0 };
  fleetChangedAtMs: number;
  #summedToMs: number;
  #isCommitted = false;
  #run: Run;
  readonly #floor: Floor;
  readonly #outages: Outages;
  /** The UIDs of the Jobs that have not completed. One that has failed stays, even once it is deleted. */
  readonly #incompleteJobs = new Set<string>();

  /** It must be made before the world has pods or instances. */
  constructor(
    private readonly world: World,
    catalog: Catalog,
    billing: Billing,
  ) {
    const { time, hooks, cluster } = world;
    this.fleetChangedAtMs = this.#summedToMs = time.nowMs;
    this.#run = this.begin();
    this.#floor = new Floor(world, catalog, () => this.#sum());
    this.#outages = new Outages(cluster, () => this.#sum());
    cluster.of("Job").onChange(({ after, object }) => {
      const { uid } = object.metadata;
      const is = (type: string) => conditionOf(object, type)?.status === "True";
      if (!is("Complete") && (after || is("Failed"))) this.#incompleteJobs.add(uid);
      else if (this.#incompleteJobs.delete(uid) && is("Complete")) this.#run.jobCompletedAtMs = time.nowMs;
    });
    cluster.pods.onChange(({ before, after }) => {
      this.#sum();
      const wasUnready = this.now.unreadyPods > 0;
      this.#count(before, -1);
      this.#count(after, 1);
      if (this.now.unreadyPods > 0) this.#run.wasUnready = true;
      else if (wasUnready) this.#run.allReadyAtMs ??= time.nowMs;
    });
    hooks.on("instance", ({ before, after }) => {
      const sign = Number(isOn(after)) - Number(before !== undefined && isOn(before));
      if (sign === 0) return;
      this.#sum();
      this.now.nodes += sign;
      this.fleetChangedAtMs = time.nowMs;
    });
    billing.onChange(() => this.#charge(billing.bill));
    this.#charge(billing.bill);
    hooks.on("launch", () => this.#run.launches++);
    hooks.on("eviction", ({ pod }) => {
      if (!isWorkload(pod)) return;
      this.#run.evictions++;
      const { startTime } = pod.status;
      if (startTime && controllerOf(pod)?.kind === "Job") this.#run.lostJobMs += time.nowMs - Date.parse(startTime);
    });
    hooks.on("termination", ({ pods }) => {
      this.#run.terminations++;
      this.#run.firstTerminationAtMs ??= time.nowMs;
      this.#run.podsKilled += pods.filter((pod) => isWorkload(pod) && isHealthy(pod)).length;
    });
  }

  /** Starts the clock and the counters over. */
  begin(): Run {
    this.#summedToMs = this.world.time.nowMs;
    return (this.#run = {
      atMs: this.world.time.nowMs,
      start: { ...this.now },
      prices: [],
      wasUnready: this.now.unreadyPods > 0,
      ...{ micros: 0, unusedMicros: 0, floorMicros: 0, unboundPodMs: 0, downMs: 0, lostJobMs: 0 },
      ...{ launches: 0, terminations: 0, evictions: 0, podsKilled: 0 },
    });
  }

  figures(hasSettled: boolean): Figures {
    this.#sum();
    const { now, world } = this;
    const { start, prices, launches, terminations, evictions, podsKilled, ...run } = this.#run;
    const secondsTo = (atMs: number | undefined) =>
      atMs === undefined ? null : Math.max(Math.round((atMs - run.atMs) / SECOND), 0);
    const saving = start.priceMicros - now.priceMicros;
    const lastDear = prices.findLast(({ priceMicros }) => priceMicros > now.priceMicros + saving / 10);
    const peak = prices.reduce((most, { priceMicros }) => Math.max(most, priceMicros), now.priceMicros);
    const running = world.instances().filter(isOn);
    return {
      seconds: secondsTo(world.time.nowMs) ?? 0,
      costPerHourAtStart: rounded(toDollars(start.priceMicros)),
      costPerHour: rounded(toDollars(now.priceMicros)),
      peakCostPerHour: rounded(toDollars(peak)),
      dollars: rounded(toDollars(run.micros)),
      ...(this.#isCommitted && { unusedCommitmentDollars: rounded(toDollars(run.unusedMicros)) }),
      dollarsFloor: rounded(toDollars(run.floorMicros)),
      nodesAtStart: start.nodes,
      nodes: now.nodes,
      emptyNodes: running.filter(({ nodeName }) => !world.cluster.podsOn(nodeName).some(isWorkload)).length,
      unboundPods: now.unboundPods,
      unboundPodSeconds: Math.round(run.unboundPodMs / SECOND),
      ...{ launches, terminations, evictions, podsKilled },
      lostJobSeconds: Math.round(run.lostJobMs / SECOND),
      downSeconds: Math.round(run.downMs / SECOND),
      secondsToFinish: this.#incompleteJobs.size === 0 ? secondsTo(run.jobCompletedAtMs) : null,
      secondsToAllReady: run.wasUnready ? secondsTo(run.allReadyAtMs) : 0,
      secondsToFirstTermination: secondsTo(run.firstTerminationAtMs),
      secondsTo90PercentOfSaving: saving > 0 ? secondsTo(lastDear?.untilMs) : null,
      secondsToSettle: hasSettled ? secondsTo(this.fleetChangedAtMs) : null,
    };
  }

  #charge({ totalMicros, unusedMicros, lines }: Bill): void {
    this.#sum();
    this.#isCommitted ||= lines.length > 0;
    if (totalMicros !== this.now.priceMicros)
      this.#run.prices.push({ untilMs: this.world.time.nowMs, priceMicros: this.now.priceMicros });
    Object.assign(this.now, { priceMicros: totalMicros, unusedMicros });
  }

  #count(pod: Pod | undefined, sign: number): void {
    if (!pod || !isCounted(pod)) return;
    if (!pod.spec.nodeName) this.now.unboundPods += sign;
    if (!isHealthy(pod)) this.now.unreadyPods += sign;
  }

  #sum(): void {
    const elapsedMs = this.world.time.nowMs - this.#summedToMs;
    if (elapsedMs === 0) return;
    this.#summedToMs += elapsedMs;
    this.#run.floorMicros += (this.#floor.priceMicros * elapsedMs) / HOUR;
    this.#run.downMs += this.#outages.count * elapsedMs;
    this.#run.micros += (this.now.priceMicros * elapsedMs) / HOUR;
    this.#run.unusedMicros += (this.now.unusedMicros * elapsedMs) / HOUR;
    this.#run.unboundPodMs += this.now.unboundPods * elapsedMs;
  }
}
