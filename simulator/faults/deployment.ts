import type { MemoryLog } from "../../log/memory.ts";
import type { State } from "../../projections/state.ts";
import { SECOND } from "../../schemas/values/time.ts";
import type { Actor } from "../world/events.ts";
import { KerfProcess, type Site } from "./process.ts";

const PREFIX = "kerf-";
const RESTART_MS = { least: SECOND / 2, most: 10 * SECOND };

export const isKerf = (actor: Actor): boolean => actor.startsWith(PREFIX);

/** Kerf's processes. Each that dies is started again on the same log. */
export class Deployment {
  readonly processes = new Set<KerfProcess>();
  /** Whether the log is one that a standby can reach too. Set it before the start. */
  hasStandby = false;
  #started = 0;
  #logs = 1;

  constructor(
    private readonly site: Site & { log: MemoryLog },
    private readonly tell: (message: string) => void,
  ) {}

  /** The writer, or else the oldest. */
  get leader(): KerfProcess | undefined {
    const all = [...this.processes];
    return all.find(({ controller }) => controller.role === "writer") ?? all[0];
  }

  get state(): State | undefined {
    return this.leader?.controller.state;
  }

  start(): void {
    this.#startOne();
    if (this.hasStandby) this.site.world.time.after(SECOND, () => this.#startOne());
  }

  /** Every process dies, and the next finds the log empty. Gives the lines that were lost. */
  async loseLog(): Promise<string[]> {
    const { log } = this.site;
    for (const { life } of this.processes) life.die();
    this.#logs++;
    await log.close();
    return log.lines.splice(0);
  }

  stepClock(byMs: number): void {
    this.site.weather.steppedMs += byMs;
  }

  /** Every process dies, and a writer whose clock is ahead leaves one record. */
  async stampAhead(byMs: number): Promise<void> {
    const { log, world } = this.site;
    for (const { life } of this.processes) life.die();
    const writer = await log.openWriter();
    if (writer.head.seq > 0) await writer.append([{ type: "Tick", data: { behindMs: 0 } }], world.time.nowMs + byMs);
    await writer.close();
  }

  #startOne(): void {
    const { time, random } = this.site.world;
    const lockId = this.hasStandby ? undefined : `log${this.#logs}`;
    const process = new KerfProcess(`${PREFIX}${++this.#started}`, this.site, lockId, () => {
      this.processes.delete(process);
      this.tell(`${process.name} crashed`);
      time.after(random.stream("restarts").between(RESTART_MS.least, RESTART_MS.most), () => this.#startOne());
    });
    this.processes.add(process);
  }
}
