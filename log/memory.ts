import type { Line, View } from "./store.ts";
import { StoredLog } from "./stored-log.ts";
import { readTail, type Tail } from "./tail.ts";
import type { Entry, Sink } from "./writer.ts";

const BATCH_LINES = 1000;

/** `lost`: nothing is stored. `landed`: everything is, but the writer is told that it failed. */
export type AppendFailure = "lost" | "landed";

/** A log for tests and simulations. It uses no timer and no I/O, so it runs in virtual time. */
export class MemoryLog extends StoredLog {
  /** The stored lines, without newlines. */
  readonly lines: string[];
  /** While set, reading, opening a writer and appending all fail. */
  unavailable = false;
  /** How many groups have been stored. */
  commits = 0;
  readonly #lockId: string | undefined;
  readonly #failures: AppendFailure[] = [];
  readonly #sleepers = new Set<() => void>();

  /** With `lockId` it stands for an embedded log, and without for one on Kafka. */
  constructor(cluster: string, options: { lines?: readonly string[]; lockId?: string } = {}) {
    super(cluster, `memory:${cluster}`);
    this.lines = [...(options.lines ?? [])];
    this.#lockId = options.lockId;
  }

  /** Each call fails one more commit. */
  failNextAppend(how: AppendFailure): void {
    this.#failures.push(how);
  }

  override lock(): Promise<string | undefined> {
    return Promise.resolve(this.#lockId);
  }

  async view(signal?: AbortSignal): Promise<View> {
    await this.#reach();
    return { first: 0, end: this.lines.length, stride: BATCH_LINES, lines: (from, to) => this.#scan(from, to, signal) };
  }

  pause(signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        this.#sleepers.delete(wake);
        signal?.removeEventListener("abort", wake);
        resolve();
      };
      this.#sleepers.add(wake);
      signal?.addEventListener("abort", wake);
    });
  }

  protected async takeOver(): Promise<{ tail: Tail; sink: Sink }> {
    const tail = await readTail(await this.view(), this.cluster);
    return { tail, sink: { commit: (entries) => this.#commit(entries), close: () => Promise.resolve() } };
  }

  #reach(): Promise<void> {
    return this.unavailable ? Promise.reject(new Error(`${this.location} is unavailable`)) : Promise.resolve();
  }

  async #commit(entries: Entry[]): Promise<void> {
    await this.#reach();
    const failure = this.#failures.shift();
    if (failure !== "lost") {
      for (const { bytes } of entries) this.lines.push(bytes.toString());
      this.commits++;
      for (const wake of this.#sleepers) wake();
    }
    if (failure) throw new Error(`An append to ${this.location} failed (${failure})`);
  }

  async *#scan(from: number, to: number, signal: AbortSignal | undefined): AsyncGenerator<Line[]> {
    const source = `${this.location} line`;
    // Seeking wants only the first line, so batches start small.
    for (let place = from, count = 1; place < to; count = BATCH_LINES) {
      signal?.throwIfAborted();
      const texts = this.lines.slice(place, Math.min(to, place + count));
      if (texts.length > 0) yield texts.map((text) => ({ bytes: Buffer.from(text), source, place, index: ++place }));
      else if (to === Infinity) await this.pause(signal);
      else return;
    }
  }
}
