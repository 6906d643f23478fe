import type { LabelSelector } from "../api/fields.ts";
import type { Node, Pod } from "../api/objects.ts";
import { Groups } from "../api/table.ts";
import type { Cluster } from "../cluster.ts";
import { addTo, amountsOf, demandOf, type Amounts } from "./requests.ts";

/** A node, and the pods that are bound to it or about to be. */
export interface Host {
  node: Node;
  allocatable: Amounts;
  readonly requested: Amounts;
  readonly assumed: Amounts;
  readonly pods: Map<string, Pod>;
}

export interface Placed {
  pod: Pod;
  host: Host;
}

/** Whether the pod may go on the host, given that `nominees` may go there too. */
export type Filter = (host: Host, nominees: readonly Pod[]) => boolean;
/** Does the work that is the same for every host. Undefined if the pod can go anywhere. */
export type FilterPlugin = (pod: Pod, placement: Placement) => Filter | undefined;
/** From 0 to 100 for each host. Undefined if all are alike. */
export type ScorePlugin = (pod: Pod, hosts: Host[], placement: Placement) => number[] | undefined;

/** The scheduler's picture of what is where. */
export class Placement {
  readonly #hosts = new Map<string, Host>();
  readonly #placed = new Map<string, Placed>();
  #list: Host[] | undefined;
  /** The pods that have terms about other pods. Those with the same labels and terms, as of one template, are together. */
  readonly withAffinity = new Groups<unknown, Placed>();

  constructor(readonly cluster: Cluster) {}

  get hosts(): Host[] {
    return (this.#list ??= [...this.#hosts.values()]);
  }

  host(name: string | undefined): Host | undefined {
    return name === undefined ? undefined : this.#hosts.get(name);
  }

  setNode(node: Node): void {
    const { name } = node.metadata;
    const known = this.#hosts.get(name);
    const same = known && known.node.status.allocatable === node.status.allocatable;
    const allocatable = same ? known.allocatable : amountsOf(node.status.allocatable ?? node.status.capacity);
    if (known) return void Object.assign(known, { node, allocatable });
    this.#hosts.set(name, { node, allocatable, requested: new Map(), assumed: new Map(), pods: new Map() });
    this.#list = undefined;
  }

  removeNode(name: string): void {
    for (const uid of this.#hosts.get(name)?.pods.keys() ?? []) this.remove(uid);
    this.#hosts.delete(name);
    this.#list = undefined;
  }

  place(pod: Pod, nodeName: string): void {
    const { uid } = pod.metadata;
    const known = this.#placed.get(uid);
    const host = this.#hosts.get(nodeName);
    if (known && known.host === host && known.pod.spec.containers === pod.spec.containers) {
      if (groupOf(known.pod) === groupOf(pod)) {
        known.pod = pod;
        return void host.pods.set(uid, pod);
      }
    }
    this.remove(uid);
    if (!host) return;
    const placed = { pod, host };
    this.#placed.set(uid, placed);
    host.pods.set(uid, pod);
    charge(placed, 1);
    if (groupOf(pod)) this.withAffinity.join(groupOf(pod), placed);
  }

  /** Returns the host that the pod was on. */
  remove(uid: string): Host | undefined {
    const placed = this.#placed.get(uid);
    if (!placed) return undefined;
    this.#placed.delete(uid);
    placed.host.pods.delete(uid);
    charge(placed, -1);
    this.withAffinity.leave(groupOf(placed.pod), placed);
    return placed.host;
  }

  selected(namespace: string | undefined, selector: LabelSelector | undefined): Placed[] {
    const found: Placed[] = [];
    for (const pod of this.cluster.podsSelected(namespace, selector)) {
      const placed = this.#placed.get(pod.metadata.uid);
      if (placed) found.push(placed);
    }
    return found;
  }
}

function charge({ pod, host }: Placed, sign: number): void {
  const { requests, assumed } = demandOf(pod.spec);
  addTo(host.requested, requests, sign);
  addTo(host.assumed, assumed, sign);
}

function groupOf({ spec: { affinity }, metadata }: Pod): unknown {
  if (!affinity?.podAffinity && !affinity?.podAntiAffinity) return undefined;
  // Pods share a labels object only if one template made them all.
  return metadata.labels;
}
