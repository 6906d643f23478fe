import type { Host } from "../../projections/model/host.ts";
import { REPEATED_LABELS } from "../../schemas/instance-labels.ts";
import { latest, memo } from "../../schemas/memo.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import type { Offer } from "../../schemas/offer.ts";
import { own, type Labels } from "../../schemas/values/scalars.ts";
import type { Taint } from "../../schemas/values/taints.ts";
import { LABEL } from "../../schemas/well-known.ts";

/** Labels that Kerf puts on every node as it comes up. */
export const LIFECYCLE_LABELS: Labels = { [LABEL.registered]: "true", [LABEL.initialized]: "true" };

const REPEATS = Object.entries(REPEATED_LABELS);

/** The labels that a node which starts with these will come to have. */
export function eventualLabelsOf(labels: Labels): Labels {
  const repeated: Labels = {};
  for (const [key, original] of REPEATS) {
    const value = own(labels, original);
    if (value !== undefined) repeated[key] = value;
  }
  return { ...repeated, ...labels, ...LIFECYCLE_LABELS };
}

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
    ...lastLabels(offer.labels, [labels], () => eventualLabelsOf({ ...offer.labels, ...labels, [LABEL.hostname]: id })),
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

/** Gives each host as it will be once a plan's pods have landed, with no place kept for any others. */
export function filledWith(placed: Iterable<readonly [Pod, Host]>): (host: Host) => Host {
  const arrivals = new Map<string, Pod[]>();
  for (const [pod, { id }] of placed) memo(arrivals, id, () => []).push(pod);
  return (host) => {
    const pods = arrivals.get(host.id);
    return pods || host.plannedPods ? { ...host, pods: [...host.pods, ...(pods ?? [])], plannedPods: undefined } : host;
  };
}
