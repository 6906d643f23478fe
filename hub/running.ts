import type { Clock } from "../clients/clock.ts";
import type { Downlink } from "../log/fleet/channel.ts";
import type { Log } from "../log/log.ts";
import { SteadyClock, type Skews } from "../runtime/steady-clock.ts";
import { messageOf } from "../schemas/errors.ts";
import type { Freeze, FreezeRequest } from "../schemas/fleet/freeze.ts";
import { PolicyDocument } from "../schemas/fleet/policy.ts";
import type { Change } from "../schemas/fleet/records.ts";
import { RolloutDocument } from "../schemas/fleet/rollout.ts";
import { withNames } from "../schemas/fleet/selector.ts";
import type { FleetProblem, FleetStatus } from "../schemas/fleet/status.ts";
import { showValue } from "../schemas/problem.ts";
import type { Selector } from "../schemas/values/requirements.ts";
import { listed } from "../schemas/values/text.ts";
import { formatDuration, SECOND } from "../schemas/values/time.ts";
import { VERSION } from "../schemas/version.ts";
import { freezing, repeatedBy, rowOf, startingRollout, steeringRollout, thawing, type RolloutVerb } from "./changes.ts";
import { Conflict, NotFound, NotWriting, type AuditQuery, type Hub, type LogAddress } from "./hub.ts";
import { readAudit } from "./log/audit.ts";
import { newRollout } from "./log/fold.ts";
import { emptyFleet, type FleetState } from "./log/state.ts";
import { Loops } from "./loops.ts";
import { freezeFrom, parseDocument, selectorFrom } from "./requests.ts";
import { Roster } from "./roster.ts";
import { shownChangeOf } from "./status/audit.ts";
import { Brakes } from "./status/brakes.ts";
import { statusOf } from "./status/fleet.ts";
import { Trends, type Sighting } from "./status/rows.ts";
import { sightingsOf } from "./status/sightings.ts";
import { Steward, type StewardOptions } from "./steward.ts";

const LOOK_EVERY_MS = SECOND / 2;
const RESCAN_EVERY_MS = SECOND;
const STARTING = "The hub has not yet read all of its sources, so clusters may be missing";

/** Logs and dumps that no writer reports on. */
export interface Shelf {
  readonly sightings: readonly Sighting[];
  scan(roster: Roster, signal: AbortSignal): Promise<void>;
}

export interface HubParts extends Omit<StewardOptions, "log" | "clock"> {
  clock: Clock;
  downlinks: readonly Downlink[];
  /** Absent for a hub that only shows. */
  log?: Log;
  shelf?: Shelf;
}

/** The hub, on whatever clock, channels and log it is given. Each source has a loop of its own, and none waits for another. */
export class RunningHub implements Hub {
  /** The fleet log's time. */
  readonly #clock: SteadyClock;
  readonly #roster: Roster;
  readonly #steward?: Steward;
  readonly #trends = new Trends();
  readonly #listeners = new Set<() => void>();
  readonly #sourceProblems = new Map<string, string>();
  readonly #loops: Loops;
  #hasScanned = false;

  constructor(private readonly parts: HubParts) {
    this.#roster = new Roster(parts.clock);
    const warn = ({ host }: Skews) =>
      parts.warn(
        `The host's clock has stepped by ${formatDuration(Math.abs(host))}; the hub keeps its own time for now`,
      );
    this.#clock = new SteadyClock(parts.clock, warn);
    this.#steward = parts.log && new Steward({ ...parts, clock: this.#clock, log: parts.log }, this.#roster);
    this.#loops = new Loops(parts.clock, parts.warn);
  }

  /** Resolves once every source and the fleet log have been tried. */
  async start(): Promise<void> {
    const { downlinks, shelf } = this.parts;
    const steward = this.#steward;
    void this.#loops.repeat(SECOND, () => this.#announce());
    await Promise.all([
      steward && this.#loops.repeat(LOOK_EVERY_MS, () => steward.step()),
      ...downlinks.map((downlink) => this.#loops.repeat(LOOK_EVERY_MS, () => this.#collect(downlink))),
    ]);
    await Promise.all([
      steward?.step(),
      shelf && this.#loops.repeat(RESCAN_EVERY_MS, (signal) => shelf.scan(this.#roster, signal)),
    ]);
    this.#hasScanned = true;
  }

  status(selector?: string): FleetStatus {
    const { clock, log, shelf } = this.parts;
    const steward = this.#steward;
    const role = !steward ? "viewer" : steward.journal.isOpen ? "writer" : "standby";
    const problems = Array.from(this.#sourceProblems.values(), (message): FleetProblem => ({
      kind: "Source",
      message,
    }));
    if (shelf && !this.#hasScanned) problems.push({ kind: "Starting", message: STARTING });
    if (steward?.problem) problems.push({ kind: "FleetLog", message: steward.problem });
    const hub = { role, version: VERSION, log: log?.location } as const;
    const known = { state: this.#state, sightings: this.#sightings(), trends: this.#trends };
    return statusOf(
      { nowMs: clock.nowMs(), hub, problems, ...known, unsent: steward?.courier.failures },
      selectorFrom(selector),
    );
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  logOf(cluster: string): LogAddress {
    const { address, id } = this.#find(cluster);
    if (!address.location) throw new NotFound(`No source has the log of cluster ${id}`);
    return address;
  }

  async audit(query: AuditQuery = {}) {
    const { log } = this.parts;
    return log && this.#state.seq > 0 ? (await readAudit(log, this.#state, query)).map(shownChangeOf) : [];
  }

  previewFreeze(request: FreezeRequest, by: string) {
    return this.#freezeStatus(this.#freezeFrom(request, this.#clock.nowMs()), by);
  }

  previewRollout(document: unknown, by: string) {
    const { spec } = this.#startingRollout(this.#state, document);
    return this.#brakes().rollout(newRollout(this.#state, spec, by));
  }

  async apply(document: unknown, by: string) {
    const given = parseDocument(PolicyDocument, document);
    const policy = { ...given, limits: given.limits.map((limit) => this.#withNames(limit)) };
    await this.#change(by, () => ({ kind: "ApplyPolicy", policy }));
    return this.#brakes().policy({ ...policy, by, atMs: this.#state.facts.policy?.atMs ?? 0 });
  }

  async freeze(request: FreezeRequest, by: string) {
    const askedAtMs = this.#clock.nowMs();
    let freeze = this.#freezeFrom(request, askedAtMs);
    await this.#change(by, (state) => {
      const earlier = repeatedBy(state, freeze, by, askedAtMs);
      freeze = earlier ?? { ...freeze, id: `f${state.seq + 1}` };
      return earlier ? undefined : freezing(state, freeze);
    });
    return this.#freezeStatus(freeze, by);
  }

  async thaw(id: string | undefined, by: string) {
    let ended: FleetStatus["freezes"] = [];
    await this.#change(by, (state) => {
      const change = thawing(state, id);
      ended = change.freezes.map((each) => this.#brakes().freeze(rowOf(state.freezes, "freeze", each)));
      return ended.length > 0 ? change : undefined;
    });
    return ended;
  }

  async startRollout(document: unknown, by: string) {
    const { spec } = await this.#change(by, (state) => this.#startingRollout(state, document));
    return this.#rollout(spec.name);
  }

  async haltRollout(name: string, by: string, reason?: string) {
    return this.#steer("HaltRollout", name, by, reason).then(() => this.#rollout(name));
  }

  async resumeRollout(name: string, by: string) {
    return this.#steer("ResumeRollout", name, by).then(() => this.#rollout(name));
  }

  async rollBackRollout(name: string, by: string, reason?: string) {
    return this.#steer("RollBackRollout", name, by, reason).then(() => this.#rollout(name));
  }

  async unpinRollout(name: string, by: string) {
    await this.#steer("UnpinRollout", name, by);
  }

  async releasePermit(id: string, by: string) {
    await this.#change(by, ({ permits }) => ({ kind: "ReleasePermit", permit: rowOf(permits, "permit", id).id }));
  }

  async forgetCluster(cluster: string, by: string) {
    await this.#change(by, ({ members }) => {
      const { id, freshness, isRecorded } = this.#find(cluster);
      if (isRecorded) throw new Conflict(`${cluster} is read from a file: take that out of the hub's sources`);
      if (freshness === "live" && !members.get(id)?.silent)
        throw new Conflict(`${cluster} is live, so it would be back at once`);
      return { kind: "ForgetCluster", cluster: id, heardAtMs: this.#roster.clusters().get(id)?.summary.atMs ?? 0 };
    });
  }

  async close(): Promise<void> {
    const stopped = this.#loops.stop();
    for (const downlink of this.parts.downlinks) downlink.close();
    await Promise.all([this.#steward?.close(), this.parts.log?.close(), stopped]);
  }

  get #state(): FleetState {
    return this.#steward?.journal.state ?? emptyFleet();
  }

  #sightings(): Sighting[] {
    return sightingsOf(this.#state, this.#roster, this.parts.shelf?.sightings ?? []);
  }

  #brakes(): Brakes {
    return new Brakes(this.#state, this.#sightings());
  }

  #withNames<Selecting extends { selector: Selector }>(selecting: Selecting): Selecting {
    return { ...selecting, selector: withNames(selecting.selector, this.#sightings()) };
  }

  /** It gets its ID as it is written. */
  #freezeFrom(request: FreezeRequest, askedAtMs: number): Freeze {
    return this.#withNames(freezeFrom(request, "", askedAtMs));
  }

  #freezeStatus(freeze: Freeze, by: string) {
    const written = { by, atMs: this.#clock.nowMs(), hasBegun: freeze.fromMs === undefined };
    return this.#brakes().freeze(this.#state.freezes.get(freeze.id) ?? { ...freeze, ...written });
  }

  #startingRollout(state: FleetState, document: unknown) {
    const spec = parseDocument(RolloutDocument, document);
    return startingRollout(state, { ...spec, waves: spec.waves.map((wave) => this.#withNames(wave)) });
  }

  #rollout(name: string) {
    return this.#brakes().rollout(rowOf(this.#state.rollouts, "rollout", name));
  }

  #find(cluster: string): Sighting {
    const [found, ...others] = this.#sightings().filter(({ id, name }) => id === cluster || name === cluster);
    if (!found) throw new NotFound(`There is no cluster ${showValue(cluster)}`);
    if (others.length === 0) return found;
    throw new Conflict(
      `Several clusters are named ${cluster}: give the ID of ${listed([found, ...others].map(({ id }) => id))}`,
    );
  }

  #steer(verb: RolloutVerb, name: string, by: string, reason?: string) {
    return this.#change(by, (state) => steeringRollout(state, verb, name, reason?.trim() || `${by} asked for it`));
  }

  async #change<Chosen extends Change | undefined>(by: string, choose: (state: FleetState) => Chosen): Promise<Chosen> {
    if (!this.#steward) throw new NotWriting("This hub only shows files, and has no fleet log to write to");
    const change = await this.#steward.change(by, choose);
    this.#announce();
    return change;
  }

  #announce(): void {
    for (const listener of this.#listeners) listener();
  }

  async #collect(downlink: Downlink): Promise<void> {
    const { location } = downlink;
    try {
      const posts = await downlink.collect();
      this.#sourceProblems.delete(location);
      for (const post of posts) this.#roster.add(downlink, post);
      if (posts.length === 0) return;
      for (const heard of this.#roster.clusters().values())
        if (this.#roster.isLive(heard))
          this.#trends.note(heard.id, heard.summary.figures, this.parts.clock.monotonicMs());
    } catch (error) {
      this.#sourceProblems.set(location, messageOf(error));
      throw error;
    }
  }
}
