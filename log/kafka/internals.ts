import { createRequire } from "node:module";
import type {
  Broker,
  Cluster,
  DescribeConfigResponse,
  ITopicConfig,
  KafkaConfig,
  Logger,
  ResourceConfigQuery,
} from "kafkajs";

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

interface MetadataResponse {
  parse: (data: { topicMetadata: object[] }) => Promise<unknown>;
}

// kafkajs fails all metadata if any partition has no leader, be it of another team's topic. Only topics' errors count.
const metadata = require("kafkajs/src/protocol/requests/metadata/v6/response") as MetadataResponse;
const { parse } = metadata;
metadata.parse = async (data) => {
  await parse({ topicMetadata: data.topicMetadata.map((topic) => ({ ...topic, partitionMetadata: [] })) });
  return data;
};

type ClusterOptions = KafkaConfig & { logger: Logger; allowAutoTopicCreation: boolean };

export interface RawCluster extends Cluster {
  targetTopics: Set<string>;
  brokerPool: { findConnectedBroker(): Promise<Broker>; refreshMetadata(topics: string[]): Promise<void> };
}

/** The layer below the consumer and the producer, which sends single requests and joins no group. */
export const KafkaCluster = require("kafkajs/src/cluster") as new (options: ClusterOptions) => RawCluster;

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

export interface ProducerIdentity {
  transactionalId: string;
  producerId: string;
  producerEpoch: number;
}

/** One request each, where kafkajs's types say less. */
export interface KafkaBroker {
  metadata: Broker["metadata"];
  produce(request: Partial<ProducerIdentity> & Omit<Parameters<Broker["produce"]>[0], "producerId">): Promise<unknown>;
  createTopics(request: { topics: ITopicConfig[] }): Promise<unknown>;
  describeConfigs(request: {
    resources: ResourceConfigQuery[];
    includeSynonyms: boolean;
  }): Promise<DescribeConfigResponse>;
  findGroupCoordinator(request: {
    groupId: string;
    coordinatorType: number;
  }): Promise<{ coordinator: { nodeId: number } }>;
  initProducerId(request: {
    transactionalId: string;
    transactionTimeout: number;
  }): Promise<Omit<ProducerIdentity, "transactionalId">>;
  addPartitionsToTxn(
    request: ProducerIdentity & { topics: { topic: string; partitions: number[] }[] },
  ): Promise<unknown>;
  endTxn(request: ProducerIdentity & { transactionResult: boolean }): Promise<unknown>;
  fetch(request: Parameters<Broker["fetch"]>[0]): Promise<Responses<Fetched>>;
  listOffsets(request: {
    isolationLevel: number;
    topics: { topic: string; partitions: { partition: number; timestamp: number }[] }[];
  }): Promise<Responses<{ offset: string }>>;
}

export const asBroker = (broker: Broker): KafkaBroker => broker as Broker & KafkaBroker;
