import { parseScenario } from "../../simulator/scenario/parse.ts";

export const CLASS = {
  apiVersion: "karpenter.k8s.aws/v1",
  kind: "EC2NodeClass",
  metadata: { name: "default" },
  spec: {
    instanceProfile: "nodes",
    amiSelectorTerms: [{ alias: "al2023@latest" }],
    subnetSelectorTerms: [{ tags: { cluster: "simulated" } }],
    securityGroupSelectorTerms: [{ tags: { cluster: "simulated" } }],
  },
};

export const pool = (spec = {}) => ({
  apiVersion: "karpenter.sh/v1",
  kind: "NodePool",
  metadata: { name: "default" },
  spec: {
    template: {
      spec: {
        nodeClassRef: { group: "karpenter.k8s.aws", kind: "EC2NodeClass", name: "default" },
        requirements: [{ key: "karpenter.sh/capacity-type", operator: "In", values: ["on-demand"] }],
      },
    },
    ...spec,
  },
});

export const web = (replicas, { annotations = {}, cpu = "1", ...spec } = {}) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "web" },
  spec: {
    replicas,
    selector: { matchLabels: { app: "web" } },
    template: {
      metadata: { labels: { app: "web" }, annotations },
      spec: { containers: [{ name: "main", resources: { requests: { cpu } } }], ...spec },
    },
  },
});

export const nodes = (count) => [{ pool: "default", instanceType: "m6i.xlarge", count }];

export function scenarioOf(spec, ...manifests) {
  const documents = [{ kind: "Scenario", spec: { instanceFamilies: ["m6i"], ...spec } }, CLASS, ...manifests];
  return parseScenario(documents.map((document) => JSON.stringify(document)).join("\n---\n"), "test.yaml");
}
