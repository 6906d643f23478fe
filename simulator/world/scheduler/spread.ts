import { LABEL } from "../../../schemas/well-known.ts";
import { controllerOf, isDeleting } from "../api/facts.ts";
import { meetsAffinity, narrowed, selects, toleratesNode } from "../api/matching.ts";
import type { Pod } from "../api/objects.ts";
import type { Spread } from "../api/pod-spec.ts";
import type { Cluster } from "../cluster.ts";
import type { FilterPlugin, Host, Placement, ScorePlugin } from "./placement.ts";
import { domainOf } from "./pod-affinity.ts";

const constraintsOf = ({ metadata, spec }: Pod, when: Spread["whenUnsatisfiable"]): Spread[] =>
  (spec.topologySpreadConstraints ?? [])
    .filter(({ whenUnsatisfiable }) => whenUnsatisfiable === when)
    .map((each) => ({ ...each, labelSelector: narrowed(each.labelSelector, metadata.labels, each.matchLabelKeys) }));

/** A pod with no constraints of its own is spread from the others of its Services and its ReplicaSet or StatefulSet. */
function systemDefaults(cluster: Cluster, pod: Pod): Spread[] {
  const { namespace, labels } = pod.metadata;
  const owner = controllerOf(pod);
  const set = cluster.of("ReplicaSet").withUid(owner?.uid) ?? cluster.of("StatefulSet").withUid(owner?.uid);
  const standsIn = owner?.kind === "ReplicaSet" && cluster.standIns.has(owner.uid);
  const matchLabels = { ...(standsIn ? labels : set?.spec.selector.matchLabels) };
  for (const { metadata, spec } of cluster.of("Service").all())
    if (metadata.namespace === namespace && selects({ matchLabels: spec.selector }, labels))
      Object.assign(matchLabels, spec.selector);
  const labelSelector = { matchLabels, matchExpressions: set?.spec.selector.matchExpressions };
  if (Object.keys(matchLabels).length === 0 && !labelSelector.matchExpressions?.length) return [];
  return [
    { topologyKey: LABEL.hostname, maxSkew: 3, whenUnsatisfiable: "ScheduleAnyway", labelSelector },
    { topologyKey: LABEL.zone, maxSkew: 5, whenUnsatisfiable: "ScheduleAnyway", labelSelector },
  ];
}

const hasKeys = (host: Host, constraints: Spread[]): boolean =>
  constraints.every(({ topologyKey }) => domainOf(host, topologyKey) !== undefined);

const counts = ({ node }: Host, { spec }: Pod, { nodeAffinityPolicy, nodeTaintsPolicy }: Spread): boolean =>
  (nodeAffinityPolicy === "Ignore" || meetsAffinity(node, spec)) &&
  (nodeTaintsPolicy !== "Honor" || toleratesNode(node, spec));

/** The selected pods in each domain, on the hosts that count and that have the keys of all of `needed`. */
function tally(pod: Pod, constraint: Spread, needed: Spread[], placement: Placement): Map<string | undefined, number> {
  const inDomain = new Map<string | undefined, number>();
  for (const { pod: other, host } of placement.selected(pod.metadata.namespace, constraint.labelSelector)) {
    if (isDeleting(other) || !hasKeys(host, needed) || !counts(host, pod, constraint)) continue;
    const domain = domainOf(host, constraint.topologyKey);
    inDomain.set(domain, (inDomain.get(domain) ?? 0) + 1);
  }
  return inDomain;
}

/** Whether the other pod counts towards one of this one's hard constraints. */
export const isSpreadFrom = (pod: Pod, { metadata }: Pod): boolean =>
  metadata.namespace === pod.metadata.namespace &&
  constraintsOf(pod, "DoNotSchedule").some(({ labelSelector }) => selects(labelSelector, metadata.labels));

export const spread: FilterPlugin = (pod, placement) => {
  const constraints = constraintsOf(pod, "DoNotSchedule");
  if (constraints.length === 0) return undefined;
  const checks = constraints.map((constraint) => {
    const { topologyKey, maxSkew, minDomains = 1, labelSelector } = constraint;
    const inDomain = tally(pod, constraint, constraints, placement);
    const eligible = placement.hosts.filter((host) => hasKeys(host, constraints) && counts(host, pod, constraint));
    const domains = [...new Set(eligible.map((host) => domainOf(host, topologyKey)))]
      .map((domain) => ({ domain, count: inDomain.get(domain) ?? 0 }))
      .sort((a, b) => a.count - b.count);
    const isSelected = ({ metadata }: Pod) =>
      metadata.namespace === pod.metadata.namespace && selects(labelSelector, metadata.labels);
    const self = Number(isSelected(pod));
    return (host: Host, nominees: readonly Pod[]) => {
      const domain = domainOf(host, topologyKey);
      const here = (inDomain.get(domain) ?? 0) + nominees.filter(isSelected).length;
      const leastElsewhere = domains.find((each) => each.domain !== domain)?.count ?? Infinity;
      return here + self - (domains.length < minDomains ? 0 : Math.min(here, leastElsewhere)) <= maxSkew;
    };
  });
  return (host, nominees) => hasKeys(host, constraints) && checks.every((check) => check(host, nominees));
};

export const preferredSpread: ScorePlugin = (pod, hosts, placement) => {
  const hasOwn = Boolean(pod.spec.topologySpreadConstraints?.length);
  const constraints = hasOwn ? constraintsOf(pod, "ScheduleAnyway") : systemDefaults(placement.cluster, pod);
  if (constraints.length === 0) return undefined;
  const needed = hasOwn ? constraints : [];
  const scored = hosts.filter((host) => hasKeys(host, needed));
  const costs = constraints.map((constraint) => {
    const { topologyKey: key, maxSkew } = constraint;
    const inDomain = tally(pod, constraint, needed, placement);
    const size = key === LABEL.hostname ? scored.length : new Set(scored.map((host) => domainOf(host, key))).size;
    const weight = Math.log(size + 2);
    return (host: Host) => {
      const domain = domainOf(host, key);
      return domain === undefined ? 0 : (inDomain.get(domain) ?? 0) * weight + maxSkew - 1;
    };
  });
  const sums = hosts.map((host) =>
    hasKeys(host, needed) ? Math.round(costs.reduce((sum, cost) => sum + cost(host), 0)) : undefined,
  );
  const known = sums.filter((sum) => sum !== undefined);
  const [lowest, highest] = [Math.min(...known), Math.max(...known)];
  return sums.map((sum) => {
    if (sum === undefined) return 0;
    return highest === 0 ? 100 : Math.floor((100 * (highest + lowest - sum)) / highest);
  });
};
