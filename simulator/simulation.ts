import { MemoryLog } from "../log/memory.ts";
import type { Catalog } from "../schemas/objects/catalog.ts";
import type { LogRecord } from "../schemas/records.ts";
import { FaultKind } from "../schemas/scenario.ts";
import { DEFAULT_SETTINGS, type Settings } from "../schemas/settings.ts";
import { SECOND } from "../schemas/values/time.ts";
import type { Verdict } from "../schemas/verdicts.ts";
import { Billing } from "./billing.ts";
import { Chronicle, type TimelineEvent } from "./chronicle.ts";
import { Deployment } from "./faults/deployment.ts";
import type { Site, Witness } from "./faults/process.ts";
import { scheduleFaults } from "./faults/schedule.ts";
import { Weather } from "./faults/weather.ts";
import { Checker } from "./invariants/checker.ts";
import { openWorkflow } from "./invariants/liveness.ts";
import { Meter } from "./meter.ts";
import { Player } from "./scenario/play.ts";
import type { Scenario } from "./scenario/scenario.ts";
import { GivenSettings } from "./scenario/settings.ts";
import type { VirtualTime } from "./time/virtual-time.ts";
import { World } from "./world/world.ts";

/** A Monday morning. */
const DEFAULT_START_MS = Date.UTC(2027, 0, 4, 9);
const LOOK_EVERY_MS = 5 * SECOND;

export interface SimulationOptions {
  scenario: Scenario;
  seed: number;
  /** An empty log, to keep every record in. Without one, records are dropped once a keyframe follows them. */
  log?: MemoryLog;
  /** All kinds, none, or these. By default those that the scenario names. */
  faults?: boolean | readonly FaultKind[];
  settings?: Settings;
  /** For one cluster of a fleet: the time that all share, and the way to the hub. */
  time?: VirtualTime;
  fleet?: Site["fleet"];
  /** Told of each record as it is stored. After a lost log they count from 1 again. */
  onRecord?: (record: LogRecord) => void;
  onEvent?: (event: TimelineEvent) => void;
  /** Given the lines of the log as a fault empties it. */
  onLogLost?: (lines: string[]) => void;
}

/** A scenario staged in a world, with Kerf, its faults, the meter and the checks. Running the world's time plays it. */
export class Simulation {
  readonly world: World;
  readonly weather = new Weather();
  readonly meter: Meter;
  readonly checker: Checker;
  readonly chronicle: Chronicle;
  readonly deployment: Deployment;
  readonly faults: readonly FaultKind[];
  hasSettled = false;
  readonly #billing: Billing;
  readonly #log: MemoryLog;
  #keyframeSeq = 0;

  constructor(
    private readonly options: SimulationOptions,
    catalog: Catalog,
  ) {
    const { scenario, seed, settings = DEFAULT_SETTINGS, faults = scenario.spec.faults } = options;
    const { spec } = scenario;
    const startMs = options.time?.nowMs ?? spec.startTime ?? DEFAULT_START_MS;
    const named = { clusterName: options.log?.cluster ?? "simulated" };
    const world = new World({
      seed,
      startMs,
      time: options.time,
      catalog,
      settings: { ...named, ...GivenSettings.parse(spec.world) },
    });
    const { time } = (this.world = world);
    this.faults = faults === true ? FaultKind.options : faults || [];
    this.#log = options.log ?? new MemoryLog(world.cluster.settings.clusterName);
    world.cluster.settings.clusterName = this.#log.cluster;
    this.#billing = new Billing(world, catalog, settings.commitments);
    this.meter = new Meter(world, catalog, this.#billing);
    this.checker = new Checker(world, catalog, settings, this.#billing);
    this.chronicle = new Chronicle(world, options.onEvent);
    const teller = (kind: TimelineEvent["kind"]) => (message: string) => {
      this.checker.disturb({ isFault: kind === "fault" });
      this.chronicle.add(kind, message);
    };

    const { weather } = this;
    const site = { world, weather, log: this.#log, settings, witness: this.#witness(), fleet: options.fleet };
    const deployment = (this.deployment = new Deployment(site, teller("fault")));
    const measureFromMs = startMs + (spec.measureFrom ?? spec.kerfStartsAt);
    // Set before the timeline, so that a step at the same time counts.
    time.at(measureFromMs, () => this.meter.begin());
    const player = new Player(world, scenario, teller("step"), deployment);
    time.at(startMs + spec.kerfStartsAt, () => {
      this.chronicle.add("step", "Kerf starts");
      deployment.start();
    });

    const fromMs = startMs + spec.kerfStartsAt;
    const untilMs = startMs + (spec.faultsUntil ?? (spec.kerfStartsAt + spec.duration) / 2);
    const loseLog = () => void deployment.loseLog().then(options.onLogLost);
    scheduleFaults(
      { kinds: this.faults, fromMs, untilMs },
      { world, weather, deployment, loseLog, tell: teller("fault") },
    );

    const calmFromMs = Math.max(fromMs, measureFromMs, this.faults.length > 0 ? untilMs : 0);
    if (spec.untilSettled) this.#lookForCalm(spec.untilSettled, calmFromMs, player);
  }

  #lookForCalm(quietMs: number, sinceMs: number, player: Player): void {
    const { time } = this.world;
    time.after(LOOK_EVERY_MS, () => {
      const calmFromMs = player.stepsLeft > 0 ? Math.max(sinceMs, time.nowMs) : sinceMs;
      const quietSinceMs = Math.max(calmFromMs, this.meter.fleetChangedAtMs);
      this.hasSettled = time.nowMs - quietSinceMs >= quietMs && !this.#hasWorkAhead(quietSinceMs);
      this.#lookForCalm(quietMs, calmFromMs, player);
    });
  }

  /** Whether Kerf is in the middle of something, or has named a time at which it will act. */
  #hasWorkAhead(quietSinceMs: number): boolean {
    const { state } = this.deployment;
    if (!state || openWorkflow(state) !== undefined) return true;
    const { time, cluster } = this.world;
    const cronJobs = cluster.of("CronJob").all();
    // No clock has run out in twice its time, so CronJobs reset those that still run, and will for ever.
    const isEndless = ({ reason }: Verdict) =>
      reason.kind === "ConsolidateAfter" &&
      time.nowMs - quietSinceMs > 2 * reason.afterMs &&
      cronJobs.some(({ spec }) => !spec.suspend);
    return state.verdicts
      .values()
      .some(({ verdict }) => verdict.verdict === "wait" && verdict.untilMs !== undefined && !isEndless(verdict));
  }

  #witness(): Witness {
    const { checker } = this;
    return {
      disrupting: checker.disrupting.bind(checker),
      steering: checker.steering.bind(checker),
      serving: checker.serving.bind(checker),
      failed: checker.failed.bind(checker),
      stored: (records, sent) => {
        const { state } = this.deployment;
        if (state) this.#billing.share(state.facts.shares);
        checker.stored(records, sent);
        for (const record of records) {
          this.chronicle.note(record);
          this.options.onRecord?.(record);
          if (record.type === "KeyframeStarted") this.#keyframeSeq = record.seq;
        }
        const last = records.at(-1);
        // A standby that stood still may yet have to read on from further back.
        if (last?.type === "KeyframeEnded" && !this.options.log && !this.deployment.hasStandby)
          this.#log.lines.splice(0, this.#log.lines.length - (last.seq - this.#keyframeSeq + 1));
      },
    };
  }
}
