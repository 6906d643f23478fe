/** What applying a manifest would do to the pods that its workload runs already. */
import { hasTemplate, type GivenWorkload, type GivenWorkloads } from "../../producers/dump/workloads.ts";
import { textAt, valueAt } from "../../producers/normalize/raw.ts";
import { isMapping, textOf } from "../../schemas/kube/fields.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { canonicalJson, sameValue } from "../../schemas/values/canonical.ts";
import { own, type Labels } from "../../schemas/values/scalars.ts";
import { counted, listed } from "../../schemas/values/text.ts";
import type { Admitter } from "./admission.ts";
import { dumpedTemplateOf, templateShownBy } from "./former.ts";
import { podMakerOf } from "./pods.ts";

export interface Rollout {
  /** Such as `Deployment shop/cart`. */
  workload: string;
  /** The running pods that are not as its template would make them. */
  outdated: string[];
  /** The fields in which they differ. */
  changed: string[];
  /** How many more pods it runs than it asks for. */
  surplus: number;
}

/** The API server adds tolerations of a node's conditions, and of the taints that are named for a pod's resources. */
const ownTolerations = ({ shape }: Pod) =>
  shape.tolerations.filter(({ key = "" }) => !key.startsWith("node.kubernetes.io/") && !own(shape.requests, key));

/** What Kerf decides by, under the names that a manifest has for it. */
const FIELDS: Record<string, (pod: Pod) => unknown> = {
  requests: ({ shape }) => shape.requests,
  nodeSelector: ({ shape }) => shape.nodeSelector,
  affinity: ({ shape }) => [shape.nodeAffinity, shape.preferredNodeAffinity, shape.podAffinity, shape.podAntiAffinity],
  topologySpreadConstraints: ({ shape }) => shape.spread,
  tolerations: (pod) => [...new Set(ownTolerations(pod).map(canonicalJson))].sort(),
  ports: ({ shape }) => shape.hostPorts,
  priority: ({ shape }) => shape.priority,
  resourceClaims: ({ shape }) => shape.deviceClaims,
  terminationGracePeriodSeconds: ({ shape }) => shape.gracePeriodMs,
  annotations: ({ doNotDisrupt, resetsClock, restartable, surge }) => [doNotDisrupt, resetsClock, restartable, surge],
};

function labelsOf(template: unknown): Labels {
  const labels = valueAt(template, "metadata", "labels");
  return Object.fromEntries(
    Object.entries(isMapping(labels) ? labels : {}).map(([key, value]) => [key, textOf(value) ?? ""]),
  );
}

/** Gives the fields in which a running pod would change. */
function comparerOf(admitter: Admitter, workload: GivenWorkload, given: GivenWorkloads): (running: Pod) => string[] {
  const { kind, name, namespace, raw } = workload;
  const [asked, dumped] = [valueAt(raw, "spec", "template"), dumpedTemplateOf(workload)];
  const makerOf = (template: unknown) => podMakerOf(admitter, { namespace, raw: { spec: { template } } });
  const [next, former] = [makerOf(asked), dumped ? makerOf(dumped) : undefined];
  const labels = labelsOf(asked);
  function makerShownBy(running: Pod) {
    const sibling = given.siblingOf(running);
    return sibling ? makerOf(templateShownBy(admitter.classes, sibling, asked)) : undefined;
  }
  return (running) => {
    // With the running pod's own labels, so that a rule over its revision reads the same.
    const identity = [running.name, { kind, name }, running.labels] as const;
    const [before, after] = [(former ?? makerShownBy(running))?.(...identity) ?? running, next(...identity)];
    const isRelabelled = dumped
      ? !sameValue(labelsOf(dumped), labels)
      : Object.entries(labels).some(([key, value]) => own(running.labels, key) !== value);
    const changed = Object.entries(FIELDS).filter(([, of]) => !sameValue(of(before), of(after)));
    return [...changed.map(([field]) => field), ...(isRelabelled ? ["labels"] : [])];
  };
}

/** A StatefulSet leaves the pods below its partition as they are. */
function isHeldBack({ raw }: GivenWorkload, { name }: Pod): boolean {
  const partition = Number(valueAt(raw, "spec", "updateStrategy", "rollingUpdate", "partition"));
  const start = Number(valueAt(raw, "spec", "ordinals", "start") ?? 0);
  return partition > 0 && Number(name.slice(name.lastIndexOf("-") + 1)) < start + partition;
}

/** Undefined if its running pods would stay as they are. */
export function rolloutOf(
  admitter: Admitter,
  workload: GivenWorkload,
  running: readonly Pod[],
  wanted: number,
  given: GivenWorkloads,
) {
  const { raw, dumped } = workload;
  if (running.length === 0 || valueAt(raw, "spec", "paused") === true) return undefined;
  const replaces = wanted > 0 && textAt(raw, "spec", "updateStrategy", "type") !== "OnDelete";
  const changesOf = replaces ? comparerOf(admitter, workload, given) : () => [];
  const outdated = running
    .filter((pod) => !isHeldBack(workload, pod))
    .map((pod) => ({ pod, fields: changesOf(pod) }))
    .filter(({ fields }) => fields.length > 0);
  // Pods beyond the cluster's own count are those of a surge, and go whatever the manifest says.
  const present = valueAt(dumped, "spec", "replicas");
  const surplus = Math.max(Math.min(running.length, typeof present === "number" ? present : Infinity) - wanted, 0);
  if (outdated.length + surplus === 0) return undefined;
  const changed = [...new Set(outdated.flatMap(({ fields }) => fields))];
  return { outdated: outdated.map(({ pod }) => keyOf(pod)), changed, surplus };
}

export function describeRollout({ outdated, changed, surplus }: Rollout): string {
  return [
    ...(surplus > 0 ? [`would remove ${counted(surplus, "running pod")}`] : []),
    ...(outdated.length > 0
      ? [`has a template that differs from ${counted(outdated.length, "running pod")} in ${listed(changed)}`]
      : []),
  ].join(", and ");
}

function withField(value: unknown, [key, ...path]: readonly string[], field: unknown): unknown {
  return key === undefined
    ? field
    : { ...(isMapping(value) && value), [key]: withField(valueAt(value, key), path, field) };
}

const withReplicas = (raw: unknown, replicas: unknown): unknown => withField(raw, ["spec", "replicas"], replicas);

/** A manifest that leaves its replicas to an autoscaler keeps as many as the cluster has. */
export function atPresentSize(workload: GivenWorkload, running: number): GivenWorkload {
  const { kind, raw, dumped } = workload;
  const present = valueAt(dumped, "spec", "replicas") ?? (running || undefined);
  const isOpen = kind !== "Job" && (valueAt(raw, "spec", "replicas") ?? undefined) === undefined;
  return isOpen && present !== undefined ? { ...workload, raw: withReplicas(raw, present) } : workload;
}

/** The workload with which a simulation starts: under the template that its running pods count as made from. */
export function beforeRollout({ raw, dumped }: GivenWorkload, running: number, isOutdated: boolean): unknown {
  if (!isOutdated)
    return running > 0 && hasTemplate(dumped) ? withReplicas(dumped, valueAt(raw, "spec", "replicas")) : raw;
  // Where the old template is not known, any other than the new one starts the rollout.
  const marked = withField(raw, ["spec", "template", "metadata", "annotations", "kerf.dev/sim-former"], "true");
  return withReplicas(hasTemplate(dumped) ? dumped : marked, running);
}
