import { isDeleting, isHealthy } from "./world/api/facts.ts";
import { selects } from "./world/api/matching.ts";
import type { Kinds, Pod } from "./world/api/objects.ts";
import type { Cluster } from "./world/cluster.ts";

type Workload = Kinds["Deployment"] | Kinds["StatefulSet"];

/** One label that all of its pods have, if there is any, so that a pod need not be tried against every workload. */
function keyOf({ metadata, spec }: Workload): string {
  const [label = []] = Object.entries(spec.selector.matchLabels ?? {});
  return `${metadata.namespace ?? ""} ${label.join("=")}`;
}

/**
 * Follows the Deployments and StatefulSets that want a pod, have had a ready one, and have none. A pod counts by its
 * labels, as it does for a Service, so one that its ReplicaSet has released still serves.
 */
export class Outages {
  readonly #down = new Set<string>();
  /** By UID, for those that have had a ready pod. */
  readonly #readyPods = new Map<string, number>();

  /** `beforeChange` is called while the count is still what it has been. */
  constructor(
    cluster: Cluster,
    private readonly beforeChange: () => void,
  ) {
    const tables = [cluster.of("Deployment"), cluster.of("StatefulSet")] as const;
    const indexes = tables.map((table) => table.indexBy(keyOf));
    const served = (pod: Pod | undefined): Workload[] => {
      if (!pod || !isHealthy(pod)) return [];
      const { namespace = "", labels } = pod.metadata;
      return [[], ...Object.entries(labels)]
        .flatMap((label) => indexes.flatMap((find): Workload[] => find(`${namespace} ${label.join("=")}`)))
        .filter(({ spec }) => selects(spec.selector, labels));
    };
    cluster.pods.onChange(({ before, after }) => {
      if (before && after && isHealthy(before) === isHealthy(after) && before.metadata.labels === after.metadata.labels)
        return;
      for (const workload of served(after)) this.#add(workload, 1);
      for (const workload of served(before)) this.#add(workload, -1);
    });
    for (const table of tables)
      table.onChange(({ before, after, object }) => {
        const { uid, namespace } = object.metadata;
        if (!after) this.#readyPods.delete(uid);
        else if (before?.spec.selector !== after.spec.selector) {
          const ready = cluster.podsSelected(namespace, after.spec.selector).filter(isHealthy).length;
          if (ready > 0 || this.#readyPods.has(uid)) this.#readyPods.set(uid, ready);
        }
        this.#judge(object);
      });
  }

  get count(): number {
    return this.#down.size;
  }

  #add(workload: Workload, pods: number): void {
    const { uid } = workload.metadata;
    this.#readyPods.set(uid, (this.#readyPods.get(uid) ?? 0) + pods);
    this.#judge(workload);
  }

  #judge(workload: Workload): void {
    const { uid } = workload.metadata;
    this.beforeChange();
    if (this.#readyPods.get(uid) === 0 && workload.spec.replicas > 0 && !isDeleting(workload)) this.#down.add(uid);
    else this.#down.delete(uid);
  }
}
