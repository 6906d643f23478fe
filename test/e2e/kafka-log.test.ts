import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import kafkajs from "kafkajs";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { encode, lineOf } from "../../log/codec.ts";
import { Fenced, LogDamaged } from "../../log/log.ts";
import { findLog } from "../../log/open.ts";
import { logContract } from "../log/contract.ts";
import { keyframe, note, notes, range, readAll, seqsFrom, testLog } from "../log/support.ts";
import { type KafkaBroker, startKafka } from "./support/kafka.ts";
import { eventually } from "./support/processes.ts";

const dir = mkdtempSync(join(tmpdir(), "kerf-kafka-"));
let broker: KafkaBroker;
let client: kafkajs.Kafka;
let admin: kafkajs.Admin;

beforeAll(async () => {
  broker = await startKafka(dir);
  client = new kafkajs.Kafka({ brokers: [new URL(broker.url).host], logLevel: kafkajs.logLevel.NOTHING });
  await (admin = client.admin()).connect();
});

afterAll(async () => {
  await admin?.disconnect();
  await broker?.stop();
  rmSync(dir, { recursive: true, force: true });
});

const open = (cluster: string, options = {}) => testLog(broker.url, { cluster, timeoutMs: 60_000, ...options });

async function producerOf(transactionalId?: string) {
  const producer = client.producer({ transactionalId, createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  onTestFinished(() => producer.disconnect());
  return producer;
}

async function createTopic(cluster: string, config: Record<string, string>, numPartitions = 1) {
  const configEntries = Object.entries(config).map(([name, value]) => ({ name, value }));
  const topic = `kerf.log.${cluster}`;
  await admin.createTopics({ waitForLeaders: false, topics: [{ topic, numPartitions, configEntries }] });
  await eventually("the topic exists", async () => (await admin.listTopics()).includes(topic));
}

describe("the contract", () => {
  let count = 0;
  logContract(() => {
    const cluster = `contract-${++count}`;
    return () => open(cluster);
  });
});

test("the broker fences another process's writer, but an observer fences no manager", async () => {
  const log = await open("fence");
  const deposed = await log.openWriter();
  await (await (await open("fence", { observer: true })).openWriter()).append(notes(5), 1);
  await deposed.append(notes(1), 1);
  const successor = await (await open("fence")).openWriter();
  await expect(deposed.append(notes(1), 2)).rejects.toThrow(Fenced);
  await successor.append(notes(1), 3);
  expect((await readAll(log)).map(({ epoch }) => epoch)).toEqual([1, 2]);

  const find = (options: object) => findLog(broker.url, { warn() {}, ...options });
  expect(await seqsFrom(await find({ cluster: "fence" }))).toEqual([1, 2]);
  expect(await seqsFrom(await find({ cluster: "fence", observer: true }))).toEqual(range(1, 5));
  await open("second").then((other) => other.openWriter());
  await expect(find({})).rejects.toThrow(/several clusters.*fence, second/);
});

test("what a dead writer left uncommitted is never read", async () => {
  const [log, topic] = [await open("abort"), "kerf.log.abort"];
  let writer = await log.openWriter();
  for (const round of [1, 2]) {
    const [last] = await writer.append(notes(1), round);
    const { bytes } = encode(note("uncommitted"), { ...last, seq: round + 1, prev: last.hash });
    const transaction = await (await producerOf(topic)).transaction();
    await transaction.send({ topic, messages: [{ value: bytes }, { value: bytes }] });
    expect(await seqsFrom(log)).toEqual(range(1, round));
    writer = await log.openWriter();
    expect(writer.head.seq).toBe(round);
    expect(await seqsFrom(log)).toEqual(range(1, round));
  }
  await writer.append(notes(1), 3);
  for (const afterSeq of [0, 1, 2, 3]) expect(await seqsFrom(log, { afterSeq })).toEqual(range(afterSeq + 1, 3));
});

test("reading creates no topic; writing creates one that any consumer can read", async () => {
  const [warn, topic] = [vi.fn(), "kerf.log.plain"];
  const log = await open("plain", { warn });
  expect(await readAll(log)).toEqual([]);
  await expect(findLog(broker.url, { cluster: "plain", warn })).rejects.toThrow("no log");
  expect(await admin.listTopics()).not.toContain(topic);

  const records = await (await log.openWriter()).append(notes(2), 1);
  expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining("two in-sync replicas"));
  const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name: topic }];
  const [{ configEntries }] = (await admin.describeConfigs({ includeSynonyms: false, resources })).resources;
  expect(configEntries.find(({ configName }) => configName === "retention.ms").configValue).toBe(`${35 * 86_400_000}`);

  const consumer = client.consumer({ groupId: "other-program", maxWaitTimeInMs: 100 });
  onTestFinished(() => consumer.disconnect());
  const values: string[] = [];
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => void values.push(`${message.value}`) });
  await eventually("both records are consumed", () => values.length >= 2);
  expect(values).toEqual(records.map(lineOf));
});

test.each([
  ["wide", {}, 2, "has 2 partitions"],
  ["compact", { "cleanup.policy": "compact" }, 1, "cleanup.policy=compact"],
  ["zstd", { "compression.type": "zstd" }, 1, "compression.type=zstd"],
])("refuses a %s topic", async (cluster, config, partitions, message) => {
  await createTopic(cluster, config, partitions);
  await expect((await open(cluster)).openWriter()).rejects.toThrow(message);
});

test("keeps to a topic's own message limit, and survives retention cutting a split record", async () => {
  await createTopic("small", { "max.message.bytes": "2000" });
  const log = await open("small");
  const events = [note("x".repeat(9000)), ...keyframe(1, 2, ["y".repeat(5000)]), ...notes(30)];
  const records = await (await log.openWriter()).append(events, 1);
  expect(await readAll(log)).toEqual(records);
  await admin.deleteTopicRecords({ topic: "kerf.log.small", partitions: [{ partition: 0, offset: "2" }] });
  expect(await readAll(log)).toEqual(records.slice(1));
});

test("a foreign message is damage, which reads from a later keyframe never meet", async () => {
  const log = await open("foreign");
  const writer = await log.openWriter();
  await writer.append(notes(2), 1);
  await readAll(log);
  await (await producerOf()).send({ topic: "kerf.log.foreign", messages: [{ value: "hello" }] });
  await writer.append(keyframe(2), 2);
  await expect(readAll(log)).rejects.toThrow(LogDamaged);
  await expect(readAll(log)).rejects.toThrow("kerf.log.foreign offset 3 (seq 3)");
  expect(await seqsFrom(log, { keyframeAtMs: Infinity })).toEqual([3, 4, 5]);
});

test("a standby that has read along takes over where a new process would, and notices a topic made anew", async () => {
  const [standby, topic] = [await open("warm"), "kerf.log.warm"];
  const writer = await (await open("warm")).openWriter();
  await writer.append([...notes(3), ...keyframe(3), ...notes(2)], 1);
  expect(await seqsFrom(standby, { keyframeAtMs: Infinity })).toEqual(range(4, 8));
  await writer.append(notes(2), 2);
  expect(await seqsFrom(standby, { afterSeq: 8 })).toEqual([9, 10]);
  expect(await seqsFrom(standby, { afterSeq: 10 })).toEqual([]);
  await writer.append([...keyframe(10), ...notes(1)], 3);

  const warm = await standby.openWriter();
  const cold = await (await open("warm")).openWriter();
  expect([warm.head, warm.growth, warm.epoch]).toEqual([cold.head, cold.growth, cold.epoch]);
  expect(warm.head).toEqual(writer.head);
  await warm.close();

  await admin.deleteTopics({ topics: [topic] });
  await eventually("the topic is gone", async () => !(await admin.listTopics()).includes(topic));
  const anew = await (await open("warm")).openWriter();
  await anew.append(notes(40, "other"), 4);
  expect((await standby.openWriter()).head).toEqual(anew.head);
});

test("every operation fails by name while the broker hangs or is down, and a new writer recovers", async () => {
  const log = await open("outage", { timeoutMs: 3000 });
  const writer = await eventually("a writer appends", async () => {
    const opened = await log.openWriter();
    if (opened.head.seq === 0) await opened.append(notes(1), 1);
    return opened;
  });
  const rival = await open("outage", { timeoutMs: 3000 });
  const allFail = (...more: Promise<unknown>[]) => {
    const attempts = [...more, readAll(log), rival.openWriter(), findLog(broker.url, { warn() {}, timeoutMs: 3000 })];
    return Promise.all(attempts.map((attempt) => expect(attempt).rejects.toThrow(broker.url)));
  };
  broker.freeze();
  await allFail(writer.append(notes(1), 2), readAll(log, { follow: true }));
  await admin.disconnect();
  await broker.stop();
  await allFail();

  await broker.restart();
  const patient = await open("outage");
  await (await eventually("a writer opens", () => patient.openWriter())).append(notes(1), 3);
  expect((await readAll(patient)).map(({ atMs }) => atMs)).toEqual([1, 3]);
});
