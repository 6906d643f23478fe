import type { Admin, Json } from "../support/admin.ts";
import type { Chance } from "./chance.ts";

export const ZONE = "topology.kubernetes.io/zone";
export const HOSTNAME = "kubernetes.io/hostname";
export const ZONES = ["a", "b", "c"];
export const NAMESPACES = ["red", "green", "blue"];
export const GPU = "example.com/gpu";
export const NODE_NAMES = Array.from({ length: 12 }, (_, at) => `node-${at}`);
const DRIVER = "ebs.csi.aws.com";
const STORAGE = "storage.k8s.io/v1";

export const named = (apiVersion: string, kind: string, name: string, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
});

/** What stays the same in every round. */
export function fixtures() {
  const storageClass = (name: string, fields: object) => ({
    ...named(STORAGE, "StorageClass", name),
    provisioner: DRIVER,
    volumeBindingMode: "WaitForFirstConsumer",
    ...fields,
  });
  return [
    ...NAMESPACES.map((name, at) => named("v1", "Namespace", name, { labels: { team: at === 0 ? "x" : "y" } })),
    {
      ...named("node.k8s.io/v1", "RuntimeClass", "sandbox"),
      handler: "sandbox",
      overhead: { podFixed: { cpu: "750m", memory: "1Gi" } },
    },
    storageClass("anywhere", {}),
    storageClass("immediate", { volumeBindingMode: "Immediate" }),
    storageClass("zonal", { allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: ["a", "c"] }] }] }),
  ];
}

/** Nodes, each followed by its CSINode if it has one. */
export function nodes({ pick, below, oneIn, few, sometimes }: Chance) {
  return NODE_NAMES.flatMap((name) => {
    const labels = {
      [HOSTNAME]: name,
      ...(oneIn(12) ? {} : { [ZONE]: pick(ZONES) }),
      ...(oneIn(4) ? {} : { rack: pick(["r1", "r2", "r3", "r4"]) }),
      ...sometimes(2, { disk: pick(["ssd", "hdd", ""]) }),
      ...(oneIn(4) ? {} : { generation: pick(["4", "5", "6", "07", "new"]) }),
    };
    const allocatable = {
      cpu: `${2000 + 250 * below(16)}m`,
      memory: `${3072 + 512 * below(16)}Mi`,
      pods: pick(["4", "20", "20", "20", "20"]),
      "ephemeral-storage": pick(["10G", "10Gi", "20Gi"]),
      ...sometimes(2, { [GPU]: pick(["1", "2", "4"]) }),
      ...sometimes(2, { "hugepages-2Mi": pick(["64Mi", "128Mi"]) }),
    };
    const taints = few(["dedicated", "special"]).map((key) => ({
      key,
      effect: pick(["NoSchedule", "NoExecute", "PreferNoSchedule"]),
      ...sometimes(2, { value: pick(["x", "y"]) }),
    }));
    const node = {
      ...named("v1", "Node", name, { labels }),
      spec: { ...sometimes(2, { taints }), unschedulable: oneIn(8) },
      status: { allocatable, capacity: allocatable, conditions: [{ type: "Ready", status: "True" }] },
    };
    const driver = { name: DRIVER, nodeID: name, ...(oneIn(6) ? {} : { allocatable: { count: 1 + below(3) } }) };
    return oneIn(8) ? [node] : [node, { ...named(STORAGE, "CSINode", name), spec: { drivers: [driver] } }];
  });
}

const SIZE = { storage: "1Gi" };
export const claimSpec = (storageClassName: string, mode = "ReadWriteOnce") => ({
  accessModes: [mode],
  storageClassName,
  resources: { requests: SIZE },
});

/** Volumes and claims are made as pods ask for them. No controller runs, so they are bound here by hand. */
export class Storage {
  readonly objects: Json[] = [];
  /** The bound claims of the pods that are on nodes. */
  readonly inUse: { name: string; namespace: string }[] = [];

  constructor(private readonly prefix: string) {}

  unbound(namespace: string, storageClassName: string, annotations = {}): string {
    const name = `${this.prefix}-${this.objects.length}`;
    const claim = named("v1", "PersistentVolumeClaim", name, { namespace, annotations });
    this.objects.push({ ...claim, spec: claimSpec(storageClassName) });
    return name;
  }

  bound(namespace: string, { zones, labels, mode = "ReadWriteOnce" }: Json = {}): string {
    const name = `${this.prefix}-${this.objects.length}`;
    const nodeSelectorTerms = zones?.map((zone) => ({
      matchExpressions: [{ key: ZONE, operator: "In", values: [zone] }],
    }));
    const annotations = { "pv.kubernetes.io/bind-completed": "yes" };
    this.objects.push(
      {
        ...named("v1", "PersistentVolume", name, { labels }),
        spec: {
          accessModes: [mode],
          capacity: SIZE,
          claimRef: { namespace, name },
          csi: { driver: DRIVER, volumeHandle: name },
          nodeAffinity: zones && { required: { nodeSelectorTerms } },
        },
      },
      {
        ...named("v1", "PersistentVolumeClaim", name, { namespace, annotations }),
        spec: { ...claimSpec("", mode), volumeName: name },
        status: { phase: "Bound" },
      },
    );
    return name;
  }

  attach(name: string, nodeName: string): void {
    this.objects.push({
      ...named(STORAGE, "VolumeAttachment", name),
      spec: { attacher: DRIVER, nodeName, source: { persistentVolumeName: name } },
    });
  }
}

/** Creates an object, gives it its status, and does what a controller would do for its ephemeral volumes. */
export async function create(admin: Admin, object: Json): Promise<void> {
  const { uid, name, namespace } = (await admin.create(object)).metadata;
  if (object.status && object.kind !== "Node") await admin.patchStatus(object, object.status);
  for (const volume of object.spec?.volumes ?? []) {
    if (!volume.ephemeral) continue;
    const ownerReferences = [{ apiVersion: "v1", kind: "Pod", name, uid, controller: true }];
    const claim = named("v1", "PersistentVolumeClaim", `${name}-${volume.name}`, { namespace, ownerReferences });
    await admin.create({ ...claim, spec: volume.ephemeral.volumeClaimTemplate.spec });
  }
}

/** Volumes and claims stay, under names that no later round uses. */
export async function clear(admin: Admin): Promise<void> {
  const collections = [
    ...NAMESPACES.map((namespace) => `/api/v1/namespaces/${namespace}/pods`),
    "/api/v1/nodes",
    `/apis/${STORAGE}/csinodes`,
    `/apis/${STORAGE}/volumeattachments`,
  ];
  await Promise.all(collections.map((path) => admin.request("DELETE", path, { gracePeriodSeconds: 0 })));
}
