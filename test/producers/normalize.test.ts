import fc from "fast-check";
import { expect, test } from "vitest";
import { normalize } from "../../producers/normalize/index.ts";
import { Rejected } from "../../schemas/observations.ts";
import { CLASS_REF, entityOf, NINE, NINE_MS, rawNode, rawPod, rawPool } from "./manifests.ts";

const metadata = { name: "x", uid: "u1" };
const zoneIn = (...values) => ({ key: "topology.kubernetes.io/zone", operator: "In", values });
const containers = [{ resources: { requests: { cpu: 1 } }, ports: [{ hostPort: 80 }] }];
const tolerations = [{ key: "node.kubernetes.io/not-ready", operator: "Exists", effect: "NoExecute" }];

const NO_PLACE_LABELS = ["topology.kubernetes.io", "failure-domain.beta.kubernetes.io"].flatMap((prefix) =>
  ["zone", "region"].map((name) => ({ key: `${prefix}/${name}`, operator: "DoesNotExist" })),
);

const CASES = [
  [
    "Node",
    rawNode({
      metadata: { labels: { constructor: "a" }, annotations: { "karpenter.sh/do-not-disrupt": "1h" } },
      spec: { unschedulable: true, taints: [{ key: "a", effect: "NoSchedule" }] },
      status: { capacity: { cpu: 2 }, conditions: [{ type: "Ready", status: true, lastTransitionTime: NINE }] },
    }),
    {
      cordoned: true,
      doNotDisrupt: false,
      allocatable: { cpu: 2000 },
      conditions: { Ready: { status: "True", sinceMs: NINE_MS } },
    },
  ],
  [
    "Pod",
    rawPod({
      spec: { containers, tolerations, priority: 1, terminationGracePeriodSeconds: 5 },
      status: { conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable" }] },
    }),
    { shape: { gracePeriodMs: 5000 }, status: { unschedulable: true } },
  ],
  ["NodePool", rawPool({ replicas: 2, disruption: { budgets: [{ nodes: "1" }] } }), { replicas: 2 }],
  [
    "NodeClaim",
    {
      metadata: { ...metadata, annotations: { "karpenter.sh/nodeclaim-termination-timestamp": NINE, other: "secret" } },
      spec: { nodeClassRef: CLASS_REF, requirements: [zoneIn("a")], resources: { requests: { pods: 3 } } },
      status: { lastPodEventTime: NINE, providerID: "aws:///a/i-1" },
    },
    { drainDeadlineMs: NINE_MS, lastPodEventAtMs: NINE_MS, requests: { pods: 3 }, providerId: "aws:///a/i-1" },
  ],
  [
    "PodDisruptionBudget",
    {
      metadata,
      spec: { selector: {}, maxUnavailable: 0, unhealthyPodEvictionPolicy: "AlwaysAllow" },
      status: { expectedPods: 2 },
    },
    { selector: [], maxUnavailable: { count: 0 }, alwaysEvictsUnready: true, status: { disruptionsAllowed: 0 } },
  ],
  [
    "DaemonSet",
    { metadata, spec: { template: { spec: { containers, tolerations, hostNetwork: true } } } },
    { shape: { tolerations: Array(7).fill({ operator: "Exists" }) } },
  ],
  ["Namespace", { metadata }, { labels: { "kubernetes.io/metadata.name": "x" } }],
  [
    "VolumeAttachment",
    { metadata, spec: { nodeName: "n1", attacher: "d", source: { persistentVolumeName: "v" } } },
    { nodeName: "n1", driver: "d", volumeName: "v", attached: false },
  ],
  [
    "PersistentVolumeClaim",
    { metadata: { ...metadata, deletionTimestamp: NINE }, spec: {} },
    { phase: "Pending", deleting: true },
  ],
  [
    "PersistentVolume",
    {
      metadata: { ...metadata, labels: { "failure-domain.beta.kubernetes.io/zone": "a__b" } },
      spec: { awsElasticBlockStore: {} },
    },
    { driver: "ebs.csi.aws.com", nodeAffinity: [{ labels: [zoneIn("a", "b")] }, { labels: NO_PLACE_LABELS }] },
  ],
  [
    "StorageClass",
    { metadata, provisioner: "kubernetes.io/aws-ebs", allowedTopologies: [{ matchLabelExpressions: [zoneIn("a")] }] },
    { driver: "ebs.csi.aws.com", waitsForFirstConsumer: false, allowedTopologies: [{ labels: [zoneIn("a")] }] },
  ],
  [
    "CSINode",
    { metadata, spec: { drivers: [{ name: "a", allocatable: { count: 25 } }, { name: "b" }] } },
    { attachLimits: { a: 25 } },
  ],
];

test.each(CASES)("reads a %s", (kind, raw, expected) => {
  const entity = entityOf(kind, raw);
  expect(entity).toMatchObject(expected);
  expect(JSON.stringify(entity)).not.toContain("secret");
});

const pathsIn = (value) =>
  [[]].concat(
    typeof value === "object" && value !== null
      ? Object.keys(value).flatMap((key) => pathsIn(value[key]).map((path) => [key, ...path]))
      : [],
  );

function replaced(value, [key, ...rest], replacement) {
  if (key === undefined) return replacement;
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, {
    [key]: replaced(value[key], rest, replacement),
  });
}

test.each(CASES)("a %s with any one field spoilt gives a sound entity, or a field's name", (kind, raw) => {
  const odd = fc.constantFrom(null, undefined, "", "__proto__", -1, 1e300, [], {}, JSON.parse('{"__proto__":"1"}'));
  const paths = fc.constantFrom(...pathsIn(raw).slice(1));
  fc.assert(
    fc.property(paths, fc.oneof(odd, fc.jsonValue({ maxDepth: 1 })), (path, value) => {
      const spoilt = replaced(raw, path, value);
      const result = normalize(kind, spoilt);
      if (result.ok) entityOf(kind, spoilt);
      else expect(Rejected.parse(result.rejected).problem.field).not.toBe("");
    }),
    { seed: 1, numRuns: 300 },
  );
});
