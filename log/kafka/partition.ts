import kafkajs, { type Cluster } from "kafkajs";
import { Overtaken } from "../store.ts";
import { type Connection, protocolErrorOf } from "./connection.ts";
import { asLeader, type Fetched, type Leader, READ_COMMITTED } from "./internals.ts";
import { checkOnePartition } from "./topic.ts";

const LONG_POLL_MS = 500;

/** A topic's only partition, read straight from its leader: there is no consumer group to wait for. */
export class Partition {
  readonly #cluster: Cluster;

  constructor(
    readonly connection: Connection,
    readonly topic: string,
  ) {
    this.#cluster = connection.cluster();
  }

  /** False if the topic does not exist, unless it is `expected`, and so only news that is still spreading. */
  async find(expected: boolean): Promise<boolean> {
    const what = `read ${this.topic}`;
    await this.connection.within(what, () => this.#cluster.connect());
    return this.connection.persist(what, async (isRetry) => {
      try {
        await this.#cluster.addTargetTopic(this.topic);
        if (isRetry) await this.#cluster.refreshMetadata();
      } catch (error) {
        if (!expected && protocolErrorOf(error)?.type === "UNKNOWN_TOPIC_OR_PARTITION") return false;
        throw error;
      }
      checkOnePartition(this.topic, this.#cluster.findTopicPartitionMetadata(this.topic).length);
      return true;
    });
  }

  offset(timestamp: number, isolationLevel: number): Promise<number> {
    return this.#ask(async (leader) => {
      const topics = [{ topic: this.topic, partitions: [{ partition: 0, timestamp }] }];
      const offset = (await leader.listOffsets({ isolationLevel, topics })).responses[0]?.partitions[0]?.offset;
      if (offset === undefined) throw new kafkajs.KafkaJSError("the broker gave no offset");
      return Number(offset);
    });
  }

  /** The batch that holds the offset, and as many more as fit. Only with `mayWait` can that be none. */
  async fetch(offset: number, maxBytes: number, mayWait: boolean): Promise<Fetched> {
    const fetched = await this.#ask(async (leader) => {
      const topics = [{ topic: this.topic, partitions: [{ partition: 0, fetchOffset: `${offset}`, maxBytes }] }];
      try {
        const answer = await leader.fetch({ isolationLevel: READ_COMMITTED, maxWaitTime: LONG_POLL_MS, topics });
        const partition = answer.responses[0]?.partitions[0];
        if (partition && (mayWait || Number(partition.messages.at(-1)?.offset) >= offset)) return partition;
        throw new kafkajs.KafkaJSError(`the broker has nothing at offset ${offset}`);
      } catch (error) {
        if (protocolErrorOf(error)?.type === "OFFSET_OUT_OF_RANGE") return undefined;
        throw error;
      }
    });
    if (!fetched) throw new Overtaken(this.topic);
    return fetched;
  }

  #ask<T>(request: (leader: Leader) => Promise<T>): Promise<T> {
    return this.connection.persist(`read ${this.topic}`, async (isRetry) => {
      if (isRetry) await this.#cluster.refreshMetadata();
      const [nodeId = "-1"] = Object.keys(this.#cluster.findLeaderForPartitions(this.topic, [0]));
      return request(asLeader(await this.#cluster.findBroker({ nodeId })));
    });
  }
}
