import { memo } from "../../../schemas/memo.ts";
import { SECOND } from "../../../schemas/values/time.ts";
import { controllerOf, isActive, isHealthy } from "../api/facts.ts";
import type { Pod } from "../api/objects.ts";
import type { Cluster } from "../cluster.ts";
import { HASH_LABEL } from "../controllers/owning.ts";
import { inOrderOfScaleDown } from "../controllers/scale-down-order.ts";

/** A Deployment names each of its ReplicaSets for itself and a hash. */
function setOf(pod: Pod): { uid: string; deployment: string } | undefined {
  const owner = controllerOf(pod);
  if (owner?.kind !== "ReplicaSet") return undefined;
  const suffix = `-${pod.metadata.labels[HASH_LABEL] ?? ""}`;
  return { uid: owner.uid, deployment: owner.uid.endsWith(suffix) ? owner.uid.slice(0, -suffix.length) : owner.uid };
}

/** What the ReplicaSets of recorded pods would do. A log has only their pods. */
export class RecordedSets {
  /** The UIDs of each Deployment's sets. */
  readonly #byDeployment = new Map<string, Set<string>>();
  /** By a set's UID, the UIDs of its pods as it last ranked them. */
  readonly #rankings = new Map<string, { atMs: number; uids: string[] }>();

  constructor(private readonly cluster: Cluster) {}

  note(pod: Pod): void {
    const set = setOf(pod);
    if (set) memo(this.#byDeployment, set.deployment, () => new Set()).add(set.uid);
  }

  /** The pod that this one's set would delete first. It ranks its pods once for all that one step takes. */
  nextToGo(pod: Pod): Pod | undefined {
    const { cluster } = this;
    const set = setOf(pod);
    if (!set) return undefined;
    const { nowMs } = cluster.time;
    let ranking = this.#rankings.get(set.uid);
    if (!ranking || nowMs - ranking.atMs >= SECOND) {
      const order = inOrderOfScaleDown(cluster.podsOf(set.uid).filter(isActive), this.#relatedTo(pod), nowMs);
      this.#rankings.set(set.uid, (ranking = { atMs: nowMs, uids: order.map(({ metadata }) => metadata.uid) }));
    }
    for (let uid; (uid = ranking.uids.shift()) !== undefined;) {
      const next = cluster.pods.withUid(uid);
      if (next && isActive(next) && controllerOf(next)) return next;
    }
    return undefined;
  }

  /** Whether it is its Deployment's only ready pod, while a deploy has begun another that is not ready yet. */
  isAwaitingSuccessor(pod: Pod): boolean {
    const set = setOf(pod);
    if (!set || !isHealthy(pod) || this.#byDeployment.get(set.deployment)?.size === 1) return false;
    const others = this.#relatedTo(pod).filter((other) => other !== pod);
    return others.length > 0 && others.every((other) => !isHealthy(other) && setOf(other)?.uid !== set.uid);
  }

  #relatedTo(pod: Pod): Pod[] {
    const uids = this.#byDeployment.get(setOf(pod)?.deployment ?? "") ?? [];
    return [...uids].flatMap((uid) => this.cluster.podsOf(uid).filter(isActive));
  }
}
