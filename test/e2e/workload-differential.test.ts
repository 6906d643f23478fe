// The simulator's workload controllers against the real kube-controller-manager: each step is played in both.
import { afterAll, beforeAll, expect, test } from "vitest";
import { twins, type Side } from "./differential/twins.ts";
import type { Json } from "./support/admin.ts";
import { startCluster, type Cluster } from "./support/cluster.ts";

const HASH = "pod-template-hash";
const COST = "controller.kubernetes.io/pod-deletion-cost";

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster(undefined, { aws: false, scheduler: false, kubelets: false, crds: false });
});
afterAll(() => cluster?.stop());

const selector = { matchLabels: { app: "web" } };
const template = (spec = {}) => ({
  metadata: { labels: { app: "web", version: "1" } },
  spec: { schedulerName: "nobody", containers: [{ name: "main", image: "registry.example/app:1" }], ...spec },
});
const web = (replicas = 1, strategy = {}) => ({
  ...{ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" } },
  spec: { replicas, strategy, selector, template: template() },
});

const isReady = (pod: Json) =>
  pod.status.conditions?.some(({ type, status }: Json) => type === "Ready" && status === "True") ?? false;
const running = (side: Side, readyForSeconds = 0) => {
  const lastTransitionTime = new Date(side.nowMs() - readyForSeconds * 1000).toISOString().replace(/\.\d+/, "");
  return { phase: "Running", conditions: [{ type: "Ready", status: "True", lastTransitionTime }] };
};
/** Those that are not terminating, in the order of their UIDs. */
const podsOf = async (side: Side) =>
  (await side.list("Pod"))
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .sort((a, b) => (a.metadata.uid < b.metadata.uid ? -1 : 1));

const scale = (replicas: number) => (side: Side) => side.patch(web(), { spec: { replicas } });
const deploy = (version: number) => (side: Side) =>
  side.patch(web(), { spec: { template: { metadata: { labels: { version: `${version}` } } } } });
const makeReady =
  (version: number, count = Infinity) =>
  async (side: Side) => {
    const waiting = (await podsOf(side)).filter((pod) => pod.metadata.labels.version === `${version}` && !isReady(pod));
    for (const pod of waiting.slice(0, count)) await side.setStatus(pod, running(side));
  };
async function finishDeleting(side: Side) {
  for (const pod of await side.list("Pod")) if (pod.metadata.deletionTimestamp) await side.finishDeleting(pod);
}

/** For each version: its ready pods, its pods, and its ReplicaSet's size. */
async function versionsOf(side: Side) {
  const [sets, pods] = [await side.list("ReplicaSet"), await podsOf(side)];
  const rows = sets.map(({ metadata, spec }) => {
    const own = pods.filter((pod) => pod.metadata.labels[HASH] === metadata.labels[HASH]);
    return `v${metadata.labels.version} ${own.filter(isReady).length}/${own.length}/${spec.replicas}`;
  });
  return rows.sort().join(", ");
}

test("a rolling update, with scaling and another deploy in the middle", async () => {
  const { step } = await twins(cluster.admin, "rolling", versionsOf);
  await step((side) => side.create(web(10)));
  await step(makeReady(1));
  expect(await step(deploy(2))).toBe("v1 8/8/8, v2 0/5/5");
  expect(await step(makeReady(2, 1))).toBe("v1 7/7/7, v2 1/6/6");
  expect(await step(scale(15))).toBe("v1 7/10/10, v2 1/9/9");
  await step(makeReady(1));
  await step(makeReady(2, 1));
  await step(scale(12));
  let seen = await step(deploy(3));
  for (let ready = 0; ready < 12; ready++) seen = await step(makeReady(3, 1));
  expect(seen).toBe("v1 0/0/0, v2 0/0/0, v3 12/12/12");
});

test.each([
  { maxSurge: 0, maxUnavailable: 1, first: "v1 2/2/2, v2 0/1/1" },
  { maxSurge: 1, maxUnavailable: 0, first: "v1 3/3/3, v2 0/1/1" },
])(
  "a rolling update with maxSurge $maxSurge and maxUnavailable $maxUnavailable",
  async ({ first, ...rollingUpdate }) => {
    const { step } = await twins(cluster.admin, `surge-${rollingUpdate.maxSurge}`, versionsOf);
    await step((side) => side.create(web(3, { rollingUpdate })));
    await step(makeReady(1));
    expect(await step(deploy(2))).toBe(first);
    await step(makeReady(2));
    await step(makeReady(2));
    expect(await step(makeReady(2))).toBe("v1 0/0/0, v2 3/3/3");
  },
);

test("Recreate waits until the old pods are gone", async () => {
  const { step } = await twins(cluster.admin, "recreate", versionsOf);
  await step((side) => side.create(web(2, { type: "Recreate" })));
  await step(async (side) => side.bind((await podsOf(side))[0], "node"));
  expect(await step(deploy(2))).toBe("v1 0/0/0");
  expect(await step(finishDeleting)).toBe("v1 0/0/0, v2 0/2/2");
});

test("the order of scale-down", async () => {
  // In the order in which they go. They are dealt out against the order of the UIDs, so that chance would get it wrong.
  const roles = [
    { role: "unbound", cost: 9 },
    { role: "pending", node: "a", cost: 9 },
    { role: "unready", node: "b", status: { phase: "Running" }, cost: 9 },
    { role: "cheap", node: "c", readyFor: 50_000, cost: -1 },
    { role: "crowded", node: "d", readyFor: 20_000 },
    { role: "new", node: "e", readyFor: 300 },
    { role: "older-by-chance", node: "f", readyFor: 2000 },
    { role: "younger-by-chance", node: "g", readyFor: 1200 },
    { role: "old", node: "h", readyFor: 10_000 },
    { role: "dear", node: "d", readyFor: 10, cost: 1 },
  ];
  // Between ages within one power of two, the lower UID goes first.
  const byUid = [9, 8, 6, 7, 5, 4, 3, 2, 1, 0].map((index) => roles[index]!);
  const rolesLeft = async (side: Side) => (await podsOf(side)).map(({ metadata }) => metadata.annotations?.role).sort();
  const { step } = await twins(cluster.admin, "order", rolesLeft);
  await step((side) => side.create(web(roles.length)));
  await step(async (side) => {
    for (const [index, pod] of (await podsOf(side)).entries()) {
      const { role, node, status, readyFor, cost } = byUid[index]!;
      await side.patch(pod, { metadata: { annotations: { role, ...(cost && { [COST]: `${cost}` }) } } });
      if (node) await side.bind(pod, `order-${node}`);
      if (status ?? readyFor) await side.setStatus(pod, status ?? running(side, readyFor));
    }
  });
  for (let gone = 1; gone < roles.length; gone++)
    expect(await step(scale(roles.length - gone))).toEqual(
      roles
        .slice(gone)
        .map(({ role }) => role)
        .sort(),
    );
});

test.each([
  { name: "none-unavailable", budget: { maxUnavailable: 0 } },
  { name: "one-available", budget: { minAvailable: 1 } },
  { name: "all-available", budget: { minAvailable: "100%" } },
])("release and adoption of a pod, under the PDB $budget", async ({ name, budget }) => {
  const { step } = await twins(cluster.admin, name, async (side) => {
    const [{ status = {} } = {}] = await side.list("PodDisruptionBudget");
    const { currentHealthy, desiredHealthy, expectedPods, disruptionsAllowed } = status;
    const pods = (await podsOf(side)).map(
      (pod) => `${isReady(pod) ? "ready" : "unready"} ${pod.metadata.ownerReferences?.[0]?.kind ?? "orphan"}`,
    );
    return { pods: pods.sort(), currentHealthy, desiredHealthy, expectedPods, disruptionsAllowed };
  });
  const release = async (side: Side) => side.patch((await podsOf(side))[0], { metadata: { labels: { [HASH]: null } } });
  const orphanOf = async (side: Side) => (await podsOf(side)).find(({ metadata }) => !metadata.labels[HASH]);
  await step((side) => side.create(web(1)));
  await step(makeReady(1));
  const pdb = {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name },
    spec: { selector, ...budget },
  };
  expect(await step((side) => side.create(pdb))).toMatchObject({ disruptionsAllowed: 0 });

  expect(await step(release)).toMatchObject({ pods: ["ready orphan", "unready ReplicaSet"], disruptionsAllowed: 0 });
  const adopted = await step(async (side) => {
    const [set] = await side.list("ReplicaSet");
    await side.patch(await orphanOf(side), { metadata: { labels: { [HASH]: set.metadata.labels[HASH] } } });
  });
  expect(adopted.pods).toEqual(["ready ReplicaSet"]);

  await step(release);
  expect(await step(makeReady(1))).toMatchObject({ currentHealthy: 2, disruptionsAllowed: 1 });
  expect((await step(async (side) => side.evict(await orphanOf(side)))).pods).toEqual(["ready ReplicaSet"]);
});

test("an evicted Job's pod counts as failed, and is retried ever later, up to backoffLimit", async () => {
  const { step, real, simulated } = await twins(cluster.admin, "retries", async (side) => {
    await finishDeleting(side);
    const [{ status }] = await side.list("Job");
    const hasFailed = status.conditions?.some(({ type }: Json) => type === "Failed") ?? false;
    return { pods: (await podsOf(side)).length, failed: status.failed ?? 0, hasFailed };
  });
  const evictedAtMs = new Map<Side, number>();
  async function runAndEvict(side: Side) {
    const [pod] = await podsOf(side);
    await side.bind(pod, `for-${pod.metadata.name}`);
    await side.setStatus(pod, running(side));
    evictedAtMs.set(side, side.nowMs());
    await side.evict(pod);
  }
  const spec = { backoffLimit: 2, template: template({ restartPolicy: "Never" }) };
  await step((side) => side.create({ apiVersion: "batch/v1", kind: "Job", metadata: { name: "once" }, spec }));
  for (const [index, seconds] of [10, 20].entries()) {
    expect(await step(runAndEvict, seconds + 1)).toEqual({ pods: 1, failed: index + 1, hasFailed: false });
    for (const side of [simulated, real]) {
      const [{ metadata }] = await podsOf(side);
      const waited = (Date.parse(metadata.creationTimestamp) - evictedAtMs.get(side)!) / 1000;
      // Kubernetes cuts times to the second, and a busy machine adds some.
      expect(waited).toBeGreaterThan(seconds - 2);
      expect(waited).toBeLessThan(seconds + 8);
    }
  }
  expect(await step(runAndEvict)).toEqual({ pods: 0, failed: 3, hasFailed: true });
});
