export const CLUSTER = "e2e";
export const REGION = "us-east-1";
export const ZONES = ["a", "b", "c"].map((letter) => REGION + letter);
export const SERVICE_CIDR = "10.96.0.0/16";
export const KUBERNETES_VERSION = "1.34";

export const IMAGES = [
  { id: "ami-0e2e0000000000001", architecture: "x86_64", variant: "standard" },
  { id: "ami-0e2e0000000000002", architecture: "arm64", variant: "standard" },
];
const GPU_IMAGES = [
  { id: "ami-0e2e0000000000003", architecture: "x86_64", variant: "nvidia" },
  { id: "ami-0e2e0000000000004", architecture: "arm64", variant: "nvidia" },
];

interface Shape {
  type: string;
  family: string;
  size: string;
  arch: string;
  cpus: number;
  pods: number;
  memoryMi: number;
  dollars: number;
  /** NVIDIA's. */
  gpus?: number;
}

/** Invented prices, in round numbers. The shapes are EC2's. */
const FAMILIES = [
  { family: "c6i", arch: "amd64", memoryMiPerCpu: 2048, dollarsPerCpu: 0.04 },
  { family: "m6i", arch: "amd64", memoryMiPerCpu: 4096, dollarsPerCpu: 0.05 },
  { family: "r6i", arch: "amd64", memoryMiPerCpu: 8192, dollarsPerCpu: 0.07 },
  { family: "m6g", arch: "arm64", memoryMiPerCpu: 4096, dollarsPerCpu: 0.045 },
];
const SIZES = [
  { size: "large", cpus: 2, pods: 29 },
  { size: "xlarge", cpus: 4, pods: 58 },
  { size: "2xlarge", cpus: 8, pods: 58 },
  { size: "4xlarge", cpus: 16, pods: 234 },
];

export const SHAPES: Shape[] = FAMILIES.flatMap(({ family, arch, memoryMiPerCpu, dollarsPerCpu }) =>
  SIZES.map(({ size, cpus, pods }) => {
    const [memoryMi, dollars] = [cpus * memoryMiPerCpu, cpus * dollarsPerCpu];
    return { type: `${family}.${size}`, family, size, arch, cpus, pods, memoryMi, dollars };
  }),
);

/** Replaces what the cloud of this process sells. Call it once, before the cluster starts. */
export function sell(shapes: Shape[]): void {
  SHAPES.splice(0, SHAPES.length, ...shapes);
  if (shapes.some(({ gpus }) => gpus)) IMAGES.push(...GPU_IMAGES);
}

export function imageFor(type: string): string {
  const { arch, gpus } = shapeOf(type);
  const [architecture, variant] = [arch === "arm64" ? arch : "x86_64", gpus ? "nvidia" : "standard"];
  return IMAGES.find((image) => image.architecture === architecture && image.variant === variant)!.id;
}

export function shapeOf(type: string) {
  const shape = SHAPES.find((known) => known.type === type);
  if (!shape) throw new Error(`The test cloud has no ${type}, only ${SHAPES.map((known) => known.type).join(", ")}`);
  return shape;
}

/** Dollars an hour. */
export function priceOf(type: string, zone: string, capacityType: string): number {
  return shapeOf(type).dollars * (capacityType === "spot" ? 0.4 + 0.05 * ZONES.indexOf(zone) : 1);
}

/** What a kubelet reports. The hypervisor and kernel take 5% of memory; reservations follow the EKS defaults. */
export function resourcesOf(type: string, maxPods?: number) {
  const { cpus, memoryMi, pods, gpus } = shapeOf(type);
  const visibleMi = Math.floor(memoryMi * 0.95);
  const reservedMillis = 70 + 5 * Math.min(cpus - 2, 2) + 2.5 * Math.max(cpus - 4, 0);
  const counted = { pods: `${maxPods ?? pods}`, ...(gpus && { "nvidia.com/gpu": `${gpus}` }) };
  return {
    capacity: { ...counted, cpu: `${cpus}`, memory: `${visibleMi}Mi`, "ephemeral-storage": "20Gi" },
    allocatable: {
      ...counted,
      cpu: `${Math.floor(cpus * 1000 - reservedMillis)}m`,
      memory: `${visibleMi - 255 - 11 * pods - 100}Mi`,
      "ephemeral-storage": "17Gi",
    },
  };
}
