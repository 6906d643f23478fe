import { setTimeout as sleep } from "node:timers/promises";
import type { LogRecord } from "../../schemas/records.ts";
import type { ReadOptions } from "../log.ts";
import { readView } from "../read.ts";
import type { View } from "../store.ts";
import { StoredLog } from "../stored-log.ts";
import type { Tail } from "../tail.ts";
import type { Entry, Sink } from "../writer.ts";
import { topicOf, urlOf } from "./address.ts";
import { Bookmark } from "./bookmark.ts";
import { Brokers, Connection, type ConnectionOptions } from "./connection.ts";
import type { Link } from "./link.ts";
import { batchesOf } from "./messages.ts";
import { Partition } from "./partition.ts";
import { Producer } from "./producer.ts";
import { TopicView } from "./topic-view.ts";
import { describeTopic, ensureTopic, type TopicReport } from "./topic.ts";

const POLL_MS = 500;

export interface KafkaOptions extends ConnectionOptions {
  cluster: string;
  observer?: boolean | undefined;
  retentionDays: number;
  warn: (message: string) => void;
}

async function askOnce<T>(brokers: Brokers, what: string, exchange: (link: Link) => Promise<T>): Promise<T> {
  const connection = new Connection(brokers);
  return connection.persist(what, exchange).finally(() => connection.close());
}

export async function listTopics(seeds: readonly string[], options: ConnectionOptions): Promise<string[]> {
  const all = await askOnce(new Brokers(seeds, options), "list topics", async (link) =>
    (await link.anyBroker()).metadata([]),
  );
  return all.topicMetadata.map(({ topic }) => topic);
}

export async function reportOnTopic(seeds: readonly string[], options: KafkaOptions): Promise<TopicReport> {
  const topic = topicOf(options.cluster, options.observer);
  return askOnce(new Brokers(seeds, options), `inspect ${topic}`, (link) =>
    describeTopic(link, topic, options.retentionDays),
  );
}

/** A log in a topic of one partition. Each reader and writer has a connection to itself, and none outlives a failure. */
export class KafkaLog extends StoredLog {
  readonly #topic: string;
  readonly #brokers: Brokers;
  /** Of readers, and of a writer that is still opening. */
  readonly #interruptible = new Set<Connection>();
  readonly #warned = new Set<string>();
  /** Kept for the next reader, since a standby reads every few seconds and a handshake is dear. */
  #idle: Connection | undefined;
  /** Absent while a writer has it. */
  #bookmark: Bookmark | undefined;

  constructor(
    seeds: readonly string[],
    private readonly options: KafkaOptions,
  ) {
    super(options.cluster, urlOf(seeds));
    this.#topic = topicOf(options.cluster, options.observer);
    this.#brokers = new Brokers(seeds, options);
  }

  async view(signal?: AbortSignal): Promise<View | undefined> {
    const connection = this.#idle && !this.#idle.closed.aborted ? this.#idle : this.#connect();
    this.#idle = undefined;
    connection.setIdle(false);
    const close = () => connection.close();
    signal?.addEventListener("abort", close, { signal: connection.closed });
    const release = () => {
      signal?.removeEventListener("abort", close);
      this.#idle?.close();
      connection.setIdle(true);
      this.#idle = connection;
    };
    const partition = new Partition(connection, this.#topic);
    try {
      if (await partition.exists()) return await TopicView.of(partition, release);
    } catch (error) {
      close();
      throw error;
    }
    release();
    return undefined;
  }

  override read(options: ReadOptions = {}): AsyncIterable<LogRecord[]> {
    const { from, follow, onDamage = this.onDamage } = options;
    if (!from || follow || onDamage) return super.read(options);
    if ("keyframeAtMs" in from && from.keyframeAtMs === Infinity) return this.#readMarking(options);
    const isNext = "afterSeq" in from && from.afterSeq === this.#bookmark?.tail.head.seq;
    return isNext ? this.#readMarking(options, this.#bookmark) : super.read(options);
  }

  pause(signal?: AbortSignal): Promise<void> {
    return sleep(POLL_MS, undefined, { signal });
  }

  override close(): Promise<void> {
    for (const connection of this.#interruptible) connection.close();
    return super.close();
  }

  protected async takeOver(): Promise<{ tail: Tail; sink: Sink }> {
    const connection = this.#connect();
    try {
      const maxBatchBytes = await this.#ensureTopic(connection);
      const producer = await Producer.fence(connection, this.#topic);
      const view = await TopicView.of(new Partition(connection, this.#topic));
      if (!view.isSettled)
        throw new Error(`Another producer has a transaction open on ${this.#topic} at ${this.location}`);
      const bookmark = await this.#takeBookmark(view);
      this.#interruptible.delete(connection);
      const commit = (entries: Entry[]) =>
        producer.commit(
          batchesOf(
            entries.map(({ bytes }) => bytes),
            maxBatchBytes,
          ),
        );
      const close = () => {
        this.#bookmark = bookmark;
        return Promise.resolve(connection.close());
      };
      return { tail: bookmark.tail, sink: { commit, close } };
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  /** Reads on from a bookmark, or makes a new one. */
  async *#readMarking(options: ReadOptions, earlier?: Bookmark): AsyncGenerator<LogRecord[]> {
    options.signal?.throwIfAborted();
    const view = await this.view(options.signal);
    if (!view) return;
    try {
      const bookmark = earlier ?? new Bookmark();
      yield* readView((await earlier?.narrow(view)) ?? view, this.cluster, options, bookmark.visit);
      if (!earlier) this.#bookmark = bookmark;
    } finally {
      await view.close?.();
    }
  }

  /** Everything from the newest keyframe on has been verified, so nothing is appended to a tail that cannot be read. */
  async #takeBookmark(view: View): Promise<Bookmark> {
    const earlier = this.#bookmark;
    this.#bookmark = undefined;
    if (earlier && (await earlier.reachEnd(view, this.cluster))) return earlier;
    const bookmark = new Bookmark();
    const batches = readView(view, this.cluster, { from: { keyframeAtMs: Infinity } }, bookmark.visit);
    while (!(await batches.next()).done);
    return bookmark;
  }

  #connect(): Connection {
    const connection = new Connection(this.#brokers);
    this.#interruptible.add(connection);
    connection.closed.addEventListener("abort", () => this.#interruptible.delete(connection));
    return connection;
  }

  async #ensureTopic(connection: Connection): Promise<number> {
    const { warnings, maxBatchBytes } = await connection.persist(`open ${this.#topic}`, (link) =>
      ensureTopic(link, this.#topic, this.options.retentionDays),
    );
    for (const warning of warnings) {
      if (!this.#warned.has(warning)) this.options.warn(warning);
      this.#warned.add(warning);
    }
    return maxBatchBytes;
  }
}
