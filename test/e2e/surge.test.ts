import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster } from "./support/cluster.ts";
import { kerf } from "./support/kerf.ts";
import { deployment, nodePool, pdb, START_SECONDS } from "./support/manifests.ts";
import { eventually } from "./support/processes.ts";
import { KERF_LEASE, runKerf } from "./support/running.ts";

const [MARK, HASH] = ["kerf.dev/surged", "pod-template-hash"];
const APPS = ["scaled", "deployed", "opted-in", "guarded"];

let cluster;
beforeAll(async () => void (cluster = await startCluster()));
afterAll(() => cluster?.stop());

const isLive = ({ metadata }) => !metadata.deletionTimestamp;
const isReady = ({ status }) => status.conditions?.some(({ type, status }) => type === "Ready" && status === "True");
const pods = async () => (await cluster.admin.list("v1", "Pod")).filter(isLive);

/** Its pods start only when the test says so. */
const lone = (name, annotations = {}) =>
  deployment(name, 1, { annotations: { [START_SECONDS]: "3600", ...annotations } });

async function startPods() {
  for (const pod of (await pods()).filter(({ metadata }) => metadata.annotations[START_SECONDS] !== "0"))
    await cluster.admin.patch(pod, { metadata: { annotations: { [START_SECONDS]: "0" } } });
}

function stateOf(pod) {
  const { labels, annotations, ownerReferences } = pod.metadata;
  if (annotations[MARK] && !labels[HASH] && !ownerReferences) return "surged";
  if (annotations[MARK] || !labels[HASH] || !ownerReferences) return "half-way";
  return isReady(pod) ? "ready" : "starting";
}

/** Waits until each app's pods are in these states. `meanwhile` runs before each look. */
const untilPodsAre = (what, wanted, meanwhile = async () => {}) =>
  eventually(what, async () => {
    await meanwhile();
    const all = await pods();
    const statesOf = (app) => all.filter(({ metadata }) => metadata.labels.app === app).map(stateOf);
    expect(APPS.map((app) => statesOf(app).sort().join(" "))).toEqual(wanted);
  });

/** Follows every change to a pod. What it gives names the apps that have lost their last ready one. */
function watchOutages() {
  const [ready, down] = [new Map(), new Set()];
  let failure;
  void (async () => {
    for await (const { type, object } of cluster.admin.watch("v1", "Pod")) {
      const { uid, labels } = object.metadata;
      if (type !== "DELETED" && isLive(object) && isReady(object)) ready.set(uid, labels.app);
      else if (ready.delete(uid) && ![...ready.values()].includes(labels.app)) down.add(labels.app);
    }
  })().catch((error) => (failure = error));
  return () => ({ down: [...down], ready: ready.size, failure });
}

test("lone replicas move with no outage, through a release, lost logs, an autoscaler and a deploy", async () => {
  const { admin } = cluster;
  let logs = 0;
  /** Each has a log of its own, and so knows only what the cluster shows. */
  const freshKerf = () => runKerf(cluster, "manage", join(cluster.dir, `log-${++logs}`));
  async function crash(manager) {
    await manager.stop("SIGKILL");
    await admin.delete(KERF_LEASE);
  }

  const pool = await admin.create(nodePool("default", { disruption: { consolidateAfter: "Never" } }));
  const old = await cluster.addNode(pool, "m6i.xlarge");
  const [scaled, deployed, guard] = [lone("scaled"), lone("deployed"), pdb("guarded", { minAvailable: 1 })];
  const optedIn = [lone("opted-in", { "kerf.dev/surge": "always" }), pdb("opted-in", { maxUnavailable: 0 })];
  for (const object of [scaled, deployed, lone("guarded"), guard, ...optedIn]) await admin.create(object);
  const SOUND = ["ready", "ready", "ready", "ready"];
  const SURGED = ["starting surged", "starting surged", "starting surged", "ready"];
  await untilPodsAre("The pods run", SOUND, startPods);
  const uids = async () => (await pods()).map(({ metadata }) => metadata.uid).sort();
  const originals = await uids();
  const outages = watchOutages();
  await cluster.addNode(pool, "m6i.xlarge");

  // A surge that no drain is left to finish.
  const stray = (await pods()).find(({ metadata }) => metadata.labels.app === "scaled");
  const annotations = { [MARK]: stray.metadata.ownerReferences[0].name };
  await admin.patch(stray, { metadata: { labels: { [HASH]: null }, annotations } });
  await untilPodsAre("Its ReplicaSet starts a successor", ["starting surged", ...SOUND.slice(1)]);
  const first = await freshKerf();
  await untilPodsAre("Kerf gives the pod back", SOUND);

  await admin.delete(old.node);
  await untilPodsAre("All but the guarded pod are surged", SURGED);
  await crash(first);
  expect(await kerf(["release"], cluster.env)).toMatchObject({ status: 0, stdout: expect.stringContaining(MARK) });
  await untilPodsAre("The release has given them back", SOUND);
  expect(await uids()).toEqual(originals);

  const second = await freshKerf();
  await untilPodsAre("They are surged again", SURGED);
  const scale = (replicas) =>
    admin.request(
      "PATCH",
      "/apis/apps/v1/namespaces/default/deployments/scaled/scale",
      { spec: { replicas } },
      "application/merge-patch+json",
    );
  await scale(3);
  await admin.patch(deployed, { spec: { template: { metadata: { annotations: { revision: "2" } } } } });
  await untilPodsAre("The controllers count without the surged pods", [
    "starting starting starting surged",
    "starting starting surged",
    ...SURGED.slice(2),
  ]);
  await crash(second);
  await scale(2);

  await freshKerf();
  const MOVED = ["ready ready", "ready", "ready", "ready"];
  await untilPodsAre("The surges end", MOVED, startPods);
  const left = (await pods()).filter(({ metadata }) => originals.includes(metadata.uid));
  expect(left.map(({ metadata }) => metadata.labels.app)).toEqual(["guarded"]);

  await admin.delete(guard);
  await eventually("The Node is gone", async () => (await startPods(), !(await admin.find(old.node))));
  await untilPodsAre("No pod is orphaned, doubled or marked", MOVED);
  expect((await pods()).find(({ metadata }) => metadata.labels.app === "deployed").metadata.annotations.revision).toBe(
    "2",
  );
  expect(outages()).toEqual({ down: [], ready: 5, failure: undefined });
});
