import { expect, test } from "vitest";
import { pool, web } from "../simulator/support.ts";
import { EXAMPLE, exampleWith, json, kerf, saved, scratch } from "./support.ts";

const POOL = pool();
POOL.spec.template.spec.requirements.push({
  key: "karpenter.k8s.aws/instance-family",
  operator: "In",
  values: ["m6i"],
});

const as = (kind, spec = {}, rest = {}) => {
  const { spec: own, ...object } = web(undefined);
  return { ...object, apiVersion: kind === "Job" ? "batch/v1" : "apps/v1", kind, spec: { ...own, ...spec }, ...rest };
};
const planOf = (...manifests) => json("plan", saved([POOL, ...manifests]));
const launchesOf = ({ commands }) => commands.flatMap(({ launch }) => launch);
const launchedFor = (plan) => launchesOf(plan).flatMap(({ pods }) => pods);
const ownedBy = (kind, name) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "own", ownerReferences: [{ kind, name, controller: true }] },
  spec: { nodeName: "a", containers: [{ name: "main" }] },
});
const applied = (object) => ({ ...object, metadata: { ...object.metadata, uid: "given" } });
const ended = (type) => ({ status: { conditions: [{ type, status: "True" }] } });

test.each([
  ["a Deployment", 3, [web(3)]],
  ["one that says no number", 1, [web(undefined)]],
  ["one that is scaled to zero", 0, [web(0)]],
  ["one that is paused", 0, [as("Deployment", { paused: true })]],
  [
    "one that is being deleted",
    0,
    [{ ...web(3), metadata: { name: "web", deletionTimestamp: "2027-01-04T09:00:00Z" } }],
  ],
  ["one with its pod", 0, [web(1), ownedBy("ReplicaSet", "web-abc")]],
  ["one that is scaled up", 2, [web(3), ownedBy("ReplicaSet", "web-abc")]],
  [
    "one from a cluster that is not given",
    3,
    [applied(web(3)), { ...POOL, status: { nodes: 2, resources: { nodes: "2" } } }],
  ],
  ["one that a whole dump also has", 2, [web(2), applied(web(9))]],
  ["a Job with a pod", 0, [as("Job", { parallelism: 4 }), ownedBy("Job", "web")]],
  ["one beside another's pod", 3, [web(3), ownedBy("ReplicaSet", "web-api-abc")]],
  ["one that is given twice", 2, [web(5), web(2)]],
  ["one that a slimmed dump also has", 2, [web(2), { ...web(9), spec: { replicas: 9 } }]],
  ["another group's StatefulSet", 0, [as("StatefulSet", {}, { apiVersion: "apps.kruise.io/v1beta1" })]],
  ["a StatefulSet with a pod", 0, [as("StatefulSet"), ownedBy("StatefulSet", "web")]],
  ["a Job", 1, [as("Job", { completions: 9 })]],
  ["a parallel Job", 4, [as("Job", { parallelism: 4 })]],
  ["one with few completions left", 2, [as("Job", { parallelism: 4, completions: 9 }, { status: { succeeded: 7 } })]],
  ["a queue's Job that has had a success", 0, [as("Job", { parallelism: 4 }, { status: { succeeded: 1 } })]],
  ["a suspended Job", 0, [as("Job", { suspend: true })]],
  ["a complete Job", 0, [as("Job", {}, ended("Complete"))]],
  ["a failed Job", 0, [as("Job", {}, ended("Failed"))]],
])("%s is planned for as %i pods", async (_, count, manifests) => {
  const plan = await planOf(...manifests);
  const made = (plan.podsFromTemplates ?? []).flatMap(({ pods }) => pods);
  expect(made).toHaveLength(count);
  expect(launchedFor(plan).sort()).toEqual(made);
});

test("a manifest beside a dump takes the room that is there, and the plan says which pods it made", async () => {
  const { stdout, stderr } = await kerf(["plan", EXAMPLE, saved(web(2, { cpu: "100m" }))]);
  expect(stdout).toMatch(/Pods made from templates\n +Deployment default\/web +2 pods +2 in room that is there\n/);
  expect(stderr).toBe("");
});

test("a LimitRange gives its defaults", async () => {
  const range = {
    apiVersion: "v1",
    kind: "LimitRange",
    metadata: { name: "defaults" },
    spec: { limits: [{ type: "Container", defaultRequest: { memory: "100Gi" } }] },
  };
  expect(launchesOf(await planOf(web(1), range))).toMatchObject([{ instanceType: "m6i.8xlarge" }]);
});

test("a rule over pod-template-hash holds among the replicas", async () => {
  const labelSelector = { matchExpressions: [{ key: "pod-template-hash", operator: "Exists" }] };
  const term = { topologyKey: "kubernetes.io/hostname", labelSelector, matchLabelKeys: ["pod-template-hash"] };
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
  expect(launchesOf(await planOf(web(4, { cpu: "10m", affinity })))).toHaveLength(4);
});

const database = (claim = {}) =>
  as("StatefulSet", {
    replicas: 2,
    ordinals: { start: 5 },
    volumeClaimTemplates: [{ metadata: { name: "data" }, spec: { accessModes: ["ReadWriteOnce"], ...claim } }],
  });
const inZone = (zone) => [{ matchLabelExpressions: [{ key: "topology.kubernetes.io/zone", values: [zone] }] }];
const GP3 = {
  apiVersion: "storage.k8s.io/v1",
  kind: "StorageClass",
  metadata: { name: "gp3", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
  provisioner: "ebs.csi.aws.com",
  volumeBindingMode: "WaitForFirstConsumer",
  allowedTopologies: inZone("us-east-1c"),
};

test("a StatefulSet's pods get claims of the default class, and keep those that are there", async () => {
  const plan = await planOf(database(), GP3);
  expect(launchedFor(plan).sort()).toEqual(["default/web-5", "default/web-6"]);
  expect(new Set(launchesOf(plan).map(({ zone }) => zone))).toEqual(new Set(["us-east-1c"]));

  const metadata = { name: "data-web-5", uid: "old" };
  const lost = { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata, spec: {}, status: { phase: "Lost" } };
  expect((await planOf(database(), GP3, lost)).pendingPods).toMatchObject([{ name: "default/web-5" }]);
  expect((await planOf(database({ storageClassName: "typo" }), GP3)).pendingPods).toHaveLength(2);
});

test("--settle runs them, with EBS volumes where no class is given", async () => {
  const { stdout, stderr } = await kerf(["plan", saved([POOL, database()]), "--settle", "-o", "json"]);
  const plan = JSON.parse(stdout);
  expect(launchedFor(plan)).toHaveLength(2);
  expect(plan.settled).toMatchObject({ reached: true, unboundPods: 0, pendingPods: [] });
  expect(plan.settled.nodes.length).toBeGreaterThan(0);
  expect(stderr).toContain("has no StorageClasses");
}, 120_000);

test.each([
  [web(2_000_000_000), "spec.replicas: with its 2000000000, more than the limit of 20000 pods"],
  [web(1, { cpu: "lots" }), "spec.template.spec.containers[0].resources.requests.cpu: "],
])("a workload that cannot be planned for is named, with its file and field", async (manifest, problem) => {
  const file = saved(manifest);
  const { status, stderr } = await kerf(["plan", EXAMPLE, file]);
  expect([status, stderr]).toEqual([2, expect.stringContaining(`${file}: Deployment default/web: ${problem}`)]);
});

test("a Deployment that a dump has slimmed is named, and not guessed at", async () => {
  const dump = exampleWith((items) => [...items, { ...web(3), spec: { replicas: 3 } }]);
  const { stdout, stderr } = await kerf(["plan", dump]);
  expect(stderr).toContain("has no pod of Deployment default/web");
  expect(stdout).not.toContain("from templates");
});

test("a cluster's own workloads get no pods that they do not have, as under a quota", async () => {
  const held = [web(30), as("StatefulSet"), as("Job")].map(applied);
  const dump = exampleWith((items) => [...items, ...held]);
  for (const [command, ...flags] of [["waste"], ["plan", "--settle"]]) {
    const { stdout, stderr } = await kerf([command, dump, ...flags]);
    expect(stderr).toContain("has no pod of Deployment default/web");
    expect(stdout).toBe((await kerf([command, EXAMPLE, ...flags])).stdout);
  }
  const { message } = await json("explain", "deployment/web", "-n", "default", dump);
  expect(message).toBe("It asks for 30 replicas, but the source holds none of its pods.");
}, 120_000);

test("explain knows a pod that plan made, and a history holds none", async () => {
  const dump = exampleWith((items) => [...items, as("StatefulSet")]);
  const { status, stderr } = await kerf(["explain", "default/web-0", dump]);
  expect([status, stderr]).toEqual([0, expect.stringContaining("1 pod of StatefulSet default/web")]);
  const log = scratch("log");
  await json("import", dump, "--log", log);
  expect((await kerf(["log", log])).stdout).not.toContain("web-0");
});
