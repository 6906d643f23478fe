import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { SAMPLE_MS } from "../../projections/history.ts";
import { COST, MARK } from "../support/steering.ts";
import { startCluster } from "./support/cluster.ts";
import { kerf } from "./support/kerf.ts";
import { deployment, nodePool } from "./support/manifests.ts";
import { eventually } from "./support/processes.ts";
import { KERF_LEASE, runKerf } from "./support/running.ts";

const [ZONE, SHUNNED] = ["topology.kubernetes.io/zone", "kerf.dev/shunned"];

let cluster;
beforeAll(async () => void (cluster = await startCluster()));
afterAll(() => cluster?.stop());

const isReady = ({ status }) => status.conditions?.some(({ type, status }) => type === "Ready" && status === "True");
const nameOf = ({ metadata }) => metadata.name;
const costOf = ({ metadata }) => metadata.annotations?.[COST];
const isMarked = ({ metadata }) => metadata.annotations?.[MARK] !== undefined;
const allPods = async () =>
  (await cluster.admin.list("v1", "Pod")).filter(({ metadata }) => !metadata.deletionTimestamp);
const podsOf = async (app) => (await allPods()).filter(({ metadata }) => metadata.labels.app === app);
const shunned = async () =>
  (await cluster.admin.list("v1", "Node")).filter(({ spec }) => spec.taints?.some(({ key }) => key === SHUNNED));

const untilReady = (app, replicas, revision = undefined) =>
  eventually(`${app} has ${replicas} ready pods`, async () => {
    const states = (await podsOf(app)).map((pod) => [isReady(pod), pod.metadata.annotations?.revision]);
    expect(states).toEqual(Array.from({ length: replicas }, () => [true, revision]));
  });

/** Through the subresource that an autoscaler uses. */
function scale(app, replicas) {
  const path = `/apis/apps/v1/namespaces/default/deployments/${app}/scale`;
  return cluster.admin.request("PATCH", path, { spec: { replicas } }, "application/merge-patch+json");
}

/** An app's marked pods, lowest cost first, once there are so many and Kerf has stopped writing. */
const lineOf = (app, least) =>
  eventually(`${app} has ${least} marked pods`, async () => {
    const read = async () => (await podsOf(app)).filter(isMarked).sort((a, b) => costOf(a) - costOf(b));
    const before = await read();
    expect(before.length).toBeGreaterThanOrEqual(least);
    await setTimeout(1000);
    expect(await read()).toEqual(before);
    return before;
  });

/** Scales down, and gives the pods that the ReplicaSet took. */
async function takenBy(app, count) {
  const before = await podsOf(app);
  await scale(app, before.length - count);
  await untilReady(app, before.length - count);
  const left = (await podsOf(app)).map(nameOf);
  return before.filter((pod) => !left.includes(nameOf(pod)));
}

test("scale-downs take the marked pods first, through a deploy, and a lost log or a release leaves no mark", async () => {
  const { admin } = cluster;
  const disruption = { consolidationPolicy: "WhenEmpty", consolidateAfter: "1h" };
  const pool = await admin.create(nodePool("default", { disruption }));
  const zones = new Map();
  for (let count = 0; count < 3; count++) {
    const { name, node } = await cluster.addNode(pool, "m6i.xlarge");
    zones.set(name, node.metadata.labels[ZONE]);
  }
  const countsByZone = (pods) =>
    [...new Set(zones.values())].map((zone) => pods.filter(({ spec }) => zones.get(spec.nodeName) === zone).length);

  const rule = { maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: "DoNotSchedule" };
  const topologySpreadConstraints = [{ ...rule, labelSelector: { matchLabels: { app: "spread" } } }];
  await admin.create(deployment("spread", 12, { cpu: "300m", topologySpreadConstraints }));
  await untilReady("spread", 12);
  const plain = await admin.create(deployment("plain", 15, { cpu: "150m" }));
  await admin.create(deployment("owned", 3, { cpu: "10m", annotations: { [COST]: "-5" } }));
  await Promise.all([untilReady("plain", 15), untilReady("owned", 3)]);

  const first = await runKerf(cluster, "manage", join(cluster.dir, "log-1"));
  await first.readyAs("writer");
  // The last step leaves one node emptier than the others.
  for (const replicas of [14, 13, 11]) {
    expect([(await allPods()).filter(isMarked), await shunned()]).toEqual([[], []]);
    await setTimeout(SAMPLE_MS + 500 - (Date.now() % SAMPLE_MS));
    await scale("plain", replicas);
    await untilReady("plain", replicas);
  }

  // Left to itself, the ReplicaSet would take pods from more than one node.
  const marked = await lineOf("plain", 2);
  const steered = marked[0].spec.nodeName;
  expect((await shunned()).map(nameOf)).toEqual([steered]);
  const onSteered = (await podsOf("plain")).filter(({ spec }) => spec.nodeName === steered);
  expect((await takenBy("plain", onSteered.length)).map(nameOf)).toEqual(onSteered.map(nameOf));

  const turns = (await lineOf("spread", 4)).slice(0, 3);
  expect(countsByZone(turns)).toEqual([1, 1, 1]);
  expect((await takenBy("spread", 3)).map(nameOf).sort()).toEqual(turns.map(nameOf).sort());

  await admin.patch(plain, { spec: { template: { metadata: { annotations: { revision: "2" } } } } });
  await scale("plain", 6);
  await untilReady("plain", 6, "2");

  // The deploy may have made another node the emptiest.
  const [next] = await lineOf("spread", 1);
  expect((await takenBy("spread", 1)).map(nameOf)).toEqual([nameOf(next)]);
  expect(countsByZone(await podsOf("spread")).sort()).toEqual([2, 3, 3]);

  await lineOf("spread", 1);
  await first.stop("SIGKILL");
  await admin.delete(KERF_LEASE);
  const [leftOnPods, leftOnNodes] = [(await allPods()).filter(isMarked), await shunned()];
  expect([leftOnPods.length, leftOnNodes.length]).not.toContain(0);
  async function expectNoMark() {
    const pods = await allPods();
    expect([pods.filter(isMarked), await shunned()]).toEqual([[], []]);
    expect(pods.flatMap((pod) => costOf(pod) ?? [])).toEqual(["-5", "-5", "-5"]);
  }
  const second = await runKerf(cluster, "manage", join(cluster.dir, "log-2"));
  await eventually("A Kerf with no log takes the marks off", expectNoMark);
  await second.stop("SIGKILL");
  await admin.delete(KERF_LEASE);

  // Putting back what the first Kerf left saves waiting for another to learn that the pool moves.
  for (const pod of leftOnPods) await admin.patch(pod, { metadata: { annotations: pod.metadata.annotations } });
  for (const node of leftOnNodes) await admin.patch(node, { spec: { taints: node.spec.taints } });
  const { status, stdout } = await kerf(["release"], cluster.env);
  expect([status, stdout.includes(MARK), stdout.includes(SHUNNED)]).toEqual([0, true, true]);
  await expectNoMark();
});
