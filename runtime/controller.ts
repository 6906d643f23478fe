import { Fenced, LogDamaged } from "../log/log.ts";
import type { State } from "../projections/state.ts";
import { InputError } from "../schemas/errors.ts";
import { LiveObject } from "../schemas/kube-live.ts";
import type { Writer } from "../schemas/records.ts";
import { MINUTE } from "../schemas/values/time.ts";
import { VERSION } from "../schemas/version.ts";
import { checkOwnDamage } from "./damage.ts";
import type { Environment } from "./environment.ts";
import { ClusterJournal } from "./journal.ts";
import { Lease, LeaseLost, RENEW_EVERY_MS } from "./lease.ts";
import { pinsNote } from "./lifeboat/notes.ts";
import { LifeboatSwitch, type LifeboatOptions, type Post } from "./lifeboat/switch.ts";
import { Problems, type Dependency } from "./problems.ts";
import { checkSameHistory } from "./same-history.ts";
import { SteadyClock, type Skews } from "./steady-clock.ts";
import { HEARTBEAT_MS, InternalFault, Term } from "./term.ts";

/** Another writer may have put a keyframe behind the damage. */
const REREAD_EVERY_MS = MINUTE;

export type Role = "starting" | "standby" | "writer";

/** Stands by until it may write, serves a term, and begins again after any failure that may pass. */
export class Controller {
  role: Role = "starting";
  /** What a process should wait for before it exits, once it has let go of the Lease and the log. */
  lastEvents = Promise.resolve();
  readonly problems: Problems;
  readonly clock: SteadyClock;
  private readonly environment: Environment & { clock: SteadyClock; lifeboat?: LifeboatOptions | undefined };
  readonly #journal: ClusterJournal;
  #lease?: Lease;
  #lifeboatSwitch?: LifeboatSwitch;
  /** Where this process writes, while it does. */
  #post?: Post;
  #clusterUid?: string;
  /** What keeps the log from being read, and when to try again from its newest keyframe. */
  #damage?: { error: LogDamaged; rereadAtMs: number };
  /** For an observer that another has fenced: that one's last record, and when it was first seen. */
  #rival?: { seq: number; atMs: number };

  constructor(environment: Environment & { lifeboat?: LifeboatOptions | undefined }) {
    const { clock, kube, logger } = environment;
    const warn = ({ host, reference }: Skews) =>
      logger.warn({ hostAheadMs: host, apiServerAheadMs: reference }, "A clock is wrong; Kerf keeps its own time");
    this.clock = new SteadyClock(clock, warn, kube.serverTimeMs?.bind(kube));
    this.environment = { ...environment, clock: this.clock };
    this.problems = new Problems(environment.logger);
    this.#journal = new ClusterJournal(environment.log, environment.onRecord);
  }

  get state(): State | undefined {
    return this.#post?.state ?? this.#journal.state;
  }

  get isInLifeboat(): boolean {
    return this.#post?.writer.lifeboat !== undefined;
  }

  /** Where the lifeboat's log lies, while this process writes one. */
  get lifeboat(): string | undefined {
    return this.isInLifeboat ? this.#post?.journal.location : undefined;
  }

  /** Those set aside and not yet taken away, and the present one if it is damaged. */
  get damagedLogs(): number {
    return (this.environment.log.countSetAside?.() ?? 0) + Number(this.#damage !== undefined);
  }

  /** Runs until `stop` aborts. Rejects only for what no retry mends: a log of another cluster or a later Kerf. */
  async run(stop: AbortSignal): Promise<void> {
    const isWanted = () => !stop.aborted;
    try {
      while (isWanted()) {
        if (await this.#standBy()) await this.#lead("log", stop);
        if (isWanted() && (await this.#claimLifeboat())) await this.#lead("lifeboat", stop);
        await this.environment.clock.sleep(this.#lease?.retryInMs ?? RENEW_EVERY_MS, stop);
      }
    } finally {
      await this.#lifeboatSwitch?.boats.close();
    }
  }

  get #writer(): Writer {
    const { origin, mode } = this.environment;
    return { origin, mode, version: VERSION, clusterUid: this.#clusterUid };
  }

  /** Keeps the state warm, and says whether this process may now write. It never fences before it has looked. */
  async #standBy(): Promise<boolean> {
    const { kube, log } = this.environment;
    const [hasLog, hasApi] = await Promise.all([
      this.#using("log", () => this.#catchUp()),
      this.#using("API server", async () => {
        this.#clusterUid = LiveObject.parse(await kube.get({ kind: "Namespace", name: "kube-system" })).metadata.uid;
      }),
    ]);
    this.clock.review(this.state?.nowMs);
    const damage = this.#damage?.error;
    if (damage && hasApi) await this.#setLogAside(damage);
    if (damage || !hasLog || !hasApi) return false;

    checkSameHistory(log.location, this.state?.facts.writer, this.#writer);
    const lease = this.#lease;
    if (lease) await this.#using("API server", () => lease.claim());
    if (lease ? lease.isHeld : this.#isRivalGone()) return true;
    // Another writes now, so a fault of this process's last term says nothing of its fitness to follow.
    this.problems.delete("controller");
    this.#become("standby");
    return false;
  }

  async #catchUp(): Promise<void> {
    const { environment } = this;
    const logId = await environment.log.lock();
    if (environment.mode === "manage") {
      this.#lease ??= new Lease(environment, logId);
      this.#lifeboatSwitch ??= new LifeboatSwitch(environment, this.#journal, this.#lease, environment.lifeboat);
    }
    const [damage, monotonicMs] = [this.#damage, this.clock.monotonicMs()];
    if (damage && monotonicMs >= damage.rereadAtMs) {
      damage.rereadAtMs = monotonicMs + REREAD_EVERY_MS;
      this.#journal.forget();
      // What is read anew may stop short of what this process did.
      if (this.#lease) this.#lease.isUnbroken = false;
    }
    await (this.#lifeboatSwitch ?? this.#journal).catchUp();
    // Some damage shows only to a writer, so a log that can be set aside stays damaged until it is.
    if (!environment.log.setAside) this.#damage = undefined;
    this.problems.delete("lifeboat");
  }

  /** A topic cannot be set aside, so there damage counts as an outage, and the lifeboat takes over. */
  async #setLogAside(damage: LogDamaged): Promise<void> {
    const { log, logger } = this.environment;
    if (!log.setAside) return;
    try {
      await checkOwnDamage(log, damage, this.#writer);
      const place = await log.setAside();
      this.#journal.forget();
      this.#damage = undefined;
      logger.error({ cause: damage.message, place }, "The log is damaged. It is set aside, and Kerf starts a new one");
    } catch (error) {
      this.#fail("log", error);
    }
  }

  /** Observers have no Lease. One that was fenced waits for the log to fall silent, or two would fence each other. */
  #isRivalGone(): boolean {
    const [seq, atMs] = [this.state?.seq ?? 0, this.environment.clock.monotonicMs()];
    if (!this.#rival) return true;
    if (this.#rival.seq !== seq) this.#rival = { seq, atMs };
    return atMs - this.#rival.atMs >= 3 * HEARTBEAT_MS;
  }

  async #claimLifeboat(): Promise<boolean> {
    const lifeboatSwitch = this.#lifeboatSwitch;
    if (!lifeboatSwitch || !this.problems.has("log") || this.problems.has("API server")) return false;
    await this.#using("API server", () => lifeboatSwitch.claimIfDue());
    return this.#lease?.isHeld ?? false;
  }

  /** One hold of the Lease. After a failure it is given up, since a standby may reach what this process cannot. */
  async #lead(from: "log" | "lifeboat", stop: AbortSignal): Promise<void> {
    const { logger } = this.environment;
    const lease = this.#lease;
    const over = new AbortController();
    const renewing = lease?.keep(over.signal, () => this.#post && pinsNote(lease, this.#post.state));
    let dependency = from;
    try {
      if (from === "lifeboat") {
        const onFailure = (error: unknown) => this.problems.note("log", error);
        await this.#lifeboatSwitch?.actFromLifeboat(
          this.#writer,
          stop,
          (post, until) => this.#serve(post, until),
          onFailure,
        );
      }
      dependency = "log";
      if (!stop.aborted) await this.#serve(await this.#open(), stop);
    } catch (error) {
      if (error instanceof InternalFault) {
        this.problems.set("controller", error.message);
        logger.error({ err: error }, "Kerf has a fault of its own; starting over");
      } else if (error instanceof Fenced || error instanceof LeaseLost) {
        logger.warn({ cause: error.message }, "Deposed");
        this.#rival = { seq: -1, atMs: 0 };
      } else this.#fail(dependency, error);
    } finally {
      this.#become("standby");
      over.abort();
      await renewing;
      await lease?.release();
      await this.#journal.close();
    }
  }

  async #open(): Promise<Post> {
    const [journal, writer] = [this.#journal, this.#writer];
    const state = await journal.open(this.environment.clock.nowMs());
    checkSameHistory(journal.location, state.facts.writer, writer);
    this.#rival = undefined;
    await this.#lease?.confirm();
    await this.#lifeboatSwitch?.boats.recordGaps(state, writer);
    if (this.#lease) this.#lease.isUnbroken = true;
    return { journal, state, writer };
  }

  async #serve(post: Post, stop: AbortSignal): Promise<void> {
    const term = new Term(this.environment, post.journal, post.state, post.writer, this.#lease);
    // Until its first record is folded, the state shows the last writer's view as whole.
    await term.begin();
    this.problems.delete("lifeboat");
    if (!post.writer.lifeboat) {
      this.problems.delete("log");
      this.#damage = undefined;
      this.#lifeboatSwitch?.outage.noteRecord();
    }
    this.#post = post;
    this.#become("writer");
    await term.run(stop, () => this.problems.delete("controller")).finally(() => (this.#post = undefined));
    this.lastEvents = term.lastEvents();
  }

  #become(role: Role): void {
    if (role !== this.role) this.environment.logger.info({ role, mode: this.environment.mode }, `Now ${role}`);
    this.role = role;
  }

  /** Returns whether the work succeeded. */
  async #using(dependency: Dependency, work: () => Promise<unknown>): Promise<boolean> {
    try {
      await work();
      this.problems.delete(dependency);
      return true;
    } catch (error) {
      this.#fail(dependency, error);
      return false;
    }
  }

  /** Notes a failure against what it depends on, or throws it if no retry can mend it. */
  #fail(dependency: Dependency, error: unknown): void {
    if (dependency !== "lifeboat" && error instanceof InputError) throw error;
    if (dependency === "log" && error instanceof LogDamaged)
      this.#damage = { error, rereadAtMs: this.#damage?.rereadAtMs ?? 0 };
    this.problems.note(dependency, error);
    if (dependency === "log") this.#lifeboatSwitch?.outage.noteFailure(error);
  }
}
