import type { Labels } from "../../../schemas/values/scalars.ts";
import { SECOND } from "../../../schemas/values/time.ts";
import { isKind, mergePatch, newPod } from "../api/admission.ts";
import { deletePod } from "../api/deletion.ts";
import { annotationOf, controllerOf, hasEnded, isActive, isDeleting, isWorkload } from "../api/facts.ts";
import type { Pod } from "../api/objects.ts";
import { ensureNamespace } from "../api/writes.ts";
import type { Cluster } from "../cluster.ts";
import { ACTOR } from "../events.ts";
import { objectOf } from "./manifests.ts";
import { RecordedSets } from "./recorded-sets.ts";

/** Says which need a pod meets. Its stand-in owner copies it to the pod that replaces it. */
export const NEED_ANNOTATION = "kerf.dev/sim-need";

/** Makes and ends the pods of recorded workloads. What replaces an evicted one is up to the world. */
export class Demand {
  /** By need, the UID of the pod that meets it. */
  readonly #uids = new Map<string, string>();
  readonly #ended = new Set<string>();
  readonly #sets: RecordedSets;

  /** Make it once the first pods have been loaded. */
  constructor(private readonly cluster: Cluster) {
    this.#sets = new RecordedSets(cluster);
    for (const pod of cluster.pods.all()) {
      // If it is replaced at all, the recording says so.
      if (isDeleting(pod) && isWorkload(pod)) this.#disown(pod);
      else this.#note(pod);
    }
    cluster.pods.onChange(({ before, after }) => {
      const isAdopted = after && before && controllerOf(after) && !controllerOf(before);
      if (after && (!before || isAdopted)) this.#note(after);
      const need = after && before && hasEnded(after) && !hasEnded(before) && annotationOf(after, NEED_ANNOTATION);
      if (need && after.status.phase === "Succeeded") cluster.time.after(SECOND, () => this.end(need));
    });
  }

  /** `manifest` is a pod's, with its need's annotation. */
  begin(need: string, manifest: unknown): void {
    const { cluster } = this;
    const pod = objectOf(manifest);
    if (!isKind(pod, "Pod") || this.#ended.has(need)) return;
    const { name, namespace, labels, annotations, ownerReferences } = pod.metadata;
    // The last pod of this name has yet to go.
    if (cluster.pods.get(name, namespace)) return void cluster.time.after(SECOND, () => this.begin(need, manifest));
    ensureNamespace(cluster, namespace);
    const { nodeName, ...spec } = pod.spec;
    this.#scale(pod, 1);
    const metadata = cluster.newMeta({ name, namespace, labels, annotations, ownerReferences });
    cluster.pods.put(newPod(cluster, metadata, spec), ACTOR.workloads);
  }

  edit(need: string, labels: Labels, annotations: Record<string, string | null>): void {
    const pod = this.#podOf(need);
    if (!pod) return;
    const metadata = {
      ...pod.metadata,
      labels,
      annotations: mergePatch(pod.metadata.annotations, annotations) as Labels,
    };
    this.cluster.pods.put({ ...pod, metadata }, ACTOR.workloads);
  }

  end(need: string): void {
    this.#ended.add(need);
    const own = this.#podOf(need);
    if (!own) return;
    // The recorded deploy went on when its new pod was ready, and here that may be later.
    if (this.#sets.isAwaitingSuccessor(own)) return void this.cluster.time.after(SECOND, () => this.end(need));
    this.#uids.delete(need);
    const pod = this.#swapForChosen(own);
    this.#scale(pod, -1);
    deletePod(this.cluster, this.#disown(pod), ACTOR.workloads);
  }

  #podOf(need: string): Pod | undefined {
    return this.cluster.pods.withUid(this.#uids.get(need));
  }

  #note(pod: Pod): void {
    const need = annotationOf(pod, NEED_ANNOTATION);
    if (need === undefined) return;
    this.#uids.set(need, pod.metadata.uid);
    this.#sets.note(pod);
    // It ended between the loss of one pod and the making of the next.
    if (this.#ended.has(need)) this.cluster.time.after(0, () => this.end(need));
  }

  /** A ReplicaSet that scales down chooses by its own order, which Kerf may steer. `pod` then meets the chosen one's need. */
  #swapForChosen(pod: Pod): Pod {
    const chosen = isActive(pod) ? this.#sets.nextToGo(pod) : undefined;
    const need = chosen && annotationOf(chosen, NEED_ANNOTATION);
    if (!chosen || chosen === pod || need === undefined) return pod;
    const annotations = { ...pod.metadata.annotations, [NEED_ANNOTATION]: need };
    this.cluster.pods.put({ ...pod, metadata: { ...pod.metadata, annotations } }, ACTOR.workloads);
    this.#uids.set(need, pod.metadata.uid);
    return chosen;
  }

  /** Nothing replaces a pod without an owner. */
  #disown(pod: Pod): Pod {
    const { ownerReferences, ...metadata } = pod.metadata;
    return ownerReferences ? this.cluster.pods.put({ ...pod, metadata }, ACTOR.workloads) : pod;
  }

  #scale(pod: Pod, by: number): void {
    const { standIns } = this.cluster;
    const owner = controllerOf(pod);
    if (owner) standIns.set(owner.uid, Math.max((standIns.get(owner.uid) ?? 0) + by, 0));
  }
}
