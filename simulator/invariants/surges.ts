/** A surge opens no PDB that allowed nothing, and leaves no pod marked, orphaned or doubled. */
import { ANNOTATION, LABEL } from "../../schemas/well-known.ts";
import { isKerf } from "../faults/deployment.ts";
import { budgetsOf } from "../world/api/deletion.ts";
import { annotationOf, controllerOf, isActive, isHealthy } from "../world/api/facts.ts";
import type { Pdb, Pod } from "../world/api/objects.ts";
import { demandOf } from "../world/controllers/budgets.ts";
import type { Evidence } from "./evidence.ts";

const markOf = (pod: Pod) => annotationOf(pod, ANNOTATION.surged);
const hasHash = ({ metadata }: Pod) => LABEL.podTemplateHash in metadata.labels;

export class Surges {
  /** By UID, each pod that Kerf has surged, with the PDBs that then allowed nothing. */
  readonly #surged = new Map<string, Pdb[]>();

  constructor(private readonly evidence: Evidence) {
    evidence.world.cluster.pods.onChange(({ before, after, object: { metadata }, by }) => {
      if (!after) this.#surged.delete(metadata.uid);
      if (!before || !after || !isKerf(by) || !hasHash(before) || hasHash(after)) return;
      if (!markOf(after)) evidence.fail("service", `${metadata.name} was taken out of its ReplicaSet with no mark`);
      this.#surged.set(metadata.uid, this.#shutBudgetsOf(after));
    });
  }

  /** The PDB that the pod's eviction gets past only because its successor counts as healthy too. */
  budgetOpenedFor(pod: Pod): Pdb | undefined {
    const shut = this.#surged.get(pod.metadata.uid);
    if (!shut || hasHash(pod) || !isHealthy(pod) || annotationOf(pod, ANNOTATION.surge) === "always") return undefined;
    return this.#shutBudgetsOf(pod).find(({ spec }) => shut.some((earlier) => earlier.spec === spec));
  }

  /** A pod that its ReplicaSet has not taken back runs beside the replicas that its Deployment asks for. */
  leftOver(): string | undefined {
    for (const pod of this.evidence.world.cluster.pods.all().filter(isActive)) {
      const { name, uid } = pod.metadata;
      if (markOf(pod) !== undefined) return `${name} still has ${ANNOTATION.surged}`;
      if (this.#surged.has(uid) && !controllerOf(pod)) return `${name} was surged, and has no controller`;
    }
    return undefined;
  }

  /** Those that allow nothing with every pod ready, counting only the pods that have a controller. */
  #shutBudgetsOf(pod: Pod): Pdb[] {
    const { cluster } = this.evidence.world;
    return budgetsOf(cluster, pod).filter((budget) => {
      const selected = cluster.podsSelected(pod.metadata.namespace, budget.spec.selector);
      const owned = selected.filter((each) => isActive(each) && controllerOf(each));
      const demand = demandOf(cluster, budget, owned);
      return demand !== undefined && demand.expectedPods > 0 && demand.desiredHealthy >= demand.expectedPods;
    });
  }
}
