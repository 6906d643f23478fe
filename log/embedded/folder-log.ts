import { mkdir } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import type { LogRecord } from "../../schemas/records.ts";
import { hashHolds } from "../codec.ts";
import type { Head, ReadOptions } from "../log.ts";
import { readStore } from "../read.ts";
import type { Line, View } from "../store.ts";
import { StoredLog } from "../stored-log.ts";
import { readTail, Tail } from "../tail.ts";
import type { Sink } from "../writer.ts";
import { pollPause, syncFolder } from "./files.ts";
import { FolderView } from "./folder-view.ts";
import { FolderLock } from "./lock.ts";
import { type FolderOptions, SegmentSink } from "./segment-sink.ts";
import { countSetAside, finishSettingAside, setAside } from "./set-aside.ts";

async function makeFolder(folder: string): Promise<void> {
  const topmost = await mkdir(folder, { recursive: true });
  if (topmost === undefined) return;
  for (let made = folder; made.length >= topmost.length; made = dirname(made)) await syncFolder(dirname(made));
}

/** Whether nothing has been added or cut off since `head` was read. */
async function endsAt(view: View | undefined, head: Head): Promise<boolean> {
  let last: Line | undefined;
  for await (const lines of view?.lines(view.end - 1, view.end) ?? []) last = lines.at(-1) ?? last;
  return last !== undefined && hashHolds(last.bytes) && last.bytes.includes(`,"hash":"${head.hash}"}`);
}

/** The embedded log: a folder of NDJSON segments. */
export class FolderLog extends StoredLog {
  #lock: FolderLock | undefined;
  /** What a read verified while nobody could write. It spares the first writer from reading all of it again. */
  #verified: { lock: FolderLock; tail: Tail } | undefined;
  #hasHadWriter = false;

  constructor(
    cluster: string,
    folder: string,
    private readonly options: FolderOptions,
  ) {
    super(cluster, folder);
  }

  view(signal?: AbortSignal, onDamage?: View["onDamage"]): Promise<View | undefined> {
    return FolderView.of(this.location, signal, onDamage);
  }

  pause(signal?: AbortSignal): Promise<void> {
    return pollPause(signal);
  }

  override async *read(options: ReadOptions = {}): AsyncGenerator<LogRecord[]> {
    if (options.onDamage ?? this.onDamage) {
      yield* super.read(options);
      return;
    }
    const [lock, tail] = [this.#lock, new Tail()];
    const isFromNewest = options.from && "keyframeAtMs" in options.from && options.from.keyframeAtMs === Infinity;
    const isKept = lock && !this.#hasHadWriter && isFromNewest && !options.follow;
    yield* readStore(this, options, isKept ? (record, { bytes }) => tail.add(record, bytes) : undefined);
    if (isKept) this.#verified = { lock, tail };
  }

  override lock(): Promise<string> {
    return this.inTurn(async () => (await this.#holdLock()).id);
  }

  async setAside(): Promise<string> {
    // Ends the writer, and keeps the lock.
    await super.close();
    return this.inTurn(async () => {
      await this.#holdLock();
      this.#verified = undefined;
      return setAside(this.location);
    });
  }

  countSetAside(): number {
    return countSetAside(this.location);
  }

  override async close(): Promise<void> {
    await Promise.all([super.close(), this.inTurn(() => this.#releaseLock())]);
  }

  protected async takeOver(): Promise<{ tail: Tail; sink: Sink }> {
    const lock = await this.#holdLock();
    const view = await FolderView.of(this.location);
    const verified = !this.#hasHadWriter && this.#verified?.lock === lock ? this.#verified.tail : undefined;
    this.#hasHadWriter = true;
    const tail = verified && (await endsAt(view, verified.head)) ? verified : await readTail(view, this.cluster);
    const sink = new SegmentSink(this.location, lock, tail, this.options);
    try {
      await sink.resume(view?.segments ?? []);
    } catch (error) {
      await sink.close();
      throw error;
    }
    return { tail, sink };
  }

  async #holdLock(): Promise<FolderLock> {
    const lock = await this.#takeLock();
    const place = await finishSettingAside(this.location);
    if (place !== undefined) this.options.warn(`Finished setting a damaged log aside, in ${place}`);
    return lock;
  }

  async #takeLock(): Promise<FolderLock> {
    if (this.#lock && (await this.#lock.isHeld())) return this.#lock;
    await makeFolder(resolve(this.location));
    // The old file stays open until now, so that the new one cannot get its inode and revive the old lock.
    const lock = await FolderLock.take(this.location);
    await this.#releaseLock();
    return (this.#lock = lock);
  }

  async #releaseLock(): Promise<void> {
    await this.#lock?.release();
    this.#lock = undefined;
  }
}
