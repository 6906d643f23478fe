import type { Downlink, Post, Uplink } from "../../log/fleet/channel.ts";
import type { Life } from "../../simulator/faults/life.ts";
import type { Random } from "../../simulator/random.ts";
import type { VirtualTime } from "../../simulator/time/virtual-time.ts";

export const HUB = "the hub";
const LONGEST_DELAY_MS = 200;

/** The two boards between clusters and their hub, in virtual time. What is posted takes a moment to land. */
export class Switchboard {
  /** By a cluster's name, or `HUB`: until when it cannot post, and cannot read. */
  readonly #cutUntilMs = { post: new Map<string, number>(), read: new Map<string, number>() };
  readonly #summaries = new Map<string, Post>();
  readonly #orders = new Map<string, string>();

  constructor(
    private readonly time: VirtualTime,
    private readonly random: Random,
  ) {}

  cut(party: string, ways: readonly ("post" | "read")[], forMs: number): void {
    for (const way of ways) this.#cutUntilMs[way].set(party, this.time.nowMs + forMs);
  }

  uplink(cluster: string, location: string, life: Life): Uplink {
    return {
      publish: (key, text) =>
        life.step(() => this.#post(cluster, () => this.#summaries.set(key, { key, location, text }))),
      orders: (id) => life.unlessDead(() => life.hear(this.#read(cluster, () => this.#orders.get(id)))),
      close: () => undefined,
    };
  }

  downlink(): Downlink {
    const seen = new WeakSet<Post>();
    const collect = () => {
      const posts = [...this.#summaries.values()].filter((post) => !seen.has(post));
      for (const post of posts) seen.add(post);
      return posts;
    };
    return {
      location: "simulation",
      collect: () => this.#read(HUB, collect),
      send: (_to, id, orders) => this.#post(HUB, () => this.#orders.set(id, orders)),
      close: () => undefined,
    };
  }

  #isCut(party: string, way: "post" | "read"): boolean {
    return this.time.nowMs < (this.#cutUntilMs[way].get(party) ?? 0);
  }

  #read<T>(party: string, read: () => T): Promise<T> {
    return this.#isCut(party, "read") ? Promise.reject(new Error(`${party} is cut off`)) : Promise.resolve(read());
  }

  #post(party: string, land: () => void): Promise<void> {
    if (this.#isCut(party, "post")) return Promise.reject(new Error(`${party} is cut off`));
    return new Promise<void>((resolve) => this.time.after(this.random.between(1, LONGEST_DELAY_MS), resolve)).then(
      land,
    );
  }
}
