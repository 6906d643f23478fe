import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster, type Cluster } from "./support/cluster.ts";
import { writeKubeconfig } from "./support/control-plane.ts";
import { kerf } from "./support/kerf.ts";
import { namespace, nodeClass, nodePool, pod, timestamp } from "./support/manifests.ts";
import { eventually } from "./support/processes.ts";
import { recordsOf, runKerf } from "./support/running.ts";

const SECRET = "hunter2";
/** One more than a page holds. */
const PODS = 501;
const RBAC = "rbac.authorization.k8s.io";

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster(undefined, { aws: false, controllerManager: false, scheduler: false, kubelets: false });
  await cluster.admin.create(nodePool());
});
afterAll(() => cluster?.stop());

const say = (name: string, component: string, message: string) =>
  cluster.admin.create({
    apiVersion: "v1",
    kind: "Event",
    metadata: { name, namespace: "default" },
    involvedObject: { kind: "NodePool", name: "default" },
    source: { component },
    reason: "DisruptionBlocked",
    lastTimestamp: timestamp(),
    message,
  });

test("an observer records Karpenter's Events as they come, and nobody else's", async () => {
  await say("before", "karpenter", "said before");
  const log = join(cluster.dir, "observer-log");
  const observer = await runKerf(cluster, "observe", log);
  const heard = async () =>
    (await recordsOf(log)).filter(({ type }) => type === "KarpenterEventObserved").map(({ data }) => data.message);
  await eventually("the list is recorded", async () => expect(await heard()).toEqual(["said before"]));
  await say("other", "kubelet", SECRET);
  await say("after", "karpenter", "said after");
  await eventually("the watch is recorded", async () => expect(await heard()).toEqual(["said before", "said after"]));
  await observer.stop();
});

test("a user who may only list some kinds gets a whole dump of those, without secrets", async () => {
  const { admin } = cluster;
  await admin.create(namespace("shop"));
  await admin.create(nodeClass("secretive", { userData: `#!/bin/sh\necho ${SECRET}` }));
  await Promise.all(
    Array.from({ length: PODS }, (_, index) => {
      const { metadata, spec, ...rest } = pod(`web-${index}`);
      const containers = spec.containers.map((each) => ({
        ...each,
        args: [SECRET],
        env: [{ name: "KEY", value: SECRET }],
      }));
      return admin.create({
        ...rest,
        metadata: { ...metadata, annotations: { note: SECRET } },
        spec: { ...spec, containers },
      });
    }),
  );
  const resources = ["nodes", "pods", "events", "namespaces", "nodepools", "nodeclaims", "ec2nodeclasses"];
  const metadata = { name: "reader" };
  await admin.create({
    apiVersion: `${RBAC}/v1`,
    kind: "ClusterRole",
    metadata,
    rules: [{ apiGroups: ["*"], resources, verbs: ["list"] }],
  });
  await admin.create({
    apiVersion: `${RBAC}/v1`,
    kind: "ClusterRoleBinding",
    metadata,
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: "reader" },
    subjects: [{ kind: "ServiceAccount", namespace: "shop", name: "reader" }],
  });
  await admin.create({ apiVersion: "v1", kind: "ServiceAccount", metadata: { ...metadata, namespace: "shop" } });
  const { status: grant } = await admin.request("POST", "/api/v1/namespaces/shop/serviceaccounts/reader/token", {
    spec: {},
  });
  const kubeconfig = writeKubeconfig(join(cluster.dir, "reader.json"), admin, { user: { token: grant.token } });

  const { status, stdout, stderr } = await kerf(["dump", "--kubeconfig", kubeconfig, "--context", "test"], cluster.env);
  expect(status, stderr).toBe(0);
  expect(stderr).toContain("the dump lacks poddisruptionbudgets, as you may not list them: no eviction looks blocked");
  expect(stdout).not.toContain(SECRET);
  expect(JSON.parse(stdout).items.filter(({ kind }) => kind === "Pod")).toHaveLength(PODS);

  const file = join(cluster.dir, "dump.json");
  writeFileSync(file, stdout);
  const explained = await kerf(["explain", "nodepool/default", file]);
  expect(explained.stdout, explained.stderr).toContain("DisruptionBlocked: said after");
});
