import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster, type Cluster } from "./support/cluster.ts";
import { writeKubeconfig } from "./support/control-plane.ts";
import { addHeldNodes, replacePod } from "./support/held-nodes.ts";
import { kerf, kerfJson } from "./support/kerf.ts";
import { namespace, nodeClass, nodePool, pod, timestamp } from "./support/manifests.ts";
import { eventually } from "./support/processes.ts";
import { recordsOf, runKerf } from "./support/running.ts";
import { tool } from "./support/tools.ts";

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

test("kubectl takes each kind of edit that savings prints, which is then listed no more", async () => {
  const { admin, dir, env } = cluster;
  await admin.request("DELETE", "/api/v1/namespaces/default/pods");
  const held = await addHeldNodes(admin);
  const [file, prices] = [join(dir, "held.json"), join(dir, "prices.json")];
  writeFileSync(prices, JSON.stringify({ "m6i.large": 0.1 }));
  async function savings() {
    writeFileSync(file, (await kerf(["dump"], env)).stdout);
    return kerfJson(["savings", file, "--prices", prices]);
  }

  const before = await savings();
  expect(before.fixes.map(({ title }) => title).sort()).toEqual([
    "End the pause on removing nodes in NodePool paused",
    "Keep the short-lived pods of CronJob default/tick from holding nodes",
    "Let NodePool idle repack nodes that are in use",
    "Let PodDisruptionBudget default/guarded allow one eviction at a time",
    "Raise the budget of zero in NodePool shut to 10%",
    "Shorten consolidateAfter in NodePool never to 1m",
    "Shorten kerf.dev/empty-after in NodePool lingering to 1m",
    "Take do-not-disrupt off Deployment default/web",
    "Take do-not-disrupt off Rollout default/custom",
    "Take do-not-disrupt off the nodes of NodePool protected",
  ]);
  const shell = { env: { PATH: dirname(tool("kubectl")), HOME: dir, KUBECONFIG: env.KUBECONFIG } };
  await promisify(execFile)("/bin/sh", ["-ec", before.fixes.map(({ edit }) => edit).join("\n")], shell);

  const stored = async (name) => admin.get(held[name]);
  const disruptionOf = async (name) => (await stored(name)).spec.disruption;
  const annotationsOf = async (name) => (await stored(name)).metadata.annotations;
  expect(await disruptionOf("idle")).toMatchObject({ consolidationPolicy: "WhenEmptyOrUnderutilized" });
  expect(await disruptionOf("never")).toMatchObject({ consolidateAfter: "1m" });
  expect((await disruptionOf("shut")).budgets).toEqual([
    { nodes: "10%", reasons: ["Empty"] },
    { nodes: "5", schedule: "0 9 * * 1", duration: "36h30m" },
  ]);
  expect(await annotationsOf("paused")).toEqual({ "kerf.dev/pause": "drift" });
  expect(await annotationsOf("lingering")).toEqual({ "kerf.dev/empty-after": "1m" });
  expect((await stored("guarded")).spec).toEqual({ selector: held.guarded.spec.selector, maxUnavailable: 1 });
  for (const name of ["protected", "custom"]) expect(await annotationsOf(name)).toEqual({ team: "shop" });
  expect((await stored("web")).spec.template.metadata.annotations).toEqual({ team: "shop" });
  const calm = { "kerf.dev/resets-clock": "false" };
  expect((await stored("tick")).spec.jobTemplate.spec.template.metadata.annotations).toEqual(calm);
  expect(await annotationsOf("ticking")).toEqual(calm);

  await replacePod(admin, held.webPod, (await stored("web")).spec.template);
  const after = await savings();
  expect(after.fixes).toEqual([]);
  expect(after.savingPerMonth).toBeGreaterThan(before.savingPerMonth);
});
