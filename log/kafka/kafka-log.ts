import { setTimeout as sleep } from "node:timers/promises";
import kafkajs, { type Producer } from "kafkajs";
import type { View } from "../store.ts";
import { StoredLog } from "../stored-log.ts";
import { readTail, type Tail } from "../tail.ts";
import type { Entry, Sink } from "../writer.ts";
import { topicOf, urlOf } from "./address.ts";
import { Connection, type ConnectionOptions } from "./connection.ts";
import { batchesOf } from "./messages.ts";
import { Partition } from "./partition.ts";
import { TopicView } from "./topic-view.ts";
import { ensureTopic } from "./topic.ts";

const ALL_REPLICAS = -1;
const POLL_MS = 500;

export interface KafkaOptions extends ConnectionOptions {
  cluster: string;
  observer?: boolean | undefined;
  retentionDays: number;
}

export async function listTopics(brokers: readonly string[], options: ConnectionOptions): Promise<string[]> {
  const connection = new Connection(brokers, options);
  const admin = connection.client.admin();
  try {
    await connection.within("list topics", () => admin.connect());
    return await connection.persist("list topics", () => admin.listTopics());
  } finally {
    connection.close();
  }
}

/** A log in a topic of one partition. Each reader and writer has its own connection, so none outlives a failure. */
export class KafkaLog extends StoredLog {
  readonly #topic: string;
  /** Of readers, and of a writer that is still opening. */
  readonly #interruptible = new Set<Connection>();
  readonly #warned = new Set<string>();

  constructor(
    private readonly brokers: readonly string[],
    private readonly options: KafkaOptions,
  ) {
    super(options.cluster, urlOf(brokers));
    this.#topic = topicOf(options.cluster, options.observer);
  }

  async view(signal?: AbortSignal): Promise<View | undefined> {
    const partition = new Partition(this.#connect(signal), this.#topic);
    if (await partition.find(false)) return TopicView.of(partition);
    partition.connection.close();
    return undefined;
  }

  pause(signal?: AbortSignal): Promise<void> {
    return sleep(POLL_MS, undefined, { signal });
  }

  override close(): Promise<void> {
    for (const connection of this.#interruptible) connection.close();
    return super.close();
  }

  protected async takeOver(): Promise<{ tail: Tail; sink: Sink }> {
    const [setup, writing] = [this.#connect(), this.#connect()];
    try {
      const maxBatchBytes = await this.#ensureTopic(setup);
      const producer = await this.#fence(writing);
      const partition = new Partition(setup, this.#topic);
      await partition.find(true);
      const view = await TopicView.of(partition);
      if (!view.isSettled)
        throw new Error(`Another producer has a transaction open on ${this.#topic} at ${this.location}`);
      const tail = await readTail(view, this.cluster);
      this.#interruptible.delete(writing);
      const commit = (entries: Entry[]) => this.#commit(writing, producer, entries, maxBatchBytes);
      return { tail, sink: { commit, close: () => Promise.resolve(writing.close()) } };
    } catch (error) {
      writing.close();
      throw error;
    } finally {
      setup.close();
    }
  }

  #connect(signal?: AbortSignal): Connection {
    const connection = new Connection(this.brokers, this.options);
    const close = () => connection.close();
    this.#interruptible.add(connection);
    signal?.addEventListener("abort", close);
    connection.closed.addEventListener("abort", () => {
      this.#interruptible.delete(connection);
      signal?.removeEventListener("abort", close);
    });
    return connection;
  }

  async #ensureTopic(connection: Connection): Promise<number> {
    const warn = (message: string) => {
      if (!this.#warned.has(message)) this.options.warn(message);
      this.#warned.add(message);
    };
    const what = `open ${this.#topic}`;
    const admin = connection.client.admin();
    await connection.within(what, () => admin.connect());
    return connection.persist(what, () => ensureTopic(admin, this.#topic, { ...this.options, warn }));
  }

  async #fence(connection: Connection): Promise<Producer> {
    const producer = connection.client.producer({
      transactionalId: this.#topic,
      maxInFlightRequests: 1,
      allowAutoTopicCreation: false,
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
    });
    const what = `take over ${this.#topic}`;
    await connection.within(what, () => producer.connect());
    // kafkajs claims the transactional ID only with its first transaction.
    await connection.persist(what, async () => (await producer.transaction()).abort());
    return producer;
  }

  /** Messages carry the time of sending, not the record's, or retention would drop an import of old dumps at once. */
  async #commit(connection: Connection, producer: Producer, entries: Entry[], maxBatchBytes: number): Promise<void> {
    const what = `append to ${this.#topic}`;
    const lines = entries.map(({ bytes }) => bytes);
    const transaction = await connection.within(what, () => producer.transaction());
    for (const messages of batchesOf(lines, maxBatchBytes))
      await connection.within(what, () => transaction.send({ topic: this.#topic, acks: ALL_REPLICAS, messages }));
    await connection.within(what, () => transaction.commit());
  }
}
