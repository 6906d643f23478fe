import { memo, once } from "../../schemas/memo.ts";
import { isTerminating, type Pod } from "../../schemas/objects/pod.ts";
import { amountOf } from "../../schemas/values/resources.ts";
import { LABEL } from "../../schemas/well-known.ts";
import type { Host } from "../scheduling/host.ts";
import { addTo } from "../scheduling/counts.ts";
import type { Placement, Room } from "../scheduling/placement.ts";
import { domainOf, workloadOf } from "../scheduling/spread-wish.ts";

/** What kube-scheduler spreads a controller's pods by when they say nothing themselves. */
const DEFAULT_SPREAD = [
  { topologyKey: LABEL.hostname, maxSkew: 3 },
  { topologyKey: LABEL.zone, maxSkew: 5 },
];
const SPREAD_WEIGHT = 2;
/** To find one workload reads every host, so after this many it is cheaper to find them all at once. */
const FEW_WORKLOADS = 8;

/** The scheduler spreads a pod from its peers that stay. */
function countWorkloads(pods: readonly Pod[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const pod of pods) if (!isTerminating(pod)) addTo(counts, workloadOf(pod), 1);
  return counts;
}

const workloadsIn = once(countWorkloads);

/** The rules by which the scheduler would rather keep a pod apart from its kind. */
function softSpreadOf({ shape }: Pod): { topologyKey: string; maxSkew: number }[] {
  const apart = (shape.podAntiAffinity ?? []).filter(({ weight }) => weight !== undefined);
  return [
    ...(shape.spread ?? []).filter(({ required }) => !required),
    ...apart.map(({ topologyKey }) => ({ topologyKey, maxSkew: 1 })),
  ];
}

/** Foresees kube-scheduler's choice among the nodes that fit, by its default scores. It spreads, and packs nothing. */
export class Scorer {
  /** For each workload that has been asked about, its pods on each host. */
  readonly #peers = new Map<string, Map<Host, number>>();
  #knowsAll = false;

  constructor(private readonly placement: Placement) {
    placement.census.follow((pod, host, change) => {
      if ((this.#peers.size === 0 && !this.#knowsAll) || isTerminating(pod)) return;
      const peers = this.#knowsAll ? this.#peersOf(workloadOf(pod)) : this.#peers.get(workloadOf(pod));
      if (peers) addTo(peers, host, change);
    });
  }

  /** The pods of its workload in each domain that has any. */
  peersBy(pod: Pod, key: string): Map<string, number> {
    const counts = new Map<string, number>();
    for (const [host, count] of this.#peersOf(workloadOf(pod))) addTo(counts, domainOf(host, key), count);
    return counts;
  }

  best(pod: Pod, fitting: readonly Host[]): Host | undefined {
    const crowding = this.#crowding(pod, fitting);
    const [least, most] = [Math.min(...crowding), Math.max(...crowding)];
    const wanted = { cpu: amountOf(pod.shape.requests, "cpu"), memory: amountOf(pod.shape.requests, "memory") };
    let best: { host: Host; score: number } | undefined;
    fitting.forEach((host, index) => {
      const spread = most > 0 ? (most + least - (crowding[index] ?? 0)) / most : 1;
      const score = SPREAD_WEIGHT * spread + this.#roominess(wanted, host);
      if (!best || score > best.score) best = { host, score };
    });
    return best?.host;
  }

  #crowding(pod: Pod, fitting: readonly Host[]): number[] {
    const isDefaulted = !pod.shape.spread && (pod.owner?.kind === "ReplicaSet" || pod.owner?.kind === "StatefulSet");
    const crowding = fitting.map(() => 0);
    for (const { topologyKey, maxSkew } of [...softSpreadOf(pod), ...(isDefaulted ? DEFAULT_SPREAD : [])]) {
      const isByHost = topologyKey === LABEL.hostname;
      const domains: readonly (Host | string)[] = isByHost
        ? fitting
        : fitting.map((host) => domainOf(host, topologyKey));
      const weight = Math.log((isByHost ? domains.length : new Set(domains).size) + 2);
      const peers: ReadonlyMap<Host | string, number> = isByHost
        ? this.#peersOf(workloadOf(pod))
        : this.peersBy(pod, topologyKey);
      domains.forEach(
        (domain, at) => (crowding[at] = (crowding[at] ?? 0) + ((peers.get(domain) ?? 0) * weight + maxSkew - 1)),
      );
    }
    return crowding.map(Math.round);
  }

  /** LeastAllocated and BalancedAllocation together. */
  #roominess(wanted: Room, host: Host): number {
    const { cpu: cores = 0, memory: bytes = 0 } = host.allocatable;
    const room = this.placement.roomOn(host);
    const cpu = (cores - room.cpu + wanted.cpu) / (cores || 1);
    const memory = (bytes - room.memory + wanted.memory) / (bytes || 1);
    return 1 - (cpu + memory) / 2 + (1 - Math.abs(cpu - memory) / 2);
  }

  #peersOf(workload: string): Map<Host, number> {
    if (this.#peers.size === FEW_WORKLOADS && !this.#knowsAll) this.#countAll();
    return memo(this.#peers, workload, () => {
      const peers = new Map<Host, number>();
      for (const [host, counts] of this.#knowsAll ? [] : this.#countsByHost())
        addTo(peers, host, counts.get(workload) ?? 0);
      return peers;
    });
  }

  #countAll(): void {
    this.#knowsAll = true;
    this.#peers.clear();
    for (const [host, counts] of this.#countsByHost())
      for (const [workload, count] of counts) memo(this.#peers, workload, () => new Map()).set(host, count);
  }

  *#countsByHost(): Generator<[Host, ReadonlyMap<string, number>]> {
    for (const [host, pods] of this.placement.census.entries())
      yield [host, pods === host.pods ? workloadsIn(pods) : countWorkloads(pods)];
  }
}
