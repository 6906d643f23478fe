const cluster = (apiVersion: string, plural: string) => ({ apiVersion, plural, namespaced: false });
const namespaced = (apiVersion: string, plural: string) => ({ apiVersion, plural, namespaced: true });

/** Every Kubernetes kind that Kerf reads or writes. */
export const KUBE_KINDS = {
  Node: cluster("v1", "nodes"),
  Pod: namespaced("v1", "pods"),
  NodePool: cluster("karpenter.sh/v1", "nodepools"),
  NodeClaim: cluster("karpenter.sh/v1", "nodeclaims"),
  NodeOverlay: cluster("karpenter.sh/v1alpha1", "nodeoverlays"),
  EC2NodeClass: cluster("karpenter.k8s.aws/v1", "ec2nodeclasses"),
  PodDisruptionBudget: namespaced("policy/v1", "poddisruptionbudgets"),
  DaemonSet: namespaced("apps/v1", "daemonsets"),
  Deployment: namespaced("apps/v1", "deployments"),
  StatefulSet: namespaced("apps/v1", "statefulsets"),
  ReplicaSet: namespaced("apps/v1", "replicasets"),
  PodTemplate: namespaced("v1", "podtemplates"),
  CapacityBuffer: namespaced("autoscaling.x-k8s.io/v1beta1", "capacitybuffers"),
  DeviceClass: cluster("resource.k8s.io/v1", "deviceclasses"),
  ResourceClaimTemplate: namespaced("resource.k8s.io/v1", "resourceclaimtemplates"),
  ResourceClaim: namespaced("resource.k8s.io/v1", "resourceclaims"),
  ResourceSlice: cluster("resource.k8s.io/v1", "resourceslices"),
  VolumeAttachment: cluster("storage.k8s.io/v1", "volumeattachments"),
  PersistentVolumeClaim: namespaced("v1", "persistentvolumeclaims"),
  PersistentVolume: cluster("v1", "persistentvolumes"),
  StorageClass: cluster("storage.k8s.io/v1", "storageclasses"),
  CSINode: cluster("storage.k8s.io/v1", "csinodes"),
  LimitRange: namespaced("v1", "limitranges"),
  RuntimeClass: cluster("node.k8s.io/v1", "runtimeclasses"),
  PriorityClass: cluster("scheduling.k8s.io/v1", "priorityclasses"),
  Namespace: cluster("v1", "namespaces"),
  CustomResourceDefinition: cluster("apiextensions.k8s.io/v1", "customresourcedefinitions"),
  Lease: namespaced("coordination.k8s.io/v1", "leases"),
  Event: namespaced("v1", "events"),
} as const;

export type KubeKind = keyof typeof KUBE_KINDS;
