import { expect, test } from "vitest";
import { withMoment } from "../../../analysis/source.ts";
import { entitiesOf } from "../../../projections/state.ts";
import { objectOf } from "../../../simulator/world/staging/manifests.ts";
import { manifestsOf } from "../../../simulator/world/staging/restore/index.ts";
import { dumpOf, host } from "../../analysis/advice-support.ts";
import { attachedVolume, manifest, pdb, pod, pool } from "../../support/manifests.ts";

const term = { topologyKey: "zone", labelSelector: { matchLabels: { app: "a" } }, namespaceSelector: {} };
const nodeTerm = {
  matchExpressions: [
    { key: "size", operator: "Gt", values: ["2"] },
    { key: "gpu", operator: "DoesNotExist" },
  ],
};
const spec = {
  containers: [
    {
      name: "main",
      resources: { limits: { cpu: "1500m", memory: "1G", "nvidia.com/gpu": 1 } },
      ports: [{ containerPort: 1, hostPort: 80, hostIP: "10.0.0.1" }],
    },
  ],
  nodeSelector: { constructor: "x" },
  tolerations: [{ key: "a", value: "b", effect: "NoSchedule" }],
  priorityClassName: "system-node-critical",
  terminationGracePeriodSeconds: 7,
  topologySpreadConstraints: [
    { ...term, maxSkew: 2, minDomains: 3, whenUnsatisfiable: "ScheduleAnyway", nodeTaintsPolicy: "Honor" },
  ],
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [nodeTerm] },
      preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 3, preference: nodeTerm }],
    },
    podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] },
    podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 5, podAffinityTerm: term }] },
  },
};
const settings = {
  ...{
    "empty-after": "Never",
    "unused-after": "90s",
    "min-saving": "0%",
    preferences: "respect",
    rebalance: "replace",
  },
  ...{
    timezone: "Europe/Paris",
    pause: "drift,expiry",
    repair: "off",
    "repair-after": "Ready=5m",
    "repair-breaker": "30%",
  },
};
const objects = [
  pool(
    {
      annotations: Object.fromEntries(Object.entries(settings).map(([key, value]) => [`kerf.dev/${key}`, value])),
      budgets: [{ nodes: "20%", reasons: ["Empty"], schedule: "@daily", duration: "90m" }, { nodes: "3" }],
    },
    {
      spec: {
        weight: 5,
        limits: { cpu: 100, memory: "1Ti" },
        template: { spec: { terminationGracePeriod: "1h", taints: [{ key: "a", effect: "NoSchedule" }] } },
      },
    },
  ),
  host(
    "a",
    {},
    { metadata: { annotations: { "karpenter.sh/do-not-disrupt": "true" } }, spec: { unschedulable: true } },
  ),
  pod("a", {
    on: "a",
    ...spec,
    annotations: { "karpenter.sh/do-not-disrupt": "1.5s", "kerf.dev/resets-clock": "false" },
  }),
  pod("waiting", { owner: "StatefulSet", volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] }),
  manifest("apps/v1", "DaemonSet", "agent", { spec: { template: { metadata: { labels: { app: "agent" } }, spec } } }),
  pdb("a", 0, { spec: { minAvailable: "50%", unhealthyPodEvictionPolicy: "AlwaysAllow" }, status: null }),
  attachedVolume("data", "a"),
  manifest("v1", "PersistentVolume", "pv-data", {
    spec: { csi: { driver: "ebs.csi.aws.com" }, nodeAffinity: { required: { nodeSelectorTerms: [nodeTerm] } } },
  }),
  manifest("storage.k8s.io/v1", "StorageClass", "gp3", {
    provisioner: "ebs.csi.aws.com",
    volumeBindingMode: "WaitForFirstConsumer",
  }),
  manifest("storage.k8s.io/v1", "CSINode", "a", {
    spec: { drivers: [{ name: "ebs.csi.aws.com", allocatable: { count: 25 } }] },
  }),
];

const stateOf = (items) => withMoment([dumpOf(items)], { warn() {} }, ({ state }) => state);

test("what a world is given of a state reads back as that state", async () => {
  const before = await stateOf(objects);
  const after = await stateOf(manifestsOf(before).map(objectOf));
  const kinds = [
    "NodePool",
    "Node",
    "Pod",
    "DaemonSet",
    "PersistentVolumeClaim",
    "PersistentVolume",
    "VolumeAttachment",
    "StorageClass",
    "CSINode",
  ];
  for (const kind of kinds) {
    expect(entitiesOf(before, kind), kind).not.toEqual([]);
    expect(entitiesOf(after, kind), kind).toEqual(entitiesOf(before, kind));
  }
  expect(after.pdbs.values()).toMatchObject(before.pdbs.values());
  expect(after.claims.values()).toMatchObject(before.claims.values());
  expect(after.clocks.get("a").lastPodEventAtMs).toBe(before.clocks.get("a").lastPodEventAtMs);
});
