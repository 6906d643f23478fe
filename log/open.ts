import { stat } from "node:fs/promises";
import { join } from "node:path";
import { InputError, messageOf, systemCodeOf } from "../schemas/errors.ts";
import { FLEET_LOG } from "../schemas/fleet/records.ts";
import { clusterOfFolder, findExport, isExport, logFolders } from "./embedded/discover.ts";
import { STANDARD_INPUT } from "./embedded/export-file.ts";
import { ifPresent } from "./embedded/files.ts";
import { FolderLog } from "./embedded/folder-log.ts";
import { brokersOf, logOfTopic } from "./kafka/address.ts";
import type { TopicReport } from "./kafka/topic.ts";
import { LogDamaged, type Log, type ReadOptions } from "./log.ts";
import type { StoredLog } from "./stored-log.ts";

export const DEFAULT_MAX_BYTES = 2 ** 30;
export const DEFAULT_RETENTION_DAYS = 35;

export interface FindOptions {
  cluster?: string | undefined;
  /** On Kafka, the observer's topic rather than the manager's. */
  observer?: boolean | undefined;
  warn: (message: string) => void;
  /** For a reader: is told of damage, which then ends no read. */
  onDamage?: ReadOptions["onDamage"];
  /** How long one exchange with Kafka may take. */
  timeoutMs?: number | undefined;
  /** Where the `KERF_KAFKA_` variables are read; by default in the process's environment. */
  env?: NodeJS.ProcessEnv | undefined;
}

export interface OpenOptions extends FindOptions {
  cluster: string;
  /** The size cap of an embedded log. */
  maxBytes?: number | undefined;
  /** Of a topic that Kerf creates. */
  retentionDays?: number | undefined;
}

// kafkajs is slow to load, and most commands never need it.
const loadKafka = () => import("./kafka/kafka-log.ts");

/** A path that the system refuses is the user's to fix. */
async function inspecting<T>(location: string, inspect: () => Promise<T>): Promise<T> {
  try {
    return await inspect();
  } catch (error) {
    if (error instanceof Error && "syscall" in error)
      throw new InputError(`Cannot read ${location}: ${messageOf(error)}`);
    throw error;
  }
}

/** For a writer. Creates nothing and reaches no broker yet. */
export async function openLog(location: string, options: OpenOptions): Promise<Log> {
  const { cluster, maxBytes = DEFAULT_MAX_BYTES, retentionDays = DEFAULT_RETENTION_DAYS, warn } = options;
  if (!/^[A-Za-z0-9][\w.-]{0,99}$/.test(cluster)) {
    const rule = "use up to 100 letters, digits, dots, hyphens and underscores, starting with a letter or digit";
    throw new InputError(`${JSON.stringify(cluster)} cannot name a cluster: ${rule}`);
  }
  if (!(maxBytes > 0)) throw new InputError(`The log's size cap must be above zero, not ${maxBytes}`);
  if (!(retentionDays > 0)) throw new InputError(`The log's retention must be above zero, not ${retentionDays} days`);
  if (!location) throw new InputError("The log location is empty: give a folder, or kafka://host:port[,host:port]");

  const brokers = brokersOf(location);
  if (brokers) return new (await loadKafka()).KafkaLog(brokers, { ...options, retentionDays });
  return inspecting(location, async () => {
    const found = await stat(location).catch((error: unknown) => {
      if (systemCodeOf(error) === "ENOENT") return undefined;
      throw error;
    });
    if (found && !found.isDirectory()) throw new InputError(`${location} is a file, but a log is written to a folder`);
    const holder = await clusterOfFolder(location).catch((error: unknown) => {
      // The writer meets it again, and can set the log aside.
      if (error instanceof LogDamaged) return undefined;
      throw error;
    });
    if (holder !== undefined && holder !== cluster)
      throw new InputError(
        `${location} holds the log of cluster "${holder}", not "${cluster}": give each its own folder`,
      );
    return new FolderLog(cluster, location, { maxBytes, warn });
  });
}

/** A cluster's topic as a writer would find it, or undefined for a folder. Creates nothing and fences nobody. */
export async function inspectTopic(location: string, options: OpenOptions): Promise<TopicReport | undefined> {
  const brokers = brokersOf(location);
  const retentionDays = options.retentionDays ?? DEFAULT_RETENTION_DAYS;
  return brokers && (await loadKafka()).reportOnTopic(brokers, { ...options, retentionDays });
}

/** The logs of the wanted cluster, or of the only one. */
function choose<T extends { cluster: string }>(location: string, all: T[], wanted: string | undefined): [T, ...T[]] {
  const ofClusters = all.filter(({ cluster }) => cluster !== FLEET_LOG);
  const logs = wanted === undefined && ofClusters.length > 0 ? ofClusters : all;
  const clusters = [...new Set(logs.map(({ cluster }) => cluster))].sort();
  if (wanted === undefined && clusters.length > 1)
    throw new InputError(`${location} holds several clusters: pick one of ${clusters.join(", ")} with --cluster`);
  const [first, ...others] = logs.filter(({ cluster }) => cluster === (wanted ?? cluster));
  if (first) return [first, ...others];
  if (clusters.length === 0) throw new InputError(`There is no log at ${location}`);
  throw new InputError(`${location} has no log of cluster ${JSON.stringify(wanted)}, only of ${clusters.join(", ")}`);
}

async function findTopic(location: string, brokers: string[], options: FindOptions): Promise<StoredLog> {
  const { KafkaLog, listTopics } = await loadKafka();
  const all = (await listTopics(brokers, options)).flatMap((topic) => logOfTopic(topic) ?? []);
  const logs = choose(location, all, options.cluster);
  const preferred = logs.find(({ observer }) => observer === (options.observer ?? false));
  if (!preferred && options.observer)
    throw new InputError(`${location} has no observer's log of cluster "${logs[0].cluster}"`);
  return new KafkaLog(brokers, { ...options, ...(preferred ?? logs[0]), retentionDays: DEFAULT_RETENTION_DAYS });
}

async function findOnDisk(location: string, { cluster: wanted, warn }: FindOptions): Promise<StoredLog> {
  if (location === STANDARD_INPUT || (await ifPresent(stat(location)))?.isDirectory() === false) {
    const log = await findExport(location);
    if (wanted !== undefined && wanted !== log.cluster) await log.close();
    return choose(log.location, [log], wanted)[0];
  }
  const folders = await logFolders(location);
  // A log's folder may hold others by name: a hub's fleet log, and the demo's other clusters.
  if (wanted && folders.includes(location)) folders.push(...(await logFolders(join(location, wanted))));
  const logs: StoredLog[] = [];
  for (const folder of folders) {
    const cluster = (await clusterOfFolder(folder)) ?? (folder === location ? wanted : undefined);
    if (cluster !== undefined) logs.push(new FolderLog(cluster, folder, { maxBytes: DEFAULT_MAX_BYTES, warn }));
  }
  if (folders.length > 0 && logs.length === 0) throw new InputError(`The log at ${location} holds no records yet`);
  const chosen = choose(location, logs, wanted);
  if (chosen.length === 1) return chosen[0];
  const paths = chosen.map((log) => log.location).join(", ");
  throw new InputError(`${location} holds several logs of cluster "${chosen[0].cluster}": name one of ${paths}`);
}

/** For a reader: finds a log that exists. */
export async function findLog(location: string, options: FindOptions): Promise<Log> {
  const brokers = brokersOf(location);
  const log = await (brokers
    ? findTopic(location, brokers, options)
    : inspecting(location, () => findOnDisk(location, options)));
  log.onDamage = options.onDamage;
  return log;
}

/** Tells a log, sound or not, from a dump. */
export async function isLog(location: string): Promise<boolean> {
  if (/^kafka:/i.test(location)) return true;
  return inspecting(location, async () => {
    if (location === STANDARD_INPUT) return isExport(location);
    const found = await ifPresent(stat(location));
    if (found?.isFile()) return isExport(location);
    return found?.isDirectory() === true && (await logFolders(location)).length > 0;
  });
}
