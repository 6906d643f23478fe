import { createRequire } from "node:module";
import type { Broker, Cluster, KafkaConfig, Logger } from "kafkajs";

// Everything that Kerf uses of kafkajs beyond its public interface. It is why the version is pinned.
const require = createRequire(import.meta.url);

interface RequestQueue {
  pending: unknown[];
  scheduleCheckPendingRequests: (this: RequestQueue) => void;
}

// kafkajs re-arms a 1 ms timer for every idle connection, with a negative delay that newer Nodes warn about.
const queue = (require("kafkajs/src/network/requestQueue") as { prototype: RequestQueue }).prototype;
const schedule = queue.scheduleCheckPendingRequests;
queue.scheduleCheckPendingRequests = function () {
  if (this.pending.length > 0) schedule.call(this);
};

type ClusterOptions = KafkaConfig & { logger: Logger; allowAutoTopicCreation: boolean; metadataMaxAge: number };

/** The layer below the consumer, which can fetch from an offset without joining a group. */
export const KafkaCluster = require("kafkajs/src/cluster") as new (options: ClusterOptions) => Cluster;

export const READ_UNCOMMITTED = 0;
export const READ_COMMITTED = 1;
export const LATEST = -1;
export const EARLIEST = -2;

export interface FetchedMessage {
  offset: string;
  key: Buffer | null;
  value: Buffer | null;
  headers: Record<string, Buffer | undefined>;
  isControlRecord: boolean;
  batchContext: { producerId: string; inTransaction: boolean };
}

export interface Fetched {
  messages: FetchedMessage[];
  abortedTransactions: { producerId: string; firstOffset: string }[];
}

interface Responses<Partition> {
  responses: { partitions: Partition[] }[];
}

export interface Leader {
  fetch(request: Parameters<Broker["fetch"]>[0]): Promise<Responses<Fetched>>;
  listOffsets(request: {
    isolationLevel: number;
    topics: { topic: string; partitions: { partition: number; timestamp: number }[] }[];
  }): Promise<Responses<{ offset: string }>>;
}

export const asLeader = (broker: Broker): Leader => broker as Broker & Leader;
