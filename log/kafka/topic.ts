import kafkajs, { type Admin } from "kafkajs";
import { InputError } from "../../schemas/errors.ts";

const DAY_MS = 86_400_000;
/** Larger batches gain nothing, and slow every seek. */
const MAX_BATCH_BYTES = 1_000_000;
const MIN_BATCH_BYTES = 1024;
const READABLE_COMPRESSION = ["producer", "uncompressed", "gzip"];

export function checkOnePartition(topic: string, partitions: number): void {
  if (partitions !== 1)
    throw new InputError(`The topic ${topic} has ${partitions} partitions, but a log's order needs exactly one`);
}

async function create(admin: Admin, topic: string, retentionDays: number): Promise<void> {
  const replicationFactor = Math.min(3, (await admin.describeCluster()).brokers.length);
  const config = {
    "cleanup.policy": "delete",
    "compression.type": "producer",
    "min.insync.replicas": `${Math.min(2, replicationFactor)}`,
    "retention.bytes": "-1",
    "retention.ms": `${Math.round(retentionDays * DAY_MS)}`,
    "unclean.leader.election.enable": "false",
  };
  const configEntries = Object.entries(config).map(([name, value]) => ({ name, value }));
  await admin.createTopics({
    waitForLeaders: false,
    topics: [{ topic, numPartitions: 1, replicationFactor, configEntries }],
  });
}

async function configOf(admin: Admin, topic: string): Promise<Map<string, string>> {
  const { resources } = await admin.describeConfigs({
    includeSynonyms: false,
    resources: [{ type: kafkajs.ConfigResourceTypes.TOPIC, name: topic }],
  });
  return new Map(resources[0]?.configEntries.map((entry) => [entry.configName, entry.configValue]));
}

/** Creates the topic or checks it, and never alters one. Returns how large a batch may be. */
export async function ensureTopic(
  admin: Admin,
  topic: string,
  { retentionDays, warn }: { retentionDays: number; warn: (message: string) => void },
): Promise<number> {
  if (!(await admin.listTopics()).includes(topic)) await create(admin, topic, retentionDays);
  const partitions = (await admin.fetchTopicMetadata({ topics: [topic] })).topics[0]?.partitions ?? [];
  checkOnePartition(topic, partitions.length);

  const config = await configOf(admin, topic);
  const refuse = (name: string, remedy: string) =>
    new InputError(`The topic ${topic} has ${name}=${config.get(name) ?? ""}, ${remedy}`);
  if (config.get("cleanup.policy")?.includes("compact"))
    throw refuse("cleanup.policy", "but compaction would remove records: set it to delete");
  if (!READABLE_COMPRESSION.includes(config.get("compression.type") ?? "producer"))
    throw refuse("compression.type", `which Kerf cannot read: set it to one of ${READABLE_COMPRESSION.join(", ")}`);
  const maxBatchBytes = Math.min(MAX_BATCH_BYTES, Number(config.get("max.message.bytes") ?? Infinity));
  if (maxBatchBytes < MIN_BATCH_BYTES) throw refuse("max.message.bytes", `but Kerf needs ${MIN_BATCH_BYTES} or more`);

  if (Math.min(partitions[0]?.isr.length ?? 0, Number(config.get("min.insync.replicas"))) < 2)
    warn(`The topic ${topic} does not keep two in-sync replicas, so losing one broker can lose records`);
  const retentionMs = Number(config.get("retention.ms"));
  if (retentionMs >= 0 && retentionMs < Math.round(retentionDays * DAY_MS))
    warn(`The topic ${topic} keeps records for ${+(retentionMs / DAY_MS).toFixed(2)} days, not ${retentionDays}`);
  return maxBatchBytes;
}
