import type { State } from "../../projections/state.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { Pod, PodShape } from "../../schemas/objects/pod.ts";
import type { Rejection } from "../../schemas/reasons/rejections.ts";
import type { Labels } from "../../schemas/values/scalars.ts";
import { Census } from "./census.ts";
import { attachLimitRejection } from "./constraints/attach-limits.ts";
import { cordonRejection } from "./constraints/cordon.ts";
import { deviceRejection } from "./constraints/devices.ts";
import { hostPortRejection } from "./constraints/host-ports.ts";
import { nodeAffinityRejection } from "./constraints/node-affinity.ts";
import { podAffinityCheck } from "./constraints/pod-affinity.ts";
import { podAntiAffinityCheck, Repellers } from "./constraints/pod-anti-affinity.ts";
import { addUsage, resourceRejection, usageOf, type Usage } from "./constraints/resources.ts";
import { spreadCheck, type Outlook } from "./constraints/spread.ts";
import { taintRejection } from "./constraints/taints.ts";
import { claimRejection, volumeNeedsOf, volumeRejection, type VolumeNeed } from "./constraints/volumes.ts";
import type { Host } from "./host.ts";
import { addTo, memo } from "./memo.ts";

type TopologyCheck = (host: Host, outlook?: Outlook) => Rejection | undefined;

/**
 * Pods on hosts, and kube-scheduler's filters over them. The hosts are never changed: what is placed and removed is
 * kept here. Only the pods of these hosts count for topology.
 */
export class Placement {
  readonly census: Census;
  readonly #usage = new Map<Host, Usage>();
  readonly #needs = new Map<Pod, readonly VolumeNeed[]>();
  readonly #checks = new Map<PodShape, Map<Labels, Map<string, TopologyCheck>>>();
  #repellers?: Repellers;
  #claimUsers?: Map<string, number>;

  constructor(
    readonly state: State,
    hosts: readonly Host[],
  ) {
    this.census = new Census(hosts);
  }

  get repellers(): Repellers {
    return (this.#repellers ??= new Repellers(this.state, this.census));
  }

  /** Why the pod, which must not be placed already, cannot go there. */
  fit(pod: Pod, host: Host, outlook?: Outlook): Rejection | undefined {
    return this.podFit(pod) ?? this.hostFit(pod, host) ?? this.topologyFit(pod, host, outlook);
  }

  /** The part of `fit` that is the same for every host. */
  podFit(pod: Pod): Rejection | undefined {
    const devices = deviceRejection(pod.shape);
    if (devices || !pod.volumeClaims) return devices;
    return claimRejection(this.volumeNeedsOf(pod), (name) => this.#isInUse(keyOf({ namespace: pod.namespace, name })));
  }

  /** The part of `fit` that looks at this host alone. Placing more pods never lifts its rejection. */
  hostFit(pod: Pod, host: Host): Rejection | undefined {
    if (host.closed) return { kind: "NodeClosed" };
    const { shape } = pod;
    const neighbours = this.census.podsOn(host);
    const rejection =
      cordonRejection(shape, host) ??
      taintRejection(shape, host.taints) ??
      nodeAffinityRejection(shape, host) ??
      hostPortRejection(shape, neighbours) ??
      resourceRejection(shape.requests, host.allocatable, this.usageOf(host));
    if (rejection || !pod.volumeClaims) return rejection;
    const needs = this.volumeNeedsOf(pod);
    return (
      volumeRejection(needs, host) ??
      attachLimitRejection(this.state, needs, host, neighbours, (each) => this.volumeNeedsOf(each))
    );
  }

  /** The part of `fit` that depends on where other pods are. */
  topologyFit(pod: Pod, host: Host, outlook?: Outlook): Rejection | undefined {
    const { spread, podAffinity, podAntiAffinity } = pod.shape;
    const ownRule = (spread ?? podAffinity ?? podAntiAffinity) && this.#checkOf(pod)(host, outlook);
    return ownRule ?? this.repellers.rejection(pod, host);
  }

  /** Does not check the fit. A host that is not known yet is added. */
  place(pod: Pod, host: Host): void {
    this.census.addPod(pod, host);
    addUsage(this.#ownUsageOf(host), pod.shape.requests, 1);
  }

  /** Takes off a pod that was placed, or one that the host came with. */
  remove(pod: Pod, host: Host): void {
    if (this.census.removePod(pod, host)) addUsage(this.#ownUsageOf(host), pod.shape.requests, -1);
  }

  addHost(host: Host): void {
    this.census.addHost(host);
  }

  /** Its pods go with it. */
  removeHost(host: Host): void {
    this.census.removeHost(host);
    this.#usage.delete(host);
  }

  podsOn(host: Host): readonly Pod[] {
    return [...this.census.podsOn(host)];
  }

  usageOf(host: Host): ReadonlyMap<string, number> {
    return this.#usage.get(host) ?? usageOf(host.pods);
  }

  volumeNeedsOf(pod: Pod): readonly VolumeNeed[] {
    return pod.volumeClaims ? memo(this.#needs, pod, () => volumeNeedsOf(this.state, pod)) : [];
  }

  #ownUsageOf(host: Host): Usage {
    return memo(this.#usage, host, () => new Map(usageOf(host.pods)));
  }

  #checkOf(pod: Pod): TopologyCheck {
    const ofShape = memo(this.#checks, pod.shape, () => new Map());
    const ofLabels = memo(ofShape, pod.labels, () => new Map());
    return memo(ofLabels, pod.namespace, () => {
      const spread = spreadCheck(this.census, pod);
      const affinity = podAffinityCheck(this.state, this.census, pod);
      const antiAffinity = podAntiAffinityCheck(this.state, this.census, pod);
      return (host, outlook) => spread(host, outlook) ?? affinity(host) ?? antiAffinity(host);
    });
  }

  #isInUse(claimKey: string): boolean {
    if (!this.#claimUsers) {
      const users = (this.#claimUsers = new Map<string, number>());
      this.census.watch(({ namespace, volumeClaims }, _host, change) => {
        for (const name of volumeClaims ?? []) addTo(users, keyOf({ namespace, name }), change);
      });
    }
    return this.#claimUsers.has(claimKey);
  }
}
