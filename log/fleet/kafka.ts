import { Brokers, type ConnectionOptions } from "../kafka/connection.ts";
import { BoardReader, BoardWriter } from "./board.ts";
import type { Downlink, Post, Uplink } from "./channel.ts";

export const SUMMARIES_TOPIC = "kerf.fleet.summaries";
export const ORDERS_TOPIC = "kerf.fleet.orders";

export class KafkaUplink implements Uplink {
  readonly #summaries: BoardWriter;
  readonly #orders: BoardReader;
  readonly #latest = new Map<string, string>();

  constructor(seeds: readonly string[], options: ConnectionOptions) {
    const brokers = new Brokers(seeds, options);
    this.#summaries = new BoardWriter(brokers, SUMMARIES_TOPIC);
    this.#orders = new BoardReader(brokers, ORDERS_TOPIC);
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

  constructor(seeds: readonly string[], options: ConnectionOptions) {
    const brokers = new Brokers(seeds, options);
    this.location = brokers.url;
    this.#summaries = new BoardReader(brokers, SUMMARIES_TOPIC);
    this.#orders = new BoardWriter(brokers, ORDERS_TOPIC);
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
