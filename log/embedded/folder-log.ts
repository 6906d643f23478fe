import { mkdir } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import type { View } from "../store.ts";
import { StoredLog } from "../stored-log.ts";
import { readTail, type Tail } from "../tail.ts";
import type { Sink } from "../writer.ts";
import { pollPause, syncFolder } from "./files.ts";
import { FolderView } from "./folder-view.ts";
import { FolderLock } from "./lock.ts";
import { type FolderOptions, SegmentSink } from "./segment-sink.ts";

async function makeFolder(folder: string): Promise<void> {
  const topmost = await mkdir(folder, { recursive: true });
  if (topmost === undefined) return;
  for (let made = folder; made.length >= topmost.length; made = dirname(made)) await syncFolder(dirname(made));
}

/** The embedded log: a folder of NDJSON segments. */
export class FolderLog extends StoredLog {
  #lock: FolderLock | undefined;

  constructor(
    cluster: string,
    folder: string,
    private readonly options: FolderOptions,
  ) {
    super(cluster, folder);
  }

  view(signal?: AbortSignal): Promise<View | undefined> {
    return FolderView.of(this.location, signal);
  }

  pause(signal?: AbortSignal): Promise<void> {
    return pollPause(signal);
  }

  override lock(): Promise<string> {
    return this.inTurn(async () => (await this.#holdLock()).id);
  }

  override async close(): Promise<void> {
    await Promise.all([super.close(), this.inTurn(() => this.#releaseLock())]);
  }

  protected async takeOver(): Promise<{ tail: Tail; sink: Sink }> {
    const lock = await this.#holdLock();
    const view = await FolderView.of(this.location);
    const tail = await readTail(view, this.cluster);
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
