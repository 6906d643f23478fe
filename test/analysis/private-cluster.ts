/** A scenario in which everything that a user can name has a name of the test's choosing. */
import fc from "fast-check";

const ROLES = [
  ...["pool", "otherPool", "nodeClass", "namespace", "app", "db", "cron", "daemon", "budget", "picky", "volume"],
  ...["domain", "labelKey", "labelValue", "openKey", "rankKey", "taintKey", "taintValue", "device", "condition"],
  ...["tagKey", "tagValue", "role", "note", "storage"],
];

/** No word of Kerf's, and no stand-in, has a `q` before a `w`. */
const secret = fc.stringMatching(/^[a-z]{0,2}qw[a-z0-9]{3,5}$/);
export const privateNames = fc
  .uniqueArray(secret, { minLength: ROLES.length, maxLength: ROLES.length })
  .map((names) => Object.fromEntries(ROLES.map((role, index) => [role, names[index]])));

export const ACCOUNT = "731946285013";

export function privateScenario(names, { edit, policy }) {
  const { namespace, domain } = names;
  const keyOf = (name) => `${domain}.example/${name}`;
  const pool = (name, labels, requirements, taints = []) => ({
    apiVersion: "karpenter.sh/v1",
    kind: "NodePool",
    metadata: { name },
    spec: {
      disruption: { consolidationPolicy: policy, consolidateAfter: "10s", budgets: [{ nodes: "50%" }] },
      template: {
        metadata: { labels, annotations: { [keyOf(names.note)]: `${names.note} `.repeat(30) } },
        spec: {
          nodeClassRef: { group: "karpenter.k8s.aws", kind: "EC2NodeClass", name: names.nodeClass },
          requirements: [{ key: "karpenter.sh/capacity-type", operator: "In", values: ["on-demand"] }, ...requirements],
          taints,
        },
      },
    },
  });
  const template = (app, cpu, spec = {}, requests = {}) => ({
    metadata: {
      labels: { [names.labelKey]: app },
      annotations: app === names.cron ? { "kerf.dev/sim-run-seconds": "3" } : {},
    },
    spec: { containers: [{ name: "main", resources: { requests: { cpu, ...requests } } }], ...spec },
  });
  const selector = (app) => ({ matchLabels: { [names.labelKey]: app } });
  const workload = (kind, name, podTemplate, spec = {}) => ({
    apiVersion: "apps/v1",
    kind,
    metadata: { name, namespace },
    spec: { selector: selector(name), template: podTemplate, ...spec },
  });
  const taints = [names.taintKey, names.note].map((key) => ({
    key: keyOf(key),
    value: names.taintValue,
    effect: "NoSchedule",
  }));
  const ranked = { key: keyOf(names.rankKey), operator: "Gt", values: ["12"] };
  const edits = {
    label: {
      kind: "NodePool",
      name: names.pool,
      with: { spec: { template: { metadata: { labels: { [keyOf(names.labelKey)]: names.note } } } } },
    },
    tag: { kind: "EC2NodeClass", name: names.nodeClass, with: { spec: { tags: { [names.note]: names.role } } } },
    taint: {
      kind: "NodePool",
      name: names.otherPool,
      with: { spec: { template: { spec: { taints: taints.slice(1) } } } },
    },
  };

  const spec = {
    duration: "130s",
    instanceFamilies: ["m6i"],
    nodes: [{ pool: names.pool, instanceType: "m6i.xlarge", count: 3 }],
    timeline: [
      { at: "40s", patch: edits[edit] },
      {
        at: "45s",
        setCondition: {
          pool: names.pool,
          type: `X${names.condition}`,
          status: "False",
          reason: `${names.note} at 10.20.30.40`,
        },
      },
      { at: "70s", scale: { name: names.app, namespace, replicas: 1 } },
    ],
  };
  return [
    { kind: "Scenario", spec },
    {
      apiVersion: "karpenter.k8s.aws/v1",
      kind: "EC2NodeClass",
      metadata: { name: names.nodeClass },
      spec: {
        role: names.role,
        amiSelectorTerms: [{ alias: "al2023@latest" }],
        subnetSelectorTerms: [{ tags: { [names.tagKey]: names.tagValue } }],
        securityGroupSelectorTerms: [{ name: names.tagValue }],
        tags: { [names.tagKey]: names.tagValue, account: ACCOUNT },
        userData: `#!/bin/sh\necho ${names.note}`,
        kubelet: { maxPods: 30, evictionHard: { "memory.available": "5%" } },
      },
    },
    pool(names.pool, { [keyOf(names.labelKey)]: names.labelValue, [`node.kubernetes.io/${names.note}`]: ACCOUNT }, []),
    pool(names.otherPool, {}, [{ key: keyOf(names.openKey), operator: "Exists" }, ranked], taints),
    workload("DaemonSet", names.daemon, template(names.daemon, "100m", { tolerations: [{ operator: "Exists" }] })),
    workload(
      "Deployment",
      names.app,
      template(names.app, "1", {
        topologySpreadConstraints: [
          {
            topologyKey: "topology.kubernetes.io/zone",
            maxSkew: 1,
            whenUnsatisfiable: "ScheduleAnyway",
            labelSelector: selector(names.app),
          },
        ],
      }),
      { replicas: 4 },
    ),
    workload(
      "Deployment",
      names.picky,
      template(names.picky, "1", {
        tolerations: taints,
        affinity: {
          nodeAffinity: {
            requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions: [ranked] }] },
          },
        },
      }),
    ),
    workload("Deployment", names.device, template(names.device, "1", {}, { [keyOf(names.device)]: "1" })),
    {
      apiVersion: "storage.k8s.io/v1",
      kind: "StorageClass",
      metadata: { name: names.storage },
      provisioner: "ebs.csi.aws.com",
      volumeBindingMode: "WaitForFirstConsumer",
    },
    workload("StatefulSet", names.db, template(names.db, "500m"), {
      volumeClaimTemplates: [
        { metadata: { name: names.volume }, spec: { storageClassName: names.storage, accessModes: ["ReadWriteOnce"] } },
      ],
    }),
    {
      apiVersion: "batch/v1",
      kind: "CronJob",
      metadata: { name: names.cron, namespace },
      spec: {
        schedule: "* * * * *",
        jobTemplate: { spec: { template: template(names.cron, "100m", { restartPolicy: "Never" }) } },
      },
    },
    {
      apiVersion: "policy/v1",
      kind: "PodDisruptionBudget",
      metadata: { name: names.budget, namespace },
      spec: { maxUnavailable: 1, selector: selector(names.app) },
    },
  ]
    .map((document) => JSON.stringify(document))
    .join("\n---\n");
}
