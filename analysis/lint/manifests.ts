import { podManifestOf } from "../../producers/dump/workloads.ts";
import { normalize } from "../../producers/normalize/index.ts";
import { textAt } from "../../producers/normalize/raw.ts";
import { workloadOf } from "../../projections/waste.ts";
import { textOf } from "../../schemas/kube/fields.ts";
import { protectionOf } from "../../schemas/objects/pod.ts";
import { showValue } from "../../schemas/problem.ts";
import { own } from "../../schemas/values/scalars.ts";
import { isSchedule, isTimeZone, nextFiring } from "../../schemas/values/schedule.ts";
import { ANNOTATION, LABEL } from "../../schemas/well-known.ts";
import { hasGroupOf, isEditedKind } from "./known-fields.ts";
import type { Scheduled } from "./pods.ts";
import { mappingAt, unknownKeysIn } from "./unknown-keys.ts";
import { podSpecPath, type Found, type Workload } from "./workloads.ts";

const TEMPLATED = ["Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"];
const OBSOLETE = ["karpenter.sh/do-not-evict", "karpenter.sh/do-not-consolidate"];
/** Cluster Autoscaler's protections, each with the value that asks for it. */
const AUTOSCALERS = {
  pod: ["cluster-autoscaler.kubernetes.io/safe-to-evict", "false"],
  node: ["cluster-autoscaler.kubernetes.io/scale-down-disabled", "true"],
} as const;
/** A Monday, from which the runs of a schedule are counted. */
const WEEK_START_MS = Date.UTC(2024, 0, 1);
const RUNS_SAMPLED = 21;

/** The median time from one run to the next. */
function periodOf(schedule: string, timezone: string): number | undefined {
  if (!isSchedule(schedule) || !isTimeZone(timezone)) return undefined;
  const gaps: number[] = [];
  for (let atMs = nextFiring(schedule, timezone, WEEK_START_MS); atMs !== undefined && gaps.length < RUNS_SAMPLED;) {
    const nextMs = nextFiring(schedule, timezone, atMs);
    if (nextMs !== undefined) gaps.push(nextMs - atMs);
    atMs = nextMs;
  }
  return gaps.sort((a, b) => a - b)[Math.floor(gaps.length / 2)];
}

function* ofProtection(
  object: string,
  raw: unknown,
  path: string,
  readsIt: "pod" | "node" | undefined,
): Generator<Found, void, undefined> {
  const { doNotDisrupt } = ANNOTATION;
  const annotations = mappingAt(raw, `${path}metadata.annotations`);
  const ignored = (key: string, message: string, fix: string, among = "annotations"): Found => {
    return { rule: "IgnoredAnnotation", object, field: `${path}metadata.${among}[${key}]`, message, fix };
  };
  const value = textOf(own(annotations, doNotDisrupt));
  for (const key of OBSOLETE.filter((each) => Object.hasOwn(annotations, each) && value === undefined))
    yield ignored(key, "Karpenter v1 and Kerf no longer read it, so it protects nothing.", `Use ${doNotDisrupt}.`);
  const [foreignKey, foreignValue] = AUTOSCALERS[readsIt ?? "pod"];
  if (value === undefined && textOf(own(annotations, foreignKey)) === foreignValue) {
    const message = "Only Cluster Autoscaler reads it, so it protects nothing on the nodes of a NodePool.";
    yield ignored(foreignKey, message, `Add ${doNotDisrupt}: "true".`);
  }
  if (value === undefined && readsIt && Object.hasOwn(mappingAt(raw, `${path}metadata.labels`), doNotDisrupt))
    yield ignored(doNotDisrupt, "As a label it protects nothing.", "Make it an annotation.", "labels");
  if (value === undefined || value === "false" || !readsIt) return;
  if (readsIt === "node" ? value !== "true" : protectionOf(value) === undefined) {
    const fix =
      readsIt === "node" ? 'On a Node it must be "true".' : 'Use "true", or a duration such as 4h (there are no days).';
    yield ignored(doNotDisrupt, `${showValue(value)} protects nothing.`, fix);
  }
}

/** Gathers from a dump's objects what Kerf's own view of them leaves out: templates, schedules and mistakes. */
export class Manifests {
  readonly findings: Found[] = [];
  readonly templates: Workload[] = [];
  readonly cronJobs: Scheduled[] = [];

  readonly add = (raw: unknown): void => {
    const [kind = "", name = ""] = [textAt(raw, "kind"), textAt(raw, "metadata", "name")];
    if (isEditedKind(kind) && hasGroupOf(kind, raw)) this.findings.push(...unknownKeysIn(kind, raw));
    if (kind === "NodePool") {
      const found = [...ofProtection(`${kind} ${name}`, raw, "spec.template.", "node")];
      this.findings.push(...found.filter(({ field }) => field.includes(".annotations[")));
    }
    if (kind === "Node") {
      const isPooled = textAt(raw, "metadata", "labels", LABEL.nodePool) !== undefined;
      const found = [...ofProtection(`${kind} ${name}`, raw, "", "node")];
      this.findings.push(...found.filter(({ field }) => isPooled || !field.includes(AUTOSCALERS.node[0])));
    }
    if (kind === "Pod" && [...ofProtection("", raw, "", "pod")].length > 0) {
      const read = normalize("Pod", raw);
      const object = read.ok ? workloadOf(read.entity) : `Pod ${name}`;
      const path = podSpecPath({ name: object });
      for (const found of ofProtection(object, raw, "", "pod"))
        this.findings.push({ ...found, field: path + found.field });
    }
    const isOwned = Array.isArray(mappingAt(raw, "metadata").ownerReferences);
    if (TEMPLATED.includes(kind) && !(kind === "Job" && isOwned)) this.#addTemplate(kind, name, raw);
  };

  #addTemplate(kind: string, ownName: string, raw: unknown): void {
    const namespace = textAt(raw, "metadata", "namespace") || "default";
    const name = `${kind} ${namespace}/${ownName}`;
    const path = podSpecPath({ name });
    this.findings.push(...ofProtection(name, raw, path, "pod"));
    const owner = { kind: kind === "CronJob" ? "Job" : kind, name: ownName };
    const read = normalize("Pod", podManifestOf(mappingAt(raw, path), { name: ownName, namespace }, owner));
    if (!read.ok) return;
    const pod = read.entity;
    if (pod.doNotDisrupt === undefined && textAt(raw, "metadata", "annotations", ANNOTATION.doNotDisrupt) === "true")
      this.findings.push({
        rule: "IgnoredAnnotation",
        object: name,
        field: `metadata.annotations[${ANNOTATION.doNotDisrupt}]`,
        message: `It is read on pods, and a ${kind}'s own annotations do not reach them.`,
        fix: `Move it to ${path}metadata.annotations.`,
      });
    const { replicas, suspend } = mappingAt(raw, "spec");
    const count = typeof replicas === "number" ? replicas : Number(kind === "Deployment" || kind === "StatefulSet");
    const workload = { name, pod, count, nodes: new Set<string>() };
    this.templates.push(workload);
    const everyMs = periodOf(textAt(raw, "spec", "schedule") ?? "", textAt(raw, "spec", "timeZone") ?? "UTC");
    if (everyMs !== undefined && suspend !== true) this.cronJobs.push({ ...workload, everyMs });
  }
}
