import { isDeepStrictEqual } from "node:util";
import { own } from "../../../schemas/values/scalars.ts";
import { MINUTE } from "../../../schemas/values/time.ts";
import { budgetsOf } from "../api/deletion.ts";
import { controllerOf, isDeleting, isHealthy, shareOf } from "../api/facts.ts";
import type { Owner } from "../api/fields.ts";
import type { Pdb, Pod } from "../api/objects.ts";
import type { Cluster } from "../cluster.ts";
import { ACTOR } from "../events.ts";

/** An evicted pod that is still not terminating after this long counts as healthy again. */
const DELETION_TIMEOUT_MS = 2 * MINUTE;

/** Undefined for an owner that has no scale. */
function scaleOf(cluster: Cluster, { kind, uid }: Owner): { uid: string; replicas: number } | undefined {
  const set = cluster.of("ReplicaSet").withUid(uid);
  const scaled =
    cluster.of("Deployment").withUid(set && controllerOf(set)?.uid) ?? set ?? cluster.of("StatefulSet").withUid(uid);
  if (scaled) return { uid: scaled.metadata.uid, replicas: scaled.spec.replicas };
  const replicas = kind === "Job" || kind === "DaemonSet" ? undefined : cluster.standIns.get(uid);
  return replicas === undefined ? undefined : { uid, replicas };
}

/**
 * How many pods there should be, and how many of them healthy. Undefined if that cannot be known. A pod without a
 * controller adds nothing to a scale, yet counts as healthy.
 */
export function demandOf(cluster: Cluster, { spec: { minAvailable, maxUnavailable } }: Pdb, pods: Pod[]) {
  if (maxUnavailable === undefined && typeof minAvailable !== "string")
    return { expectedPods: minAvailable === undefined ? 0 : pods.length, desiredHealthy: minAvailable ?? 0 };
  const scales = new Map<string, number>();
  const seen = new Set<string>();
  for (const pod of pods) {
    const owner = controllerOf(pod);
    if (!owner || seen.has(owner.uid)) continue;
    seen.add(owner.uid);
    const scale = scaleOf(cluster, owner);
    if (!scale) return undefined;
    scales.set(scale.uid, scale.replicas);
  }
  const expectedPods = [...scales.values()].reduce((sum, replicas) => sum + replicas, 0);
  const share = shareOf(maxUnavailable ?? minAvailable ?? 0, expectedPods, Math.ceil);
  return { expectedPods, desiredHealthy: maxUnavailable === undefined ? share : Math.max(expectedPods - share, 0) };
}

export function runBudgets(cluster: Cluster): void {
  function statusOf(budget: Pdb): Pdb["status"] {
    const { uid, namespace, generation } = budget.metadata;
    const pods = cluster.podsSelected(namespace, budget.spec.selector);
    const demand = demandOf(cluster, budget, pods);
    if (!demand) return { ...budget.status, disruptionsAllowed: 0 };
    const disrupted = Object.entries(budget.status.disruptedPods ?? {}).filter(([name, at]) => {
      const pod = cluster.pods.get(name, namespace);
      return pod && !isDeleting(pod) && !queue.isDue(uid, Date.parse(at) + DELETION_TIMEOUT_MS);
    });
    const disruptedPods = Object.fromEntries(disrupted);
    const currentHealthy = pods.filter((pod) => isHealthy(pod) && !own(disruptedPods, pod.metadata.name)).length;
    return {
      ...demand,
      currentHealthy,
      disruptionsAllowed: demand.expectedPods > 0 ? Math.max(currentHealthy - demand.desiredHealthy, 0) : 0,
      observedGeneration: generation,
      ...(disrupted.length > 0 && { disruptedPods }),
    };
  }

  const queue = cluster.control(cluster.budgets, (budget) => {
    const status = statusOf(budget);
    if (!isDeepStrictEqual(status, budget.status)) cluster.budgets.put({ ...budget, status }, ACTOR.budgets);
  });
  // The pods of one template share their labels, and so their budgets.
  let byLabels = new WeakMap<object, Pdb[]>();
  cluster.budgets.onChange(({ before, after }) => {
    if (before?.spec !== after?.spec) byLabels = new WeakMap();
  });
  function touch(pod: Pod): void {
    const budgets = byLabels.get(pod.metadata.labels) ?? budgetsOf(cluster, pod);
    byLabels.set(pod.metadata.labels, budgets);
    for (const budget of budgets) queue.add(budget.metadata.uid);
  }
  cluster.pods.onChange(({ before, after, object }) => {
    const relabelled = before && before.metadata.labels !== object.metadata.labels;
    const isSame = (of: (pod: Pod) => unknown) => before && after && of(before) === of(after);
    if (!relabelled && isSame(isHealthy) && isSame(isDeleting) && isSame(controllerOf)) return;
    if (relabelled) touch(before);
    touch(object);
  });
}
