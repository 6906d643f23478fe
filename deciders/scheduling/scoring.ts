import type { Host } from "../../projections/model/host.ts";
import { workloadKeyOf } from "../../projections/model/pod-index.ts";
import { memo } from "../../schemas/memo.ts";
import { isTerminating, type Pod } from "../../schemas/objects/pod.ts";
import { amountOf } from "../../schemas/values/resources.ts";
import { LABEL } from "../../schemas/well-known.ts";
import { addTo } from "./counts.ts";
import type { FreeResources, Placement } from "./placement.ts";
import { domainOf } from "./spread-wish.ts";

/** What kube-scheduler spreads a controller's pods by when they say nothing themselves. */
const DEFAULT_SPREAD = [
  { topologyKey: LABEL.hostname, maxSkew: 3 },
  { topologyKey: LABEL.zone, maxSkew: 5 },
];
const SPREAD_WEIGHT = 2;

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
  /** By workload, its pods on each host. Until a workload is in `#whole`, only its differences from the model. */
  readonly #peers = new Map<string, Map<Host, number>>();
  readonly #whole = new Set<string>();

  constructor(private readonly placement: Placement) {}

  /** The pods of its workload in each domain that has any. */
  peersBy(pod: Pod, key: string): Map<string, number> {
    const counts = new Map<string, number>();
    for (const [host, count] of this.#peersOf(workloadKeyOf(pod))) addTo(counts, domainOf(host, key), count);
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
        ? this.#peersOf(workloadKeyOf(pod))
        : this.peersBy(pod, topologyKey);
      domains.forEach(
        (domain, at) => (crowding[at] = (crowding[at] ?? 0) + ((peers.get(domain) ?? 0) * weight + maxSkew - 1)),
      );
    }
    return crowding.map(Math.round);
  }

  /** LeastAllocated and BalancedAllocation together. */
  #roominess(wanted: FreeResources, host: Host): number {
    const { cpu: cores = 0, memory: bytes = 0 } = host.allocatable;
    const room = this.placement.roomOn(host);
    const cpu = (cores - room.cpu + wanted.cpu) / (cores || 1);
    const memory = (bytes - room.memory + wanted.memory) / (bytes || 1);
    return 1 - (cpu + memory) / 2 + (1 - Math.abs(cpu - memory) / 2);
  }

  #peersOf(workload: string): Map<Host, number> {
    const { census, state } = this.placement;
    if (!this.#whole.has(workload)) {
      // The scheduler spreads a pod only from its peers that stay.
      const count = (pod: Pod, host: Host, change: number) => {
        if (!isTerminating(pod))
          addTo(
            memo(this.#peers, workloadKeyOf(pod), () => new Map()),
            host,
            change,
          );
      };
      if (this.#whole.size === 0) census.watchDifferences(count);
      census.visitModelled(state.model.byWorkload.with(workload), count);
      this.#whole.add(workload);
    }
    return memo(this.#peers, workload, () => new Map());
  }
}
