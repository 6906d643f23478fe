import type { Admin, Json, Manifest } from "./admin.ts";
import { resourcesOf, shapeOf } from "./catalog.ts";
import type { Cloud } from "./cloud.ts";
import { wellKnownLabels, type Kubelets } from "./kubelets.ts";
import { claimRef, condition, timestamp } from "./manifests.ts";

let claimCount = 0;

const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }: Json) => ({
  finalizers: ["karpenter.sh/termination"],
  ownerReferences: [{ apiVersion, kind, name, uid, blockOwnerDeletion: true }],
});

/** Adds a running node to a stored pool as Karpenter leaves one: a tagged instance, an initialized claim, its Node. */
export async function addKarpenterNode(
  { admin, cloud, kubelets }: { admin: Admin; cloud: Cloud; kubelets: Kubelets },
  poolRef: Manifest,
  type: string,
) {
  const pool = await admin.get(poolRef);
  const { template } = pool.spec;
  const name = `${pool.metadata.name}-${++claimCount}`;
  const ownership = {
    "karpenter.sh/nodepool": pool.metadata.name,
    "karpenter.k8s.aws/ec2nodeclass": template.spec.nodeClassRef.name,
  };
  const clusterTags = {
    [`kubernetes.io/cluster/${admin.clusterName}`]: "owned",
    "eks:eks-cluster-name": admin.clusterName,
  };
  const instance = await cloud.launch({ type, tags: { ...ownership, ...clusterTags, "karpenter.sh/nodeclaim": name } });

  const { family, size, cpus, memoryMi } = shapeOf(type);
  const traits = { category: family[0], generation: family[1], family, size, cpu: cpus, memory: memoryMi };
  const labels = {
    ...template.metadata?.labels,
    ...ownership,
    ...wellKnownLabels(instance),
    ...Object.fromEntries(
      Object.entries(traits).map(([key, value]) => [`karpenter.k8s.aws/instance-${key}`, `${value}`]),
    ),
    "karpenter.sh/capacity-type": instance.capacityType,
  };
  const created = await admin.create({
    ...claimRef(name),
    metadata: { name, labels, ...ownedBy(pool) },
    spec: template.spec,
  });
  const nodeLabels = { ...labels, "karpenter.sh/registered": "true", "karpenter.sh/initialized": "true" };
  const node = await kubelets.join(instance, { labels: nodeLabels, taints: template.spec.taints }, ownedBy(created));
  const stages = ["Launched", "Registered", "Initialized", "Ready"];
  const claim = await admin.patchStatus(created, {
    ...resourcesOf(type),
    providerID: instance.providerID,
    nodeName: instance.nodeName,
    imageID: instance.imageId,
    lastPodEventTime: timestamp(),
    conditions: stages.map((stage) => ({ ...condition(stage, "True"), observedGeneration: 1 })),
  });
  return { name: instance.nodeName, instance, node, claim };
}
