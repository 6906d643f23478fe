import { execFile } from "node:child_process";
import { hash, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { listTopics } from "../../../log/kafka/kafka-log.ts";
import { eventually, freePort, type Process, startProcess, TOOLS_DIR } from "./processes.ts";

const JAVA = [
  "-Xms64m",
  "-Xmx384m",
  "-XX:+UseSerialGC",
  "-XX:TieredStopAtLevel=1",
  "-XX:+UnlockDiagnosticVMOptions",
  "-XX:-BytecodeVerificationRemote",
];

async function run(command: string, args: string[], cwd: string): Promise<void> {
  try {
    await promisify(execFile)(command, args, { cwd, maxBuffer: 64 << 20 });
  } catch (cause) {
    const output = (cause as { stdout?: string }).stdout?.slice(-2000) ?? "";
    throw new Error(`${command} failed; Kafka's tests need Java 17 or later and Maven on PATH\n${output}`, { cause });
  }
}

/** Installs aside and renames, so that test files can do this at once. Returns the folder of jars. */
export async function installKafka(): Promise<string> {
  const pom = await readFile(new URL("kafka.pom.xml", import.meta.url));
  const jars = resolve(TOOLS_DIR, `kafka-${hash("sha256", pom).slice(0, 8)}`);
  if (existsSync(jars)) return jars;
  await mkdir(TOOLS_DIR, { recursive: true });
  const aside = await mkdtemp(`${jars}-installing-`);
  try {
    await writeFile(join(aside, "pom.xml"), pom);
    // Maven's shared repository is not safe for two installs at once.
    const flags = ["-B", "-q", `-Dmaven.repo.local=${join(aside, "repository")}`, "-DoutputDirectory=jars"];
    await run("mvn", [...flags, "dependency:copy-dependencies"], aside);
    await rename(join(aside, "jars"), jars).catch((error: unknown) => {
      if (!existsSync(jars)) throw error;
    });
  } finally {
    await rm(aside, { recursive: true, force: true });
  }
  return jars;
}

export interface KafkaBroker {
  /** `kafka://127.0.0.1:port` */
  url: string;
  /** Kills the broker. Its data stays. */
  stop(): Promise<void>;
  /** Kills it if it runs, and starts it again with the same port and data. */
  restart(): Promise<void>;
  /** Makes it hang with its connections open, until the returned function is called. */
  freeze(): () => void;
}

export interface KafkaOptions {
  /** More listeners, by name. Each gets its port from the caller, and may advertise another. */
  listeners?: Record<string, { protocol: string; port: number; advertised?: string }>;
  /** More lines of the broker's settings, and more arguments for formatting its storage. */
  settings?: Record<string, string>;
  format?: string[];
}

interface Member {
  id: number;
  address: string;
  controller: string;
}

function settingsOf(self: Member, all: Member[], data: string, { listeners = {}, settings }: KafkaOptions): string {
  const more = Object.entries(listeners);
  const listed = (first: string, each: (listener: (typeof more)[0][1]) => string) =>
    [first, ...more.map(([name, listener]) => name + each(listener))].join();
  const lines = {
    "process.roles": "broker,controller",
    "node.id": self.id,
    "controller.quorum.voters": all.map(({ id, controller }) => `${id}@${controller}`).join(),
    listeners: listed(
      `PLAINTEXT://${self.address},CONTROLLER://${self.controller}`,
      ({ port }) => `://127.0.0.1:${port}`,
    ),
    "advertised.listeners": listed(
      `PLAINTEXT://${self.address}`,
      ({ port, advertised }) => `://${advertised ?? `127.0.0.1:${port}`}`,
    ),
    "listener.security.protocol.map": listed(
      "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
      ({ protocol }) => `:${protocol}`,
    ),
    "controller.listener.names": "CONTROLLER",
    "log.dirs": data,
    "log.cleaner.dedupe.buffer.size": 2097152,
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": all.length,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": all.length,
    "transaction.state.log.min.isr": Math.min(2, all.length),
    "group.initial.rebalance.delay.ms": 0,
    "broker.heartbeat.interval.ms": 500,
    // A busy machine must not look like a dead controller.
    "controller.quorum.election.timeout.ms": 3000,
    "controller.quorum.fetch.timeout.ms": 5000,
    "controller.quorum.request.timeout.ms": 5000,
    "initial.broker.registration.timeout.ms": 200_000,
    ...settings,
  };
  return Object.entries(lines)
    .map(([name, value]) => `${name}=${value}\n`)
    .join("");
}

async function startMember(dir: string, self: Member, all: Member[], clusterId: string, options: KafkaOptions) {
  const java = [...JAVA, "-cp", join(await installKafka(), "*")];
  const name = all.length > 1 ? `kafka-${self.id}` : "kafka";
  const [file, output] = [resolve(dir, `${name}.properties`), join(dir, `${name}.log`)];
  await writeFile(file, settingsOf(self, all, resolve(dir, `${name}-data`), options));
  const format = ["format", `--cluster-id=${clusterId}`, "-c", file, ...(options.format ?? [])];
  await run("java", [...java, "kafka.tools.StorageTool", ...format], dir);

  let broker: Process | undefined;
  const stop = async () => void (await broker?.stop());
  const restart = async () => {
    await stop();
    const { child } = (broker = startProcess(dir, name, ["java", ...java, "kafka.Kafka", file]));
    const answers = async () => child.exitCode !== null || listTopics([self.address], { timeoutMs: 5000, env: {} });
    await eventually(`Kafka answers (see ${output})`, answers, 200);
    if (child.exitCode !== null) throw new Error(`Kafka ended at its start: see ${output}`);
  };
  const freeze = () => {
    broker?.child.kill("SIGSTOP");
    return () => void broker?.child.kill("SIGCONT");
  };
  await restart();
  return { url: `kafka://${self.address}`, stop, restart, freeze };
}

/** Real brokers in KRaft mode, each a controller too, with their data and output in `dir`. Their IDs count from 1. */
export async function startBrokers(dir: string, count: number, options: KafkaOptions = {}): Promise<KafkaBroker[]> {
  await mkdir(dir, { recursive: true });
  await installKafka();
  const all: Member[] = [];
  for (let id = 1; id <= count; id++)
    all.push({ id, address: `127.0.0.1:${await freePort()}`, controller: `127.0.0.1:${await freePort()}` });
  const clusterId = randomBytes(16).toString("base64url");
  return Promise.all(all.map((member) => startMember(dir, member, all, clusterId, options)));
}

export const startKafka = async (dir: string, options?: KafkaOptions): Promise<KafkaBroker> =>
  (await startBrokers(dir, 1, options))[0] as KafkaBroker;

export const urlOfAll = (brokers: KafkaBroker[]) => `kafka://${brokers.map(({ url }) => new URL(url).host).join()}`;
