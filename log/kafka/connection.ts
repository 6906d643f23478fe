import { connect, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import kafkajs, { type Cluster, type Kafka, type KafkaConfig } from "kafkajs";
import { InputError, messageOf } from "../../schemas/errors.ts";
import { Fenced } from "../log.ts";
import { urlOf } from "./address.ts";
import { KafkaCluster } from "./internals.ts";

const DEFAULT_TIMEOUT_MS = 15_000;
const RETRY_PAUSE_MS = 100;
/** Starts short, since a transaction must usually wait a moment for the last one's marker. About 2 s in all. */
const RETRY = { initialRetryTime: 5, multiplier: 1.5, maxRetryTime: 250, retries: 16 };

export interface ConnectionOptions {
  warn: (message: string) => void;
  timeoutMs?: number | undefined;
}

/** Kafka's own error, under however many wrappers. */
export function protocolErrorOf(error: unknown): { type: unknown; retriable?: unknown } | undefined {
  if (!(error instanceof Error)) return undefined;
  return "type" in error ? error : protocolErrorOf(error.cause);
}

const isPassing = (error: unknown) =>
  error instanceof Error && error.name.startsWith("KafkaJS") && protocolErrorOf(error)?.retriable !== false;

/** A kafkajs client whose sockets Kerf owns, so that it can be cut off at once however the broker behaves. */
export class Connection {
  readonly client: Kafka;
  readonly #config: KafkaConfig;
  readonly #url: string;
  readonly #timeoutMs: number;
  readonly #sockets = new Set<Socket>();
  readonly #closed = new AbortController();

  constructor(brokers: readonly string[], { warn, timeoutMs = DEFAULT_TIMEOUT_MS }: ConnectionOptions) {
    this.#url = urlOf(brokers);
    this.#timeoutMs = timeoutMs;
    this.#config = {
      clientId: "kerf",
      brokers: [...brokers],
      connectionTimeout: Math.ceil(timeoutMs / 4),
      // `within` bounds every request.
      enforceRequestTimeout: false,
      retry: RETRY,
      socketFactory: ({ host, port, onConnect }) => this.#dial(host, port, onConnect),
      logLevel: kafkajs.logLevel.WARN,
      // What kafkajs logs as an error it then retries or throws. It also warns of any limit on retries.
      logCreator:
        () =>
        ({ level, log }) => {
          const isNews = level === kafkajs.logLevel.WARN && !log.message.startsWith("Limiting retries");
          if (isNews && !this.#closed.signal.aborted) warn(`${this.#url}: ${log.message}`);
        },
    };
    this.client = new kafkajs.Kafka(this.#config);
  }

  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  cluster(): Cluster {
    const logger = this.client.logger();
    return new KafkaCluster({ ...this.#config, logger, allowAutoTopicCreation: false, metadataMaxAge: 300_000 });
  }

  /** Does one exchange, or fails in time with the broker's name. Any failure closes the connection. */
  async within<T>(what: string, exchange: () => Promise<T>, lastProblem?: () => string | undefined): Promise<T> {
    const timer = setTimeout(() => {
      this.close(new Error(lastProblem?.() ?? `no answer within ${this.#timeoutMs / 1000} s`));
    }, this.#timeoutMs);
    let onClose = () => {};
    try {
      this.closed.throwIfAborted();
      return await new Promise<T>((resolve, reject) => {
        onClose = () => reject(this.closed.reason as Error);
        this.closed.addEventListener("abort", onClose);
        exchange().then(resolve, reject);
      });
    } catch (error) {
      this.close();
      if (error instanceof InputError) throw error;
      if (protocolErrorOf(error)?.type === "INVALID_PRODUCER_EPOCH")
        throw new Fenced(`Cannot ${what} at ${this.#url}: a later writer has taken over`);
      throw new Error(`Cannot ${what} at ${this.#url}: ${messageOf(error)}`, { cause: error });
    } finally {
      clearTimeout(timer);
      this.closed.removeEventListener("abort", onClose);
    }
  }

  /** Like `within`, for an exchange that is safe to repeat while a leader or coordinator is being chosen. */
  persist<T>(what: string, exchange: (isRetry: boolean) => Promise<T>): Promise<T> {
    let problem: string | undefined;
    const repeat = async () => {
      for (; ; await sleep(RETRY_PAUSE_MS, undefined, { signal: this.closed })) {
        try {
          return await exchange(problem !== undefined);
        } catch (error) {
          if (!isPassing(error)) throw error;
          problem = messageOf(error);
        }
      }
    };
    return this.within(what, repeat, () => problem);
  }

  close(reason = new Error("the connection was closed")): void {
    this.#closed.abort(reason);
    // With an error, kafkajs fails its requests and clears its timers.
    for (const socket of this.#sockets) socket.destroy(reason);
  }

  #dial(host: string, port: number, onConnect: () => void): Socket {
    this.closed.throwIfAborted();
    const socket = connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 }, onConnect);
    this.#sockets.add(socket);
    return socket.once("close", () => this.#sockets.delete(socket));
  }
}
