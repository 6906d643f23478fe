import { SECOND } from "../../../schemas/values/time.ts";
import { deleteObject } from "../api/deletion.ts";
import { annotationOf, conditionOf, controllerOf, hasEnded, isDeleting, isHealthy, ownedBy } from "../api/facts.ts";
import type { Kinds, Pod } from "../api/objects.ts";
import type { Cluster } from "../cluster.ts";
import { ACTOR } from "../events.ts";
import { HASH_LABEL, hashOf, withLabels } from "./owning.ts";
import { limitsOf, rescale, roll, type Size } from "./rollout.ts";

type Deployment = Kinds["Deployment"];
type ReplicaSet = Kinds["ReplicaSet"];

/** On a Deployment that is known without its template, and is there only for Kerf to read. */
export const RECORDED_ANNOTATION = "kerf.dev/sim-recorded";

const OLD_REVISIONS_KEPT = 10;
/** On a ReplicaSet: what its Deployment wanted, without and with the surge, when it was last sized. */
const DESIRED_REPLICAS = "deployment.kubernetes.io/desired-replicas";
const MAX_REPLICAS = "deployment.kubernetes.io/max-replicas";

export function replicaSetFor(cluster: Cluster, deployment: Deployment, replicas: number, hash: string): ReplicaSet {
  const { metadata, spec } = deployment;
  const template = withLabels(spec.template, { [HASH_LABEL]: hash });
  const selector = { ...spec.selector, matchLabels: { ...spec.selector.matchLabels, [HASH_LABEL]: hash } };
  return {
    metadata: cluster.newMeta({
      name: `${metadata.name}-${hash}`,
      namespace: metadata.namespace,
      labels: template.metadata.labels,
      ownerReferences: ownedBy(deployment),
    }),
    spec: { replicas, selector, template },
  };
}

export function runDeployments(cluster: Cluster): void {
  const sets = cluster.of("ReplicaSet");
  const podsOf = (set: ReplicaSet) => cluster.podsOf(set.metadata.uid);

  function sizeOf({ metadata, spec }: Deployment, set: ReplicaSet): Size & { set: ReplicaSet } {
    const readyAtMs = (pod: Pod) => Date.parse(conditionOf(pod, "Ready")?.lastTransitionTime ?? "") || 0;
    const isAvailable = (pod: Pod) =>
      isHealthy(pod) &&
      (!spec.minReadySeconds || queue.isDue(metadata.uid, readyAtMs(pod) + spec.minReadySeconds * SECOND));
    const { replicas } = set.spec;
    const available = Math.min(podsOf(set).filter(isAvailable).length, replicas);
    return { set, replicas, available, sizedForMost: Number(annotationOf(set, MAX_REPLICAS)) || undefined };
  }

  function resize({ spec }: Deployment, set: ReplicaSet, replicas: number): void {
    const sizedFor = { [DESIRED_REPLICAS]: `${spec.replicas}`, [MAX_REPLICAS]: `${limitsOf(spec).most}` };
    const isNoted = replicas === 0 || annotationOf(set, DESIRED_REPLICAS) === sizedFor[DESIRED_REPLICAS];
    if (replicas === set.spec.replicas && isNoted) return;
    const metadata = { ...set.metadata, annotations: { ...set.metadata.annotations, ...sizedFor } };
    sets.put({ ...set, metadata, spec: { ...set.spec, replicas } }, ACTOR.workloads);
  }

  const queue = cluster.control(cluster.of("Deployment"), (deployment) => {
    if (isDeleting(deployment) || annotationOf(deployment, RECORDED_ANNOTATION)) return;
    const { metadata, spec } = deployment;
    const hash = hashOf(spec.template);
    const all = cluster.replicaSetsOf(metadata.uid).map((set) => sizeOf(deployment, set));
    const current = all.find(({ set }) => hashOf(set.spec.template) === hash);
    const old = all.filter((size) => size !== current);
    const isInUse = ({ set }: { set: ReplicaSet }) => set.spec.replicas > 0 || !podsOf(set).every(hasEnded);
    const wasScaled = all.some(
      ({ set, replicas }) =>
        replicas > 0 && Number(annotationOf(set, DESIRED_REPLICAS) ?? spec.replicas) !== spec.replicas,
    );
    if (wasScaled || spec.paused) rescale(spec, current, all);
    else if (spec.strategy?.type === "Recreate" && old.some(isInUse)) for (const size of old) size.replicas = 0;
    else if (current) roll(spec, current, old);
    else {
      const first = { replicas: 0, available: 0, sizedForMost: undefined };
      roll(spec, first, old);
      resize(deployment, sets.put(replicaSetFor(cluster, deployment, 0, hash), ACTOR.workloads), first.replicas);
    }
    for (const { set, replicas } of all) resize(deployment, set, replicas);
    if (!old.some(isInUse) && old.every(({ replicas }) => replicas === 0))
      for (const { set } of old.slice(0, -OLD_REVISIONS_KEPT)) deleteObject(cluster, set, ACTOR.workloads);
  });

  sets.onChange(({ object }) => queue.add(controllerOf(object)?.uid));
  const rolloutOf = (pod: Pod | undefined) => {
    const set = pod && sets.withUid(controllerOf(pod)?.uid);
    return set && controllerOf(set)?.uid;
  };
  cluster.pods.onChange(({ before, after }) => {
    if (before && after && isHealthy(before) === isHealthy(after) && hasEnded(before) === hasEnded(after))
      if (before.metadata.ownerReferences === after.metadata.ownerReferences) return;
    queue.add(rolloutOf(after) ?? rolloutOf(before));
  });
}
