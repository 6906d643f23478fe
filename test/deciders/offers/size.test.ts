import { expect, test } from "vitest";
import { GI, MI, nodeClass, world } from "./world.ts";

function offerOf(type, spec = {}) {
  const { see, offer } = world();
  see("EC2NodeClassObserved", nodeClass(spec));
  return offer(type);
}
const BOTTLEROCKET = { amiSelectorTerms: [{ alias: "bottlerocket@latest" }] };
const disk = (deviceName, volumeSize, more = {}) => ({ deviceName, ebs: { volumeSize }, ...more });

test.each([
  ["m6i.large", 1930, 6903, 29],
  ["m6g.large", 1930, 6844, 29],
  ["c5.xlarge", 3920, 6584, 58],
  ["m5.4xlarge", 15890, 57691, 234],
  // Only the default one of its four network cards counts.
  ["p4d.24xlarge", 95690, 1082712, 737],
])("%s has %i millicores, %i MiB and %i pods", (type, cpu, memoryMi, pods) => {
  expect(offerOf(type).allocatable).toMatchObject({ cpu, memory: memoryMi * MI, pods, "ephemeral-storage": 17 * GI });
});

test("kubelet settings replace the defaults, resource by resource", () => {
  const kubelet = {
    kubeReserved: { memory: "1Gi" },
    systemReserved: { cpu: "100m", memory: "200Mi" },
    evictionHard: { "memory.available": "500Mi", "nodefs.available": "25%" },
    evictionSoft: { "memory.available": "2Gi" },
    evictionSoftGracePeriod: { "memory.available": "1m" },
  };
  expect(offerOf("m6i.large", { kubelet }).allocatable).toMatchObject({
    cpu: 1830,
    memory: (7577 - 1024 - 200 - 500) * MI,
    "ephemeral-storage": 14 * GI,
  });
});

test("maxPods changes the reserved memory only on Bottlerocket, and podsPerCore caps it elsewhere", () => {
  const kubelet = { maxPods: 110 };
  expect(offerOf("m6i.large", { kubelet }).allocatable).toMatchObject({ pods: 110, memory: 6903 * MI });
  expect(offerOf("m6i.large", { kubelet, ...BOTTLEROCKET }).allocatable.memory).toBe(6012 * MI);
  expect(offerOf("m6i.large", { kubelet: { ...kubelet, podsPerCore: 8 } }).allocatable.pods).toBe(16);
});

test.each([
  ["m6i.large", { blockDeviceMappings: [disk("/dev/xvda", "100Gi"), disk("/dev/xvdb", "7Gi")] }, 100 * GI],
  [
    "m6i.large",
    { blockDeviceMappings: [disk("/dev/xvda", "9Gi"), disk("/dev/sdb", "70Gi", { rootVolume: true })] },
    70 * GI,
  ],
  [
    "m6i.large",
    { ...BOTTLEROCKET, blockDeviceMappings: [disk("/dev/xvda", "4Gi"), disk("/dev/xvdb", "50Gi")] },
    50 * GI,
  ],
  [
    "m6i.large",
    { amiFamily: "Custom", blockDeviceMappings: [disk("/dev/xvda", "9Gi"), disk("/dev/sdb", "30Gi")] },
    30 * GI,
  ],
  ["m6id.large", { instanceStorePolicy: "RAID0" }, 118e9],
  ["m6i.large", { instanceStorePolicy: "RAID0" }, 20 * GI],
  ["m6id.large", {}, 20 * GI],
])("the storage of %s with %j", (type, spec, bytes) => {
  expect(offerOf(type, spec).capacity["ephemeral-storage"]).toBe(bytes);
});

test.each([
  ["g5.48xlarge", { "nvidia.com/gpu": 8 }],
  ["g4ad.xlarge", { "amd.com/gpu": 1 }],
  ["dl1.24xlarge", { "habana.ai/gaudi": 8 }],
  ["trn1.32xlarge", { "aws.amazon.com/neuron": 16, "aws.amazon.com/neuroncore": 32 }],
])("%s has its devices", (type, devices) => {
  expect(offerOf(type).allocatable).toMatchObject(devices);
});

test("the node's own disks take attachment slots", () => {
  expect(offerOf("m7i.large").attachLimits).toEqual({ "ebs.csi.aws.com": 31 });
  expect(offerOf("m6i.large", BOTTLEROCKET).attachLimits).toEqual({ "ebs.csi.aws.com": 24 });
});
