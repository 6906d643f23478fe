/** A Deployment, StatefulSet or Job that comes with none of its pods stands for those that it would make. */
import { z } from "zod";
import type { Dump, Warn } from "../../producers/dump/read.ts";
import { hasTemplate, type GivenWorkload } from "../../producers/dump/workloads.ts";
import { normalizeStorageClass, normalizeVolumeClaim } from "../../producers/normalize/volumes.ts";
import type { State } from "../../projections/state.ts";
import { InputError } from "../../schemas/errors.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { problemOf } from "../../schemas/problem.ts";
import type { Event } from "../../schemas/records.ts";
import { counted } from "../../schemas/values/text.ts";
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
  /** The manifests of their claims, and of the classes that were assumed. */
  storage: object[];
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
export function replicasIn({ workloads }: Dump, state: State, warn: Warn): Replicas {
  const running = new Set(state.pods.values().map(makerOf));
  const replicas: Replica[] = [];
  const made: TemplatePods[] = [];
  const bare: string[] = [];
  for (const workload of workloads.all.values()) {
    const count = running.has(nameOf(workload)) ? 0 : reading(workload, () => wantedBy(workload));
    if (count === 0) continue;
    if (!hasTemplate(workload.raw)) {
      bare.push(nameOf(workload));
      continue;
    }
    if (replicas.length + count > MOST_REPLICAS)
      throw new InputError(
        `${workload.file}: ${nameOf(workload)}: spec.${workload.kind === "Job" ? "parallelism" : "replicas"}: with its ${count}, more than the limit of ${MOST_REPLICAS} pods would be made from templates`,
      );
    const own = reading(workload, () => replicasOf(state, workload, count)).filter(
      ({ pod }) => !state.pods.has(keyOf(pod)),
    );
    replicas.push(...own);
    if (own.length > 0) made.push({ workload: nameOf(workload), pods: own.map(({ pod }) => keyOf(pod)) });
  }
  if (bare.length > 0)
    warn(`the dump has neither a pod nor the template of ${few(bare)}: add the manifest to have its pods planned for`);
  const { classes, claims } = storageOf(state, workloads, replicas);
  if (classes.length > 0)
    warn("the dump has no StorageClasses: new pods' volumes are taken to be EBS's, made in the zone of each pod");
  const events = [
    ...classes.map((raw): Event => ({ type: "StorageClassObserved", data: normalizeStorageClass(raw) })),
    ...claims.map((raw): Event => ({ type: "PersistentVolumeClaimObserved", data: normalizeVolumeClaim(raw) })),
    ...replicas.map(({ pod }): Event => ({ type: "PodAdded", data: pod })),
  ];
  return { made, events, storage: [...classes, ...claims] };
}

export function describeMade(made: readonly TemplatePods[]): string {
  const each = made.map(({ workload, pods }) => `${counted(pods.length, "pod")} of ${workload}`);
  return `made from templates, and taken as pending: ${few(each)}`;
}
