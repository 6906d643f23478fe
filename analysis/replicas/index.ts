/** The manifest of a Deployment, StatefulSet or Job stands for the pods that applying it would add. */
import { z } from "zod";
import type { Dump, Warn } from "../../producers/dump/read.ts";
import { hasTemplate, type GivenWorkload } from "../../producers/dump/workloads.ts";
import { valueAt } from "../../producers/normalize/raw.ts";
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
import { admissionWarnings, refusalOf, type Admitter } from "./admission.ts";
import { replicasOf, wantedBy, type Replica } from "./pods.ts";
import { atPresentSize, beforeRollout, rolloutOf, type Rollout } from "./rollouts.ts";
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
  /** What the manifests would do to running pods. The state shows none of that. */
  rollouts: Rollout[];
  /** What adds the pods that were made to the state. */
  events: Event[];
  /** For a simulation to start with: the workloads and their claims, and the classes that were assumed. */
  manifests: unknown[];
  /** For it to apply then: those with a changed template. */
  edits: unknown[];
  /** The objects, as given, that it must leave out: those that `manifests` replace, and workloads that are taken to have no pods. */
  leftOut: ReadonlySet<unknown>;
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

/** The pods that it lacks, of `count`. */
function lackingOf(admitter: Admitter, workload: GivenWorkload, count: number, lacking: number): Replica[] {
  const refusal = refusalOf(admitter.classes, valueAt(workload.raw, "spec", "template", "spec"));
  if (refusal) throw new InputError(`${workload.file}: ${nameOf(workload)}: spec.template.spec.${refusal}`);
  if (lacking <= 0) return [];
  return reading(workload, () => replicasOf(admitter, workload, count))
    .filter(({ pod }) => !admitter.state.pods.has(keyOf(pod)))
    .slice(0, lacking);
}

/** `state` is that of the dump. */
export function replicasIn({ workloads, isCluster }: Dump, state: State, warn: Warn): Replicas {
  const admitter = { state, classes: workloads.admission };
  const podsByMaker = groupBy(state.pods.values(), makerOf);
  const replicas: Replica[] = [];
  const [made, rollouts]: [TemplatePods[], Rollout[]] = [[], []];
  const [manifests, edits, leftOut]: [unknown[], unknown[], Set<unknown>] = [[], [], new Set()];
  const podless: GivenWorkload[] = [];
  for (const given of workloads.all.values()) {
    const pods: readonly Pod[] = podsByMaker.get(nameOf(given)) ?? [];
    // What keeps a cluster's own workload from having pods, such as a quota, would keep these too.
    const isAsItIs = (workloads.isDumped(given) && isCluster) || !hasTemplate(given.raw);
    if (pods.length > 0 && (isAsItIs || given.kind === "Job")) continue;
    const running = pods.filter((pod) => !isFinished(pod) && !isTerminating(pod));
    const workload = atPresentSize(given, running.length);
    const count = reading(workload, () => wantedBy(workload));
    if (isAsItIs) {
      if (count > 0) podless.push(given);
      continue;
    }
    if (count > running.length && replicas.length + count > MOST_REPLICAS)
      throw new InputError(
        `${workload.file}: ${nameOf(workload)}: spec.${workload.kind === "Job" ? "parallelism" : "replicas"}: with its ${count}, more than the limit of ${MOST_REPLICAS} pods would be made from templates`,
      );
    const own = count > 0 ? lackingOf(admitter, workload, count, count - running.length) : [];
    replicas.push(...own);
    if (own.length > 0) made.push({ workload: nameOf(workload), pods: own.map(({ pod }) => keyOf(pod)) });
    const rollout = reading(workload, () => rolloutOf(admitter, workload, running, count, workloads));
    if (rollout) rollouts.push({ workload: nameOf(workload), ...rollout });
    const isOutdated = rollout !== undefined && rollout.outdated.length > 0;
    leftOut.add(given.raw).add(given.dumped);
    manifests.push(beforeRollout(workload, running.length, isOutdated));
    if (isOutdated) edits.push(workload.raw);
  }
  for (const { raw } of podless) leftOut.add(raw);
  for (const warning of admissionWarnings(admitter.classes, [...manifests, ...edits])) warn(warning);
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
  return { made, rollouts, events, manifests: [...classes, ...claims, ...manifests], edits, leftOut };
}

/** For a command whose report has no place for them. */
export function replicaWarnings({ made, rollouts }: Replicas): string[] {
  const each = made.map(({ workload, pods }) => `${counted(pods.length, "pod")} of ${workload}`);
  const rolled = few(rollouts.map(({ workload }) => workload));
  return [
    ...(made.length > 0 ? [`made from templates, and taken as pending: ${few(each)}`] : []),
    ...(rollouts.length > 0
      ? [
          `the running pods of ${rolled} are taken as they are, though the manifest changes them: kerf plan --settle rolls it out`,
        ]
      : []),
  ];
}
