import { expect, test } from "vitest";
import { builtInCatalog } from "../../producers/catalog/index.ts";
import { instanceLabelsOf, regionOf } from "../../schemas/instance-labels.ts";
import { typeNamed } from "../../schemas/objects/catalog.ts";

const catalog = await builtInCatalog();
const labelsOf = (type) =>
  Object.fromEntries(
    Object.entries(instanceLabelsOf(typeNamed(catalog, type))).map(([key, value]) => [
      key.replace("karpenter.k8s.aws/instance-", ""),
      value,
    ]),
  );

test("a GPU type's labels", () => {
  expect(labelsOf("g4dn.8xlarge")).toEqual({
    "node.kubernetes.io/instance-type": "g4dn.8xlarge",
    "kubernetes.io/arch": "amd64",
    "kubernetes.io/os": "linux",
    category: "g",
    family: "g4dn",
    generation: "4",
    size: "8xlarge",
    cpu: "32",
    "cpu-manufacturer": "intel",
    "cpu-sustained-clock-speed-mhz": "2500",
    memory: "131072",
    "local-nvme": "900",
    "network-bandwidth": "50000",
    "ebs-bandwidth": "9500",
    hypervisor: "nitro",
    tenancy: "default",
    "capability-flex": "false",
    "encryption-in-transit-supported": "true",
    "gpu-name": "t4",
    "gpu-manufacturer": "nvidia",
    "gpu-count": "1",
    "gpu-memory": "16384",
  });
});

test.each([
  ["m7i-flex.large", { category: "m", family: "m7i-flex", generation: "7", "capability-flex": "true" }],
  ["u-6tb1.56xlarge", { category: "u", generation: "1" }],
  ["m7i.metal-24xl", { size: "metal-24xl", hypervisor: "" }],
  ["inf2.xlarge", { category: "inf", "accelerator-name": "inferentia2", "accelerator-manufacturer": "aws" }],
  ["c7g.large", { "kubernetes.io/arch": "arm64", "cpu-manufacturer": "aws" }],
])("%s", (type, labels) => expect(labelsOf(type)).toMatchObject(labels));

test("every type's labels are ones that Kubernetes takes", () => {
  const values = catalog.types.flatMap((type) => Object.values(instanceLabelsOf(type)));
  expect(values.filter((value) => !/^([a-z\d]([\w.-]{0,61}[a-z\d])?)?$/.test(value))).toEqual([]);
});

test.each([
  ["us-east-1a", "us-east-1"],
  ["us-gov-west-1b", "us-gov-west-1"],
  ["us-east-1-bos-1a", "us-east-1"],
  ["zone-a", undefined],
])("the region of %s", (zone, region) => expect(regionOf(zone)).toBe(region));
