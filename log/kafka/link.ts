import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import kafkajs, { type KafkaConfig, type PartitionMetadata } from "kafkajs";
import { asBroker, type KafkaBroker, KafkaCluster, type RawCluster } from "./internals.ts";
import type { Security } from "./security.ts";

const TRANSACTION_COORDINATOR = 1;
const NO_LEADER = { type: "LEADER_NOT_AVAILABLE", retriable: true };

/** The network failed, or a broker did not answer. Another try over new sockets may do better. */
export class LinkFailed extends Error {}

/**
 * The sockets to one seed broker and to those that it names. Kerf owns them, so that it can cut them at once however a
 * broker behaves. kafkajs retries nothing here: it would keep asking a broker that is gone.
 */
export class Link {
  /** Whether the seed has answered. */
  isUp = false;
  readonly #cluster: RawCluster;
  readonly #sockets = new Set<Socket>();
  readonly #cut = new AbortController();
  #leader: KafkaBroker | undefined;
  #coordinator: KafkaBroker | undefined;

  constructor(
    seed: string,
    private readonly security: Security,
    connectionTimeout: number,
  ) {
    const config: KafkaConfig = {
      clientId: "kerf",
      brokers: [seed],
      sasl: security.sasl,
      connectionTimeout,
      // `run` bounds every request.
      enforceRequestTimeout: false,
      retry: { retries: 0 },
      socketFactory: ({ host, port, onConnect }) => this.#dial(host, port, onConnect),
      // It throws whatever it would log, and at other levels it logs SASL's messages.
      logLevel: kafkajs.logLevel.NOTHING,
      logCreator: () => () => undefined,
    };
    const logger = new kafkajs.Kafka(config).logger();
    this.#cluster = new KafkaCluster({ ...config, logger, allowAutoTopicCreation: false });
  }

  /** Does one exchange, and cuts the link if that takes too long. */
  async run<T>(exchange: (link: Link) => Promise<T>, limitMs: number): Promise<T> {
    const { signal } = this.#cut;
    signal.throwIfAborted();
    const silence = () => new LinkFailed(`no answer within ${+(limitMs / 1000).toFixed(1)} s`);
    const timer = setTimeout(() => this.cut(silence()), limitMs);
    let onCut = () => {};
    try {
      return await new Promise<T>((resolve, reject) => {
        signal.addEventListener("abort", (onCut = () => reject(signal.reason as Error)));
        exchange(this).then(resolve, reject);
      });
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", onCut);
    }
  }

  async anyBroker(): Promise<KafkaBroker> {
    await this.#cluster.connect();
    return asBroker(await this.#cluster.brokerPool.findConnectedBroker());
  }

  async controller(): Promise<KafkaBroker> {
    await this.#cluster.connect();
    await this.#cluster.refreshMetadata();
    return asBroker(await this.#cluster.findControllerBroker());
  }

  async partitionsOf(topic: string): Promise<PartitionMetadata[]> {
    await this.#cluster.connect();
    await this.#cluster.brokerPool.refreshMetadata([topic]);
    this.isUp = true;
    this.#cluster.targetTopics.add(topic);
    return this.#cluster.findTopicPartitionMetadata(topic);
  }

  get brokerCount(): number {
    return this.#cluster.getNodeIds().length;
  }

  async leader(topic: string): Promise<KafkaBroker> {
    if (this.#leader) return this.#leader;
    const leader = (await this.partitionsOf(topic))[0]?.leader ?? -1;
    if (leader < 0) throw new kafkajs.KafkaJSProtocolError(Object.assign(new Error("it has no leader"), NO_LEADER));
    return (this.#leader = asBroker(await this.#cluster.findBroker({ nodeId: `${leader}` })));
  }

  /** Of the topic's transactions, whose ID is its name. */
  async coordinator(topic: string): Promise<KafkaBroker> {
    if (this.#coordinator) return this.#coordinator;
    await this.partitionsOf(topic);
    const query = { groupId: topic, coordinatorType: TRANSACTION_COORDINATOR };
    const { nodeId } = (await (await this.anyBroker()).findGroupCoordinator(query)).coordinator;
    return (this.#coordinator = asBroker(await this.#cluster.findBroker({ nodeId: `${nodeId}` })));
  }

  /** The next exchange asks again who leads and who coordinates. */
  forget(): void {
    this.#leader = this.#coordinator = undefined;
  }

  /** An idle link does not keep the process alive. */
  setIdle(isIdle: boolean): void {
    for (const socket of this.#sockets) socket[isIdle ? "unref" : "ref"]();
  }

  cut(reason: Error): void {
    this.#cut.abort(reason);
    // With an error, kafkajs fails its requests and clears its timers.
    for (const socket of this.#sockets) socket.destroy(reason);
  }

  #dial(host: string, port: number, onConnect: () => void): Socket {
    this.#cut.signal.throwIfAborted();
    const { tls: secureContext } = this.security;
    const socket = secureContext
      ? connectTls({ host, port, secureContext, ...(!isIP(host) && { servername: host }) }, onConnect)
      : connect({ host, port }, onConnect);
    this.#sockets.add(socket.setNoDelay(true).setKeepAlive(true, 60_000));
    return socket.once("close", () => this.#sockets.delete(socket));
  }
}
