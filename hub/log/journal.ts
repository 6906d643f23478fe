import { withoutKeyframe } from "../../analysis/source.ts";
import { LogDamaged, type Log, type LogWriter } from "../../log/log.ts";
import { stepToRecord } from "../../log/set-backs.ts";
import type { Event, LogRecord } from "../../schemas/records.ts";
import { DAY } from "../../schemas/values/time.ts";
import { FleetFolder } from "./fold.ts";
import { chunksOf, emptyFleet, type FleetState } from "./state.ts";

const KEYFRAME_AFTER_SIZES = 4;
const KEYFRAME_AFTER_BYTES = 2 ** 20;

/** The fleet log and the state that it folds to. The state changes only by records that are durable. */
export class FleetJournal {
  #folder = new FleetFolder();
  #read = { seq: 0, hash: "" };
  #writer?: LogWriter;

  constructor(readonly log: Log) {}

  get state(): FleetState {
    return this.#folder.state ?? emptyFleet();
  }

  get isOpen(): boolean {
    return this.#writer !== undefined;
  }

  /** Folds what others have written. The first call starts at the newest keyframe, however long the log is. */
  async catchUp(): Promise<void> {
    const from = this.#read.seq > 0 ? { afterSeq: this.#read.seq } : { keyframeAtMs: Infinity };
    try {
      for await (const records of this.log.read({ from })) for (const record of records) this.#add(record);
    } catch (error) {
      // The log may have been replaced, or have moved on past its retention.
      if (!(error instanceof LogDamaged) || !from.afterSeq) throw error;
      await this.#startOver();
    }
  }

  /** Fences any other writer, and only then reads the tail. */
  async open(): Promise<void> {
    const writer = await this.log.openWriter();
    try {
      await this.catchUp();
      if (writer.head.hash !== this.#read.hash) await this.#startOver();
      // Going on from nothing would lift every freeze and pin.
      if (writer.head.seq > 0 && !this.#folder.state) throw withoutKeyframe(this.log);
    } catch (error) {
      await writer.close();
      throw error;
    }
    this.#writer = writer;
  }

  async append(events: readonly Event[], nowMs: number): Promise<void> {
    if (!this.#writer) throw new Error("The fleet log is not open for writing");
    for (const record of await this.#writer.append(events, nowMs)) this.#add(record);
  }

  /** Records that the writer's time has moved forward, or is behind the log's. */
  async keepTime(nowMs: number, movedMs = 0): Promise<void> {
    const step = this.#writer && stepToRecord(this.#writer.head, nowMs, movedMs);
    if (step) await this.append([step], nowMs);
  }

  async writeKeyframeIfDue(nowMs: number): Promise<void> {
    if (!this.#writer) return;
    const { keyframeBytes, bytesSinceKeyframe, keyframeAtMs = -Infinity } = this.#writer.growth;
    const hasGrown = bytesSinceKeyframe >= Math.max(KEYFRAME_AFTER_SIZES * keyframeBytes, KEYFRAME_AFTER_BYTES);
    if (!hasGrown && Math.abs(nowMs - keyframeAtMs) < DAY) return;
    const [asOfSeq, chunks] = [this.state.seq, chunksOf(this.state)];
    const events: Event[] = [
      { type: "KeyframeStarted", data: { asOfSeq } },
      ...chunks.map((data) => ({ type: "KeyframeChunk" as const, data })),
      { type: "KeyframeEnded", data: { asOfSeq, chunks: chunks.length } },
    ];
    await this.append(events, nowMs);
  }

  async close(): Promise<void> {
    const writer = this.#writer;
    this.#writer = undefined;
    await writer?.close();
  }

  #add(record: LogRecord): void {
    if (this.#read.seq > 0 && record.prev !== this.#read.hash)
      throw new LogDamaged(`record ${record.seq}`, "the record is not chained to the one before");
    this.#folder.add(record);
    this.#read = record;
  }

  #startOver(): Promise<void> {
    [this.#folder, this.#read] = [new FleetFolder(), { seq: 0, hash: "" }];
    return this.catchUp();
  }
}
