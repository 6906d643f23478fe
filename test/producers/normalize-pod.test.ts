import { expect, test } from "vitest";
import { normalize } from "../../producers/normalize/index.ts";
import { entityOf, NINE, NINE_MS, rawPod } from "./manifests.ts";

const pod = (parts) => entityOf("Pod", rawPod(parts));
const cpu = (amount, more = {}) => ({ name: "main", resources: { requests: { cpu: amount } }, ...more });
const sidecar = (amount) => cpu(amount, { name: "sidecar", restartPolicy: "Always" });
const resized = { containerStatuses: [{ name: "main", resources: { requests: { cpu: 2 } } }] };
const infeasible = { ...resized, conditions: [{ type: "PodResizePending", status: "True", reason: "Infeasible" }] };

test.each([
  ["containers add up", { containers: [cpu(0.1), cpu("200m")] }, null, 300],
  ["a limit stands in", { containers: [{ resources: { limits: { cpu: 2 } } }] }, null, 2000],
  [
    "a zero request stands",
    { containers: [{ resources: { requests: { cpu: 0 }, limits: { cpu: 2 } } }] },
    null,
    undefined,
  ],
  ["the init peak wins", { containers: [cpu(1)], initContainers: [cpu(3), cpu(2)] }, null, 3000],
  ["sidecars add to containers", { containers: [cpu(3)], initContainers: [sidecar(1)] }, null, 4000],
  ["a sidecar adds to a later init", { containers: [cpu(1)], initContainers: [sidecar(1), cpu(5)] }, null, 6000],
  ["but not to an earlier one", { containers: [cpu(1)], initContainers: [cpu(5), sidecar(1)] }, null, 5000],
  [
    "pod level, plus overhead",
    { containers: [cpu(1)], resources: { requests: { cpu: 4 } }, overhead: { cpu: 1 } },
    null,
    5000,
  ],
  ["a pod-level limit alone", { resources: { limits: { cpu: 4 } } }, null, 4000],
  ["a pod-level limit yields to containers", { containers: [cpu(1)], resources: { limits: { cpu: 4 } } }, null, 1000],
  ["shrinking holds the old size", { containers: [cpu(1)] }, resized, 2000],
  ["growing holds the new size", { containers: [cpu(3)] }, resized, 3000],
  ["unless it is infeasible", { containers: [cpu(3)] }, infeasible, 2000],
])("request: %s", (_, spec, status, cpuMillis) => {
  expect(pod({ spec, status }).shape.requests).toEqual({ cpu: cpuMillis, pods: 1 });
});

test("a bare manifest gets the API's defaults, and no user data is kept", () => {
  const containers = [{ name: "main", env: [{ name: "KEY", value: "secret" }], args: ["secret"], resources: null }];
  const annotations = { "kubectl.kubernetes.io/last-applied-configuration": "secret" };
  expect(pod({ metadata: { uid: null, creationTimestamp: null, annotations }, spec: { containers } })).toEqual({
    namespace: "default",
    name: "web",
    uid: "",
    labels: {},
    shape: { requests: { pods: 1 }, tolerations: [], priority: 0, critical: false, gracePeriodMs: 30_000 },
    status: { phase: "Pending", ready: false },
  });
});

test("host ports come from containers and sidecars, and with hostNetwork from every port", () => {
  const spec = {
    initContainers: [
      { ports: [{ containerPort: 1, hostPort: 1 }] },
      { restartPolicy: "Always", ports: [{ containerPort: 2, hostPort: 2, hostIP: "10.0.0.1", protocol: "UDP" }] },
    ],
    containers: [{ ports: [{ containerPort: 3, hostIP: "0.0.0.0" }] }],
  };
  const ofSidecar = { port: 2, protocol: "UDP", ip: "10.0.0.1" };
  expect(pod({ spec }).shape.hostPorts).toEqual([ofSidecar]);
  expect(pod({ spec: { ...spec, hostNetwork: true } }).shape.hostPorts).toEqual([
    ofSidecar,
    { port: 3, protocol: "TCP" },
  ]);
});

test("label keys are merged into a selector once", () => {
  const hash = { key: "hash", operator: "In", values: ["abc"] };
  for (const matchExpressions of [[], [hash]]) {
    const term = { topologyKey: "zone", labelSelector: { matchExpressions }, matchLabelKeys: ["hash", "constructor"] };
    const affinity = {
      podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 5, podAffinityTerm: term }] },
    };
    const spec = { affinity, topologySpreadConstraints: [{ ...term, maxSkew: 1 }] };
    const { shape } = pod({ metadata: { labels: { hash: "abc" } }, spec });
    expect(shape.podAntiAffinity).toEqual([{ topologyKey: "zone", selector: [hash], weight: 5 }]);
    expect(shape.spread).toEqual([
      {
        topologyKey: "zone",
        selector: [hash],
        maxSkew: 1,
        required: true,
        honorsNodeAffinity: true,
        honorsTaints: false,
      },
    ]);
  }
});

test("a DaemonSet's pods share one shape and one label set; other pods keep their pin", () => {
  const pinned = (kind, node, labels) => {
    const nodeSelectorTerms = [{ matchFields: [{ key: "metadata.name", operator: "In", values: [node] }] }];
    const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
    return pod({ metadata: { labels, ownerReferences: [{ kind, name: "x", controller: true }] }, spec: { affinity } });
  };
  const [a, b] = [pinned("DaemonSet", "a", { x: "1", y: "2" }), pinned("DaemonSet", "b", { y: "2", x: "1" })];
  expect(a.shape).toBe(b.shape);
  expect(a.labels).toBe(b.labels);
  expect(a.shape.nodeAffinity).toBeUndefined();
  expect(pinned("Job", "a").shape.nodeAffinity[0].fields[0].values).toEqual(["a"]);
});

test.each([
  ["true", true],
  [true, true],
  ["1.5h", 5_400_000],
  ...["false", "True", "0s", "-1h", "1d", "", {}, null].map((value) => [value, undefined]),
])("do-not-disrupt %j gives %s", (value, expected) => {
  const annotations = { "karpenter.sh/do-not-disrupt": value, "controller.kubernetes.io/pod-deletion-cost": "high" };
  expect(pod({ metadata: { annotations } }).doNotDisrupt).toBe(expected);
});

test("a finished mirror pod, with its times and claims", () => {
  const ended = (finishedAt) => ({ state: { terminated: { finishedAt } } });
  const volumes = [
    { name: "tmp", ephemeral: {} },
    { name: "d", persistentVolumeClaim: { claimName: "data" } },
    { name: "e" },
  ];
  const parts = {
    metadata: { creationTimestamp: NINE, annotations: { "kubernetes.io/config.mirror": "x" } },
    spec: { nodeName: "n1", volumes, priorityClassName: "system-node-critical" },
    status: { phase: "Failed", containerStatuses: [ended("2027-01-04T10:00:09+01:00"), ended(NINE)] },
  };
  expect(pod(parts)).toMatchObject({
    owner: { kind: "Node", name: "n1" },
    volumeClaims: ["web-tmp", "data"],
    shape: { critical: true, priority: 2_000_001_000 },
    status: { boundAtMs: NINE_MS, finishedAtMs: NINE_MS + 9000 },
  });
});

test("a malformed pod is rejected with its field and its node", () => {
  expect(normalize("Pod", rawPod({ spec: { nodeName: "n1", containers: [cpu("2 cores")] } })).rejected).toEqual({
    kind: "Pod",
    key: "default/web",
    nodeName: "n1",
    problem: {
      field: "spec.containers[0].resources.requests.cpu",
      message: 'must be a quantity such as 500m or 2Gi, not "2 cores"',
    },
  });
});
