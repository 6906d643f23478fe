// The class, pools, Nodes and NodeClaims of a generated cluster.
import { instanceLabelsOf } from "../../../dist/schemas/instance-labels.js";
import { providerIdOf } from "../../../dist/schemas/objects/instance.js";
import { formatTime } from "../../../dist/schemas/values/time.js";
import { NOW_MS, ZONES } from "./layout.js";
import { metadataOf } from "./metadata.js";

export const FOUNDED_MS = Date.parse("2026-06-01T00:00:00Z");
export const IMAGES = { amd64: "ami-0123456789abcdef0", arm64: "ami-0123456789abcdef1" };
export const SECURITY_GROUP = "sg-0123456789abcdef0";
export const subnetIn = (zone) => `subnet-0123456789abcdef${ZONES.indexOf(zone)}`;

const nodeClassRef = { group: "karpenter.k8s.aws", kind: "EC2NodeClass", name: "default" };
const finalizers = ["karpenter.sh/termination"];
const oneOf = (key, ...values) => ({ key, operator: "In", values });
const taintsOf = (pool) => (pool.stateful ? [{ key: "dedicated", value: pool.name, effect: "NoSchedule" }] : undefined);
const conditionOf = (type, status, sinceMs) => ({
  type,
  status,
  reason: type,
  lastTransitionTime: formatTime(sinceMs),
});

export function nodeClassOf(random) {
  const terms = [{ tags: { "karpenter.sh/discovery": "bench" } }];
  return {
    apiVersion: "karpenter.k8s.aws/v1",
    kind: "EC2NodeClass",
    metadata: metadataOf(random, "default", FOUNDED_MS, { finalizers: ["karpenter.k8s.aws/termination"] }),
    spec: {
      instanceProfile: "nodes",
      amiSelectorTerms: [{ alias: "al2023@latest" }],
      subnetSelectorTerms: terms,
      securityGroupSelectorTerms: terms,
    },
    status: {
      amis: Object.entries(IMAGES).map(([arch, id]) => ({ id, requirements: [oneOf("kubernetes.io/arch", arch)] })),
      subnets: ZONES.map((zone) => ({ id: subnetIn(zone), zone })),
      securityGroups: [{ id: SECURITY_GROUP }],
      instanceProfile: "nodes",
      conditions: [conditionOf("Ready", "True", FOUNDED_MS)],
    },
  };
}

const claimSpecOf = (pool) => ({
  nodeClassRef,
  expireAfter: "720h",
  taints: taintsOf(pool),
  requirements: [
    oneOf("kubernetes.io/arch", pool.arch),
    oneOf("karpenter.sh/capacity-type", pool.capacityType),
    oneOf("karpenter.k8s.aws/instance-category", "c", "m", "r"),
    { key: "karpenter.k8s.aws/instance-generation", operator: "Gt", values: ["4"] },
  ],
});

export const poolOf = (random, pool) => ({
  apiVersion: "karpenter.sh/v1",
  kind: "NodePool",
  metadata: metadataOf(random, pool.name, FOUNDED_MS, { generation: 1 }),
  spec: {
    disruption: {
      consolidationPolicy: "WhenEmptyOrUnderutilized",
      consolidateAfter: "5m",
      budgets: [{ nodes: "10%" }],
    },
    template: { metadata: { labels: { "example.com/tier": pool.name } }, spec: claimSpecOf(pool) },
  },
});

const labelsOf = ({ type, zone, pool }) => ({
  ...instanceLabelsOf(type),
  "example.com/tier": pool.name,
  "karpenter.k8s.aws/ec2nodeclass": "default",
  "karpenter.sh/capacity-type": pool.capacityType,
  "karpenter.sh/nodepool": pool.name,
  "topology.kubernetes.io/region": "us-east-1",
  "topology.kubernetes.io/zone": zone,
});

function sizeOf({ type, memoryMi, maxPods, allocatable }) {
  const pods = String(maxPods);
  return {
    capacity: { cpu: String(type.cpus), "ephemeral-storage": "20Gi", memory: `${memoryMi * 1024}Ki`, pods },
    allocatable: {
      cpu: `${allocatable.cpuMillis}m`,
      "ephemeral-storage": "17Gi",
      memory: `${allocatable.memoryMi * 1024}Ki`,
      pods,
    },
  };
}

export function nodeOf(random, node) {
  const { name, zone, address, instanceId, createdAtMs } = node;
  const heard = (type, status) => ({
    ...conditionOf(type, status, createdAtMs),
    lastHeartbeatTime: formatTime(NOW_MS),
  });
  const labels = {
    ...labelsOf(node),
    "karpenter.sh/initialized": "true",
    "karpenter.sh/registered": "true",
    "kubernetes.io/hostname": name,
  };
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: metadataOf(random, name, createdAtMs, { labels, finalizers }),
    spec: { providerID: providerIdOf({ zone, id: instanceId }), taints: taintsOf(node.pool) },
    status: {
      ...sizeOf(node),
      conditions: [
        ...["Memory", "Disk", "PID"].map((what) => heard(`${what}Pressure`, "False")),
        heard("Ready", "True"),
      ],
      addresses: [
        { type: "InternalIP", address },
        { type: "Hostname", address: name },
      ],
      nodeInfo: { machineID: random.text(32), kubeletVersion: "v1.34.1", osImage: "Amazon Linux 2023" },
      images: Array.from({ length: 20 }, (_, index) => ({
        names: [`example.com/image-${index}@sha256:${random.text(8).repeat(8)}`, `example.com/image-${index}:1.42.0`],
        sizeBytes: random.between(1e7, 1e9),
      })),
    },
  };
}

export function claimOf(random, node, lastPodEventMs) {
  const { zone, pool, instanceId, createdAtMs } = node;
  return {
    apiVersion: "karpenter.sh/v1",
    kind: "NodeClaim",
    metadata: metadataOf(random, node.claim, createdAtMs - 30_000, { labels: labelsOf(node), finalizers }),
    spec: claimSpecOf(pool),
    status: {
      ...sizeOf(node),
      nodeName: node.name,
      providerID: providerIdOf({ zone, id: instanceId }),
      imageID: IMAGES[pool.arch],
      lastPodEventTime: formatTime(lastPodEventMs),
      conditions: ["Launched", "Registered", "Initialized", "Ready"].map((type) =>
        conditionOf(type, "True", createdAtMs),
      ),
    },
  };
}

/** As Kerf records it: EC2's objects are not Kubernetes'. */
export const instanceOf = ({ instanceId, type, zone, pool, claim, createdAtMs }) => ({
  id: instanceId,
  state: "running",
  instanceType: type.name,
  zone,
  capacityType: pool.capacityType,
  imageId: IMAGES[pool.arch],
  subnetId: subnetIn(zone),
  securityGroupIds: [SECURITY_GROUP],
  launchedAtMs: createdAtMs - 30_000,
  owned: true,
  nodePool: pool.name,
  nodeClaim: claim,
});
