import { formatTime, SECOND, wholeSeconds } from "../../../schemas/values/time.ts";
import type { Cluster } from "../cluster.ts";
import type { Actor } from "../events.ts";
import { isKind, refusal } from "./admission.ts";
import { hasEnded, isDeleting, isReady, withCondition } from "./facts.ts";
import { selects } from "./matching.ts";
import type { KubeObject, Pdb, Pod } from "./objects.ts";

/** Stores the object, or drops it if nothing holds up its deletion any more. */
export function putOrFinish(cluster: Cluster, object: KubeObject, by: Actor): KubeObject {
  const table = cluster.table(object.kind ?? "");
  const { finalizers, deletionGracePeriodSeconds } = object.metadata;
  if (!isDeleting(object) || finalizers?.length || deletionGracePeriodSeconds) return table.put(object, by);
  table.remove(object, by);
  return object;
}

export function deleteObject(cluster: Cluster, object: KubeObject, by: Actor, gracePeriodSeconds?: number): void {
  if (isKind(object, "Pod")) return deletePod(cluster, object, by, { gracePeriodSeconds });
  if (isDeleting(object)) return;
  if (object.metadata.finalizers?.length) markDeleted(cluster, object, 0, by);
  else cluster.table(object.kind ?? "").remove(object, by);
}

function markDeleted(cluster: Cluster, object: KubeObject, deletionGracePeriodSeconds: number, by: Actor): void {
  const { deletionTimestamp: earlier, deletionGracePeriodSeconds: earlierGrace = 0, generation = 0 } = object.metadata;
  const askedAtMs = earlier ? Date.parse(earlier) - earlierGrace * SECOND : wholeSeconds(cluster.time.nowMs);
  const metadata = {
    ...object.metadata,
    deletionTimestamp: formatTime(askedAtMs + deletionGracePeriodSeconds * SECOND),
    deletionGracePeriodSeconds,
    generation: generation + (earlier ? 0 : 1),
  };
  putOrFinish(cluster, { ...object, metadata }, by);
}

const EVICTED = "EvictionByEvictionAPI";

/** `reason` is that of the DisruptionTarget condition, for a pod that did not choose to go. */
export function deletePod(
  cluster: Cluster,
  pod: Pod,
  by: Actor,
  { gracePeriodSeconds: asked, reason }: { gracePeriodSeconds?: number; reason?: string } = {},
): void {
  const hasContainers = pod.spec.nodeName && !hasEnded(pod);
  const gracePeriodSeconds = hasContainers ? (asked ?? pod.spec.terminationGracePeriodSeconds ?? 30) : 0;
  if (isDeleting(pod) && gracePeriodSeconds >= (pod.metadata.deletionGracePeriodSeconds ?? 0)) return;
  cluster.hooks.emit("podDeletion", { pod, forced: asked === 0, evicted: reason === EVICTED, by });
  const marked = reason ? withCondition(pod, { type: "DisruptionTarget", status: "True", reason }, cluster.now) : pod;
  markDeleted(cluster, marked, gracePeriodSeconds, by);
}

export const budgetsOf = (cluster: Cluster, { metadata }: Pod): Pdb[] =>
  cluster.budgetsIn(metadata.namespace ?? "").filter(({ spec }) => selects(spec.selector, metadata.labels));

/** The budget that the eviction uses up, if any. Throws if the eviction is refused. */
function budgetToCharge(pod: Pod, [budget, another]: Pdb[]): Pdb | undefined {
  if (!budget || hasEnded(pod) || isDeleting(pod) || pod.status.phase === "Pending") return undefined;
  if (another)
    throw refusal("DisruptionBudget", "This pod has more than one PodDisruptionBudget, so it cannot be evicted.");
  const { metadata, spec, status } = budget;
  const isIntact = status.currentHealthy >= status.desiredHealthy && status.desiredHealthy > 0;
  if (!isReady(pod) && (spec.unhealthyPodEvictionPolicy === "AlwaysAllow" || isIntact)) return undefined;
  if ((status.observedGeneration ?? 0) < (metadata.generation ?? 0))
    throw refusal("DisruptionBudget", `The disruption budget ${metadata.name} is still being processed by the server.`);
  if (status.disruptionsAllowed > 0) return budget;
  throw refusal(
    "DisruptionBudget",
    `The disruption budget ${metadata.name} needs ${status.desiredHealthy} healthy pods and has ${status.currentHealthy} currently`,
  );
}

export function evict(cluster: Cluster, pod: Pod, by: Actor): void {
  const budgets = budgetsOf(cluster, pod);
  const charged = budgetToCharge(pod, budgets);
  if (!isDeleting(pod)) cluster.hooks.emit("eviction", { pod, budgets, by });
  if (charged) {
    const disruptedPods = { ...charged.status.disruptedPods, [pod.metadata.name]: cluster.now };
    const status = { ...charged.status, disruptedPods, disruptionsAllowed: charged.status.disruptionsAllowed - 1 };
    cluster.budgets.put({ ...charged, status }, by);
  }
  deletePod(cluster, pod, by, { reason: EVICTED });
}
