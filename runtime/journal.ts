import { ZodError } from "zod";
import { problemOf } from "../schemas/problem.ts";
import { LogDamaged, type Log, type LogWriter } from "../log/log.ts";
import { stepToRecord } from "../log/set-backs.ts";
import { keyframeOf } from "../projections/keyframe.ts";
import { Folder } from "../projections/reader.ts";
import { fold } from "../projections/fold.ts";
import { emptyState, type MutableState } from "../projections/state.ts";
import { messageOf } from "../schemas/errors.ts";
import type { Event, LogRecord } from "../schemas/records.ts";
import { DAY } from "../schemas/values/time.ts";

const KEYFRAME_AFTER_SIZES = 4;
const KEYFRAME_AFTER_BYTES = 2 ** 21;
/** A restart folds all that follows the keyframe, so a large cluster gets one sooner: after this, or its own size. */
const KEYFRAME_BY_BYTES = 2 ** 27;
/** Encoding and folding this many holds up the event loop for some tens of milliseconds. */
const CHUNKS_PER_APPEND = 20;

/** Adds a record that was read from a log. A keyframe's rows are checked only here, so a bad one is damage. */
export function foldRead(folder: Folder, record: LogRecord): void {
  try {
    folder.add(record);
  } catch (error) {
    if (record.type !== "KeyframeChunk" && record.type !== "StateCarried") throw error;
    const { field, message } =
      error instanceof ZodError ? problemOf(error) : { field: "rows", message: messageOf(error) };
    throw new LogDamaged(
      `record ${record.seq}`,
      `a keyframe's table ${record.data.table} is malformed: ${field}: ${message}`,
      true,
    );
  }
}

/** A log and the state that it folds to. The state changes only by records that are durable. */
export class Journal {
  #folder = new Folder();
  #read = { seq: 0, hash: "" };
  #writer?: LogWriter;
  #isKeyframeWanted = false;

  constructor(
    private readonly log: Log,
    private readonly onRecord?: (record: LogRecord) => void,
  ) {}

  /** Undefined while the log is empty, or holds only a suffix without a keyframe. */
  get state(): MutableState | undefined {
    return this.#folder.state;
  }

  get location(): string {
    return this.log.location;
  }

  /** The last record read or written. */
  get head(): { seq: number; hash: string } | undefined {
    const { seq, hash } = this.#read;
    return seq > 0 ? { seq, hash } : undefined;
  }

  /** Folds what others have written since the last call; the first starts at the newest keyframe. */
  async catchUp(signal?: AbortSignal): Promise<void> {
    const from = this.#read.seq > 0 ? { afterSeq: this.#read.seq } : { keyframeAtMs: Infinity };
    for await (const records of this.log.read({ from, signal })) {
      for (const record of records) {
        if (this.#read.seq > 0 && record.prev !== this.#read.hash) return this.#startOver();
        foldRead(this.#folder, record);
        this.#read = record;
      }
    }
  }

  /** Becomes the log's writer, and gives the state as of its head. */
  async open(nowMs: number): Promise<MutableState> {
    const writer = (this.#writer = await this.log.openWriter());
    await this.catchUp();
    // The log was emptied or replaced under a running process.
    if (writer.head.hash !== this.#read.hash) await this.#startOver();
    if (this.#folder.state) return this.#folder.state;
    const state = (this.#folder.state = { ...emptyState(), seq: writer.head.seq });
    // Retention has left no keyframe. What is written from here on must stand alone.
    if (writer.head.seq > 0) await this.writeKeyframe(nowMs);
    return state;
  }

  async append(events: readonly Event[], nowMs: number): Promise<void> {
    const { state } = this;
    if (!this.#writer || !state) throw new Error("The log is not open for writing");
    for (const record of await this.#writer.append(events, nowMs)) {
      fold(state, record);
      this.#read = record;
      this.onRecord?.(record);
    }
  }

  /** For chunks of rows: in several appends, so that encoding them never holds up the event loop for long. */
  async appendBulk(events: readonly Event[], nowMs: number): Promise<void> {
    for (let start = 0; start < events.length; start += CHUNKS_PER_APPEND)
      await this.append(events.slice(start, start + CHUNKS_PER_APPEND), nowMs);
  }

  /** Records that the writer's time has moved forward, or is behind the log's. Never between a tick and its decision. */
  async keepTime(nowMs: number, movedMs = 0): Promise<void> {
    const step = this.#writer && stepToRecord(this.#writer.head, nowMs, movedMs);
    if (!step) return;
    await this.append([step], nowMs);
    // Readers learn from the newest keyframe where the time went back.
    if (step.data.byMs < 0) await this.writeKeyframe(nowMs);
  }

  wantKeyframe(): void {
    this.#isKeyframeWanted = true;
  }

  isKeyframeDue(nowMs: number): boolean {
    if (!this.#writer) return false;
    if (this.#isKeyframeWanted) return true;
    const { keyframeBytes, bytesSinceKeyframe, keyframeAtMs } = this.#writer.growth;
    if (keyframeAtMs === undefined || nowMs - keyframeAtMs >= DAY) return true;
    const dueBytes = Math.min(KEYFRAME_AFTER_SIZES * keyframeBytes, Math.max(keyframeBytes, KEYFRAME_BY_BYTES));
    return bytesSinceKeyframe >= Math.max(dueBytes, KEYFRAME_AFTER_BYTES);
  }

  async writeKeyframe(nowMs: number): Promise<void> {
    await this.appendBulk(this.state ? keyframeOf(this.state) : [], nowMs);
    this.#isKeyframeWanted = false;
  }

  async close(): Promise<void> {
    const writer = this.#writer;
    this.#writer = undefined;
    await writer?.close();
  }

  /** The next read starts at the newest keyframe. */
  forget(): void {
    this.#folder = new Folder();
    this.#read = { seq: 0, hash: "" };
  }

  #startOver(): Promise<void> {
    this.forget();
    return this.catchUp();
  }
}
