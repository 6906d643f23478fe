/** The filters and scores that look at one node alone. */
import { meetsAffinity, meetsTerm, toleratesNode, tolerationOf } from "../api/matching.ts";
import type { Pod } from "../api/objects.ts";
import type { FilterPlugin, Host, ScorePlugin } from "./placement.ts";
import { demandOf, type Amounts } from "./requests.ts";

export const cordon: FilterPlugin = ({ spec }) =>
  tolerationOf(spec, { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" })
    ? undefined
    : ({ node }) => !node.spec.unschedulable;

export const taints: FilterPlugin = (pod) => (host) => toleratesNode(host.node, pod.spec);

export const nodeAffinity: FilterPlugin = ({ spec }) =>
  spec.nodeSelector || spec.affinity?.nodeAffinity ? ({ node }) => meetsAffinity(node, spec) : undefined;

export const hostPorts: FilterPlugin = ({ spec }) => {
  const wanted = demandOf(spec).hostPorts;
  const clashes = (other: Pod) =>
    demandOf(other.spec).hostPorts.some((held) =>
      wanted.some(
        ({ port, address }) =>
          port === held.port && (address === held.address || [address, held.address].includes("0.0.0.0")),
      ),
    );
  return wanted.length > 0 ? (host, nominees) => ![...host.pods.values(), ...nominees].some(clashes) : undefined;
};

/** Whether the pod fits in what is allocatable, beside what is requested and the nominees. */
export function roomFor(pod: Pod) {
  const needs = [...demandOf(pod.spec).requests].flatMap(([name, amount]) => (amount > 0 ? { name, amount } : []));
  return (allocatable: Amounts, requested?: Amounts, nominees: readonly Pod[] = []): boolean => {
    for (const { name, amount } of needs) {
      let free = (allocatable.get(name) ?? 0) - (requested?.get(name) ?? 0);
      for (const nominee of nominees) free -= demandOf(nominee.spec).requests.get(name) ?? 0;
      if (amount > free) return false;
    }
    return true;
  };
}

export const resources: FilterPlugin = (pod) => {
  const fits = roomFor(pod);
  return (host, nominees) => fits(host.allocatable, host.requested, nominees);
};

function shareUsed(host: Host, used: Amounts, name: string, more = 0): number {
  return Math.min(((used.get(name) ?? 0) + more) / (host.allocatable.get(name) || 1), 1);
}

export const leastAllocated: ScorePlugin = ({ spec }, hosts) => {
  const { assumed } = demandOf(spec);
  const free = (host: Host, name: string) =>
    Math.floor(100 * (1 - shareUsed(host, host.assumed, name, assumed.get(name))));
  return hosts.map((host) => Math.floor((free(host, "cpu") + free(host, "memory")) / 2));
};

export const balancedAllocation: ScorePlugin = ({ spec }, hosts) => {
  const { requests } = demandOf(spec);
  if (!requests.get("cpu") && !requests.get("memory")) return undefined;
  const used = (host: Host, name: string) => shareUsed(host, host.requested, name, requests.get(name));
  return hosts.map((host) => Math.floor(100 * (1 - Math.abs(used(host, "cpu") - used(host, "memory")) / 2)));
};

function relativeToHighest(counts: number[]): number[] | undefined {
  const highest = Math.max(...counts);
  return highest > 0 ? counts.map((count) => Math.floor((100 * count) / highest)) : undefined;
}

export const softTaints: ScorePlugin = ({ spec }, hosts) => {
  const counts = hosts.map(
    ({ node }) =>
      node.spec.taints?.filter((taint) => taint.effect === "PreferNoSchedule" && !tolerationOf(spec, taint)).length ??
      0,
  );
  return relativeToHighest(counts)?.map((score) => 100 - score);
};

export const preferredNodes: ScorePlugin = ({ spec }, hosts) => {
  const terms = spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution;
  if (!terms) return undefined;
  return relativeToHighest(
    hosts.map(({ node }) =>
      terms.reduce((sum, { weight, preference }) => sum + (meetsTerm(node, preference) ? weight : 0), 0),
    ),
  );
};
