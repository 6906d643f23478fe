import { toDollars } from "../schemas/values/scalars.ts";
import { HOUR, SECOND } from "../schemas/values/time.ts";
import { controllerOf, isDeleting, isHealthy, isWorkload } from "./world/api/facts.ts";
import type { Pod } from "./world/api/objects.ts";
import { isOn } from "./world/aws/instances.ts";
import type { World } from "./world/world.ts";

/** Times are seconds since the figures began to count, and null for what never came. */
export interface Figures {
  seconds: number;
  costPerHourAtStart: number;
  costPerHour: number;
  dollars: number;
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
  unboundPodMs: number;
  wasUnready: boolean;
  allReadyAtMs?: number;
  firstTerminationAtMs?: number;
}

const rounded = (dollars: number): number => Math.round(dollars * 1000) / 1000;

/** Measures a run from outside the controller: from the cloud's instances and the API server's pods. */
export class Meter {
  readonly now = { priceMicros: 0, nodes: 0, unboundPods: 0, unreadyPods: 0 };
  fleetChangedAtMs: number;
  #summedToMs: number;
  #run: Run;

  /** It must be made before the world has pods or instances. */
  constructor(private readonly world: World) {
    const { time, hooks, cluster } = world;
    this.fleetChangedAtMs = this.#summedToMs = time.nowMs;
    this.#run = this.begin();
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
      this.#run.prices.push({ untilMs: time.nowMs, priceMicros: this.now.priceMicros });
      this.now.nodes += sign;
      this.now.priceMicros += sign * after.priceMicros;
      this.fleetChangedAtMs = time.nowMs;
    });
    hooks.on("launch", () => this.#run.launches++);
    hooks.on("eviction", ({ pod }) => (this.#run.evictions += Number(isWorkload(pod))));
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
      ...{ micros: 0, unboundPodMs: 0, launches: 0, terminations: 0, evictions: 0, podsKilled: 0 },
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
    const running = world.instances().filter(isOn);
    return {
      seconds: secondsTo(world.time.nowMs) ?? 0,
      costPerHourAtStart: rounded(toDollars(start.priceMicros)),
      costPerHour: rounded(toDollars(now.priceMicros)),
      dollars: rounded(toDollars(run.micros)),
      nodesAtStart: start.nodes,
      nodes: now.nodes,
      emptyNodes: running.filter(({ nodeName }) => !world.cluster.podsOn(nodeName).some(isWorkload)).length,
      unboundPods: now.unboundPods,
      unboundPodSeconds: Math.round(run.unboundPodMs / SECOND),
      ...{ launches, terminations, evictions, podsKilled },
      secondsToAllReady: run.wasUnready ? secondsTo(run.allReadyAtMs) : 0,
      secondsToFirstTermination: secondsTo(run.firstTerminationAtMs),
      secondsTo90PercentOfSaving: saving > 0 ? secondsTo(lastDear?.untilMs) : null,
      secondsToSettle: hasSettled ? secondsTo(this.fleetChangedAtMs) : null,
    };
  }

  #count(pod: Pod | undefined, sign: number): void {
    if (!pod || !isWorkload(pod)) return;
    // Any other owner replaces a pod as soon as it starts to terminate.
    if (isDeleting(pod) && controllerOf(pod)?.kind !== "StatefulSet") return;
    if (!pod.spec.nodeName) this.now.unboundPods += sign;
    if (!isHealthy(pod)) this.now.unreadyPods += sign;
  }

  #sum(): void {
    const elapsedMs = this.world.time.nowMs - this.#summedToMs;
    this.#summedToMs += elapsedMs;
    this.#run.micros += (this.now.priceMicros * elapsedMs) / HOUR;
    this.#run.unboundPodMs += this.now.unboundPods * elapsedMs;
  }
}
