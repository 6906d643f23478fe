/** What a dump keeps of each kind: the fields that Kerf reads, by name, so that no other can get in. */
import { isMapping, textOf } from "../schemas/kube/fields.ts";
import type { WatchedKind } from "../schemas/observations.ts";
import { digestOf } from "../schemas/values/canonical.ts";
import { own } from "../schemas/values/scalars.ts";
import type { ClassKind } from "./dump/admission.ts";
import { KARPENTER_VARIABLES, runsKarpenter } from "./karpenter-pod.ts";
import { valueAt } from "./normalize/raw.ts";

export type DumpedKind = WatchedKind | ClassKind | "Event";

/** `true` keeps a value whole. A list's items are each cut to the shape. */
type Shape = true | { readonly [field: string]: Shape };

const whole = (...fields: string[]): Record<string, true> => Object.fromEntries(fields.map((field) => [field, true]));

/** Stands in for an EC2NodeClass's `spec.userData`. */
export const USER_DATA_HASH = "kerf.dev/user-data-hash";

/** Stands in for a Deployment's `spec.template`, as JSON. It shows what a manifest would change, and makes no pod. */
export const TEMPLATE_ANNOTATION = "kerf.dev/template";

/** Others hold anything at all: `last-applied-configuration` is the whole manifest. */
const READ_ANNOTATION =
  /^(kerf\.dev\/|karpenter\.sh\/|karpenter\.k8s\.aws\/|kubernetes\.io\/config\.mirror$|controller\.kubernetes\.io\/pod-deletion-cost$|volume\.(beta\.)?kubernetes\.io\/(storage-class|selected-node)$|storageclass\.kubernetes\.io\/is-default-class$)/;

const METADATA = {
  ...whole("name", "namespace", "uid", "resourceVersion", "generation", "labels", "finalizers"),
  ...whole("creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"),
  ownerReferences: whole("apiVersion", "kind", "name", "uid", "controller"),
};
const EDITED = { metadata: { ...METADATA, managedFields: whole("manager", "operation", "subresource", "time") } };
const conditions = whole("type", "status", "reason", "lastTransitionTime", "lastHeartbeatTime", "lastProbeTime");

const container = {
  ...whole("name", "restartPolicy"),
  resources: whole("requests", "limits"),
  ports: whole("containerPort", "hostPort", "hostIP", "protocol"),
};
const POD_SPEC = {
  ...whole("nodeName", "nodeSelector", "affinity", "topologySpreadConstraints", "tolerations", "hostNetwork"),
  ...whole(
    "priority",
    "priorityClassName",
    "runtimeClassName",
    "schedulingGates",
    "terminationGracePeriodSeconds",
    "resources",
    "overhead",
  ),
  restartPolicy: true,
  schedulerName: true,
  containers: container,
  initContainers: container,
  resourceClaims: whole("name", "resourceClaimName", "resourceClaimTemplateName"),
  volumes: { name: true, persistentVolumeClaim: whole("claimName"), ephemeral: {} },
} as const;
const template = { metadata: whole("labels"), spec: POD_SPEC };
/** Without `config`, which is a driver's own and may hold anything. */
const CLAIM_SPEC = { devices: whole("requests", "constraints") };
const containerState = { running: whole("startedAt"), terminated: whole("finishedAt") };
const containerStatus = {
  ...whole("name", "resources", "allocatedResources"),
  state: containerState,
  lastState: containerState,
};

const SHAPES: Record<DumpedKind, Record<string, Shape>> = {
  NodePool: { ...EDITED, spec: true, status: { ...whole("resources", "nodes"), conditions } },
  EC2NodeClass: { ...EDITED, spec: true, status: true },
  NodeClaim: {
    spec: true,
    status: {
      ...whole("providerID", "nodeName", "imageID", "capacity", "allocatable", "lastPodEventTime"),
      conditions,
    },
  },
  Node: {
    spec: whole("providerID", "unschedulable", "taints"),
    status: { ...whole("capacity", "allocatable", "volumesInUse"), conditions },
  },
  Pod: {
    spec: POD_SPEC,
    status: {
      ...whole("phase", "startTime", "nominatedNodeName"),
      conditions,
      containerStatuses: containerStatus,
      initContainerStatuses: containerStatus,
    },
  },
  PodDisruptionBudget: {
    ...EDITED,
    spec: true,
    status: {
      ...whole("observedGeneration", "disruptionsAllowed", "currentHealthy", "desiredHealthy", "expectedPods"),
      conditions,
    },
  },
  DaemonSet: { spec: { selector: true, template } },
  Deployment: { spec: whole("replicas", "strategy", "minReadySeconds") },
  LimitRange: { spec: whole("limits") },
  RuntimeClass: whole("overhead", "scheduling"),
  PriorityClass: whole("value", "globalDefault"),
  NodeOverlay: { spec: true, status: { conditions: { ...conditions, observedGeneration: true } } },
  CapacityBuffer: {
    spec: true,
    status: {
      ...whole("replicas", "podTemplateRef", "podTemplateGeneration", "provisioningStrategy"),
      conditions: { ...conditions, observedGeneration: true },
    },
  },
  DeviceClass: { spec: whole("selectors") },
  ResourceClaimTemplate: { spec: { spec: CLAIM_SPEC } },
  ResourceClaim: {
    spec: CLAIM_SPEC,
    status: {
      allocation: { devices: { results: whole("request", "driver", "pool", "device", "adminAccess") } },
      reservedFor: whole("resource", "name", "uid"),
    },
  },
  ResourceSlice: { spec: true },
  Namespace: {},
  VolumeAttachment: {
    spec: { ...whole("nodeName", "attacher"), source: whole("persistentVolumeName") },
    status: whole("attached"),
  },
  PersistentVolumeClaim: {
    spec: whole("volumeName", "storageClassName", "accessModes", "resources"),
    status: whole("phase"),
  },
  PersistentVolume: {
    spec: {
      ...whole("nodeAffinity", "accessModes", "capacity", "storageClassName"),
      claimRef: whole("namespace", "name", "uid"),
      csi: whole("driver"),
      awsElasticBlockStore: {},
    },
  },
  StorageClass: whole("provisioner", "volumeBindingMode", "allowedTopologies"),
  CSINode: { spec: { drivers: whole("name", "allocatable") } },
  Event: {
    ...whole("reason", "message", "type", "count", "firstTimestamp", "lastTimestamp", "eventTime", "series"),
    reportingComponent: true,
    source: whole("component"),
    involvedObject: whole("kind", "namespace", "name"),
  },
};

function cut(value: unknown, shape: Shape): unknown {
  if (shape === true) return value;
  if (Array.isArray(value)) return value.map((item) => cut(item, shape));
  return isMapping(value) ? fieldsOf(value, shape) : value;
}

const fieldsOf = (value: Record<string, unknown>, shape: Readonly<Record<string, Shape>>): Record<string, unknown> =>
  Object.fromEntries(
    Object.entries(value).flatMap(([field, part]) => {
      const inner = own(shape, field);
      return inner ? [[field, cut(part, inner)]] : [];
    }),
  );

/** As much of a PodTemplate or a workload as a CapacityBuffer needs. */
export const slimTarget = (raw: unknown): unknown =>
  cut(raw, { metadata: whole("name", "generation"), template, spec: { replicas: true, template } });

function readAnnotationsOf(raw: unknown): [string, unknown][] {
  const all = valueAt(raw, "metadata", "annotations");
  return Object.entries(isMapping(all) ? all : {}).filter(([key]) => READ_ANNOTATION.test(key));
}

const slimTemplate = (given: unknown) => ({
  metadata: { labels: valueAt(given, "metadata", "labels"), annotations: Object.fromEntries(readAnnotationsOf(given)) },
  spec: cut(valueAt(given, "spec"), POD_SPEC),
});

/** Without environment, arguments, images, user data, or any annotation that Kerf does not read. */
export function slim(kind: DumpedKind, raw: unknown): Record<string, unknown> {
  const object = fieldsOf(isMapping(raw) ? raw : {}, { metadata: METADATA, ...SHAPES[kind] });
  const annotations = readAnnotationsOf(raw);
  const given = kind === "Deployment" ? valueAt(raw, "spec", "template") : undefined;
  if (given) annotations.push([TEMPLATE_ANNOTATION, JSON.stringify(slimTemplate(given))]);
  if (kind === "EC2NodeClass" && isMapping(object.spec)) {
    const { userData, ...spec } = object.spec;
    object.spec = spec;
    if (textOf(userData)) annotations.push([USER_DATA_HASH, digestOf(userData)]);
  }
  const containers = valueAt(object, "spec", "containers");
  if (kind === "Pod" && Array.isArray(containers) && isMapping(containers[0])) {
    // Two names with no values, or a placeholder image, stand in for whatever showed that it is Karpenter, or is not.
    const isKarpenter = runsKarpenter(raw);
    if (isKarpenter) containers[0].env = KARPENTER_VARIABLES.map((name) => ({ name }));
    else if (isKarpenter === false) containers[0].image = "omitted";
  }
  if (annotations.length > 0 && isMapping(object.metadata))
    object.metadata.annotations = Object.fromEntries(annotations);
  return object;
}
