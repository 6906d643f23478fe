import { Fenced, LogDamaged } from "../log/log.ts";
import type { State } from "../projections/state.ts";
import { InputError, messageOf } from "../schemas/errors.ts";
import { LiveObject } from "../schemas/kube-live.ts";
import type { Writer } from "../schemas/records.ts";
import { VERSION } from "../schemas/version.ts";
import type { Environment } from "./environment.ts";
import { Journal } from "./journal.ts";
import { Lease, RENEW_EVERY_MS } from "./lease.ts";
import { HEARTBEAT_MS, InternalFault, LeaseLost, Term } from "./term.ts";

export type Role = "starting" | "standby" | "writer";
export type Dependency = "API server" | "log" | "controller";

const WRITTEN_BY = { live: "a running controller", import: "kerf import", simulation: "a simulation" };

/** A log is one history of one cluster: nothing else may be appended to it. */
export function checkSameHistory(location: string, earlier: Writer | undefined, writer: Writer): void {
  if (!earlier) return;
  if (earlier.origin !== writer.origin) {
    throw new InputError(
      `The log at ${location} was written by ${WRITTEN_BY[earlier.origin]}, so ${WRITTEN_BY[writer.origin]} cannot add to it: use another --log`,
    );
  }
  if (earlier.clusterUid !== writer.clusterUid) {
    throw new InputError(
      `The log at ${location} is of another cluster of this name (its kube-system has another UID): use another --log`,
    );
  }
}

/** Stands by until it may write, serves a term, and begins again after any failure that may pass. */
export class Controller {
  role: Role = "starting";
  /** What cannot be reached, and why. */
  readonly problems = new Map<Dependency, string>();
  readonly #journal: Journal;
  #lease?: Lease;
  #clusterUid?: string;
  /** For an observer that another has fenced: that one's last record, and when it was first seen. */
  #rival?: { seq: number; atMs: number };

  constructor(private readonly environment: Environment) {
    this.#journal = new Journal(environment.log, environment.onRecord);
  }

  get state(): State | undefined {
    return this.#journal.state;
  }

  /** Runs until `stop` aborts. Rejects only for what no retry mends: a log that is damaged or not this cluster's. */
  async run(stop: AbortSignal): Promise<void> {
    while (!stop.aborted) {
      const writer = await this.#standBy();
      if (writer) await this.#using("log", () => this.#serve(writer, stop));
      await this.environment.clock.sleep(RENEW_EVERY_MS, stop);
    }
  }

  /** Keeps the state warm, and says who to write as once this process may. It never fences before it has looked. */
  async #standBy(): Promise<Writer | undefined> {
    const { kube, log, mode, origin } = this.environment;
    const [hasLog] = await Promise.all([
      this.#using("log", async () => {
        const logId = await log.lock();
        if (mode === "manage") this.#lease ??= new Lease(this.environment, logId);
        await this.#journal.catchUp();
      }),
      this.#using("API server", async () => {
        this.#clusterUid = LiveObject.parse(await kube.get({ kind: "Namespace", name: "kube-system" })).metadata.uid;
      }),
    ]);
    if (!hasLog || this.problems.has("API server")) return undefined;

    const writer = { origin, mode, version: VERSION, clusterUid: this.#clusterUid };
    checkSameHistory(log.location, this.state?.facts.writer, writer);
    const lease = this.#lease;
    if (lease) await this.#using("API server", () => lease.claim());
    if (lease ? lease.isHeld : this.#isRivalGone()) return writer;
    this.#become("standby");
    return undefined;
  }

  /** Observers have no Lease. One that was fenced waits for the log to fall silent, or two would fence each other. */
  #isRivalGone(): boolean {
    const [seq, atMs] = [this.state?.seq ?? 0, this.environment.clock.monotonicMs()];
    if (!this.#rival) return true;
    if (this.#rival.seq !== seq) this.#rival = { seq, atMs };
    return atMs - this.#rival.atMs >= 3 * HEARTBEAT_MS;
  }

  async #serve(writer: Writer, stop: AbortSignal): Promise<void> {
    const { clock, logger, log } = this.environment;
    const over = new AbortController();
    const renewing = this.#lease?.keep(over.signal);
    try {
      const state = await this.#journal.open(clock.nowMs());
      checkSameHistory(log.location, state.facts.writer, writer);
      if (this.#lease && !this.#lease.isHeld) throw new LeaseLost("The Lease ran out while the log was opened");
      this.#rival = undefined;
      const term = new Term(this.environment, this.#journal, state, writer, this.#lease);
      // Until its first record is folded, the state shows the last writer's view as whole.
      await term.begin();
      this.#become("writer");
      await term.run(stop, () => this.problems.delete("controller"));
    } catch (error) {
      if (error instanceof InternalFault) {
        this.problems.set("controller", error.message);
        return logger.error({ err: error }, "Kerf has a fault of its own; starting over");
      }
      if (!(error instanceof Fenced || error instanceof LeaseLost)) throw error;
      logger.warn({ cause: error.message }, "Deposed");
      this.#rival = { seq: -1, atMs: 0 };
    } finally {
      this.#become("standby");
      over.abort();
      await renewing;
      await this.#lease?.release();
      await this.#journal.close();
    }
  }

  #become(role: Role): void {
    if (role !== this.role) this.environment.logger.info({ role, mode: this.environment.mode }, `Now ${role}`);
    this.role = role;
  }

  /** Returns whether the work succeeded. A failure is noted against what it depends on. */
  async #using(dependency: Dependency, work: () => Promise<unknown>): Promise<boolean> {
    try {
      await work();
      this.problems.delete(dependency);
      return true;
    } catch (error) {
      if (error instanceof InputError || error instanceof LogDamaged) throw error;
      const cause = messageOf(error);
      if (this.problems.get(dependency) !== cause)
        this.environment.logger.error({ dependency, cause }, `The ${dependency} failed; retrying`);
      this.problems.set(dependency, cause);
      return false;
    }
  }
}
