import type { LogRecord } from "../schemas/records.ts";
import { Fenced, type Log, type LogWriter, type ReadOptions } from "./log.ts";
import { readStore } from "./read.ts";
import type { Store, View } from "./store.ts";
import type { Tail } from "./tail.ts";
import { GroupWriter, type Sink } from "./writer.ts";

/** What every store's log shares: reading, and one writer at a time. */
export abstract class StoredLog implements Log, Store {
  /** Once set, every read goes on past damage, and tells of it here. */
  onDamage: ReadOptions["onDamage"];
  #writer: GroupWriter | undefined;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(
    readonly cluster: string,
    readonly location: string,
  ) {}

  abstract view(signal?: AbortSignal, onDamage?: View["onDamage"]): Promise<View | undefined>;
  abstract pause(signal?: AbortSignal): Promise<void>;
  /** Shuts out every other writer, and only then reads the tail. */
  protected abstract takeOver(): Promise<{ tail: Tail; sink: Sink }>;

  read(options?: ReadOptions): AsyncIterable<LogRecord[]> {
    return readStore(this, { onDamage: this.onDamage, ...options });
  }

  lock(): Promise<string | undefined> {
    return Promise.resolve(undefined);
  }

  openWriter(): Promise<LogWriter> {
    return this.inTurn(async () => {
      await this.#writer?.close(new Fenced(`A later writer has taken over ${this.location}`));
      const { tail, sink } = await this.takeOver();
      return (this.#writer = new GroupWriter(this.cluster, tail, sink, this.#writer?.epoch));
    });
  }

  close(): Promise<void> {
    return this.inTurn(async () => this.#writer?.close());
  }

  /** Runs one change of ownership at a time. */
  protected inTurn<T>(change: () => Promise<T>): Promise<T> {
    const result = this.#turn.then(change);
    this.#turn = result.catch(() => undefined);
    return result;
  }
}
