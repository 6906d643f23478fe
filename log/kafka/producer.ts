import type { Message } from "kafkajs";
import type { Connection } from "./connection.ts";
import type { ProducerIdentity } from "./internals.ts";

const ALL_REPLICAS = -1;
const REPLICATION_TIMEOUT_MS = 30_000;
/** A dead writer's open transaction hides later records for this long, unless a successor aborts it. */
const TRANSACTION_TIMEOUT_MS = 60_000;
/** Sequence numbers wrap, as 32-bit integers that are never negative. */
export const sequenceAfter = (sequence: number, messages: number): number => (sequence + messages) % 2 ** 31;

/**
 * Transactions on one partition. Each of their three requests is safe to repeat, so a commit outlasts a new leader or
 * coordinator. kafkajs's own producer never repeats the last, and looks the coordinator up twice for each transaction.
 */
export class Producer {
  #sequence = 0;

  private constructor(
    private readonly connection: Connection,
    private readonly topic: string,
    private readonly identity: ProducerIdentity,
  ) {}

  /** Takes over the transactional ID: the broker aborts the last writer's open transaction, and refuses its next. */
  static async fence(connection: Connection, topic: string): Promise<Producer> {
    const request = { transactionalId: topic, transactionTimeout: TRANSACTION_TIMEOUT_MS };
    const { producerId, producerEpoch } = await connection.persist(`take over ${topic}`, async (link) =>
      (await link.coordinator(topic)).initProducerId(request),
    );
    return new Producer(connection, topic, { transactionalId: topic, producerId, producerEpoch });
  }

  /** Messages carry the time of sending, not the record's, or retention would drop an import of old dumps at once. */
  async commit(batches: readonly Message[][]): Promise<void> {
    const { connection, topic, identity } = this;
    const what = `append to ${topic}`;
    await connection.persist(what, async (link) =>
      (await link.coordinator(topic)).addPartitionsToTxn({ ...identity, topics: [{ topic, partitions: [0] }] }),
    );
    for (const messages of batches) {
      const topicData = [{ topic, partitions: [{ partition: 0, firstSequence: this.#sequence, messages }] }];
      const request = { ...identity, acks: ALL_REPLICAS, timeout: REPLICATION_TIMEOUT_MS, topicData };
      await connection.persist(what, async (link) => (await link.leader(topic)).produce(request));
      this.#sequence = sequenceAfter(this.#sequence, messages.length);
    }
    await connection.persist(what, async (link) =>
      (await link.coordinator(topic)).endTxn({ ...identity, transactionResult: true }),
    );
  }
}
