import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster } from "./support/cluster.ts";
import { startKafka } from "./support/kafka.ts";
import { kerf } from "./support/kerf.ts";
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

let cluster, broker;
beforeAll(async () => {
  cluster = await startCluster(undefined, { controllerManager: false, scheduler: false });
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
