import { setMaxListeners } from "node:events";
import type { Sliced } from "../deciders/core/sliced.ts";
import { writersPass } from "../deciders/decide.ts";
import { decisionOf } from "../deciders/decision.ts";
import { indexAhead } from "../deciders/scheduling/indexing.ts";
import { sourcesOf } from "../projections/fold.ts";
import type { MutableState } from "../projections/state.ts";
import { messageOf } from "../schemas/errors.ts";
import { WATCHED_KINDS } from "../schemas/observations.ts";
import type { Event, Writer } from "../schemas/records.ts";
import { sameValue } from "../schemas/values/canonical.ts";
import { SECOND } from "../schemas/values/time.ts";
import { Dispatcher } from "./dispatcher.ts";
import type { Environment } from "./environment.ts";
import { Inbox } from "./inbox.ts";
import type { ClusterJournal } from "./journal.ts";
import type { Lease } from "./lease.ts";
import { endingsOf } from "./pod-events.ts";
import { runProducers } from "./producers.ts";
import { SearchRunner } from "./searches.ts";
import { runSlice } from "./slices.ts";
import type { SteadyClock } from "./steady-clock.ts";

/** Events that come closer together than this share a commit and a pass. */
const SHORTEST_PAUSE_MS = 250;
/** After a pass the loop rests for this share of the time that it took, so that the log and searches never starve. */
const REST = { usual: 1, urgent: 0.1 };
/** A tick is written at least this often, which shows readers that the writer lives. */
export const HEARTBEAT_MS = 15 * SECOND;
/** How long the first pass waits for every source to be listed, so that a restart does not call every node stale. */
const FIRST_LISTS_MS = 30 * SECOND;
/** Until then a pass only says that the view is stale, and each slows the listing. */
const UNLISTED_PASS_EVERY_MS = 10 * SECOND;
/** A backlog is written in parts, so that encoding and folding it never holds up the event loop for long. */
const EVENTS_PER_APPEND = 1000;
/** A keyframe is in no hurry, and leaves most of the time to watches, passes and searches. */
const KEYFRAME_SLICE_EVERY_MS = 100;
const MOST_SLICES_A_TURN = 4;
const PASS_SLICE_MS = 30;
const STOP_GRACE_MS = 5 * SECOND;
/** After a clean end, the Events of ended pods get this long. The next writer would not send them, and need not wait. */
const LAST_EVENTS_MS = 2 * SECOND;
/** After the process has stood still, its watches get this long to catch up before the next pass. */
const AFTER_LAPSE_MS = 5 * SECOND;

/** A fault in Kerf itself, as opposed to one in something that it depends on. */
export class InternalFault extends Error {
  override name = "InternalFault";

  constructor(part: string, cause: unknown) {
    super(`${part} failed: ${messageOf(cause)}`, { cause });
  }
}

/** One writer's time on the log: observe, append, fold, decide, append, act. Any failure of the log ends it. */
export class Term {
  readonly #inbox: Inbox;
  readonly #ended = new AbortController();
  readonly #dispatcher?: Dispatcher;
  readonly #searches: SearchRunner;
  readonly #startedAtMs: number;
  /** The earliest that a pass may start while a source that it needs has not been listed. */
  #unlistedPassAtMs: number;
  #failure?: Error;
  #isIndexed = false;
  /** On the monotonic clock: the earliest that the next pass may start, and the latest. */
  #next = { earliestMs: 0, latestMs: 0 };
  /** The earliest that a pass for a notice may start. */
  #urgentAtMs = 0;
  /** When more of an unfinished keyframe is to be written. */
  #sliceDueAtMs = 0;
  #isFinishing = false;
  #lastEventsUntilMs = -Infinity;

  constructor(
    private readonly environment: Environment & { clock: SteadyClock },
    private readonly journal: ClusterJournal,
    private readonly state: MutableState,
    private readonly writer: Writer,
    private readonly lease: Lease | undefined,
  ) {
    const { clock, kube, aws, cluster } = environment;
    this.#inbox = new Inbox(clock);
    this.#startedAtMs = clock.monotonicMs();
    this.#unlistedPassAtMs = this.#startedAtMs + FIRST_LISTS_MS;
    setMaxListeners(0, this.#ended.signal);
    this.#searches = new SearchRunner({
      ...environment,
      signal: this.#ended.signal,
      report: (data) => this.#inbox.push([{ type: "SearchFinished", data }]),
      fail: (pool, error) => this.#fail(`The search of NodePool ${pool}`, error),
    });
    if (!lease || !aws) return;
    const mayAct = () => lease.isHeld && !this.#ended.signal.aborted;
    const authority = {
      mayAct,
      mayTell: () => (this.#isFinishing ? lease.isHeld : mayAct() || clock.monotonicMs() < this.#lastEventsUntilMs),
      isViewWhole: () => sourcesOf(writer).every((source) => this.#inbox.synced.get(source)),
    };
    this.#dispatcher = new Dispatcher({ kube, clock, cluster, ...aws }, authority, (data) =>
      this.#inbox.push([{ type: "Outcome", data }]),
    );
  }

  /** Resolves once `stop` has aborted and what was in flight is recorded. */
  async run(stop: AbortSignal, onPass: () => void): Promise<void> {
    const wake = () => this.#inbox.wake();
    stop.addEventListener("abort", wake);
    try {
      while (!stop.aborted) await this.#turn(onPass);
      await this.#finish();
    } finally {
      stop.removeEventListener("abort", wake);
      this.#isFinishing = false;
      this.#ended.abort();
    }
  }

  /** For after `run`. Resolves once the Events that were still queued are sent, or their time is up. */
  async lastEvents(): Promise<void> {
    const { clock } = this.environment;
    while (this.#dispatcher?.isTelling && clock.monotonicMs() < this.#lastEventsUntilMs) await clock.sleep(50);
  }

  /** Writes the opening records and starts the producers. `run` must follow. */
  async begin(): Promise<void> {
    const { clock, settings } = this.environment;
    const opening: Event[] = [{ type: "WriterStarted", data: this.writer }];
    if (this.state.seq === 0 || !sameValue(settings, this.state.facts.settings))
      opening.push({ type: "SettingsChanged", data: settings });
    await this.#inSlices(indexAhead(this.state));
    await this.journal.keepTime(clock.nowMs());
    await this.journal.append(opening, clock.nowMs());
    const context = {
      clock,
      signal: this.#ended.signal,
      emit: this.#inbox.push.bind(this.#inbox),
      headHash: () => this.journal.head?.hash ?? "",
      drained: () => this.#inbox.drained(),
    };
    runProducers(this.environment, this.state, context, () => this.lease?.isHeld ?? false).catch((error: unknown) =>
      this.#fail("A producer", error),
    );
  }

  #fail(part: string, cause: unknown): void {
    this.#failure = new InternalFault(part, cause);
    this.#inbox.wake();
  }

  async #turn(onPass: () => void): Promise<void> {
    const { clock } = this.environment;
    if (this.#failure) throw this.#failure;
    if (this.lease && !this.lease.isHeld) return this.lease.confirm();
    const { earliestMs, latestMs } = this.#next;
    const restedMs = (this.lease?.resumedAtMs ?? -Infinity) + AFTER_LAPSE_MS;
    const usualMs = this.#inbox.size > 0 ? earliestMs : latestMs;
    const dueAtMs = this.#inbox.hasNotice && this.#isIndexed ? this.#urgentAtMs : usualMs;
    const waitMs = Math.max(dueAtMs, restedMs) - clock.monotonicMs();
    // Events do not wait out the rest that follows a long pass.
    const writeInMs = Math.min(waitMs, this.#inbox.size > 0 ? SHORTEST_PAUSE_MS - this.#inbox.waitedMs : Infinity);
    if (writeInMs > 0 && !this.#inbox.isAwaited)
      return this.#sliceInMs > 0 ? this.#inbox.sleep(Math.min(writeInMs, this.#sliceInMs)) : this.#writeSlice();

    const movedMs = clock.review(this.state.nowMs);
    if (movedMs !== 0) await this.journal.keepTime(clock.nowMs(), movedMs);
    const asOfMs = clock.monotonicMs();
    const batch = this.#inbox.take();
    const ticks = waitMs <= 0 && this.#hasHeardFromAll();
    if (waitMs <= 0) this.#inbox.hasNotice = false;
    const tick: Event = { type: "Tick", data: { behindMs: batch.waitedMs } };
    await this.#write(ticks ? [...batch.events, ...this.#inbox.unlisted(), tick] : batch.events);
    batch.done();
    if (ticks) await this.#pass(asOfMs).then(onPass);
    else if (waitMs <= 0) this.#next = { earliestMs: asOfMs + SHORTEST_PAUSE_MS / 5, latestMs: asOfMs + SECOND };
    else if (batch.events.length > 0) this.#next = { earliestMs, latestMs: earliestMs };
    await this.#writeOverdueSlices();
  }

  get #sliceInMs(): number {
    return this.journal.isInKeyframe ? this.#sliceDueAtMs - this.environment.clock.monotonicMs() : Infinity;
  }

  async #writeSlice(): Promise<void> {
    this.#sliceDueAtMs = this.environment.clock.monotonicMs() + KEYFRAME_SLICE_EVERY_MS;
    await this.journal.continueKeyframe();
  }

  /** A loop that never has time to spare must end its keyframe too, so after a turn it writes one slice, and more until events are late. */
  async #writeOverdueSlices(): Promise<void> {
    const overdue = Math.min(Math.floor(1 - this.#sliceInMs / KEYFRAME_SLICE_EVERY_MS), MOST_SLICES_A_TURN);
    for (let count = 0; count < overdue && (count === 0 || this.#inbox.waitedMs < SHORTEST_PAUSE_MS); count++)
      await this.#writeSlice();
  }

  async #write(events: readonly Event[]): Promise<void> {
    for (let start = 0; start < events.length; start += EVENTS_PER_APPEND)
      await this.journal.append(events.slice(start, start + EVENTS_PER_APPEND), this.environment.clock.nowMs());
  }

  /** Nothing is folded meanwhile, so the work can pause for watches, the Lease and probes. */
  async #inSlices<Result>(work: Sliced<Result>): Promise<Result> {
    const { clock } = this.environment;
    this.#searches.isPaused = true;
    try {
      for (;;) {
        const next = runSlice(work, clock, PASS_SLICE_MS);
        if (next.done) return next.value;
        await clock.sleep(0);
      }
    } catch (error) {
      throw new InternalFault(`The pass after record ${this.state.seq}`, error);
    } finally {
      this.#searches.isPaused = false;
    }
  }

  async #pass(asOfMs: number): Promise<void> {
    const { clock } = this.environment;
    const startedAtMs = clock.monotonicMs();
    this.#unlistedPassAtMs = startedAtMs + UNLISTED_PASS_EVERY_MS;
    if (!this.#isIndexed) await this.#inSlices(indexAhead(this.state));
    this.#isIndexed = this.#hasListedAll();
    const decided = await this.#inSlices(writersPass(this.state));
    this.#searches.add(decided.requested, this.state);
    this.environment.onSteered?.(decided.steered);
    const decision = decisionOf(this.state, decided, this.writer.version);
    const restedAtMs = (share: number) =>
      startedAtMs + Math.max(SHORTEST_PAUSE_MS, (1 + share) * (clock.monotonicMs() - startedAtMs));
    this.#urgentAtMs = restedAtMs(REST.urgent);
    const awaitsPurchase = decided.verdicts.some(({ verdict }) => verdict.reason.kind === "Batching");
    const earliestMs = awaitsPurchase ? this.#urgentAtMs : restedAtMs(REST.usual);
    const dueInMs = decision && !decision.advice ? 0 : Math.min(decided.wakeAtMs - clock.nowMs(), HEARTBEAT_MS);
    this.#next = { earliestMs, latestMs: Math.max(earliestMs, clock.monotonicMs() + dueInMs) };
    if (decision) {
      const endings = endingsOf(this.state, decision.commands);
      await this.journal.append([{ type: "Decision", data: decision }], clock.nowMs());
      this.#dispatcher?.dispatch(decision, asOfMs, endings);
    }
    // The keyframe waits until listing ends, because writing it slows the listing.
    if (!this.#hasListedAll() || !this.journal.isKeyframeDue(clock.nowMs())) return;
    this.#sliceDueAtMs = clock.monotonicMs() + KEYFRAME_SLICE_EVERY_MS;
    await this.journal.startKeyframe(clock.nowMs());
  }

  #hasHeardFromAll(): boolean {
    const nowMs = this.environment.clock.monotonicMs();
    if (this.#hasListedNeeded()) return nowMs - this.#startedAtMs >= FIRST_LISTS_MS || this.#hasListedAll();
    return nowMs >= this.#unlistedPassAtMs;
  }

  #hasListedNeeded(): boolean {
    return sourcesOf(this.writer).every((source) => this.#inbox.synced.has(source));
  }

  /** True once every source has been listed or has reported a failure. */
  #hasListedAll(): boolean {
    return this.#hasListedNeeded() && WATCHED_KINDS.every((source) => this.#inbox.synced.has(source));
  }

  /** Starts no more calls, and records the outcomes of those in flight. */
  async #finish(): Promise<void> {
    const { clock } = this.environment;
    this.#isFinishing = true;
    this.#ended.abort();
    const deadlineMs = clock.monotonicMs() + STOP_GRACE_MS;
    while (this.#dispatcher?.isBusy && clock.monotonicMs() < deadlineMs) await clock.sleep(50);
    await this.#write(this.#inbox.take().events);
    if (this.lease?.isHeld) this.#lastEventsUntilMs = clock.monotonicMs() + LAST_EVENTS_MS;
  }
}
