import type { MutableState } from "../../projections/state.ts";
import type { Writer } from "../../schemas/records.ts";
import type { Environment } from "../environment.ts";
import type { ClusterJournal } from "../journal.ts";
import { RENEW_EVERY_MS, type Lease } from "../lease.ts";
import { checkSameHistory } from "../same-history.ts";
import type { Bay } from "./bay.ts";
import { Boats } from "./boats.ts";
import { voyagesOn } from "./notes.ts";
import { Outage } from "./outage.ts";

/** The last writer knows what was under way, so it gets this head start on a standby. */
const HEAD_START_MS = 3 * RENEW_EVERY_MS;
/** The log must be back for this share of the time that it had to be away. */
const STEADY_SHARE = 1 / 4;

export interface LifeboatOptions {
  /** How long the log may be away before the lifeboat starts. */
  afterMs: number;
  bay: Bay;
}

/** A log that is open for writing, and who to write as. */
export interface Post {
  journal: ClusterJournal;
  state: MutableState;
  writer: Writer;
}

/** Says when a manager leaves the cluster's log for the lifeboat, and when it returns. Without options it never leaves. */
export class LifeboatSwitch {
  readonly outage: Outage;
  readonly boats: Boats;
  #canRead = false;

  constructor(
    private readonly environment: Environment,
    private readonly home: ClusterJournal,
    private readonly lease: Lease,
    private readonly options: LifeboatOptions | undefined,
  ) {
    this.outage = new Outage(environment.clock, options?.afterMs ?? Infinity);
    this.boats = new Boats(environment, home, lease, options?.bay);
  }

  /** Reads the cluster's log, but lets no read that hangs hold up the lifeboat. */
  async catchUp(): Promise<void> {
    const { home, outage } = this;
    const [before, { present, leftMs }] = [home.head?.seq, outage];
    const [late, done] = [new AbortController(), new AbortController()];
    if (present && leftMs > 0 && leftMs < Infinity) {
      void this.environment.clock.sleep(Math.max(leftMs, RENEW_EVERY_MS), done.signal).then(() => {
        if (!done.signal.aborted && home.head?.seq === before) late.abort(new Error(present.cause));
      });
    }
    this.#canRead = false;
    await home.catchUp(late.signal).finally(() => done.abort());
    this.#canRead = true;
    if (home.head?.seq !== before) outage.noteRecord();
  }

  /** Follows a failure of the log. Takes the Lease if the lifeboat is due and nobody else acts. */
  async claimIfDue(): Promise<void> {
    const { lease, options, outage, environment } = this;
    if (!options) return;
    await lease.look();
    // While the log can be read, both replicas take turns at the Lease and fail to write, and neither knows more.
    const quietMs = this.#canRead ? Infinity : environment.clock.monotonicMs() - lease.rivalSeenAtMs;
    const isDue = outage.leftMs === 0 && quietMs >= options.afterMs + HEAD_START_MS;
    // A lifeboat that the Lease tells of has done the waiting.
    if (voyagesOn(lease).length > 0 || isDue) await lease.claim();
  }

  /** Has `serve` act from the lifeboat, until `stop` aborts or the cluster's log is back. */
  async actFromLifeboat(
    writer: Writer,
    stop: AbortSignal,
    serve: (post: Post, until: AbortSignal) => Promise<void>,
    onLogFailure: (error: unknown) => void,
  ): Promise<void> {
    const { home, options, outage, environment } = this;
    if (!options || !outage.present) return;
    checkSameHistory(home.location, home.state?.facts.writer, writer);
    const lifeboat = { standsInFor: home.location, ...outage.present, after: home.head };
    const { journal, state } = await this.boats.launch(options.bay, lifeboat.sinceMs);
    environment.logger.warn({ location: journal.location, cause: lifeboat.cause }, "Acting from the lifeboat");

    const end = new AbortController();
    const ended = AbortSignal.any([stop, end.signal]);
    const sighted = this.#awaitLog(writer, options.afterMs * STEADY_SHARE, ended, onLogFailure).then(() => end.abort());
    try {
      await this.lease.confirm();
      await serve({ journal, state, writer: { ...writer, lifeboat } }, ended);
    } finally {
      end.abort();
      await Promise.all([journal.close(), sighted]);
    }
  }

  /** Resolves once the log has been readable for `steadyMs` and has then taken a record, or `signal` has aborted. */
  async #awaitLog(writer: Writer, steadyMs: number, signal: AbortSignal, onFailure: (error: unknown) => void) {
    const { home, lease } = this;
    const { clock } = this.environment;
    const isWanted = () => !signal.aborted;
    for (let upSinceMs: number | undefined; isWanted(); await clock.sleep(RENEW_EVERY_MS, signal)) {
      try {
        await home.catchUp(signal);
        checkSameHistory(home.location, home.state?.facts.writer, writer);
        upSinceMs ??= clock.monotonicMs();
        if (clock.monotonicMs() - upSinceMs < steadyMs || !lease.isHeld || !isWanted()) continue;
        await home.open(clock.nowMs());
        return await home.append([{ type: "WriterStarted", data: writer }], clock.nowMs());
      } catch (error) {
        upSinceMs = undefined;
        if (isWanted()) onFailure(error);
      } finally {
        await home.close();
      }
    }
  }
}
