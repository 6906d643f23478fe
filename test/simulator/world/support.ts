import { isHealthy } from "../../../simulator/world/api/facts.ts";
import { World } from "../../../simulator/world/world.ts";

export const START_MS = Date.UTC(2027, 0, 4, 9);
export const ZONE = "topology.kubernetes.io/zone";
export const HOST = "kubernetes.io/hostname";

const type = (name, cpus, memoryGi, onDemandMicros, more = {}) => ({
  ...{ name, arch: "amd64", cpus, memoryMi: memoryGi * 1024, enis: 4, ipsPerEni: 15, onDemandMicros },
  ...more,
});
export const catalog = {
  region: "us-east-1",
  estimated: false,
  types: [
    type("m6i.xlarge", 4, 16, 192_000),
    type("m6a.xlarge", 4, 16, 172_800, { ebsSlots: 2 }),
    type("m6i.2xlarge", 8, 32, 384_000),
  ],
};

export const pool = (template = {}) => ({
  apiVersion: "karpenter.sh/v1",
  kind: "NodePool",
  metadata: { name: "default" },
  spec: {
    template: {
      spec: {
        nodeClassRef: { group: "karpenter.k8s.aws", kind: "EC2NodeClass", name: "default" },
        requirements: [],
        ...template,
      },
    },
  },
});

export const selector = (app) => ({ matchLabels: { app } });
export const template = (app, { cpu = "100m", memory = "128Mi", annotations, ...spec } = {}) => ({
  metadata: { labels: { app }, annotations },
  spec: { containers: [{ name: "main", resources: { requests: { cpu, memory } } }], ...spec },
});
export const workload = (kind, name, replicas, pod = {}, spec = {}) => ({
  apiVersion: "apps/v1",
  kind,
  metadata: { name },
  spec: { replicas, selector: selector(name), template: template(name, pod), ...spec },
});
export const deployment = (...rest) => workload("Deployment", ...rest);
export function pod(name, spec = {}, app = name) {
  const made = template(app, spec);
  return { apiVersion: "v1", kind: "Pod", ...made, metadata: { ...made.metadata, name } };
}
export const pdb = (app, spec, name = app) => ({
  apiVersion: "policy/v1",
  kind: "PodDisruptionBudget",
  metadata: { name },
  spec: { selector: selector(app), ...spec },
});
export const ref = (kind, name) => ({ kind, name, namespace: "default" });

/** A world with a pool and some running nodes, one client, and short ways to ask things of it. */
export function stage({ nodes = 0, instanceType = "m6i.xlarge", seed = 1, settings = {} } = {}) {
  const world = new World({ seed, startMs: START_MS, catalog, settings });
  world.apply(pool());
  const addNode = (more = {}) => world.addNode({ pool: "default", instanceType, ...more }).nodeName;
  const pods = (app) => world.cluster.podsSelected("default", selector(app));
  const clients = world.clientsFor("tester");
  const done = (call) => world.time.finish(call, 1000);
  return {
    ...clients,
    world,
    addNode,
    pods,
    done,
    names: Array.from({ length: nodes }, () => addNode()),
    healthy: (app) => pods(app).filter(isHealthy),
    nodesOf: (app) => pods(app).map(({ spec }) => spec.nodeName),
    wait: (seconds) => world.time.runFor(seconds * 1000),
    /** The code with which the call fails, or "ok". */
    codeOf: (call) =>
      done(call).then(
        () => "ok",
        (error) => error.code,
      ),
    taint: (name, ...taints) => world.patch({ kind: "Node", name }, { spec: { taints } }),
    heard(hook) {
      const events = [];
      world.hooks.on(hook, (event) => events.push({ ...event, atSeconds: (world.time.nowMs - START_MS) / 1000 }));
      return events;
    },
  };
}
