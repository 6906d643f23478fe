// Which services a generated cluster runs, and on which nodes their pods sit.
import { Random } from "../../../dist/simulator/random.js";

export const NOW_MS = Date.parse("2027-01-04T09:00:00Z");
export const ZONES = ["us-east-1a", "us-east-1b", "us-east-1c"];
export const PODS_PER_NODE = 30;
export const DAEMONS = [
  { name: "aws-node", cpuMillis: 50, memoryMi: 64, hostPort: 61678 },
  { name: "kube-proxy", cpuMillis: 100, memoryMi: 64, hostPort: 10249 },
  { name: "ebs-csi-node", cpuMillis: 30, memoryMi: 120 },
  { name: "log-agent", cpuMillis: 100, memoryMi: 200 },
];
export const POOLS = [
  { name: "general", share: 0.6, arch: "amd64", capacityType: "on-demand", families: ["m6i", "m6a", "c6i", "c6a"] },
  { name: "spot", share: 0.2, arch: "amd64", capacityType: "spot", families: ["m6i", "m6a", "m5", "c6i"] },
  { name: "arm", share: 0.1, arch: "arm64", capacityType: "on-demand", families: ["m7g", "m6g", "c7g"] },
  { name: "data", share: 0.1, arch: "amd64", capacityType: "on-demand", families: ["r6i", "r6a"], stateful: true },
];

const NAME_LETTERS = "bcdfghjklmnpqrstvwxz2456789";
const CPU_MILLIS = [50, 100, 100, 200, 250, 250, 500, 500, 1000, 2000];
/** With nodes of 12 cores on average, this leaves them about 70% full. */
const MEAN_CPU_MILLIS = 290;
const SIDECAR = { cpuMillis: 50, memoryMi: 64 };
const SERVICES_PER_NAMESPACE = 25;

export const suffixOf = (random, length = 5) => random.text(length, NAME_LETTERS);
const agoMs = (random, leastHours, mostHours) => NOW_MS - 1000 * random.between(leastHours * 3600, mostHours * 3600);

function nodeOf(random, catalog, pool, index) {
  const typeName = `${random.pick(pool.families)}.${random.pick(["2xlarge", "4xlarge"])}`;
  const type = catalog.types.find(({ name }) => name === typeName);
  const maxPods = type.enis * (type.ipsPerEni - 1) + 2;
  const address = `10.${index % 3}.${Math.floor(index / 250)}.${(index % 250) + 4}`;
  const memoryMi = Math.floor(type.memoryMi * 0.96);
  const allocatable = { cpuMillis: type.cpus * 1000 - 70 - type.cpus * 2.5, memoryMi: memoryMi - 11 * maxPods - 355 };
  return {
    name: `ip-${address.replaceAll(".", "-")}.ec2.internal`,
    address,
    claim: `${pool.name}-${suffixOf(random, 3)}${index.toString(36)}`,
    instanceId: `i-0${random.text(16)}`,
    zone: ZONES[index % 3],
    createdAtMs: agoMs(random, 48, 400),
    pool,
    type,
    maxPods,
    memoryMi,
    allocatable,
    /** How much it attracts pods, so that some nodes end up fuller than others. */
    appetite: 0.4 + 0.6 * random.next(),
    used: {
      cpuMillis: DAEMONS.reduce((sum, { cpuMillis }) => sum + cpuMillis, 0),
      memoryMi: DAEMONS.reduce((sum, { memoryMi }) => sum + memoryMi, 0),
      pods: DAEMONS.length,
    },
  };
}

function serviceOf(random, pool, index, replicas, cpuMillis, nodeCount) {
  const hasSidecar = random.chance(0.3);
  const memoryMi = Math.round(
    (cpuMillis / 1000) * random.pick(pool.stateful ? [4096, 6144] : [1024, 2048, 2048, 3072]),
  );
  const apart = random.pick(["required", "preferred", "preferred", ...Array(7).fill(false)]);
  return {
    name: `${random.pick(["api", "web", "worker", "cache", "search", "feed", "billing"])}-${index}`,
    namespace: `team-${Math.floor(index / SERVICES_PER_NAMESPACE)}`,
    hash: suffixOf(random, 10),
    ownerUid: random.uuid(),
    imageDigest: random.text(64),
    pool,
    replicas,
    main: { cpuMillis, memoryMi },
    sidecar: hasSidecar ? SIDECAR : undefined,
    cpuMillis: cpuMillis + (hasSidecar ? SIDECAR.cpuMillis : 0),
    memoryMi: memoryMi + (hasSidecar ? SIDECAR.memoryMi : 0),
    zoneSpread: random.pick(["DoNotSchedule", "ScheduleAnyway", "ScheduleAnyway", false, false]),
    apart: replicas * 5 <= nodeCount && apart,
    hasVolume: pool.stateful === true && random.chance(0.3),
    budget: random.pick([{ maxUnavailable: 1 }, { maxUnavailable: "25%" }, { minAvailable: "50%" }, false]),
    isProtected: replicas <= 3 && random.chance(0.02),
  };
}

/** Most services have a few replicas, and a few have hundreds. */
function servicesOf(random, pool, nodeCount, firstIndex) {
  const services = [];
  let excessMillis = 0;
  for (let left = nodeCount * (PODS_PER_NODE - DAEMONS.length); left > 0;) {
    const replicas = Math.min(left, 2 * nodeCount, Math.floor(2 * 200 ** (random.next() ** 2.5)));
    const excessWith = (cpuMillis) => excessMillis + replicas * (cpuMillis - MEAN_CPU_MILLIS);
    // Of a few draws, the one that keeps the pool's load closest to what its nodes hold.
    const draws = Array.from({ length: replicas > 10 ? 4 : 1 }, () => random.pick(CPU_MILLIS));
    const [cpuMillis] = draws.sort((a, b) => Math.abs(excessWith(a)) - Math.abs(excessWith(b)));
    services.push(serviceOf(random, pool, firstIndex + services.length, replicas, cpuMillis, nodeCount));
    excessMillis = excessWith(cpuMillis);
    left -= replicas;
  }
  return services;
}

function place(random, service, nodes, taken) {
  const fits = (node) =>
    node.used.cpuMillis + service.cpuMillis <= node.allocatable.cpuMillis &&
    node.used.memoryMi + service.memoryMi <= node.allocatable.memoryMi &&
    node.used.pods < node.maxPods &&
    !(service.apart && taken.has(node));
  const loadOf = ({ used, allocatable, appetite }) => used.cpuMillis / allocatable.cpuMillis / appetite;
  const sample = Array.from({ length: 4 }, () => random.pick(nodes)).filter(fits);
  const node = sample.sort((a, b) => loadOf(a) - loadOf(b))[0] ?? nodes.find(fits);
  if (!node) throw new Error(`No node has room for ${service.name}: try another seed, or more nodes`);
  node.used.cpuMillis += service.cpuMillis;
  node.used.memoryMi += service.memoryMi;
  node.used.pods++;
  taken.add(node);
  return node;
}

function podsOf(random, service, nodesByZone) {
  const taken = new Set();
  const firstZone = random.between(0, ZONES.length - 1);
  return Array.from({ length: service.replicas }, (_, ordinal) => ({
    service,
    name: service.hasVolume
      ? `${service.name}-${ordinal}`
      : `${service.name}-${service.hash}-${suffixOf(random, 3)}${ordinal.toString(36).padStart(2, "0")}`,
    node: place(random, service, nodesByZone[(firstZone + ordinal) % ZONES.length], taken),
    createdAtMs: agoMs(random, 1, 47),
    volumeId: service.hasVolume ? random.uuid() : undefined,
  }));
}

/** `nodes` is a multiple of 10, at least 100. There are 30 pods for each, of which 4 are DaemonSets'. */
export function layoutOf({ nodes: count, seed = 1 }, catalog) {
  const random = new Random(`layout ${seed}`);
  const layout = { seed, nodes: [], services: [], pods: [] };
  for (const pool of POOLS) {
    const length = Math.round(count * pool.share);
    const nodes = Array.from({ length }, (_, index) => nodeOf(random, catalog, pool, layout.nodes.length + index));
    const services = servicesOf(random, pool, length, layout.services.length);
    const nodesByZone = ZONES.map((zone) => nodes.filter((node) => node.zone === zone));
    for (const service of services.toSorted((a, b) => b.cpuMillis - a.cpuMillis))
      layout.pods.push(...podsOf(random, service, nodesByZone));
    layout.nodes.push(...nodes);
    layout.services.push(...services);
  }
  return layout;
}
