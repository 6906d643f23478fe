/** Which workload a pod belongs to. Kerf watches no ReplicaSet or Job, so it goes by the names that their owners give them. */
import { ownerOf } from "../projections/moves.ts";
import { serviceOf } from "../projections/services.ts";
import type { State } from "../projections/state.ts";
import { memo } from "../schemas/memo.ts";
import { keyOf } from "../schemas/objects/common.ts";
import type { Pod } from "../schemas/objects/pod.ts";
import { LABEL } from "../schemas/well-known.ts";
import { parseWorkload, workloadPath, type WorkloadName } from "../schemas/workload-name.ts";

/** Generated names have no vowels, so that they spell no words. */
const GENERATED = "[bcdfghjklmnpqrstvwxz\\d]";
const HASH = `(?:${GENERATED}{5,10}|(?=[a-z]*\\d)[a-z\\d]{4,10})`;
const HASHED = new RegExp(`^(.+)-${HASH}$`);

/** What follows the workload's name in that of its pods. */
const POD_SUFFIXES: Record<WorkloadName["kind"], RegExp> = {
  Deployment: new RegExp(`^${HASH}-${GENERATED}{5}$`),
  StatefulSet: /^\d+$/,
  Job: new RegExp(`^(\\d{1,7}-)?${GENERATED}{5}$`),
  CronJob: new RegExp(`^\\d{8}-(\\d+-)?${GENERATED}{5}$`),
};

/** A hand-written pod may lack the hash as a label. One with another controller's, such as a Rollout's, is not a Deployment's. */
function deploymentOf(pod: Pod, replicaSet: string): string | undefined {
  const service = serviceOf(pod);
  if (service?.kind === "Deployment") return service.name;
  const isLabelled = Object.keys(pod.labels).some((key) => key.endsWith(LABEL.podTemplateHash));
  return isLabelled ? undefined : HASHED.exec(replicaSet)?.[1];
}

/** The outermost first: a CronJob's pod is also its Job's. */
export function workloadsOf(pod: Pod): WorkloadName[] {
  const { owner, namespace } = pod;
  if (!owner) return [];
  const { kind, name } = owner;
  if (kind === "Deployment" || kind === "StatefulSet" || kind === "CronJob") return [{ kind, namespace, name }];
  if (kind === "Job") {
    const maker = parseWorkload(ownerOf({ pod: keyOf(pod), owner }));
    const cronJob = maker?.kind === "CronJob" ? [{ ...maker, namespace }] : [];
    return [...cronJob, { kind, namespace, name }];
  }
  const deployment = kind === "ReplicaSet" ? deploymentOf(pod, name) : undefined;
  return deployment === undefined ? [] : [{ kind: "Deployment", namespace, name: deployment }];
}

export const belongsTo = (pod: Pod, { kind, namespace, name }: WorkloadName): boolean =>
  pod.namespace === namespace && workloadsOf(pod).some((each) => each.kind === kind && each.name === name);

/** For a pod of which only the key is known. */
export function isNamedFor(key: string, { kind, namespace, name }: WorkloadName): boolean {
  const stem = `${namespace}/${name}-`;
  return key.startsWith(stem) && POD_SUFFIXES[kind].test(key.slice(stem.length));
}

/** Each workload with its pods, by its path. Only a Deployment is known without any. */
export function workloadsIn(state: State): Map<string, { workload: WorkloadName; pods: Pod[] }> {
  const all = new Map<string, { workload: WorkloadName; pods: Pod[] }>();
  const entryOf = (workload: WorkloadName) => memo(all, workloadPath(workload), () => ({ workload, pods: [] }));
  for (const { namespace, name } of state.deployments.values()) entryOf({ kind: "Deployment", namespace, name });
  for (const pod of state.pods.values()) for (const workload of workloadsOf(pod)) entryOf(workload).pods.push(pod);
  return all;
}
