/** Builders of the objects in a story. Each takes a merge patch for whatever its options do not cover. */
import { DAY } from "../../schemas/values/time.ts";

export const CLUSTER = "test";
export const ZONE = "us-east-1a";
/** A Monday, and the moment at which every story starts. */
export const NINE = Date.parse("2027-01-04T09:00:00Z");
export const YESTERDAY = NINE - DAY;
export const FINALIZER = "karpenter.sh/termination";
const CLASS_REF = { group: "karpenter.k8s.aws", kind: "EC2NodeClass", name: "default" };

export const iso = (ms) => (ms === undefined ? undefined : new Date(ms).toISOString().replace(/\.\d+/, ""));
export const condition = (type, status, atMs) => ({ type, status, reason: type, lastTransitionTime: iso(atMs) });

const isMapping = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** A JSON merge patch: null removes a field, and a list is replaced whole. */
export function merge(target, patch) {
  if (!isMapping(patch)) return patch === undefined ? target : patch;
  const merged = isMapping(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else if (value !== undefined) merged[key] = merge(merged[key], value);
  }
  return merged;
}

export function manifest(apiVersion, kind, name, ...patches) {
  const metadata = { name, uid: `${kind}-${name}`, creationTimestamp: iso(YESTERDAY) };
  return patches.reduce(merge, { apiVersion, kind, metadata });
}

/** Removes only empty nodes, after 10 minutes, with no limit on how many. Other options go into `spec.disruption`. */
export function pool({ name = "default", annotations = undefined, ...disruption } = {}, patch = {}) {
  const spec = {
    template: { spec: { nodeClassRef: CLASS_REF, requirements: [] } },
    disruption: { consolidationPolicy: "WhenEmpty", consolidateAfter: "10m", budgets: [{ nodes: "100%" }] },
  };
  const options = { metadata: { annotations }, spec: { disruption } };
  return manifest("karpenter.sh/v1", "NodePool", name, { spec }, options, patch);
}

const ownership = (pool) => ({ "karpenter.sh/nodepool": pool, "karpenter.k8s.aws/ec2nodeclass": "default" });
const labelsOf = (pool) => ({
  ...ownership(pool),
  "karpenter.sh/capacity-type": "on-demand",
  "node.kubernetes.io/instance-type": "m6i.large",
  "topology.kubernetes.io/zone": ZONE,
});
const SIZE = { cpu: "2", memory: "8Gi", pods: "29" };

export function node(name, { pool = "default", ready = true } = {}, patch = {}) {
  const labels = { ...labelsOf(pool), "karpenter.sh/registered": "true", "karpenter.sh/initialized": "true" };
  const fields = {
    metadata: { labels: { ...labels, "kubernetes.io/hostname": name }, finalizers: [FINALIZER] },
    spec: { providerID: `aws:///${ZONE}/i-${name}` },
    status: {
      capacity: SIZE,
      allocatable: SIZE,
      conditions: [condition("Ready", ready ? "True" : "False", YESTERDAY)],
    },
  };
  return manifest("v1", "Node", name, fields, patch);
}

/** The claim of the node `name`, called `claim-NAME`. */
export function claim(
  name,
  { pool = "default", lastPodEventAtMs = undefined, initializedAtMs = YESTERDAY, gracePeriod = undefined } = {},
  patch = {},
) {
  const stages = ["Launched", "Registered", "Initialized", "Ready"];
  const fields = {
    metadata: { labels: labelsOf(pool), finalizers: [FINALIZER] },
    spec: { nodeClassRef: CLASS_REF, requirements: [], terminationGracePeriod: gracePeriod },
    status: {
      providerID: `aws:///${ZONE}/i-${name}`,
      nodeName: name,
      capacity: SIZE,
      allocatable: SIZE,
      lastPodEventTime: iso(lastPodEventAtMs),
      conditions: stages.map((stage) => condition(stage, "True", initializedAtMs)),
    },
  };
  return manifest("karpenter.sh/v1", "NodeClaim", `claim-${name}`, fields, patch);
}

/** The instance of the node `name`, called `i-NAME`, as EC2's client gives it. */
export const instance = (name, { pool = "default" } = {}, patch = {}) =>
  merge(
    {
      id: `i-${name}`,
      state: "running",
      instanceType: "m6i.large",
      zone: ZONE,
      capacityType: "on-demand",
      imageId: "ami-1",
      launchedAtMs: YESTERDAY,
      privateDnsName: name,
      tags: { ...ownership(pool), "eks:eks-cluster-name": CLUSTER, "karpenter.sh/nodeclaim": `claim-${name}` },
    },
    patch,
  );

/** A Node, its claim and its instance, with the options of all three. */
export const machine = (name, options = {}) => [node(name, options), claim(name, options), instance(name, options)];

/** Running on the node `on` since `atMs`, or else unschedulable. Other options go into its spec. */
export function pod(
  name,
  {
    on = undefined,
    atMs = YESTERDAY,
    owner = "ReplicaSet",
    app = name,
    cpu = "100m",
    annotations = undefined,
    ...spec
  } = {},
  patch = {},
) {
  const running = {
    phase: "Running",
    startTime: iso(atMs),
    conditions: [condition("PodScheduled", "True", atMs), condition("Ready", "True", atMs)],
  };
  const pending = {
    phase: "Pending",
    conditions: [{ ...condition("PodScheduled", "False", atMs), reason: "Unschedulable" }],
  };
  const fields = {
    metadata: {
      namespace: "default",
      creationTimestamp: iso(atMs),
      labels: { app },
      annotations,
      ownerReferences: [{ apiVersion: "apps/v1", kind: owner, name: app, uid: app, controller: true }],
    },
    spec: { nodeName: on, containers: [{ name: "main", resources: { requests: { cpu } } }], ...spec },
    status: on ? running : pending,
  };
  return manifest("v1", "Pod", name, fields, patch);
}

/** A patch for a pod that ran to its end. */
export const finishedAt = (atMs) => ({
  status: {
    phase: "Succeeded",
    containerStatuses: [{ name: "main", state: { terminated: { finishedAt: iso(atMs) } } }],
  },
});

export const pdb = (app, disruptionsAllowed, patch = {}) =>
  manifest(
    "policy/v1",
    "PodDisruptionBudget",
    app,
    {
      metadata: { namespace: "default", generation: 1 },
      spec: { selector: { matchLabels: { app } }, minAvailable: 1 },
      status: {
        observedGeneration: 1,
        disruptionsAllowed,
        currentHealthy: 1 + disruptionsAllowed,
        desiredHealthy: 1,
        expectedPods: 2,
      },
    },
    patch,
  );

/** A claim called `name`, and the attachment of its volume `pv-NAME` to a node. */
export const attachedVolume = (name, nodeName) => [
  manifest("v1", "PersistentVolumeClaim", name, {
    metadata: { namespace: "default" },
    spec: { accessModes: ["ReadWriteOnce"], volumeName: `pv-${name}` },
    status: { phase: "Bound" },
  }),
  manifest("storage.k8s.io/v1", "VolumeAttachment", name, {
    spec: { attacher: "ebs.csi.aws.com", nodeName, source: { persistentVolumeName: `pv-${name}` } },
    status: { attached: true },
  }),
];
