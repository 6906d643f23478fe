import { isWorkload, type Pod } from "../../schemas/objects/pod.ts";
import { amountOf } from "../../schemas/values/resources.ts";
import { own } from "../../schemas/values/scalars.ts";
import { LABEL } from "../../schemas/well-known.ts";
import type { Host } from "../scheduling/host.ts";
import type { Placement } from "../scheduling/placement.ts";

/** What kube-scheduler spreads a controller's pods by when they say nothing themselves. */
const DEFAULT_SPREAD = [
  { topologyKey: LABEL.hostname, maxSkew: 3 },
  { topologyKey: LABEL.zone, maxSkew: 5 },
];
const SPREAD_WEIGHT = 2;

export const workloadOf = ({ namespace, owner, labels }: Pod): string =>
  `${namespace}/${owner ? `${owner.kind}/${owner.name}` : JSON.stringify(labels)}`;

/** The keys over which a pod would rather be apart from its kind. */
export function softSpreadOf({ shape }: Pod): { topologyKey: string; maxSkew: number }[] {
  const apart = (shape.podAntiAffinity ?? []).filter(({ weight }) => weight !== undefined);
  return [
    ...(shape.spread ?? []).filter(({ required }) => !required),
    ...apart.map(({ topologyKey }) => ({ topologyKey, maxSkew: 1 })),
  ];
}

export const domainOf = (host: Host, key: string): string =>
  own(host.labels, key) ?? (key === LABEL.hostname ? host.id : "");

/** Foresees kube-scheduler's choice among the nodes that fit, by its default scores. It spreads, and packs nothing. */
export class Scorer {
  /** For each workload being moved, its pods on each host. */
  readonly #peers = new Map<string, Map<Host, number>>();

  constructor(
    private readonly placement: Placement,
    hosts: readonly Host[],
    moving: readonly Pod[],
  ) {
    for (const pod of moving) this.#peers.set(workloadOf(pod), new Map());
    const namespaces = new Set(moving.map(({ namespace }) => namespace));
    for (const host of hosts)
      for (const pod of host.pods) if (namespaces.has(pod.namespace) && isWorkload(pod)) this.count(pod, host, 1);
  }

  count(pod: Pod, host: Host, change: number): void {
    const peers = this.#peers.get(workloadOf(pod));
    peers?.set(host, (peers.get(host) ?? 0) + change);
  }

  /** The pods of its workload in each domain that has any. */
  peersBy(pod: Pod, key: string): Map<string, number> {
    const counts = new Map<string, number>();
    for (const [host, count] of this.#peers.get(workloadOf(pod)) ?? []) {
      if (count > 0) counts.set(domainOf(host, key), (counts.get(domainOf(host, key)) ?? 0) + count);
    }
    return counts;
  }

  best(pod: Pod, fitting: readonly Host[]): Host | undefined {
    const crowding = this.#crowding(pod, fitting);
    const [least, most] = [Math.min(...crowding), Math.max(...crowding)];
    let best: { host: Host; score: number } | undefined;
    fitting.forEach((host, index) => {
      const spread = most > 0 ? (most + least - (crowding[index] ?? 0)) / most : 1;
      const score = SPREAD_WEIGHT * spread + this.#roominess(pod, host);
      if (!best || score > best.score) best = { host, score };
    });
    return best?.host;
  }

  #crowding(pod: Pod, fitting: readonly Host[]): number[] {
    const isDefaulted = !pod.shape.spread && (pod.owner?.kind === "ReplicaSet" || pod.owner?.kind === "StatefulSet");
    const terms = [...softSpreadOf(pod), ...(isDefaulted ? DEFAULT_SPREAD : [])].map(({ topologyKey, maxSkew }) => {
      const weight = Math.log(new Set(fitting.map((host) => domainOf(host, topologyKey))).size + 2);
      const peers = this.peersBy(pod, topologyKey);
      return (host: Host) => (peers.get(domainOf(host, topologyKey)) ?? 0) * weight + maxSkew - 1;
    });
    return fitting.map((host) => Math.round(terms.reduce((sum, term) => sum + term(host), 0)));
  }

  /** LeastAllocated and BalancedAllocation together. */
  #roominess({ shape }: Pod, host: Host): number {
    const usage = this.placement.usageOf(host);
    const share = (name: string) =>
      ((usage.get(name) ?? 0) + amountOf(shape.requests, name)) / (amountOf(host.allocatable, name) || 1);
    const [cpu, memory] = [share("cpu"), share("memory")];
    return 1 - (cpu + memory) / 2 + (1 - Math.abs(cpu - memory) / 2);
  }
}
