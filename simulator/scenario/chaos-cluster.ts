/** The objects of the `chaos` scenario. */
import { ANNOTATION, EC2_NODE_CLASS, LABEL } from "../../schemas/well-known.ts";
import type { Random } from "../random.ts";

export const FAMILIES = ["c6i", "m6i", "r6i"];
const SHAPES = [
  ["250m", "512Mi"],
  ["500m", "2Gi"],
  ["1", "1Gi"],
  ["1", "6Gi"],
  ["2", "3Gi"],
  ["3", "4Gi"],
];
const BATCH_TAINT = { key: "example.com/batch", effect: "NoSchedule" };
export const ON_BATCH = { nodeSelector: { [LABEL.nodePool]: "batch" }, tolerations: [BATCH_TAINT] };

export const selector = (app: string) => ({ matchLabels: { app } });
export const among = (key: string, values: string[]) => ({ key, operator: "In", values });
export const manifest = (apiVersion: string, kind: string, name: string, spec: object) => ({
  apiVersion,
  kind,
  metadata: { name },
  spec,
});

export function podTemplate(random: Random, app: string, spec: object = {}, annotations: object = {}) {
  const [cpu, memory] = random.pick(SHAPES);
  const containers = [{ name: "main", resources: { requests: { cpu, memory } } }];
  return { metadata: { labels: { app }, annotations }, spec: { containers, ...spec } };
}

export const workload = (kind: string, name: string, spec: object) =>
  manifest("apps/v1", kind, name, { selector: selector(name), ...spec });

export function nodeClass(): object {
  const discovered = [{ tags: { "karpenter.sh/discovery": "simulated" } }];
  return manifest("karpenter.k8s.aws/v1", "EC2NodeClass", "default", {
    role: "nodes",
    amiSelectorTerms: [{ alias: "al2023@latest" }],
    subnetSelectorTerms: discovered,
    securityGroupSelectorTerms: discovered,
  });
}

export function basics(): object[] {
  const containers = [{ name: "main", resources: { requests: { cpu: "100m", memory: "128Mi" } } }];
  return [
    nodeClass(),
    {
      apiVersion: "storage.k8s.io/v1",
      kind: "StorageClass",
      metadata: { name: "gp3" },
      provisioner: "ebs.csi.aws.com",
      volumeBindingMode: "WaitForFirstConsumer",
    },
    workload("DaemonSet", "agent", {
      template: { metadata: { labels: { app: "agent" } }, spec: { containers, tolerations: [{ operator: "Exists" }] } },
    }),
  ];
}

export function budgets(random: Random): object[] {
  const always = { nodes: random.pick(["1", "2", "10%", "50%", "100%"]) };
  const freeze = { nodes: "0", schedule: `${random.between(1, 10)} 9 * * *`, duration: `${random.between(1, 8)}m` };
  const forOneReason = { nodes: random.pick(["0", "1"]), reasons: [random.pick(["Drifted", "Empty"])] };
  return [always, ...[freeze, forOneReason].filter(() => random.chance(0.35))];
}

export function pool(random: Random, name: string): object {
  const capacityTypes = name === "general" ? ["on-demand"] : random.pick([["spot"], ["spot", "on-demand"]]);
  return manifest("karpenter.sh/v1", "NodePool", name, {
    weight: random.pick([1, 1, 10, 100]),
    limits: random.pick([{}, { cpu: random.between(16, 48) }, { nodes: random.between(3, 8) }, { memory: "160Gi" }]),
    disruption: {
      consolidationPolicy: random.pick(["WhenEmpty", "WhenEmptyOrUnderutilized"]),
      consolidateAfter: random.pick(["0s", "30s", "2m"]),
      budgets: budgets(random),
    },
    template: {
      spec: {
        nodeClassRef: { ...EC2_NODE_CLASS, name: "default" },
        requirements: [
          among(LABEL.capacityType, capacityTypes),
          among("karpenter.k8s.aws/instance-cpu", random.pick([["4"], ["2", "4", "8"]])),
        ],
        taints: name === "batch" ? [BATCH_TAINT] : [],
        startupTaints: random.chance(0.3) ? [{ key: "example.com/agent-not-ready", effect: "NoExecute" }] : [],
        // The nodes that a run starts with are an hour old, so these expire in the thick of it.
        ...(random.chance(0.4) && { expireAfter: `${random.between(62, 72)}m` }),
        ...(random.chance(0.4) && { terminationGracePeriod: random.pick(["2m", "5m"]) }),
      },
    },
  });
}

export const pdb = (random: Random, app: string) =>
  manifest("policy/v1", "PodDisruptionBudget", app, {
    selector: selector(app),
    maxUnavailable: random.pick([1, "25%", "50%"]),
  });

export function service(random: Random, name: string): object[] {
  const labelSelector = selector(name);
  const apart = { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: LABEL.hostname, labelSelector }] };
  const spread = { maxSkew: 1, topologyKey: LABEL.zone, whenUnsatisfiable: "DoNotSchedule", labelSelector };
  const softly = { ...spread, whenUnsatisfiable: "ScheduleAnyway" };
  const spec = random.pick([
    {},
    {},
    ON_BATCH,
    { affinity: { podAntiAffinity: apart } },
    { topologySpreadConstraints: [spread] },
    { topologySpreadConstraints: [LABEL.hostname, LABEL.zone].map((topologyKey) => ({ ...softly, topologyKey })) },
  ]);
  const template = podTemplate(random, name, spec, {
    "kerf.dev/sim-start-seconds": random.pick(["2", "20"]),
    "kerf.dev/sim-stop-seconds": random.pick(["2", "25"]),
  });
  const deployment = workload("Deployment", name, { replicas: random.between(0, 5), template });
  return random.chance(0.6) ? [deployment, pdb(random, name)] : [deployment];
}

export function guarded(random: Random, name: string): object {
  const template = podTemplate(random, name, {}, { [ANNOTATION.doNotDisrupt]: random.pick(["true", "true", "4m"]) });
  return workload("Deployment", name, { replicas: random.between(1, 3), template });
}

export function database(random: Random, name: string): object[] {
  const claim = {
    accessModes: ["ReadWriteOnce"],
    storageClassName: "gp3",
    resources: { requests: { storage: "1Gi" } },
  };
  const set = workload("StatefulSet", name, {
    replicas: random.between(1, 3),
    template: podTemplate(random, name),
    volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }],
  });
  return [set, pdb(random, name)];
}

export function cronJob(random: Random, name: string): object {
  const spec = { restartPolicy: "Never", ...(random.chance(0.5) && ON_BATCH) };
  const template = podTemplate(random, name, spec, {
    "kerf.dev/sim-run-seconds": random.pick(["3", "40", "100"]),
    [ANNOTATION.restartable]: random.pick(["false", "false", "true"]),
  });
  return manifest("batch/v1", "CronJob", name, {
    schedule: `*/${random.between(1, 4)} * * * *`,
    jobTemplate: { spec: { parallelism: random.between(1, 3), template } },
  });
}
