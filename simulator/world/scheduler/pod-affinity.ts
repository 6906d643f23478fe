import { own } from "../../../schemas/values/scalars.ts";
import { narrowed, selects } from "../api/matching.ts";
import type { Pod } from "../api/objects.ts";
import type { PodTerm } from "../api/pod-spec.ts";
import type { Cluster } from "../cluster.ts";
import type { FilterPlugin, Host, Placed, Placement, ScorePlugin } from "./placement.ts";

/** Numbers by topology key and value. */
class Domains {
  readonly #byKey = new Map<string, Map<string, number>>();

  get isEmpty(): boolean {
    return this.#byKey.size === 0;
  }

  add(key: string, placed: Iterable<Placed>, amount = 1): void {
    for (const { host } of placed) {
      const value = domainOf(host, key);
      if (value === undefined) continue;
      const values = this.#byKey.get(key) ?? new Map<string, number>();
      this.#byKey.set(key, values.set(value, (values.get(value) ?? 0) + amount));
    }
  }

  at(host: Host, key: string): number {
    const value = domainOf(host, key);
    return value === undefined ? 0 : (this.#byKey.get(key)?.get(value) ?? 0);
  }

  total(host: Host): number {
    let total = 0;
    for (const key of this.#byKey.keys()) total += this.at(host, key);
    return total;
  }
}

export const domainOf = (host: Host, key: string): string | undefined => own(host.node.metadata.labels, key);

const attracting = ({ spec }: Pod) => spec.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
const repelling = ({ spec }: Pod) =>
  spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];

function preferences({ spec: { affinity } }: Pod): { term: PodTerm; weight: number }[] {
  return [affinity?.podAffinity, affinity?.podAntiAffinity].flatMap((side, index) =>
    (side?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ podAffinityTerm, weight }) => ({
      term: podAffinityTerm,
      weight: index === 0 ? weight : -weight,
    })),
  );
}

function namespacesOf(cluster: Cluster, holder: Pod, { namespaces = [], namespaceSelector }: PodTerm): string[] {
  if (!namespaceSelector) return namespaces.length > 0 ? namespaces : [holder.metadata.namespace ?? ""];
  const all = cluster.table("Namespace").all();
  const selected = all.filter(({ metadata }) => selects(namespaceSelector, metadata.labels));
  return [...new Set([...namespaces, ...selected.map(({ metadata }) => metadata.name)])];
}

const selectorOf = (holder: Pod, term: PodTerm) =>
  narrowed(term.labelSelector, holder.metadata.labels, term.matchLabelKeys, term.mismatchLabelKeys);

const isAbout = (cluster: Cluster, holder: Pod, term: PodTerm, { metadata }: Pod): boolean =>
  selects(selectorOf(holder, term), metadata.labels) &&
  namespacesOf(cluster, holder, term).includes(metadata.namespace ?? "");

const placedUnder = (placement: Placement, holder: Pod, term: PodTerm): Placed[] =>
  namespacesOf(placement.cluster, holder, term).flatMap((namespace) =>
    placement.selected(namespace, selectorOf(holder, term)),
  );

/** Whether the other pod's coming could let this one be placed. */
export const isAttractedTo = (cluster: Cluster, pod: Pod, other: Pod): boolean =>
  attracting(pod).some((term) => isAbout(cluster, pod, term, other));

/** Adds up the terms that pods already placed have about this one. */
function addTermsAbout(pod: Pod, placement: Placement, domains: Domains, termsOf: typeof preferences): void {
  for (const group of placement.withAffinity.values()) {
    const [first] = group;
    if (!first) continue;
    for (const { term, weight } of termsOf(first.pod))
      if (isAbout(placement.cluster, first.pod, term, pod)) domains.add(term.topologyKey, group, weight);
  }
}

const weighingOne = (terms: PodTerm[]) => terms.map((term) => ({ term, weight: 1 }));

export const podAffinity: FilterPlugin = (pod, placement) => {
  const { cluster } = placement;
  const barred = new Domains();
  addTermsAbout(pod, placement, barred, (other) => weighingOne(repelling(other)));
  for (const term of repelling(pod)) barred.add(term.topologyKey, placedUnder(placement, pod, term));

  const wanted = attracting(pod);
  const meetsAll = (other: Pod) => wanted.every((term) => isAbout(cluster, pod, term, other));
  const company = new Domains();
  const companions = wanted[0] ? placedUnder(placement, pod, wanted[0]).filter((other) => meetsAll(other.pod)) : [];
  for (const { topologyKey } of wanted) company.add(topologyKey, companions);
  // The first of a group of pods that want each other has to go somewhere.
  const isFirst = company.isEmpty && meetsAll(pod);

  const repels = (host: Host, holder: Pod, other: Pod) =>
    repelling(holder).some(
      (term) => domainOf(host, term.topologyKey) !== undefined && isAbout(cluster, holder, term, other),
    );
  return (host, nominees) =>
    barred.total(host) === 0 &&
    wanted.every(({ topologyKey: key }) => (isFirst ? domainOf(host, key) !== undefined : company.at(host, key) > 0)) &&
    !nominees.some((nominee) => repels(host, pod, nominee) || repels(host, nominee, pod));
};

export const preferredPods: ScorePlugin = (pod, hosts, placement) => {
  const domains = new Domains();
  for (const { term, weight } of preferences(pod))
    domains.add(term.topologyKey, placedUnder(placement, pod, term), weight);
  addTermsAbout(pod, placement, domains, (other) => [...preferences(other), ...weighingOne(attracting(other))]);
  if (domains.isEmpty) return undefined;
  const sums = hosts.map((host) => domains.total(host));
  const lowest = Math.min(...sums);
  const range = Math.max(...sums) - lowest;
  return range > 0 ? sums.map((sum) => Math.floor((100 * (sum - lowest)) / range)) : undefined;
};
