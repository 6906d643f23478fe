// What scenarios create, beyond the end-to-end tests' own manifests.
import * as base from "../../test/e2e/support/manifests.ts";

export const FAMILIES = ["c6a", "m6a", "r6a", "c6i", "m6i", "r6i"];
export const MAX_CPUS = 32;
export const AGENT_REQUESTS = { cpu: "150m", memory: "256Mi" };
/** A startup taint, which the network agent takes off a Ready node. */
export const AGENT_TAINT = "node.cilium.io/agent-not-ready";
/** On a pod: how long its containers take to start, once it has a node and its volumes. */
export const STARTUP_SECONDS = "test.kerf.dev/startup-seconds";

const selector = (app) => ({ matchLabels: { app } });

/** On-demand amd64 nodes of some families. Any other field goes into `spec.disruption`. */
export function nodePool({ families = FAMILIES, maxCpus = MAX_CPUS, budget, repairAfter, template, ...disruption }) {
  const pool = base.nodePool("default", {
    annotations: repairAfter ? { "kerf.dev/repair-after": repairAfter } : undefined,
    disruption: { ...disruption, ...(budget !== undefined && { budgets: [{ nodes: budget }] }) },
    template,
  });
  pool.spec.template.spec.requirements.push(
    { key: "karpenter.k8s.aws/instance-family", operator: "In", values: families },
    { key: "karpenter.k8s.aws/instance-cpu", operator: "Lt", values: [`${maxCpus + 1}`] },
  );
  return pool;
}

export function deployment(name, replicas, { startSeconds, annotations, ...options }) {
  const startup = startSeconds !== undefined && { [STARTUP_SECONDS]: `${startSeconds}` };
  return base.deployment(name, replicas, { ...options, annotations: { ...annotations, ...startup } });
}

export const statefulSet = (...args) => ({ ...deployment(...args), kind: "StatefulSet" });
export const nodeAgent = () => base.daemonSet("node-agent", AGENT_REQUESTS);
export const pdb = (app, maxUnavailable) => base.pdb(app, { maxUnavailable });

export function job(name, runSeconds, options) {
  const { spec, ...rest } = base.job("job", runSeconds, options);
  return { ...rest, metadata: { ...rest.metadata, name }, spec: { ...spec, ttlSecondsAfterFinished: 60 } };
}

const spread = (topologyKey, whenUnsatisfiable) => (app) => ({
  maxSkew: 1,
  topologyKey,
  whenUnsatisfiable,
  labelSelector: selector(app),
});
export const requireZoneSpread = spread("topology.kubernetes.io/zone", "DoNotSchedule");
export const preferHostSpread = spread("kubernetes.io/hostname", "ScheduleAnyway");

export function preferApart(app) {
  const podAffinityTerm = { topologyKey: "kubernetes.io/hostname", labelSelector: selector(app) };
  return { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm }] } };
}
