// Pods as the API server returns them, defaults and all.
import { formatQuantity } from "../../../dist/schemas/values/resources.js";
import { formatTime } from "../../../dist/schemas/values/time.js";
import { suffixOf } from "./layout.js";
import { metadataOf, ownedBy } from "./metadata.js";

const REGISTRY = "111122223333.dkr.ecr.us-east-1.amazonaws.com";
const TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount";
const CONDITIONS = ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"];
const DEFAULT_TOLERATIONS = ["not-ready", "unreachable"].map((name) => ({
  key: `node.kubernetes.io/${name}`,
  operator: "Exists",
  effect: "NoExecute",
  tolerationSeconds: 300,
}));

function containerOf(name, { cpuMillis, memoryMi }, port) {
  const memory = formatQuantity("memory", memoryMi * 2 ** 20);
  return {
    name,
    image: `${REGISTRY}/${name}:1.42.0`,
    ports: [{ name: "http", containerPort: 8080, protocol: "TCP", ...port }],
    env: [
      { name: "LOG_LEVEL", value: "info" },
      { name: "POD_NAME", valueFrom: { fieldRef: { apiVersion: "v1", fieldPath: "metadata.name" } } },
    ],
    resources: { limits: { memory }, requests: { cpu: formatQuantity("cpu", cpuMillis), memory } },
    readinessProbe: {
      httpGet: { path: "/healthz", port: "http", scheme: "HTTP" },
      timeoutSeconds: 1,
      periodSeconds: 10,
      successThreshold: 1,
      failureThreshold: 3,
    },
    terminationMessagePath: "/dev/termination-log",
    terminationMessagePolicy: "File",
    imagePullPolicy: "IfNotPresent",
  };
}

/** What admission adds to a template. */
function admitted(random, spec, nodeName) {
  const name = `kube-api-access-${suffixOf(random)}`;
  const sources = [
    { serviceAccountToken: { expirationSeconds: 3607, path: "token" } },
    { configMap: { name: "kube-root-ca.crt", items: [{ key: "ca.crt", path: "ca.crt" }] } },
  ];
  return {
    restartPolicy: "Always",
    terminationGracePeriodSeconds: 30,
    dnsPolicy: "ClusterFirst",
    serviceAccountName: "default",
    securityContext: {},
    schedulerName: "default-scheduler",
    priority: 0,
    enableServiceLinks: true,
    preemptionPolicy: "PreemptLowerPriority",
    ...spec,
    nodeName,
    containers: spec.containers.map((container) => ({
      ...container,
      volumeMounts: [{ name, readOnly: true, mountPath: TOKEN_PATH }],
    })),
    volumes: [...(spec.volumes ?? []), { name, projected: { sources, defaultMode: 420 } }],
  };
}

function runningStatusOf(random, { containers }, node, createdAtMs, imageDigest) {
  const [startTime, readyAt] = [createdAtMs, createdAtMs + 1000 * random.between(2, 30)].map(formatTime);
  const podIP = `100.${random.between(64, 127)}.${random.between(0, 255)}.${random.between(4, 254)}`;
  return {
    phase: "Running",
    conditions: CONDITIONS.map((type) => ({
      type,
      status: "True",
      lastProbeTime: null,
      lastTransitionTime: type.endsWith("Ready") ? readyAt : startTime,
    })),
    hostIP: node.address,
    podIP,
    podIPs: [{ ip: podIP }],
    startTime,
    containerStatuses: containers.map(({ name, image, resources }) => ({
      name,
      state: { running: { startedAt: readyAt } },
      lastState: {},
      ready: true,
      restartCount: 0,
      image,
      imageID: `${REGISTRY}/${name}@sha256:${imageDigest}`,
      containerID: `containerd://${random.text(16).repeat(4)}`,
      started: true,
      allocatedResources: resources.requests,
      resources,
    })),
    qosClass: "Burstable",
  };
}

export const selectorOf = ({ name }) => ({ matchLabels: { "app.kubernetes.io/name": name } });

function affinityOf(service) {
  const term = { labelSelector: selectorOf(service), topologyKey: "kubernetes.io/hostname" };
  const podAntiAffinity =
    service.apart === "required"
      ? { requiredDuringSchedulingIgnoredDuringExecution: [term] }
      : { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: term }] };
  return { podAntiAffinity };
}

function templateOf({ service, name }) {
  const { pool, main, sidecar, zoneSpread, apart, hasVolume } = service;
  const spread = { maxSkew: 1, topologyKey: "topology.kubernetes.io/zone", whenUnsatisfiable: zoneSpread };
  const dedicated = { key: "dedicated", operator: "Equal", value: pool.name, effect: "NoSchedule" };
  return {
    containers: [containerOf(service.name, main), ...(sidecar ? [containerOf("proxy", sidecar)] : [])],
    nodeSelector: { "example.com/tier": pool.name },
    tolerations: [...(pool.stateful ? [dedicated] : []), ...DEFAULT_TOLERATIONS],
    ...(apart && { affinity: affinityOf(service) }),
    ...(zoneSpread && { topologySpreadConstraints: [{ ...spread, labelSelector: selectorOf(service) }] }),
    ...(hasVolume && { volumes: [{ name: "data", persistentVolumeClaim: { claimName: `data-${name}` } }] }),
  };
}

export function workloadPodOf(random, pod) {
  const { service, name, node, createdAtMs } = pod;
  const spec = admitted(random, templateOf(pod), node.name);
  const owner = service.hasVolume ? ["StatefulSet", service.name] : ["ReplicaSet", `${service.name}-${service.hash}`];
  const metadata = metadataOf(random, name, createdAtMs, {
    generateName: `${owner[1]}-`,
    namespace: service.namespace,
    labels: {
      ...selectorOf(service).matchLabels,
      "app.kubernetes.io/part-of": service.namespace,
      "app.kubernetes.io/version": "1.42.0",
      ...(service.hasVolume
        ? { "controller-revision-hash": service.hash, "statefulset.kubernetes.io/pod-name": name }
        : { "pod-template-hash": service.hash }),
    },
    annotations: {
      "prometheus.io/scrape": "true",
      ...(service.isProtected && { "karpenter.sh/do-not-disrupt": "true" }),
    },
    ownerReferences: ownedBy("apps/v1", ...owner, service.ownerUid),
  });
  const status = runningStatusOf(random, spec, node, createdAtMs, service.imageDigest);
  return { apiVersion: "v1", kind: "Pod", metadata, spec, status };
}

export const daemonTemplateOf = ({ hostPort, ...daemon }) => ({
  metadata: { labels: selectorOf(daemon).matchLabels },
  spec: {
    containers: [containerOf(daemon.name, daemon, hostPort && { containerPort: hostPort, hostPort })],
    hostNetwork: hostPort !== undefined,
    priorityClassName: "system-node-critical",
    tolerations: [{ operator: "Exists" }],
  },
});

export function daemonPodOf(random, daemonSet, node) {
  const { name, namespace, uid } = daemonSet.metadata;
  const { template } = daemonSet.spec;
  const nodeSelectorTerms = [{ matchFields: [{ key: "metadata.name", operator: "In", values: [node.name] }] }];
  const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
  const spec = admitted(random, { ...template.spec, affinity, priority: 2_000_001_000 }, node.name);
  const metadata = metadataOf(random, `${name}-${node.instanceId.slice(-10)}`, node.createdAtMs, {
    generateName: `${name}-`,
    namespace,
    labels: { ...template.metadata.labels, "pod-template-generation": "1" },
    ownerReferences: ownedBy("apps/v1", "DaemonSet", name, uid),
  });
  const status = runningStatusOf(random, spec, node, node.createdAtMs, "0".repeat(64));
  return { apiVersion: "v1", kind: "Pod", metadata, spec, status };
}
