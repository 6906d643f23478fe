import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import kafkajs from "kafkajs";
import { afterAll, beforeAll, expect, onTestFailed, onTestFinished, test } from "vitest";
import { findLog, inspectTopic } from "../../log/open.ts";
import { note, readAll, testLog } from "../log/support.ts";
import { startCluster } from "./support/cluster.ts";
import { startBrokers, urlOfAll } from "./support/kafka.ts";
import { kerf, startKerf } from "./support/kerf.ts";
import { eventually } from "./support/processes.ts";
import { commandsIn, KERF_LEASE, recordsOf } from "./support/running.ts";
import { configOf, demandNode } from "./support/scenes.ts";

let cluster, brokers, url, manager;
beforeAll(async () => {
  cluster = await startCluster();
  brokers = await startBrokers(cluster.dir, 3);
  url = urlOfAll(brokers);
  await eventually("All three have joined", async () => (await inspectTopic(url, { cluster: "none" })).brokers === 3);
  const config = await configOf(cluster, { lifeboatAfter: "10s", lifeboatFolder: join(cluster.dir, "lifeboats") });
  manager = await startKerf(cluster, ["--mode", "manage", "--log", url, ...config]);
  await readyAs("Kerf writes to Kafka", ({ lifeboat }) => !lifeboat);
});
afterAll(async () => {
  await Promise.all(brokers?.map((broker) => broker.stop()) ?? []);
  await cluster?.stop();
});

async function readyAs(what, isSo) {
  const ask = async () => {
    const readiness = await (await fetch(`${manager.url}/readyz`)).json();
    return readiness.ready && readiness.role === "writer" && isSo(readiness) && readiness;
  };
  return eventually(what, ask, 150);
}

/** The leader of a topic, which is also given the only replica of another. */
async function leaderOf(topic) {
  const seeds = brokers.map((broker) => new URL(broker.url).host);
  const admin = new kafkajs.Kafka({ brokers: seeds, logLevel: kafkajs.logLevel.NOTHING }).admin();
  await admin.connect();
  const { leader } = await eventually(
    "It has one",
    async () => (await admin.fetchTopicMetadata({ topics: [topic] })).topics[0].partitions[0],
  );
  const replicaAssignment = [{ partition: 0, replicas: [leader] }];
  await admin.createTopics({ waitForLeaders: false, topics: [{ topic: "single", replicaAssignment }] });
  await admin.disconnect();
  return brokers[leader - 1];
}

test("of three brokers, the leader is killed under a stream of appends: none fails, none is lost or doubled", async () => {
  const options = { cluster: "stream", timeoutMs: 120_000, warn() {} };
  const writer = await (await testLog(url, options)).openWriter();
  expect(await inspectTopic(url, options)).toMatchObject({ replicas: 3, minInSyncReplicas: 2, warnings: [] });
  const leader = await leaderOf("kerf.log.stream");

  const acknowledged = [];
  for (let count = 0; count < 30; count++) {
    const append = writer.append([note(`${count}a`), note(`${count}b`)], count);
    const [records] = await Promise.all([append, count === 15 && leader.stop()]);
    acknowledged.push(...records);
  }
  // A reader whose first seed hangs goes on to the next.
  const silent = createServer((socket) => socket.on("error", () => {}));
  await once(silent.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void silent.close());
  const seeds = url.replace("//", `//127.0.0.1:${silent.address().port},`);
  expect(await readAll(await testLog(seeds, { cluster: "stream" }))).toEqual(acknowledged);
});

test("another topic that has lost its only replica keeps no log from being found", async () => {
  expect((await findLog(url, { cluster: "stream", warn() {} })).cluster).toBe("stream");
});

test("with every broker down a pod still gets a node; afterwards both logs replay, and the gap is recorded", async () => {
  onTestFailed(() => console.error(manager.output().slice(-6000)));
  await readyAs("Kerf writes to the two that are left", ({ lifeboat }) => !lifeboat);
  const before = await recordsOf(url);

  await Promise.all(brokers.map((broker) => broker.stop()));
  const demand = await demandNode(cluster, "afloat");
  await eventually("The pod runs", demand.isMet);
  const { lifeboat, problems } = await readyAs("Kerf is in the lifeboat", ({ lifeboat }) => Boolean(lifeboat));
  expect(problems).toEqual({ log: expect.stringContaining(url) });

  await Promise.all(brokers.map((broker) => broker.restart()));
  await readyAs("Kerf is back on Kafka", ({ lifeboat }) => !lifeboat);
  const home = await eventually("A keyframe follows the gap", async () => {
    const records = await recordsOf(url);
    const last = (wanted) => records.findLastIndex(({ type }) => type === wanted);
    return last("KeyframeEnded") > last("GapRecorded") && records;
  });
  const afloat = await recordsOf(lifeboat);
  const { seq, hash } = afloat.at(-1);
  expect(home.slice(0, before.length)).toEqual(before);
  expect(home.slice(before.length).filter(({ type }) => type === "GapRecorded")).toMatchObject([
    { data: { location: lifeboat, head: { seq, hash } } },
  ]);
  expect([commandsIn(home, "Provision").length, commandsIn(afloat, "Provision").length]).toEqual([0, 1]);
  expect([(await demand.claims()).length, demand.instances().length]).toEqual([1, 1]);
  expect((await cluster.admin.get(KERF_LEASE)).metadata.annotations ?? {}).toEqual({});
  const replays = await Promise.all([url, lifeboat].map((log) => kerf(["replay", log, "--cluster", home[0].cluster])));
  expect(replays).toMatchObject([{ status: 0 }, { status: 0 }]);
});
