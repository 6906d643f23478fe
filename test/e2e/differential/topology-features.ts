import type { Json } from "../support/admin.ts";
import type { Chance } from "./chance.ts";
import { nodeChoice, taints, type Feature } from "./features.ts";
import { HOSTNAME, NAMESPACES, ZONE } from "./world.ts";

export const APPS = ["web", "db", "cache"];
const KEYS = [HOSTNAME, ZONE, "rack"];
const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

function selector({ pick, few, oneIn }: Chance) {
  if (oneIn(12)) return pick([undefined, {}]);
  if (!oneIn(3)) return { matchLabels: { app: pick(APPS) } };
  const expression = pick([
    { key: "app", operator: pick(["In", "NotIn"]), values: few(APPS) },
    { key: "version", operator: pick(["Exists", "DoesNotExist"]) },
  ]);
  return { matchExpressions: [expression] };
}

function termFeatures(field: string, title: string): Record<string, Feature> {
  const term = (chance: Chance) => ({ topologyKey: chance.pick(KEYS), labelSelector: selector(chance) });
  const option = (fields: (chance: Chance) => object): Feature => {
    return (pod, chance) => {
      const only = { topologyKey: chance.pick(KEYS), labelSelector: { matchLabels: { app: chance.pick(APPS) } } };
      pod.spec.affinity[field] = { [REQUIRED]: [only] };
      return () => Object.assign(only, fields(chance));
    };
  };
  return {
    [title]: (pod, chance) => () => {
      const preferred = [{ weight: 50, podAffinityTerm: term(chance) }];
      pod.spec.affinity[field] = {
        [REQUIRED]: chance.few([1, 2]).map(() => term(chance)),
        ...chance.sometimes(3, { preferredDuringSchedulingIgnoredDuringExecution: preferred }),
      };
    },
    [`${title} with namespaces`]: option(({ few }) => ({ namespaces: few(NAMESPACES) })),
    [`${title} with a namespace selector`]: option(({ pick, sometimes }) => ({
      namespaceSelector: pick([{}, { matchLabels: { team: pick(["x", "y"]) } }]),
      ...sometimes(3, { namespaces: [pick(NAMESPACES)] }),
    })),
    [`${title} with label keys`]: option(({ pick }) => ({
      [pick(["matchLabelKeys", "mismatchLabelKeys"])]: ["version"],
    })),
  };
}

export const affinity: Record<string, Feature> = {
  ...termFeatures("podAffinity", "pod affinity"),
  "the first pod of a set": (pod, chance) => {
    const only = { topologyKey: chance.pick(KEYS), labelSelector: { matchLabels: { set: "new" } } };
    pod.spec.affinity.podAffinity = { [REQUIRED]: [only] };
    return () => (pod.metadata.labels.set = "new");
  },
};

export const antiAffinity = termFeatures("podAntiAffinity", "pod anti-affinity");

export const labels: Record<string, Feature> = {
  "anti-affinity of placed pods": (pod) => {
    const own = pod.metadata.labels;
    pod.metadata.labels = {};
    return () => (pod.metadata.labels = own);
  },
};

/** A constraint that mostly counts the pod's own like, since only such a one bites. */
function constraint(pod: Json, chance: Chance, topologyKey = chance.pick(KEYS)) {
  const own = chance.pick([
    { matchLabels: { app: pod.metadata.labels.app ?? "web" } },
    { matchExpressions: [{ key: "app", operator: "Exists" }] },
  ]);
  const labelSelector = chance.oneIn(5) ? selector(chance) : own;
  return { topologyKey, labelSelector, maxSkew: chance.pick([1, 1, 2]), whenUnsatisfiable: "DoNotSchedule" };
}

function spreadOption(fields: (chance: Chance) => object, context: Feature[] = []): Feature {
  return (pod, chance, storage) => {
    for (const feature of context) feature(pod, chance, storage)();
    const only = constraint(pod, chance, chance.pick([ZONE, ZONE, "rack"]));
    only.labelSelector ??= {};
    pod.spec.topologySpreadConstraints = [only];
    return () => Object.assign(only, fields(chance));
  };
}

export const spread: Record<string, Feature> = {
  spread: (pod, chance) => () => {
    pod.spec.topologySpreadConstraints = chance.few(KEYS).map((key) => constraint(pod, chance, key));
  },
  "spread that is only preferred": spreadOption(() => ({ whenUnsatisfiable: "ScheduleAnyway" })),
  "spread with minDomains": spreadOption(({ pick }) => ({ minDomains: pick([3, 4, 5]) })),
  "spread with matchLabelKeys": (pod, chance, storage) => {
    const apply = spreadOption(() => ({ matchLabelKeys: ["version"] }))(pod, chance, storage);
    pod.spec.topologySpreadConstraints[0].labelSelector = { matchExpressions: [{ key: "app", operator: "Exists" }] };
    return apply;
  },
  "spread with nodeAffinityPolicy": spreadOption(
    () => ({ nodeAffinityPolicy: "Ignore" }),
    [nodeChoice["node affinity NotIn"]],
  ),
  "spread with nodeTaintsPolicy": spreadOption(() => ({ nodeTaintsPolicy: "Honor" }), [taints.taints]),
};
