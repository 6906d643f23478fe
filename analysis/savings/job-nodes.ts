/** In a simulation where Jobs never end, keeps Kerf from moving pods to the nodes that only they need. */
import { valueAt } from "../../producers/normalize/raw.ts";
import { machinesOf } from "../../projections/machines.ts";
import type { State } from "../../projections/state.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import type { Taint, Toleration } from "../../schemas/values/taints.ts";
import { mergePatch } from "../../simulator/world/api/admission.ts";
import type { Manifest } from "../../simulator/world/staging/restore/index.ts";
import { runsOnlyJobs } from "../waste/jobs.ts";
import type { Rewrite } from "../what-if/script.ts";

const TAINT: Taint = { key: "kerf.dev/sim-only-jobs", effect: "NoSchedule" };
const TOLERATION: Toleration = { ...TAINT, operator: "Exists" };
/** By kind, for the objects from which a simulation makes new demand. */
const TOLERATIONS_AT = new Map([
  ["CronJob", ["spec", "jobTemplate", "spec", "template", "spec", "tolerations"]],
  ["PodTemplate", ["template", "spec", "tolerations"]],
]);

function appended(manifest: Manifest, path: readonly string[], item: object): Manifest {
  const held = valueAt(manifest, ...path);
  const items: unknown[] = Array.isArray(held) ? held : [];
  const patch = path.reduceRight<unknown>((inner, key) => ({ [key]: inner }), [...items, item]);
  return mergePatch(manifest, patch) as Manifest;
}

/**
 * Taints the nodes that run only Jobs in `state`. Demand that has no node at `sinceMs` tolerates that: it can use their
 * room today, so Kerf must not be made to buy more for it.
 */
export function closingJobNodes(state: State, sinceMs: number, changes?: Rewrite): Rewrite | undefined {
  const closed = new Set(machinesOf(state).flatMap((machine) => (runsOnlyJobs(machine) ? [machine.node?.name] : [])));
  if (closed.size === 0) return changes;
  const isNew = ({ status, createdAtMs = 0 }: Pod) => status.nodeName === undefined || createdAtMs > sinceMs;
  return {
    of(recorded) {
      const manifest = changes?.of(recorded) ?? recorded;
      const { kind, metadata } = manifest;
      if (kind === "Node" && closed.has(metadata.name)) return appended(manifest, ["spec", "taints"], TAINT);
      const path = TOLERATIONS_AT.get(kind);
      return path ? appended(manifest, path, TOLERATION) : manifest;
    },
    ofPod(recorded) {
      const pod = changes?.ofPod?.(recorded) ?? recorded;
      const { shape } = pod;
      return isNew(pod) ? { ...pod, shape: { ...shape, tolerations: [...shape.tolerations, TOLERATION] } } : pod;
    },
  };
}
