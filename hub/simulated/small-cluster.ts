import { ScenarioDocument } from "../../schemas/scenario.ts";
import { EC2_NODE_CLASS, LABEL } from "../../schemas/well-known.ts";
import { basics, workload } from "../../simulator/scenario/chaos-cluster.ts";
import type { Scenario } from "../../simulator/scenario/scenario.ts";
import type { World } from "../../simulator/world/world.ts";

/** A few nodes that hold one `web` pod each, and a pool whose own budget would let them all go at once. */
export function smallCluster({ nodes = 2, replicas = nodes, spec = {}, template = {} }: SmallCluster = {}): Scenario {
  const containers = [{ name: "main", resources: { requests: { cpu: "1", memory: "1Gi" } } }];
  const requirements = [
    { key: LABEL.capacityType, operator: "In", values: ["on-demand"] },
    { key: LABEL.instanceType, operator: "In", values: ["m6i.large", "m6i.xlarge"] },
  ];
  const pool = {
    apiVersion: "karpenter.sh/v1",
    kind: "NodePool",
    metadata: { name: "default" },
    spec: {
      disruption: { consolidateAfter: "30s", budgets: [{ nodes: "100%" }] },
      template: { spec: { nodeClassRef: { ...EC2_NODE_CLASS, name: "default" }, requirements, ...template } },
    },
  };
  const web = workload("Deployment", "web", {
    replicas,
    template: { metadata: { labels: { app: "web" } }, spec: { containers } },
  });
  const running = [{ pool: "default", instanceType: "m6i.large", count: nodes }];
  const given = { kerfStartsAt: "5s", instanceFamilies: ["m6i"], nodes: running, ...spec };
  return {
    name: "small",
    source: "small",
    spec: ScenarioDocument.parse({ kind: "Scenario", spec: given }).spec,
    dump: [],
    manifests: [...basics(), pool, web].map((manifest) => ({ manifest, place: "a small cluster" })),
    placeOf: () => "a small cluster",
  };
}

interface SmallCluster {
  nodes?: number;
  replicas?: number;
  /** Of the scenario, and of the pool's template. */
  spec?: object;
  template?: object;
}

/** The kubelet of each node on that image dies a while after the node has become ready. */
export function sickenImage(world: World, imageId: string, afterMs: number): void {
  world.cluster.nodes.onChange(({ before, object: { metadata } }) => {
    if (before || world.instance(metadata.name)?.imageId !== imageId) return;
    world.time.after(afterMs, () => world.cluster.nodes.get(metadata.name) && world.killKubelet(metadata.name));
  });
}
