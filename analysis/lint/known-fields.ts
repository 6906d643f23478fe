/** The fields of the kinds that users edit to steer Kerf: those that it reads, and the few more that are valid. */
import { z } from "zod";
import { textAt } from "../../producers/normalize/raw.ts";
import { KUBE_KINDS } from "../../schemas/kube-kinds.ts";
import { CLASS_FIELDS } from "../../schemas/kube/node-class-fields.ts";
import { KubeNodeOverlay } from "../../schemas/kube/node-overlay.ts";
import { KubeBetaNodePool, KubeNodePool } from "../../schemas/kube/node-pool.ts";
import { KubePdb } from "../../schemas/kube/workloads.ts";
import { Family } from "../../schemas/objects/node-class.ts";

export const EDITED_KINDS = ["NodePool", "NodeOverlay", "PodDisruptionBudget", "EC2NodeClass"] as const;
export type EditedKind = (typeof EDITED_KINDS)[number];

export const isEditedKind = (kind: string | undefined): kind is EditedKind =>
  EDITED_KINDS.some((each) => each === kind);

/** Other projects have kinds of the same name. */
export const hasGroupOf = (kind: EditedKind, raw: unknown): boolean =>
  textAt(raw, "apiVersion")?.startsWith(KUBE_KINDS[kind].apiVersion.replace(/[^/]+$/, "")) ?? true;

/** The keys of each mapping, by its path. The items of a list have the list's path. A mapping that is absent takes any. */
export type Fields = ReadonlyMap<string, readonly string[]>;

function* mappingsOf(schema: z.core.$ZodType, path: string): Generator<[string, string[]], void, undefined> {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) yield* mappingsOf(schema.unwrap(), path);
  else if (schema instanceof z.ZodArray) yield* mappingsOf(schema.element, path);
  else if (schema instanceof z.ZodPipe) yield* mappingsOf(schema.in, path);
  else if (schema instanceof z.ZodObject) {
    const shape: z.core.$ZodShape = schema.shape;
    yield [path, Object.keys(shape)];
    for (const [key, field] of Object.entries(shape)) yield* mappingsOf(field, `${path}.${key}`);
  }
}

const METADATA = [
  ...["name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences", "managedFields"],
  ...["uid", "selfLink", "resourceVersion", "generation"],
  ...["creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"],
];

function fieldsOf(spec: z.core.$ZodType, more: Record<string, string[]> = {}): Fields {
  const fields = new Map([
    ["", ["apiVersion", "kind", "metadata", "spec", "status"]],
    ["metadata", METADATA],
    ...mappingsOf(spec, "spec"),
  ]);
  for (const [path, keys] of Object.entries(more)) fields.set(path, [...(fields.get(path) ?? []), ...keys]);
  return fields;
}

const TAINT_TIMES = { "spec.template.spec.taints": ["timeAdded"], "spec.template.spec.startupTaints": ["timeAdded"] };
const RESERVED = ["cpu", "memory", "ephemeral-storage", "pid"];
const SIGNALS = [
  ...["memory.available", "pid.available"],
  ...["nodefs", "imagefs", "containerfs"].flatMap((disk) => [`${disk}.available`, `${disk}.inodesFree`]),
];

const FIELDS: Record<EditedKind, Fields> = {
  NodePool: fieldsOf(KubeNodePool.shape.spec, TAINT_TIMES),
  NodeOverlay: fieldsOf(KubeNodeOverlay.shape.spec),
  PodDisruptionBudget: fieldsOf(KubePdb.shape.spec),
  EC2NodeClass: fieldsOf(z.object(CLASS_FIELDS), {
    "spec.kubelet.kubeReserved": RESERVED,
    "spec.kubelet.systemReserved": RESERVED,
    "spec.kubelet.evictionHard": SIGNALS,
    "spec.kubelet.evictionSoft": SIGNALS,
    "spec.kubelet.evictionSoftGracePeriod": SIGNALS,
  }),
};
const BETA_POOL = fieldsOf(KubeBetaNodePool.in.shape.spec, {
  ...TAINT_TIMES,
  "spec.template.spec": ["kubelet", "resources"],
});

export const knownFieldsOf = (kind: EditedKind, raw: unknown): Fields =>
  kind === "NodePool" && textAt(raw, "apiVersion") === "karpenter.sh/v1beta1" ? BETA_POOL : FIELDS[kind];

/** Kerf hands on any setting of the kubelet, so here only a slip is known to be wrong. */
export const KUBELET = "spec.kubelet";

/** The values that the API server takes, where Kerf's own reading takes any. */
export const CHOICES: Readonly<Record<string, readonly string[]>> = {
  "spec.amiFamily": [...Family.options, "AL2"],
  "spec.blockDeviceMappings.ebs.volumeType": ["gp3", "gp2", "io1", "io2", "sc1", "st1", "standard"],
  "spec.unhealthyPodEvictionPolicy": ["IfHealthyBudget", "AlwaysAllow"],
  "spec.selector.matchExpressions.operator": ["In", "NotIn", "Exists", "DoesNotExist"],
};
