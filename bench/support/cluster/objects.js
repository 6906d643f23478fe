// Every Kubernetes object of a generated cluster.
import { Random } from "../../../dist/simulator/random.js";
import { DAEMONS, POOLS } from "./layout.js";
import { claimOf, FOUNDED_MS, nodeClassOf, nodeOf, poolOf } from "./machines.js";
import { metadataOf } from "./metadata.js";
import { daemonPodOf, daemonTemplateOf, selectorOf, workloadPodOf } from "./pods.js";

const DRIVER = "ebs.csi.aws.com";

function pdbOf(random, service) {
  const { name, namespace, replicas, budget } = service;
  const countOf = (amount) => (typeof amount === "number" ? amount : Math.ceil((parseInt(amount) * replicas) / 100));
  const desiredHealthy = budget.minAvailable ? countOf(budget.minAvailable) : replicas - countOf(budget.maxUnavailable);
  return {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: metadataOf(random, name, FOUNDED_MS, { namespace, generation: 1 }),
    spec: { ...budget, selector: selectorOf(service) },
    status: {
      observedGeneration: 1,
      currentHealthy: replicas,
      expectedPods: replicas,
      desiredHealthy,
      disruptionsAllowed: replicas - desiredHealthy,
    },
  };
}

function* volumeOf(random, { service, name, node, volumeId, createdAtMs }) {
  const volumeName = `pvc-${volumeId}`;
  const matchExpressions = [{ key: "topology.kubernetes.io/zone", operator: "In", values: [node.zone] }];
  const shared = { accessModes: ["ReadWriteOnce"], storageClassName: "gp3" };
  yield {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: metadataOf(random, `data-${name}`, createdAtMs, { namespace: service.namespace }),
    spec: { ...shared, volumeName, resources: { requests: { storage: "100Gi" } } },
    status: { phase: "Bound" },
  };
  yield {
    apiVersion: "v1",
    kind: "PersistentVolume",
    metadata: metadataOf(random, volumeName, createdAtMs),
    spec: {
      ...shared,
      capacity: { storage: "100Gi" },
      csi: { driver: DRIVER, volumeHandle: `vol-0${random.text(16)}` },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
    },
    status: { phase: "Bound" },
  };
  yield {
    apiVersion: "storage.k8s.io/v1",
    kind: "VolumeAttachment",
    metadata: metadataOf(random, `csi-${random.text(64)}`, createdAtMs),
    spec: { attacher: DRIVER, nodeName: node.name, source: { persistentVolumeName: volumeName } },
    status: { attached: true },
  };
}

export function* objectsIn({ seed, nodes, services, pods }) {
  const random = new Random(`objects ${seed}`);
  const named = (name, more) => metadataOf(random, name, FOUNDED_MS, more);
  yield nodeClassOf(random);
  for (const pool of POOLS) yield poolOf(random, pool);
  for (const name of new Set(["kube-system", ...services.map(({ namespace }) => namespace)]))
    yield { apiVersion: "v1", kind: "Namespace", metadata: named(name), status: { phase: "Active" } };
  yield {
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    metadata: named("gp3"),
    provisioner: DRIVER,
    volumeBindingMode: "WaitForFirstConsumer",
  };
  const daemonSets = DAEMONS.map((daemon) => ({
    apiVersion: "apps/v1",
    kind: "DaemonSet",
    metadata: named(daemon.name, { namespace: "kube-system" }),
    spec: { selector: selectorOf(daemon), template: daemonTemplateOf(daemon) },
  }));
  yield* daemonSets;
  for (const service of services) if (service.budget) yield pdbOf(random, service);

  const lastPodEventMs = new Map();
  for (const { node, createdAtMs } of pods)
    lastPodEventMs.set(node, Math.max(createdAtMs, lastPodEventMs.get(node) ?? 0));
  for (const node of nodes) {
    yield claimOf(random, node, lastPodEventMs.get(node) ?? node.createdAtMs);
    yield nodeOf(random, node);
    const drivers = [{ name: DRIVER, nodeID: node.instanceId, allocatable: { count: 26 } }];
    yield { apiVersion: "storage.k8s.io/v1", kind: "CSINode", metadata: named(node.name), spec: { drivers } };
  }
  for (const pod of pods) if (pod.volumeId) yield* volumeOf(random, pod);
  for (const daemonSet of daemonSets) for (const node of nodes) yield daemonPodOf(random, daemonSet, node);
  for (const pod of pods) yield workloadPodOf(random, pod);
}
