import { Overtaken } from "../store.ts";
import type { Connection } from "./connection.ts";
import { codeOf } from "./errors.ts";
import { type Fetched, type KafkaBroker, READ_COMMITTED } from "./internals.ts";
import { LinkFailed } from "./link.ts";
import { checkOnePartition, partitionsIfAny } from "./topic.ts";

const LONG_POLL_MS = 500;

/** A topic's only partition, read straight from its leader: there is no consumer group to wait for. */
export class Partition {
  constructor(
    readonly connection: Connection,
    readonly topic: string,
  ) {}

  async exists(): Promise<boolean> {
    const partitions = await this.connection.persist(`read ${this.topic}`, (link) => partitionsIfAny(link, this.topic));
    if (partitions) checkOnePartition(this.topic, partitions.length);
    return partitions !== undefined;
  }

  offset(timestamp: number, isolationLevel: number): Promise<number> {
    return this.#ask(async (leader) => {
      const topics = [{ topic: this.topic, partitions: [{ partition: 0, timestamp }] }];
      const offset = (await leader.listOffsets({ isolationLevel, topics })).responses[0]?.partitions[0]?.offset;
      if (offset === undefined) throw new LinkFailed("the broker gave no offset");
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
        // A new leader's high watermark may lag the last one's.
        throw new LinkFailed(`the broker has nothing at offset ${offset}`);
      } catch (error) {
        if (codeOf(error) === "OFFSET_OUT_OF_RANGE") return undefined;
        throw error;
      }
    });
    if (!fetched) throw new Overtaken(this.topic);
    return fetched;
  }

  #ask<T>(request: (leader: KafkaBroker) => Promise<T>): Promise<T> {
    return this.connection.persist(`read ${this.topic}`, async (link) => request(await link.leader(this.topic)));
  }
}
