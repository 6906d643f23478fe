import type { State } from "../../projections/state.ts";
import { latest, once } from "../../schemas/memo.ts";
import type { Node } from "../../schemas/objects/node.ts";
import { isFinished, type Pod } from "../../schemas/objects/pod.ts";
import type { Offer } from "../../schemas/offer.ts";
import type { Resources } from "../../schemas/values/resources.ts";
import { own, type Labels } from "../../schemas/values/scalars.ts";
import type { Taint } from "../../schemas/values/taints.ts";
import { LABEL } from "../../schemas/well-known.ts";

/** A node as the scheduling model sees it: one that exists, boots, or is only planned. */
export interface Host {
  /** Unique among the hosts of one plan. */
  readonly id: string;
  /** Of its Node, once it has one. */
  readonly name?: string;
  readonly labels: Labels;
  readonly taints: readonly Taint[];
  readonly cordoned?: boolean;
  readonly allocatable: Resources;
  /** By CSI driver. An absent driver has no limit. */
  readonly attachLimits: Readonly<Record<string, number>>;
  /** Bound and not finished. */
  readonly pods: readonly Pod[];
  /** It takes no more pods, but those that it has count for topology. */
  readonly closed?: boolean;
  /** Pods that an earlier plan put here. One that is no longer pending leaves its place to a pod like it. */
  readonly reserved?: readonly Pod[];
}

/** Labels that the kubelet, the cloud controller and the EBS driver add to a node, and the label that each repeats. */
export const REPEATED_LABELS: Labels = {
  "topology.ebs.csi.aws.com/zone": LABEL.zone,
  "failure-domain.beta.kubernetes.io/zone": LABEL.zone,
  "failure-domain.beta.kubernetes.io/region": LABEL.region,
  "beta.kubernetes.io/instance-type": LABEL.instanceType,
  "beta.kubernetes.io/arch": LABEL.arch,
  "beta.kubernetes.io/os": LABEL.os,
};

const REPEATS = Object.entries(REPEATED_LABELS);

/** The labels that a node which starts with these will come to have. */
export function withRepeatedLabels(labels: Labels): Labels {
  const repeated: Labels = {};
  for (const [key, original] of REPEATS) {
    const value = own(labels, original);
    if (value !== undefined) repeated[key] = value;
  }
  return { ...repeated, ...labels };
}

const unfinishedOf = once((pods: readonly Pod[]) => pods.filter((pod) => !isFinished(pod)));
const lastHost = latest<Host>();

export function hostOfNode(state: State, node: Node): Host {
  const bound = state.pods.in(node.name);
  const csiNode = state.csiNodes.get(node.name);
  return lastHost(node, [bound, csiNode], () => ({
    id: node.name,
    name: node.name,
    labels: node.labels,
    taints: node.taints,
    cordoned: node.cordoned,
    allocatable: node.allocatable,
    attachLimits: csiNode?.attachLimits ?? {},
    pods: unfinishedOf(bound),
  }));
}

export const closedCopyOf = once((host: Host): Host => ({ ...host, closed: true }));

const NO_LABELS: Labels = {};
const lastLabels = latest<Labels>();

/** A node that has not registered. Its `id` stands in for its hostname; `labels` are added to the offer's. */
export function hostOfOffer(
  id: string,
  offer: Pick<Offer, "labels" | "allocatable" | "attachLimits">,
  taints: readonly Taint[],
  labels: Labels = NO_LABELS,
): Host {
  // A copy that gains no key is several times quicker to make.
  const all = {
    ...lastLabels(offer.labels, [labels], () =>
      withRepeatedLabels({ ...offer.labels, ...labels, [LABEL.hostname]: id }),
    ),
  };
  all[LABEL.hostname] = id;
  return {
    id,
    labels: all,
    taints,
    allocatable: offer.allocatable,
    attachLimits: offer.attachLimits,
    pods: [],
  };
}
