import { urlOf } from "../kafka/address.ts";
import type { ConnectionOptions } from "../kafka/connection.ts";
import { BoardReader, BoardWriter } from "./board.ts";
import type { Downlink, Post, Uplink } from "./channel.ts";

export const SUMMARIES_TOPIC = "kerf.fleet.summaries";
export const ORDERS_TOPIC = "kerf.fleet.orders";

export class KafkaUplink implements Uplink {
  readonly #summaries: BoardWriter;
  readonly #orders: BoardReader;
  readonly #latest = new Map<string, string>();

  constructor(brokers: readonly string[], options: ConnectionOptions) {
    this.#summaries = new BoardWriter(brokers, SUMMARIES_TOPIC, options);
    this.#orders = new BoardReader(brokers, ORDERS_TOPIC, options);
  }

  publish(key: string, summary: string): Promise<void> {
    return this.#summaries.post(key, summary);
  }

  async orders(id: string): Promise<string | undefined> {
    const text = (await this.#orders.read()).get(id);
    if (text !== undefined) this.#latest.set(id, text);
    return this.#latest.get(id);
  }

  close(): void {
    this.#summaries.close();
    this.#orders.close();
  }
}

/** Two connections, however many clusters there are. */
export class KafkaDownlink implements Downlink {
  readonly location: string;
  readonly #summaries: BoardReader;
  readonly #orders: BoardWriter;

  constructor(brokers: readonly string[], options: ConnectionOptions) {
    this.location = urlOf(brokers);
    this.#summaries = new BoardReader(brokers, SUMMARIES_TOPIC, options);
    this.#orders = new BoardWriter(brokers, ORDERS_TOPIC, options);
  }

  async collect(): Promise<Post[]> {
    return Array.from(await this.#summaries.read(), ([key, text]) => ({ key, location: this.location, text }));
  }

  send(_to: unknown, id: string, orders: string): Promise<void> {
    return this.#orders.post(id, orders);
  }

  close(): void {
    this.#summaries.close();
    this.#orders.close();
  }
}
