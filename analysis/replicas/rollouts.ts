/** What applying a manifest would do to the pods that its workload runs already. */
import { hasTemplate, type GivenWorkload } from "../../producers/dump/workloads.ts";
import { textAt, valueAt } from "../../producers/normalize/raw.ts";
import { isMapping, textOf } from "../../schemas/kube/fields.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { canonicalJson, sameValue } from "../../schemas/values/canonical.ts";
import { own } from "../../schemas/values/scalars.ts";
import { counted, listed } from "../../schemas/values/text.ts";
import type { Admitter } from "./admission.ts";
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

const templateLabelsOf = (raw: unknown) => valueAt(raw, "spec", "template", "metadata", "labels");

/** Gives the fields in which a running pod would change. Webhooks add to pods, so the dump's own template is the better witness. */
function comparerOf(admitter: Admitter, workload: GivenWorkload): (running: Pod) => string[] {
  const { kind, name, namespace, raw, dumped } = workload;
  const next = podMakerOf(admitter, workload);
  const former = hasTemplate(dumped) ? podMakerOf(admitter, { namespace, raw: dumped }) : undefined;
  const labels = templateLabelsOf(raw);
  return (running) => {
    // With the running pod's own labels, so that a rule over its revision reads the same.
    const identity = [running.name, { kind, name }, running.labels] as const;
    const [before, after] = [former?.(...identity) ?? running, next(...identity)];
    const isRelabelled = Object.entries(isMapping(labels) ? labels : {}).some(
      ([key, value]) => own(running.labels, key) !== textOf(value ?? ""),
    );
    const changed = Object.entries(FIELDS).filter(([, of]) => !sameValue(of(before), of(after)));
    return [...changed.map(([field]) => field), ...(isRelabelled ? ["labels"] : [])];
  };
}

/** Undefined if its running pods would stay as they are. */
export function rolloutOf(admitter: Admitter, workload: GivenWorkload, running: readonly Pod[], wanted: number) {
  const { raw } = workload;
  if (running.length === 0 || valueAt(raw, "spec", "paused") === true) return undefined;
  const replaces = wanted > 0 && textAt(raw, "spec", "updateStrategy", "type") !== "OnDelete";
  const changesOf = replaces ? comparerOf(admitter, workload) : () => [];
  const outdated = running.map((pod) => ({ pod, fields: changesOf(pod) })).filter(({ fields }) => fields.length > 0);
  const surplus = Math.max(running.length - wanted, 0);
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
