import { expect, test } from "vitest";
import { deployment, ref, stage, workload, ZONE } from "./support.ts";

const storageClass = {
  kind: "StorageClass",
  metadata: { name: "gp3", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
  provisioner: "ebs.csi.aws.com",
  volumeBindingMode: "WaitForFirstConsumer",
};
const volumeClaimTemplates = [{ metadata: { name: "data" }, spec: { accessModes: ["ReadWriteOnce"] } }];

/** A database on `victim`, a spare node in its zone, and an emptier one in another. */
async function withDatabase() {
  const staged = stage({ nodes: 1 });
  staged.world.apply(storageClass);
  staged.world.apply(workload("StatefulSet", "db", 1, { cpu: "1" }, { volumeClaimTemplates }));
  await staged.wait(10);
  const spare = staged.addNode({ zone: "us-east-1a" });
  staged.addNode({ zone: "us-east-1b", instanceType: "m6i.2xlarge" });
  const runsOn = () => staged.healthy("db").map(({ spec }) => spec.nodeName);
  expect(runsOn()).toEqual(staged.names);
  return { ...staged, victim: staged.names[0], spare, runsOn, detaches: staged.heard("detach") };
}

test("a dead kubelet's node goes Unknown, and five minutes later its pods hang in Terminating", async () => {
  const { world, wait, names, pods, healthy, addNode } = stage({ nodes: 1 });
  const taints = () =>
    world.cluster.nodes.get(names[0]).spec.taints?.map(({ key, effect }) => `${key}:${effect}`) ?? [];
  world.apply(deployment("web", 1));
  await wait(5);
  addNode();
  world.killKubelet(names[0]);
  await wait(39);
  expect([taints(), healthy("web").length]).toEqual([[], 1]);
  await wait(26);
  expect(taints()).toEqual(["node.kubernetes.io/unreachable:NoSchedule", "node.kubernetes.io/unreachable:NoExecute"]);
  await wait(270);
  expect([pods("web").length, healthy("web").length]).toEqual([1, 0]);
  await wait(1000);
  expect([pods("web").length, healthy("web").length, world.podsRunningOn(names[0]).length]).toEqual([2, 1, 1]);
  world.reviveKubelet(names[0]);
  await wait(5);
  expect([taints(), pods("web").length, world.podsRunningOn(names[0])]).toEqual([[], 1, []]);
});

test("each report of a condition moves its transition time", async () => {
  const { world, wait, names } = stage({ nodes: 1 });
  const report = (reason) =>
    world.setCondition(names[0], { type: "AcceleratedHardwareReady", status: "False", reason });
  report("A");
  await wait(300);
  report("B");
  expect(world.cluster.nodes.get(names[0]).status.conditions[1]).toMatchObject({
    reason: "B",
    lastTransitionTime: "2027-01-04T09:05:00Z",
  });
});

test("the Node of a terminated instance is deleted, and its pods once the finalizer is off", async () => {
  const { world, wait, names, pods, heard } = stage({ nodes: 1 });
  const terminations = heard("termination");
  const stranded = () => pods("web").filter(({ spec }) => spec.nodeName).length;
  world.apply(deployment("web", 2));
  await wait(5);
  world.terminate(names[0]);
  expect(terminations[0].pods).toHaveLength(2);
  await wait(65);
  expect(world.cluster.nodes.get(names[0]).metadata.deletionTimestamp).toBeDefined();
  world.patch({ kind: "Node", name: names[0] }, { metadata: { finalizers: null } });
  await wait(45);
  expect(stranded()).toBe(2);
  await wait(10);
  expect(stranded()).toBe(0);
});

test("a volume is made in its first pod's zone, and follows the pod there", async () => {
  const { world, wait, victim, spare, taint, runsOn, detaches } = await withDatabase();
  expect(world.cluster.volumes.all()[0].spec.nodeAffinity.required.nodeSelectorTerms).toEqual([
    { matchExpressions: [{ key: ZONE, operator: "In", values: ["us-east-1a"] }] },
  ]);
  taint(victim, { key: "closed", effect: "NoSchedule" });
  world.delete(ref("Pod", "db-0"));
  await wait(10);
  expect(runsOn()).toEqual([spare]);
  expect(detaches).toMatchObject([{ nodeName: victim, forced: false }]);
});

test("a volume on a dead node is forced off only six minutes after its pod has gone", async () => {
  const { world, kube, done, wait, pods, victim, spare, runsOn, detaches } = await withDatabase();
  world.killKubelet(victim);
  await wait(1000);
  expect(detaches).toEqual([]);
  await done(kube.delete(ref("Pod", "db-0"), { uid: pods("db")[0].metadata.uid, gracePeriodSeconds: 0 }));
  await wait(355);
  expect([runsOn(), world.cluster.attachments.size]).toEqual([[], 1]);
  await wait(15);
  expect(runsOn()).toEqual([spare]);
  expect(detaches).toMatchObject([{ forced: true, by: "volume-controller", instance: { state: "running" } }]);
});

test("the out-of-service taint frees it at once, and whoever set the taint is named", async () => {
  const { world, wait, victim, spare, runsOn, detaches } = await withDatabase();
  world.killKubelet(victim);
  await wait(60);
  const taints = [{ key: "node.kubernetes.io/out-of-service", effect: "NoExecute" }];
  world.patch({ kind: "Node", name: victim }, { spec: { taints } }, "operator");
  await wait(30);
  expect(runsOn()).toEqual([spare]);
  expect(detaches).toMatchObject([{ forced: true, by: "operator" }]);
});

test("a node takes no more volumes than it can attach", async () => {
  const { world, wait, nodesOf, names } = stage({ nodes: 1, instanceType: "m6a.xlarge" });
  world.apply(storageClass);
  world.apply(workload("StatefulSet", "db", 2, {}, { volumeClaimTemplates, podManagementPolicy: "Parallel" }));
  await wait(20);
  expect(nodesOf("db")).toEqual([names[0], undefined]);
});
