import { expect, test } from "vitest";
import { launchRequestOf, type LaunchOption, type LaunchWish } from "../../deciders/workflows/launch/request.ts";
import { classOf, resolutionOf } from "../producers/class-fixtures.ts";

const nodeClass = classOf({ tags: { team: "a" } });
const option = (more: Partial<LaunchOption> = {}): LaunchOption => ({
  instanceType: "m6i.large",
  zone: "a",
  capacityType: "on-demand",
  imageId: "ami-1",
  maxPods: 29,
  ...more,
});
const claim = {
  name: "web-1",
  uid: "uid-1",
  labels: { "karpenter.sh/nodepool": "web" },
  taints: [],
  startupTaints: [],
};
const request = (more: Partial<LaunchWish> = {}) =>
  launchRequestOf({
    cluster: "prod",
    nodeClass,
    resolution: resolutionOf(nodeClass),
    claim,
    attempt: 1,
    options: [option()],
    ...more,
  });
const nameOf = (more?: Partial<LaunchWish>) => request(more).templates[0]!.name;

test("claims that differ in name, attempt, type and zone share a template, and never a token", () => {
  const labels = {
    ...claim.labels,
    "node.kubernetes.io/instance-type": "c6i.large",
    "topology.kubernetes.io/zone": "b",
    "karpenter.k8s.aws/instance-family": "c6i",
  };
  const other = {
    claim: { ...claim, name: "web-2", uid: "uid-2", labels },
    options: [option({ instanceType: "c6i.large", zone: "b" })],
  };
  expect(nameOf(other)).toBe(nameOf());
  const tokens = [{}, other, { attempt: 2 }].map((more) => request(more).launch.fleet.clientToken);
  expect(tokens).toEqual(["uid-1-1", "uid-2-1", "uid-1-2"]);
});

test("whatever goes into a template changes its name", () => {
  const names = [
    {},
    { cluster: "other" },
    { nodeClass: classOf({ tags: { team: "a" }, userData: "true" }) },
    { resolution: resolutionOf(nodeClass, { securityGroups: [{ id: "sg-2" }] }) },
    { resolution: resolutionOf(nodeClass, { instanceProfile: "other" }) },
    { resolution: resolutionOf(nodeClass, { clusterDigest: "rotated" }) },
    { claim: { ...claim, labels: { ...claim.labels, tier: "gold" } } },
    { claim: { ...claim, startupTaints: [{ key: "cni", effect: "NoSchedule" as const }] } },
    { options: [option({ imageId: "ami-2" })] },
    { options: [option({ maxPods: 58 })] },
    { options: [option({ capacityType: "spot" })] },
  ].map(nameOf);
  expect(new Set(names).size).toBe(names.length);
});

test("a kubelet gets only labels that it may set, and each taint once", () => {
  const allowed = { ...claim.labels, "node.kubernetes.io/role": "web", "notkubernetes.io/x": "y", constructor: "z" };
  const labels = {
    ...allowed,
    "node-role.kubernetes.io/web": "",
    "node-restriction.kubernetes.io/a": "b",
    "k8s.io/c": "d",
  };
  const cni = { key: "cni", effect: "NoSchedule" } as const;
  const [template] = request({ claim: { ...claim, labels, taints: [cni], startupTaints: [cni] } }).templates;
  expect(template?.labels).toEqual({ ...allowed, "karpenter.sh/capacity-type": "on-demand" });
  expect(template?.taints).toEqual([{ key: "karpenter.sh/unregistered", effect: "NoExecute" }, cni]);
});

test("a fleet buys one way, in the first subnet of each zone, with Karpenter's tags", () => {
  const spot = { capacityType: "spot" } as const;
  const { templates, launch } = request({
    options: [
      option({ zone: "no-subnet" }),
      option(spot),
      option({ ...spot, zone: "b" }),
      option({ ...spot, instanceType: "m6i.xlarge", maxPods: 58 }),
      option({ instanceType: "c6i.large" }),
    ],
  });
  expect(launch.fleet).toEqual({
    clientToken: "uid-1-1",
    capacityType: "spot",
    strategy: "price-capacity-optimized",
    subnets: [
      { zone: "a", id: "subnet-a2" },
      { zone: "b", id: "subnet-b" },
    ],
    templates: [
      { name: templates[0]?.name, imageId: "ami-1", choices: [{ instanceType: "m6i.large", zones: ["a", "b"] }] },
      { name: templates[1]?.name, imageId: "ami-1", choices: [{ instanceType: "m6i.xlarge", zones: ["a"] }] },
    ],
    tags: {
      team: "a",
      "kubernetes.io/cluster/prod": "owned",
      "eks:eks-cluster-name": "prod",
      "karpenter.sh/nodepool": "web",
      "karpenter.k8s.aws/ec2nodeclass": "default",
    },
    instanceTags: { "karpenter.sh/nodeclaim": "web-1" },
  });
});
