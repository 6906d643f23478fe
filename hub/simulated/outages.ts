import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import type { Hub } from "../hub.ts";
import type { SimulatedFleet } from "./fleet.ts";
import { HUB } from "./switchboard.ts";

const MEAN_GAP_MS = 40 * SECOND;
const WAYS = [["post"], ["read"], ["post", "read"]] as const;

/** Crashes of the hub, a second hub, appends that fail, and partitions in either direction. */
export class Outages {
  readonly counts = { crashes: 0, rivals: 0, failedAppends: 0, partitions: 0 };
  readonly #running = new Set<Hub>();
  #nextAtMs = 0;
  #restartAtMs = Infinity;

  constructor(
    private readonly fleet: SimulatedFleet,
    private readonly untilMs: number,
  ) {
    this.#running.add(fleet.hub);
  }

  /** The one that an operator would reach, if any is up. */
  get writer(): Hub | undefined {
    return [...this.#running].findLast((hub) => hub.status("none").hub.role === "writer");
  }

  /** To be called between two runs of the fleet's time. */
  async strike(): Promise<void> {
    const { fleet, counts } = this;
    const { nowMs } = fleet.time;
    const random = fleet.random.stream("outages");
    if (nowMs >= this.#restartAtMs) this.#start();
    if (nowMs < this.#nextAtMs || nowMs >= this.untilMs) return;
    this.#nextAtMs = nowMs + random.between(0, 2 * MEAN_GAP_MS);
    const fault = random.pick([
      "crashes",
      "crashes",
      "rivals",
      "failedAppends",
      "partitions",
      "partitions",
      "partitions",
    ] as const);
    counts[fault]++;
    if (fault === "rivals") this.#start();
    if (fault === "failedAppends") fleet.log.failNextAppend(random.pick(["lost", "landed"]));
    if (fault === "partitions") {
      // Longer than a permit lasts unused, and most often where one is out.
      const holders = this.writer?.status().permits.map(({ cluster }) => cluster) ?? [];
      const party = random.pick([HUB, random.pick(fleet.clusters).name, ...holders]);
      fleet.switchboard.cut(party, random.pick(WAYS), random.between(5 * SECOND, 3 * MINUTE));
    }
    if (fault !== "crashes") return;
    await this.stopAll();
    this.#restartAtMs = nowMs + random.between(SECOND, 90 * SECOND);
  }

  async stopAll(): Promise<void> {
    const closing = Promise.all(Array.from(this.#running, (hub) => hub.close()));
    this.#running.clear();
    await this.fleet.time.finish(closing, MINUTE);
  }

  #start(): void {
    this.#restartAtMs = Infinity;
    this.#running.add(this.fleet.startHub());
  }
}
