/** The manifest of a Deployment, StatefulSet or Job stands for the pods that applying it would add. */
import { z } from "zod";
import type { Dump, Warn } from "../../producers/dump/read.ts";
import { hasTemplate, type GivenWorkload } from "../../producers/dump/workloads.ts";
import { normalizeStorageClass, normalizeVolumeClaim } from "../../producers/normalize/volumes.ts";
import type { State } from "../../projections/state.ts";
import { InputError } from "../../schemas/errors.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { isFinished, isTerminating, type Pod } from "../../schemas/objects/pod.ts";
import { problemOf } from "../../schemas/problem.ts";
import type { Event } from "../../schemas/records.ts";
import { counted } from "../../schemas/values/text.ts";
import { groupBy } from "../groups.ts";
import { few } from "../summaries.ts";
import { replicasOf, wantedBy, type Replica } from "./pods.ts";
import { storageOf } from "./storage.ts";

/** Of all workloads together. */
const MOST_REPLICAS = 20_000;

export interface TemplatePods {
  /** Such as `Deployment shop/cart`. */
  workload: string;
  pods: string[];
}

export interface Replicas {
  made: TemplatePods[];
  /** What adds them to the state. */
  events: Event[];
  /** Those of their workloads and claims, and of the classes that were assumed. */
  manifests: unknown[];
  /** The workloads, as given, that want pods and are taken to have none. */
  podless: ReadonlySet<unknown>;
}

const nameOf = (workload: Pick<GivenWorkload, "namespace" | "name"> & { kind: string }): string =>
  `${workload.kind} ${keyOf(workload)}`;

/** A ReplicaSet has its Deployment's name and then a hash, which a hand-written pod may lack as a label. */
function makerOf({ namespace, owner }: Pod): string | undefined {
  if (owner?.kind !== "ReplicaSet") return owner && nameOf({ ...owner, namespace });
  return nameOf({ kind: "Deployment", namespace, name: owner.name.replace(/-[^-]*$/, "") });
}

function reading<T>(workload: GivenWorkload, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof z.ZodError)) throw error;
    const { field, message } = problemOf(error);
    throw new InputError(`${workload.file}: ${nameOf(workload)}: ${field}: ${message}`);
  }
}

/** `state` is that of the dump. */
export function replicasIn({ workloads, isCluster }: Dump, state: State, warn: Warn): Replicas {
  const podsByMaker = groupBy(state.pods.values(), makerOf);
  const replicas: Replica[] = [];
  const made = new Map<GivenWorkload, TemplatePods>();
  const podless: GivenWorkload[] = [];
  for (const workload of workloads.all.values()) {
    const pods: readonly Pod[] = podsByMaker.get(nameOf(workload)) ?? [];
    // What keeps a cluster's own workload from having pods, such as a quota, would keep these too.
    const isAsItIs = (workload.isApplied && isCluster) || !hasTemplate(workload.raw);
    if (pods.length > 0 && (isAsItIs || workload.kind === "Job")) continue;
    const count = reading(workload, () => wantedBy(workload));
    const lacking = count - pods.filter((pod) => !isFinished(pod) && !isTerminating(pod)).length;
    if (lacking <= 0) continue;
    if (isAsItIs) {
      podless.push(workload);
      continue;
    }
    if (replicas.length + count > MOST_REPLICAS)
      throw new InputError(
        `${workload.file}: ${nameOf(workload)}: spec.${workload.kind === "Job" ? "parallelism" : "replicas"}: with its ${count}, more than the limit of ${MOST_REPLICAS} pods would be made from templates`,
      );
    const own = reading(workload, () => replicasOf(state, workload, count))
      .filter(({ pod }) => !state.pods.has(keyOf(pod)))
      .slice(0, lacking);
    replicas.push(...own);
    if (own.length > 0) made.set(workload, { workload: nameOf(workload), pods: own.map(({ pod }) => keyOf(pod)) });
  }
  if (podless.length > 0)
    warn(
      `the dump has no pod of ${few(podless.map(nameOf))}, so none is counted: to have them planned for, add the manifest, with a template and no uid`,
    );
  const { classes, claims } = storageOf(state, workloads, replicas);
  if (classes.length > 0)
    warn("the dump has no StorageClasses: new pods' volumes are taken to be EBS's, made in the zone of each pod");
  const events = [
    ...classes.map((raw): Event => ({ type: "StorageClassObserved", data: normalizeStorageClass(raw) })),
    ...claims.map((raw): Event => ({ type: "PersistentVolumeClaimObserved", data: normalizeVolumeClaim(raw) })),
    ...replicas.map(({ pod }): Event => ({ type: "PodAdded", data: pod })),
  ];
  return {
    made: [...made.values()],
    events,
    manifests: [...classes, ...claims, ...Array.from(made.keys(), ({ raw }) => raw)],
    podless: new Set(podless.map(({ raw }) => raw)),
  };
}

export function describeMade(made: readonly TemplatePods[]): string {
  const each = made.map(({ workload, pods }) => `${counted(pods.length, "pod")} of ${workload}`);
  return `made from templates, and taken as pending: ${few(each)}`;
}
