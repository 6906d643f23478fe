import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster } from "./support/cluster.ts";
import { startKafka } from "./support/kafka.ts";
import { kerf } from "./support/kerf.ts";
import { pod } from "./support/manifests.ts";
import { eventually } from "./support/processes.ts";
import {
  commandsIn,
  DISRUPTED,
  holdLookUps,
  isTerminated,
  KERF_LEASE,
  recordsOf,
  runKerf,
  shrinkingPool,
  taintsOf,
} from "./support/running.ts";
import { demandNode, holdCalls } from "./support/scenes.ts";

let cluster, broker;
beforeAll(async () => {
  cluster = await startCluster();
  broker = await startKafka(cluster.dir);
});
afterAll(async () => {
  await broker?.stop();
  await cluster?.stop();
});

test("a writer that is deposed in the middle of a termination can neither finish it nor append", async () => {
  const { admin } = cluster;
  const pool = await admin.create(shrinkingPool("default", "0s"));
  const { name, node, instance } = await cluster.addNode(pool);
  const holder = async () => (await admin.get(KERF_LEASE)).spec.holderIdentity;
  const lookUp = holdLookUps(cluster, instance);
  const first = await runKerf(cluster, "manage", broker.url);
  await lookUp.reached();
  first.child.kill("SIGSTOP");
  cluster.cloud.beforeCall = () => undefined;
  const firstHolder = await holder();

  // The pause keeps the second writer from terminating. The node stays tainted, so the first's fresh read passes.
  await admin.patch(pool, { metadata: { annotations: { "kerf.dev/pause": "all" } } });
  const second = await runKerf(cluster, "manage", broker.url);
  await second.readyAs("standby");
  await second.readyAs("writer");
  const secondHolder = await holder();
  expect(secondHolder).not.toBe(firstHolder);

  lookUp.release();
  first.child.kill("SIGCONT");
  await first.readyAs("standby");
  await admin.patch(node, { metadata: { labels: { news: "for-both" } } });
  await eventually("The second records the news", async () =>
    (await recordsOf(broker.url)).some(({ data }) => data.labels?.news === "for-both"),
  );

  expect(await taintsOf(cluster, name)).toContain(DISRUPTED);
  expect(isTerminated(cluster, instance.id)).toBe(false);
  expect(await holder()).toBe(secondHolder);
  const records = await recordsOf(broker.url);
  const [, takeOver, ...later] = records.filter(({ type }) => type === "WriterStarted");
  expect(later).toEqual([]);
  expect(commandsIn(records, "TerminateInstance").map(({ seq }) => seq < takeOver.seq)).toEqual([true]);
  expect(records.filter(({ seq, epoch }) => seq > takeOver.seq && epoch !== takeOver.epoch)).toEqual([]);

  // Once it holds the Lease again, the first finishes the removal that both have folded.
  expect(await second.stop()).toBe(0);
  await admin.patch(pool, { metadata: { annotations: { "kerf.dev/pause": "provisioning" } } });
  await eventually("The Node is gone", async () => !(await admin.find(node)));
  expect(instance.state).toBe("terminated");
  expect(await kerf(["replay", broker.url])).toMatchObject({ status: 0 });
});

test("with the leader killed mid-drain and mid-launch, the standby finishes both", async () => {
  const { admin } = cluster;
  const { name, node, instance } = await cluster.addNode(await admin.create(shrinkingPool("drained", "Never")));
  const guarded = await admin.create(
    pod("guarded", { nodeName: name, annotations: { "karpenter.sh/do-not-disrupt": "true" } }),
  );
  const loose = await admin.create(pod("loose", { nodeName: name }));
  const leader = await runKerf(cluster, "manage", broker.url);
  await leader.readyAs("writer");
  const standby = await runKerf(cluster, "manage", broker.url);
  await standby.readyAs("standby");

  const fleets = holdCalls(cluster, "CreateFleet");
  await admin.delete(node);
  const demand = await demandNode(cluster, "launched");
  await fleets.reached();
  await eventually("The drain is half done", async () => !(await admin.find(loose)));
  const killedAtMs = Date.now();
  await leader.stop("SIGKILL");
  await admin.patch(guarded, { metadata: { annotations: { "karpenter.sh/do-not-disrupt": null } } });
  await eventually("The standby sends the launch again", () => fleets.inputs.length > 1);
  fleets.release();
  await eventually("Both are finished", async () => !(await admin.find(node)) && (await demand.isMet()));
  const tookMs = Date.now() - killedAtMs;

  expect(fleets.inputs.at(-1)).toEqual(fleets.inputs[0]);
  expect([instance.state, (await demand.claims()).length, demand.instances().length]).toEqual(["terminated", 1, 1]);
  // The standby began neither anew: it carried on what it had folded.
  const records = await recordsOf(broker.url);
  const takeOver = records.findLast(({ type }) => type === "WriterStarted");
  const since = records.filter(({ seq }) => seq > takeOver.seq);
  expect(["Disrupt", "Provision", "AdoptClaim"].flatMap((type) => commandsIn(since, type))).toEqual([]);
  console.info(`Took over ${takeOver.atMs - killedAtMs} ms after the kill, and finished both after ${tookMs} ms`);
});
