import { expect, test } from "vitest";
import { BUSY, EXAMPLE, exampleWith, json, KEPT, kerf, named, pendingPod } from "./support.ts";

const WEB = "web-6d5f7c9b8-h2j7c";

function copy(items, namespace, replicaSet) {
  const pod = structuredClone(named(items, WEB));
  const ownerReferences = [{ kind: "ReplicaSet", name: replicaSet, controller: true }];
  Object.assign(pod.metadata, {
    namespace,
    name: `${replicaSet}-zzzzz`,
    uid: namespace + replicaSet,
    ownerReferences,
    labels: {},
  });
  pod.spec.containers[0].resources.requests = { cpu: "10m" };
  return pod;
}

const crowded = () =>
  exampleWith((items) => [...items, copy(items, "shop", "web-api-6d5f7c9b8"), copy(items, "test", "web-6d5f7c9b8")]);

test("a Deployment costs what kerf waste puts down to its pods", async () => {
  const { workload } = await json("explain", "deployments.apps/web", EXAMPLE);
  const { groups } = await json("waste", EXAMPLE, "--by", "label=app");
  expect(workload).toMatchObject({ podCount: 2, nodes: [{ name: BUSY, pods: 2 }], moves: [], since: null });
  expect(workload.costPerMonth).toBeCloseTo(groups.find(({ name }) => name === "web").costPerMonth, 1);
  expect((await json("explain", WEB, EXAMPLE)).pod).toMatchObject({
    node: BUSY,
    workloads: [{ kind: "Deployment", namespace: "shop", name: "web" }],
    costPerHour: workload.pods[0].costPerHour,
  });
});

test("keeps namesakes apart, and says what a wrong name may have meant", async () => {
  const dump = crowded();
  expect((await json("explain", "deploy/web", dump, "-n", "shop")).workload.podCount).toBe(2);
  expect(await json("explain", "web-api", dump)).toMatchObject({ kind: "Deployment", name: "shop/web-api" });
  for (const [args, words] of [
    [["deploy/web"], "say with -n which of shop/web and test/web"],
    [["deploy/web-apy"], "deployment/shop/web-api"],
    [
      ["deploy/web", "-n", "prod"],
      'no Deployment named "web" in namespace "prod". The nearest are deployment/shop/web,',
    ],
    [["sts/report"], "cronjob/shop/report"],
    [["deploy/shop/web", "-n", "test"], "is in namespace shop, and not in test"],
  ])
    expect(await kerf(["explain", ...args, dump])).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
});

test("names all that holds its nodes with the edit, its pending pods, and what Karpenter evicted", async () => {
  const dump = exampleWith((items) => {
    named(items, WEB).metadata.annotations = { "karpenter.sh/do-not-disrupt": "true" };
    const pending = pendingPod("web-6d5f7c9b8-large", "6000", "shop");
    pending.metadata.ownerReferences = named(items, WEB).metadata.ownerReferences;
    const pdb = {
      ...{ apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: { namespace: "shop", name: "web" } },
      spec: { selector: { matchLabels: { app: "web" } }, maxUnavailable: 0 },
    };
    const events = ["web-6d5f7c9b8-bbbbb", "web-api-6d5f7c9b8-bbbbb"].map((name) => ({
      ...{ apiVersion: "v1", kind: "Event", metadata: { namespace: "shop", name }, source: { component: "karpenter" } },
      ...{ involvedObject: { kind: "Pod", namespace: "shop", name }, lastTimestamp: "2027-01-04T08:30:00Z" },
      ...{ reason: "Evicted", message: "Evicted pod: Underutilized" },
    }));
    return [...items.filter(({ kind }) => kind !== "PodDisruptionBudget"), pending, pdb, ...events];
  });
  const text = (await kerf(["explain", "deployment/web", dump])).stdout.replace(/\s+/g, " ");
  for (const part of [
    "It has 2 pods on 1 node, and 1 pending.",
    "PodDisruptionBudget shop/web holds 1 node",
    "karpenter.sh/do-not-disrupt holds 1 node",
    `kubectl annotate pod -n shop ${WEB} karpenter.sh/do-not-disrupt-, and likewise in the pod template of Deployment shop/web`,
    "No pool fits it.",
    "waited 1m so far",
    "08:30:00 1 pod: Evicted by Karpenter, which removed the node as Underutilized.",
  ])
    expect(text).toContain(part);
});

test("remedies name the object and the edit", async () => {
  expect((await json("explain", KEPT, EXAMPLE)).remedies).toEqual([
    `Take the annotation off: kubectl annotate node ${KEPT} karpenter.sh/do-not-disrupt-`,
  ]);
  expect((await json("explain", BUSY, EXAMPLE)).remedies.join()).toContain(
    "WhenEmptyOrUnderutilized in NodePool default",
  );
});

test("a dump's pool has its cost, and Karpenter's launches as Karpenter's", async () => {
  const { pool } = await json("explain", "nodepool/default", EXAMPLE);
  expect(pool.costPerHour).toBe((await json("plan", EXAMPLE)).costPerHour.before);
  expect(pool.launches.map(({ by, status }) => `${by} ${status}`)).toEqual(Array(4).fill("karpenter running"));
});
