import type { Json } from "../support/admin.ts";
import type { Chance } from "./chance.ts";
import { container, mount, nodeChoice, ports, resources, smallRequests, taints, volumes } from "./features.ts";
import { affinity, antiAffinity, APPS, labels, spread } from "./topology-features.ts";
import { named, NAMESPACES, NODE_NAMES, nodes, Storage } from "./world.ts";

const PLACED_PODS = 40;
/** A pod takes at most one feature from each group, which keeps it valid. */
const GROUPS = [resources, nodeChoice, taints, ports, volumes, affinity, antiAffinity, labels, spread];
export const FEATURE_NAMES = GROUPS.flatMap((group) => Object.keys(group));

function plainPod(name: string, { pick, oneIn }: Chance): Json {
  const namespace = pick([NAMESPACES[0], NAMESPACES[0], ...NAMESPACES]);
  const own = { app: pick(APPS), ...(oneIn(4) ? {} : { version: pick(["1", "2"]) }) };
  return {
    ...named("v1", "Pod", name, { namespace, labels: own }),
    spec: { containers: [container("main")], tolerations: [{ operator: "Exists" }], affinity: {}, volumes: [] },
  };
}

function placedPod(name: string, chance: Chance, storage: Storage): Json {
  const { pick, oneIn } = chance;
  const pod = plainPod(name, chance);
  const { namespace } = pod.metadata;
  pod.spec.nodeName = pick(NODE_NAMES);
  const features = [
    oneIn(6) ? pick(Object.values(resources)) : smallRequests,
    ...(oneIn(3) ? [pick(Object.values(ports))] : []),
    ...(oneIn(12) ? [pick(Object.values(antiAffinity))] : []),
    ...(oneIn(12) ? [pick(Object.values(affinity))] : []),
    ...(oneIn(20) ? [volumes["ephemeral volumes"]] : []),
  ];
  for (const feature of features) feature(pod, chance, storage)();
  if (oneIn(4)) {
    const claim = storage.bound(namespace, { mode: oneIn(4) ? "ReadWriteOncePod" : "ReadWriteOnce" });
    mount(pod, claim);
    storage.inUse.push({ name: claim, namespace });
    if (oneIn(2)) storage.attach(claim, pod.spec.nodeName);
  }
  if (oneIn(10)) pod.status = { phase: pick(["Succeeded", "Failed"]) };
  return pod;
}

/**
 * A cluster, and for every feature a pair of pending pods that differ in that alone. Where the scheduler treats the
 * two differently, the feature decided. Half of the pairs also carry other features, to try them in combination.
 */
export function generateRound(prefix: string, chance: Chance) {
  const storage = new Storage(prefix);
  const machines = nodes(chance);
  const placed = Array.from({ length: PLACED_PODS }, (_, at) => placedPod(`${prefix}-placed-${at}`, chance, storage));
  const terminating = placed.filter((pod) => !pod.status && chance.oneIn(8));
  for (const nodeName of chance.few(NODE_NAMES)) {
    const leftBehind = { namespace: NAMESPACES[0], name: storage.bound(NAMESPACES[0]) };
    storage.attach(leftBehind.name, nodeName);
    storage.inUse.push(leftBehind);
  }

  const pairs = GROUPS.flatMap((group) =>
    Object.entries(group).map(([feature, setUp]) => {
      const pod = plainPod(`${prefix}-probe-${FEATURE_NAMES.indexOf(feature)}`, chance);
      const others = chance.oneIn(2) ? chance.few(GROUPS.filter((other) => other !== group)) : [];
      for (const other of others) chance.pick(Object.values(other))(pod, chance, storage)();
      const apply = setUp(pod, chance, storage);
      const twin = structuredClone(pod);
      twin.metadata.name += "-twin";
      apply();
      return { feature, pod, twin };
    }),
  );
  const probes = pairs.flatMap(({ pod, twin }) => [pod, twin]);
  return { objects: [...machines, ...storage.objects, ...placed, ...probes], terminating, pairs, probes };
}
