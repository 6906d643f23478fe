/** A board is a compacted topic of one partition, which keeps the latest text under each key. */
import kafkajs, { type Admin, type Message, type Producer } from "kafkajs";
import { Connection, type ConnectionOptions } from "../kafka/connection.ts";
import { EARLIEST, LATEST, READ_COMMITTED } from "../kafka/internals.ts";
import { Partition } from "../kafka/partition.ts";

const ALL_REPLICAS = -1;
const FETCH_BYTES = 2 << 20;
const BATCH_BYTES = 256 << 10;

async function ensureBoard(admin: Admin, topic: string): Promise<void> {
  if ((await admin.listTopics()).includes(topic)) return;
  const replicationFactor = Math.min(3, (await admin.describeCluster()).brokers.length);
  const config = {
    "cleanup.policy": "compact",
    "compression.type": "producer",
    "min.insync.replicas": `${Math.min(2, replicationFactor)}`,
    // Only closed segments are compacted, so small ones keep short what a starting reader must get through.
    "segment.bytes": `${8 << 20}`,
    "min.cleanable.dirty.ratio": "0.1",
  };
  const configEntries = Object.entries(config).map(([name, value]) => ({ name, value }));
  await admin.createTopics({
    waitForLeaders: false,
    topics: [{ topic, numPartitions: 1, replicationFactor, configEntries }],
  });
}

/** Any failure closes a connection, and the next call makes another. */
abstract class BoardClient {
  #connection?: Connection;
  #isClosed = false;

  constructor(
    private readonly brokers: readonly string[],
    protected readonly topic: string,
    private readonly options: ConnectionOptions,
  ) {}

  close(): void {
    this.#isClosed = true;
    this.#connection?.close();
  }

  protected connection(): Connection {
    if (this.#isClosed) throw new Error(`${this.topic} is closed`);
    if (this.#connection?.closed.aborted === false) return this.#connection;
    return (this.#connection = new Connection(this.brokers, this.options));
  }
}

export class BoardWriter extends BoardClient {
  #producing?: { connection: Connection; producer: Producer };
  #last: Promise<unknown> = Promise.resolve();
  #next?: { messages: Message[]; bytes: number; sent: Promise<void> };

  /** Texts that are posted while others are on their way go together, in order. */
  post(key: string, value: string): Promise<void> {
    if (!this.#next || this.#next.bytes + value.length > BATCH_BYTES) {
      const messages: Message[] = [];
      const sent = this.#last.then(() => {
        if (this.#next?.messages === messages) this.#next = undefined;
        return this.#send(messages);
      });
      this.#last = sent.catch(() => undefined);
      this.#next = { messages, bytes: 0, sent };
    }
    this.#next.messages.push({ partition: 0, key, value });
    this.#next.bytes += value.length;
    return this.#next.sent;
  }

  async #send(messages: Message[]): Promise<void> {
    const { topic } = this;
    const connection = this.connection();
    if (this.#producing?.connection !== connection) {
      const admin = connection.client.admin();
      const producer = connection.client.producer({
        allowAutoTopicCreation: false,
        createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
      });
      await connection.within(`open ${topic}`, () => admin.connect());
      await connection.persist(`open ${topic}`, () => ensureBoard(admin, topic));
      await connection.within(`open ${topic}`, () => admin.disconnect().then(() => producer.connect()));
      this.#producing = { connection, producer };
    }
    const { producer } = this.#producing;
    await connection.persist(`write to ${topic}`, () => producer.send({ topic, acks: ALL_REPLICAS, messages }));
  }
}

export class BoardReader extends BoardClient {
  #partition?: Partition;
  #next?: number;

  /** What has been posted since the last call. After a failure that is everything, as the topic may be a new one. */
  async read(): Promise<Map<string, string>> {
    const connection = this.connection();
    if (this.#partition?.connection !== connection)
      [this.#partition, this.#next] = [new Partition(connection, this.topic), undefined];
    try {
      return await this.#readFrom(this.#partition);
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  async #readFrom(partition: Partition): Promise<Map<string, string>> {
    if (this.#next === undefined && !(await partition.find(false))) return new Map();
    const end = await partition.offset(LATEST, READ_COMMITTED);
    let next =
      this.#next !== undefined && this.#next <= end ? this.#next : await partition.offset(EARLIEST, READ_COMMITTED);
    const latest = new Map<string, Buffer>();
    while (next < end) {
      const { messages } = await partition.fetch(next, FETCH_BYTES, true);
      const fresh = new Map<string, Buffer>();
      for (const { offset, key, value } of messages)
        if (key && value && Number(offset) >= next) fresh.set(key.toString(), value);
      // A copy, or each would keep its whole fetch in memory.
      for (const [key, value] of fresh) latest.set(key, Buffer.from(value));
      next = Math.max(next + 1, Number(messages.at(-1)?.offset ?? -1) + 1);
    }
    this.#next = next;
    return new Map(Array.from(latest, ([key, value]) => [key, value.toString()]));
  }
}
