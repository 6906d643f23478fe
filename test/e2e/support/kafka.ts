import { execFile } from "node:child_process";
import { hash, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { listTopics } from "../../../log/kafka/kafka-log.ts";
import { eventually, freePort, type Process, startProcess, TOOLS_DIR } from "./processes.ts";

const JAVA = ["-Xms64m", "-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"];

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

const settings = (broker: string, controller: string, data: string) => `process.roles=broker,controller
node.id=1
controller.quorum.voters=1@${controller}
listeners=PLAINTEXT://${broker},CONTROLLER://${controller}
advertised.listeners=PLAINTEXT://${broker}
controller.listener.names=CONTROLLER
log.dirs=${data}
log.cleaner.dedupe.buffer.size=2097152
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
broker.heartbeat.interval.ms=500
`;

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

/** One real broker in KRaft mode, with its data and output in `dir`. */
export async function startKafka(dir: string): Promise<KafkaBroker> {
  const java = [...JAVA, "-cp", join(await installKafka(), "*")];
  const [address, controller] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
  const file = resolve(dir, "kafka.properties");
  await mkdir(dir, { recursive: true });
  await writeFile(file, settings(address, controller, resolve(dir, "kafka-data")));
  const clusterId = randomBytes(16).toString("base64url");
  await run("java", [...java, "kafka.tools.StorageTool", "format", `--cluster-id=${clusterId}`, "-c", file], dir);

  let broker: Process | undefined;
  const stop = async () => void (await broker?.stop());
  const restart = async () => {
    await stop();
    const { child } = (broker = startProcess(dir, "kafka", ["java", ...java, "kafka.Kafka", file]));
    const answers = async () => child.exitCode !== null || listTopics([address], { warn() {}, timeoutMs: 5000 });
    await eventually(`Kafka answers (see ${join(dir, "kafka.log")})`, answers, 150);
    if (child.exitCode !== null) throw new Error(`Kafka ended at its start: see ${join(dir, "kafka.log")}`);
  };
  const freeze = () => {
    broker?.child.kill("SIGSTOP");
    return () => void broker?.child.kill("SIGCONT");
  };
  await restart();
  return { url: `kafka://${address}`, stop, restart, freeze };
}
