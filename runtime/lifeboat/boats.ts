import type { Log } from "../../log/log.ts";
import { emptyState, type MutableState } from "../../projections/state.ts";
import { messageOf } from "../../schemas/errors.ts";
import type { Voyage } from "../../schemas/lifeboat.ts";
import type { Event, Writer } from "../../schemas/records.ts";
import type { Environment } from "../environment.ts";
import { ClusterJournal } from "../journal.ts";
import type { Lease } from "../lease.ts";
import { voyageId, type Bay } from "./bay.ts";
import { inboundCargo, outboundCargo } from "./cargo.ts";
import { pinsOn, voyagesNote, voyagesOn } from "./notes.ts";

interface Boat {
  voyage: Voyage;
  log: Log;
  journal: ClusterJournal;
}

/**
 * Starts lifeboats, and records them in the cluster's log afterwards; only while the Lease is held. Each is noted on
 * the Lease before it acts, and struck off before the cluster's log moves on, so the last note is the newest state.
 */
export class Boats {
  #last: Boat | undefined;

  constructor(
    private readonly environment: Environment,
    private readonly home: ClusterJournal,
    private readonly lease: Lease,
    private readonly bay: Bay | undefined,
  ) {}

  /** Goes on with the last lifeboat if its log is here, and else starts one. Its journal is open for writing. */
  async launch(bay: Bay, sinceMs: number): Promise<Boat & { state: MutableState }> {
    const { clock, processId, onRecord } = this.environment;
    const voyages = voyagesOn(this.lease);
    const resumed = await this.#withLast(async (boat) => ({ ...boat, state: await boat.journal.open(clock.nowMs()) }));
    if (resumed) return resumed;

    await this.close();
    await bay.makeRoom(voyages.map(({ id }) => id));
    const id = voyageId(clock.nowMs(), processId);
    const log = await bay.open(id);
    const times = { sinceMs, launchedAtMs: Math.floor(clock.nowMs()) };
    const voyage = { id, host: bay.host, location: log.location, ...times };
    const boat = (this.#last = { voyage, log, journal: new ClusterJournal(log, onRecord) });
    const state = await this.#load(boat.journal, voyages.length === 0).catch(async (error: unknown) => {
      await this.close();
      await bay.remove(id);
      throw error;
    });
    await this.lease.annotate(voyagesNote([...voyages, voyage]));
    return { ...boat, state };
  }

  /** Writes the gaps that the Lease tells of into the cluster's log, which must be open. */
  async recordGaps(state: MutableState, writer: Writer): Promise<void> {
    const voyages = voyagesOn(this.lease);
    if (voyages.length === 0) return;
    const { journal } = (await this.#withLast((boat) => Promise.resolve(boat))) ?? {};
    const events: Event[] = [
      // A first writer, or one in another mode, would drop the work that is brought back.
      ...(state.facts.writer?.mode === writer.mode ? [] : [{ type: "WriterStarted", data: writer } as const]),
      ...voyages.map((voyage): Event => {
        const head = voyage === voyages.at(-1) ? journal?.head : undefined;
        return { type: "GapRecorded", data: { ...voyage, head } };
      }),
      ...(journal?.state ? inboundCargo(journal.state, state) : []),
    ];
    await this.home.append(events, this.environment.clock.nowMs());
    await this.lease.annotate(voyagesNote([]));
    this.home.wantKeyframe();
    await this.close();
  }

  async close(): Promise<void> {
    const boat = this.#last;
    this.#last = undefined;
    await boat?.log.close();
  }

  async #load(journal: ClusterJournal, isFirst: boolean): Promise<MutableState> {
    const { clock } = this.environment;
    const state = await journal.open(clock.nowMs());
    const isCurrent = isFirst && this.lease.isUnbroken;
    const known = this.home.state ?? emptyState();
    const fleet = isCurrent ? known.facts.fleet : pinsOn(this.lease);
    await journal.appendBulk(
      outboundCargo({ ...known, facts: { ...known.facts, fleet } }, { isCurrent }),
      // The state's own time, if that is ahead, so that setting the log back moves these rows too.
      Math.max(clock.nowMs(), known.nowMs),
    );
    return state;
  }

  /** Undefined if that log is on another host, or unusable. Its work is then found again in the cluster. */
  async #withLast<T>(use: (boat: Boat) => Promise<T>): Promise<T | undefined> {
    const { bay, environment } = this;
    const voyage = voyagesOn(this.lease).at(-1);
    try {
      if (!bay || !voyage) return undefined;
      if (this.#last?.voyage.id !== voyage.id) {
        await this.close();
        if (!(await bay.has(voyage.id))) return undefined;
        const log = await bay.open(voyage.id);
        this.#last = { voyage, log, journal: new ClusterJournal(log, environment.onRecord) };
      }
      await this.#last.journal.catchUp();
      if (!this.#last.journal.state) throw new Error("it holds no state");
      return await use(this.#last);
    } catch (error) {
      environment.logger.warn({ location: voyage?.location, cause: messageOf(error) }, "A lifeboat's log is unusable");
      return undefined;
    }
  }
}
