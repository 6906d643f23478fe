/** What the API server checks and fills in. */
import type { z } from "zod";
import { CallError } from "../../../clients/call-error.ts";
import { isMapping } from "../../../schemas/kube/fields.ts";
import { sameValue } from "../../../schemas/values/canonical.ts";
import { compiled } from "../../../schemas/values/compiled.ts";
import { own } from "../../../schemas/values/scalars.ts";
import { PRIVATE_ADDRESS, runsWindows } from "../../../schemas/windows.ts";
import type { Cluster } from "../cluster.ts";
import { annotationOf, hasTaint } from "./facts.ts";
import type { Meta } from "./fields.ts";
import { tolerationOf } from "./matching.ts";
import { object, SCHEMAS, type Claim, type Kinds, type KubeObject, type Node, type Pod } from "./objects.ts";
import type { Container, PodSpec } from "./pod-spec.ts";

export const NOT_READY = "node.kubernetes.io/not-ready";
export const UNREACHABLE = "node.kubernetes.io/unreachable";
const SYSTEM_PRIORITY = { "system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000 };
const AnyObject = object({});

export const refusal = (code: string, message: string) => new CallError("refused", code, message);

/** A copy as it would arrive over the wire, where null is as good as absent. */
export function withoutNulls(value: unknown): unknown {
  if (value instanceof Date) return value.toJSON();
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isMapping(value)) return value;
  const present = Object.entries(value).filter(([, field]) => field !== null && field !== undefined);
  return Object.fromEntries(present.map(([key, field]) => [key, withoutNulls(field)]));
}

export function mergePatch(target: unknown, patch: unknown): unknown {
  if (!isMapping(patch)) return withoutNulls(patch);
  const fields = new Map(isMapping(target) ? Object.entries(target) : []);
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) fields.delete(key);
    else if (value !== undefined) fields.set(key, mergePatch(fields.get(key), value));
  }
  return Object.fromEntries(fields);
}

/** The object with its defaults, or an `Invalid` that names the field. */
export function validated(kind: string, raw: unknown): KubeObject {
  const schema = own<z.ZodType<KubeObject>>(SCHEMAS, kind) ?? AnyObject;
  const result = compiled(schema).safeParse(raw);
  if (result.success) return result.data;
  const name = isMapping(raw) && isMapping(raw.metadata) ? raw.metadata.name : undefined;
  const [issue] = result.error.issues;
  const subject = typeof name === "string" ? `${kind} ${name}` : kind;
  throw refusal("Invalid", `${subject}: ${issue?.path.join(".") ?? ""}: ${issue?.message ?? ""}`);
}

export const isKind = <Kind extends keyof Kinds>(object: KubeObject, kind: Kind): object is Kinds[Kind] =>
  object.kind === kind;

function priorityOf(cluster: Cluster, { priority, priorityClassName: name }: PodSpec): number {
  const classes = cluster.of("PriorityClass");
  const named = name ? classes.get(name) : classes.all().find((each) => each.globalDefault);
  return priority ?? own(SYSTEM_PRIORITY, name ?? "") ?? named?.value ?? 0;
}

/** The LimitRanger's defaults. It refuses no pod here. */
function withDefaultRequests(cluster: Cluster, namespace: string | undefined, spec: PodSpec): PodSpec {
  const defaults = cluster
    .of("LimitRange")
    .all()
    .flatMap(({ metadata, spec }) => (metadata.namespace === namespace ? (spec.limits ?? []) : []))
    .filter(({ type }) => type === "Container")
    .map((limits) => ({ ...limits.min, ...limits.max, ...limits.default, ...limits.defaultRequest }));
  if (defaults.length === 0) return spec;
  const filled = (container: Container): Container => {
    const requests = defaults.reduce((given, each) => ({ ...each, ...given }), container.resources?.requests ?? {});
    return { ...container, resources: { ...container.resources, requests } };
  };
  const initContainers = spec.initContainers?.map(filled);
  return { ...spec, containers: spec.containers.map(filled), ...(initContainers && { initContainers }) };
}

const runtimeOf = (cluster: Cluster, { runtimeClassName }: PodSpec) => cluster.of("RuntimeClass").get(runtimeClassName);

/** A pod whose node selector contradicts its RuntimeClass's is refused. One whose class is unknown is let through. */
export function contradictsRuntime(cluster: Cluster, spec: PodSpec): boolean {
  const wanted = Object.entries(runtimeOf(cluster, spec)?.scheduling?.nodeSelector ?? {});
  return wanted.some(([key, value]) => (own(spec.nodeSelector ?? {}, key) ?? value) !== value);
}

function withRuntime(cluster: Cluster, spec: PodSpec): PodSpec {
  const { overhead, scheduling } = runtimeOf(cluster, spec) ?? {};
  const { tolerations = [] } = spec;
  const added = scheduling?.tolerations?.filter((each) => !tolerations.some((held) => sameValue(held, each)));
  return {
    ...spec,
    ...(overhead?.podFixed && { overhead: overhead.podFixed }),
    ...(scheduling?.nodeSelector && { nodeSelector: { ...scheduling.nodeSelector, ...spec.nodeSelector } }),
    ...(added && { tolerations: [...tolerations, ...added] }),
  };
}

/** As EKS's webhook does for a pod that selects Windows. */
function withPrivateAddress(spec: PodSpec): PodSpec {
  const [first, ...others] = spec.containers;
  if (!first || spec.hostNetwork || !runsWindows(spec.nodeSelector ?? {})) return spec;
  const resources = { ...first.resources, requests: { ...first.resources?.requests, [PRIVATE_ADDRESS]: "1" } };
  return { ...spec, containers: [{ ...first, resources }, ...others] };
}

export function newPod(cluster: Cluster, metadata: Meta, asked: PodSpec): Pod {
  const given = withPrivateAddress(withRuntime(cluster, withDefaultRequests(cluster, metadata.namespace, asked)));
  const tolerations = [NOT_READY, UNREACHABLE]
    .filter((key) => !tolerationOf(given, { key, effect: "NoExecute" }))
    .map((key) => ({ key, operator: "Exists", effect: "NoExecute", tolerationSeconds: 300 }));
  const spec = {
    restartPolicy: "Always",
    schedulerName: "default-scheduler",
    terminationGracePeriodSeconds: 30,
    ...given,
    // A scenario may leave images out, but a real API server shows no pod without them.
    containers: given.containers.map((container) => ({ image: "simulated", ...container })),
    priority: priorityOf(cluster, given),
    tolerations: [...(given.tolerations ?? []), ...tolerations],
  };
  return { metadata, spec, status: { phase: "Pending" } };
}

export function newClaim(cluster: Cluster, metadata: Meta, spec: Claim["spec"]): Claim {
  const isDefault = (each: KubeObject) => annotationOf(each, "storageclass.kubernetes.io/is-default-class") === "true";
  const storageClassName = spec.storageClassName ?? cluster.of("StorageClass").all().findLast(isDefault)?.metadata.name;
  return { metadata, spec: { ...spec, storageClassName }, status: { phase: "Pending" } };
}

export function newNode(node: Node): Node {
  if (hasTaint(node, NOT_READY)) return node;
  const taints = [...(node.spec.taints ?? []), { key: NOT_READY, effect: "NoSchedule" as const }];
  return { ...node, spec: { ...node.spec, taints } };
}

export function admitted(cluster: Cluster, object: KubeObject): KubeObject {
  if (isKind(object, "Pod") && contradictsRuntime(cluster, object.spec))
    throw refusal("Forbidden", `Pod ${object.metadata.name}: spec.nodeSelector: contradicts that of its RuntimeClass`);
  if (isKind(object, "Pod")) return newPod(cluster, object.metadata, object.spec);
  if (isKind(object, "PersistentVolumeClaim")) return newClaim(cluster, object.metadata, object.spec);
  if (isKind(object, "Node")) return newNode(object);
  if (object.kind !== "Namespace") return object;
  const labels = { ...object.metadata.labels, "kubernetes.io/metadata.name": object.metadata.name };
  return { ...object, metadata: { ...object.metadata, labels } };
}
