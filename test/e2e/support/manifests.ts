import { CLUSTER } from "./catalog.ts";

export const CSI_DRIVER = "ebs.csi.aws.com";
/** On a pod: the stand-in kubelet completes it after this many seconds. */
export const RUN_SECONDS = "test.kerf.dev/run-seconds";
/** On a pod: the stand-in kubelet starts it this many seconds after it was made. */
export const START_SECONDS = "test.kerf.dev/start-seconds";

type Strings = Record<string, string>;
const inDefault = (name: string) => ({ name, namespace: "default" });
const selector = (app: string) => ({ matchLabels: { app } });

export const timestamp = () => new Date().toISOString().replace(/\.\d+/, "");
export const microTime = () => new Date().toISOString().replace("Z", "000Z");
export const condition = (type: string, status: string, reason = type) => ({
  type,
  status,
  reason,
  message: "",
  lastTransitionTime: timestamp(),
});

/** Somebody else's CRD, which validates nothing. */
export function openCrd(group: string, kind: string, scope = "Cluster") {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const plural = `${kind.toLowerCase()}s`;
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope, names: { kind, plural }, versions: [{ name: "v1", served: true, storage: true, schema }] },
  };
}

export const nodeRef = (name: string) => ({ apiVersion: "v1", kind: "Node", metadata: { name } });
export const claimRef = (name: string) => ({ apiVersion: "karpenter.sh/v1", kind: "NodeClaim", metadata: { name } });
export const namespace = (name: string) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } });

export const lease = (namespace: string, name: string, holderIdentity: string, leaseDurationSeconds = 15) => ({
  apiVersion: "coordination.k8s.io/v1",
  kind: "Lease",
  metadata: { name, namespace },
  spec: { holderIdentity, leaseDurationSeconds, renewTime: microTime() },
});

export function nodeClass(name = "default", spec: object = {}) {
  const discovered = [{ tags: { "karpenter.sh/discovery": CLUSTER } }];
  return {
    apiVersion: "karpenter.k8s.aws/v1",
    kind: "EC2NodeClass",
    metadata: { name },
    spec: {
      instanceProfile: "nodes",
      amiSelectorTerms: [{ alias: "al2023@latest" }],
      subnetSelectorTerms: discovered,
      securityGroupSelectorTerms: discovered,
      ...spec,
    },
  };
}

interface PoolOptions {
  annotations?: Strings;
  disruption?: object;
  limits?: Strings;
  /** For its nodes. */
  labels?: Strings;
  /** Fields of `spec.template.spec`, such as `taints` or `requirements`. */
  template?: object;
}

/** On-demand amd64 nodes of the class `default`. */
export function nodePool(name = "default", { annotations, disruption, limits, labels, template }: PoolOptions = {}) {
  const spec = {
    nodeClassRef: { group: "karpenter.k8s.aws", kind: "EC2NodeClass", name: "default" },
    requirements: [
      { key: "kubernetes.io/arch", operator: "In", values: ["amd64"] },
      { key: "karpenter.sh/capacity-type", operator: "In", values: ["on-demand"] },
    ],
    ...template,
  };
  return {
    apiVersion: "karpenter.sh/v1",
    kind: "NodePool",
    metadata: { name, annotations },
    spec: { disruption, limits, template: { metadata: { labels }, spec } },
  };
}

/** Any other field goes into the pod's spec: `nodeName`, `nodeSelector`, `volumes` and so on. */
interface PodOptions {
  cpu?: string;
  memory?: string;
  annotations?: Strings;
  [specField: string]: unknown;
}

function podTemplate(app: string, { cpu = "100m", memory = "64Mi", annotations, ...spec }: PodOptions) {
  const containers = [{ name: "main", image: "registry.example/app:1", resources: { requests: { cpu, memory } } }];
  return { metadata: { labels: { app }, annotations }, spec: { containers, ...spec } };
}

/** Like every workload here, it lives in `default` and its pods have the label `app: name`. */
export function pod(name: string, options: PodOptions = {}) {
  const { metadata, spec } = podTemplate(name, options);
  return { apiVersion: "v1", kind: "Pod", metadata: { ...metadata, ...inDefault(name) }, spec };
}

function workload(kind: string, name: string, options: PodOptions, replicas?: number) {
  const spec = { replicas, selector: selector(name), template: podTemplate(name, options) };
  return { apiVersion: "apps/v1", kind, metadata: inDefault(name), spec };
}

export const deployment = (name: string, replicas: number, options: PodOptions = {}) =>
  workload("Deployment", name, options, replicas);
export const daemonSet = (name: string, options: PodOptions = {}) =>
  workload("DaemonSet", name, { tolerations: [{ operator: "Exists" }], ...options });

export function job(name: string, runSeconds: number, options: PodOptions = {}) {
  const annotations = { ...options.annotations, [RUN_SECONDS]: `${runSeconds}` };
  const template = podTemplate(name, { restartPolicy: "Never", ...options, annotations });
  return { apiVersion: "batch/v1", kind: "Job", metadata: inDefault(name), spec: { template } };
}

export const pdb = (app: string, limit: { minAvailable?: number; maxUnavailable?: number }, name = app) => ({
  apiVersion: "policy/v1",
  kind: "PodDisruptionBudget",
  metadata: inDefault(name),
  spec: { selector: selector(app), ...limit },
});

/** A zonal ReadWriteOnce volume and its claim, both called `name`. */
export function volume(name: string, zone: string) {
  const common = { accessModes: ["ReadWriteOnce"], storageClassName: "" };
  const size = { storage: "10Gi" };
  const matchExpressions = [{ key: "topology.kubernetes.io/zone", operator: "In", values: [zone] }];
  const nodeAffinity = { required: { nodeSelectorTerms: [{ matchExpressions }] } };
  const volumeSpec = {
    ...common,
    capacity: size,
    claimRef: inDefault(name),
    csi: { driver: CSI_DRIVER, volumeHandle: name },
    nodeAffinity,
  };
  const claimSpec = { ...common, volumeName: name, resources: { requests: size } };
  return [
    { apiVersion: "v1", kind: "PersistentVolume", metadata: { name }, spec: volumeSpec },
    { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: inDefault(name), spec: claimSpec },
  ];
}
