import type { LogRecord } from "../schemas/records.ts";
import { Chain, missing, positionOf } from "./chain.ts";
import type { Header } from "./codec.ts";
import { LogDamaged, type ReadOptions } from "./log.ts";
import { bisect, findKeyframe } from "./seek.ts";
import { BrokenChain, salvaging } from "./salvage.ts";
import { timesIn } from "./set-backs.ts";
import { type Line, Overtaken, type Store, type View } from "./store.ts";

interface Start {
  place: number;
  isWanted: (record: LogRecord) => boolean;
  /** The read would miss records if it met none up to this one. */
  neededSeq?: number | undefined;
}

export async function startOf(view: View, from: ReadOptions["from"]): Promise<Start> {
  const oldest = { place: view.first, isWanted: () => true, neededSeq: view.firstSeq };
  if (!from) return oldest;
  if ("afterSeq" in from) {
    const place = await bisect(view, ({ seq }) => seq <= from.afterSeq);
    const neededSeq = from.afterSeq > 0 ? from.afterSeq + 1 : undefined;
    return { place, isWanted: ({ seq }) => seq > from.afterSeq, neededSeq };
  }
  if ("sinceMs" in from) {
    const timeOf = await timesIn(view);
    const place = await bisect(view, (header) => timeOf(header) < from.sinceMs);
    return { place, isWanted: (record) => timeOf(record) >= from.sinceMs };
  }
  const isNewest = from.keyframeAtMs === Infinity;
  const timeOf = isNewest ? undefined : await timesIn(view);
  const isEarly = (header: Header) => !timeOf || timeOf(header) <= from.keyframeAtMs;
  const end = isNewest ? view.end : (await bisect(view, isEarly)) + 1;
  const keyframe = await findKeyframe(view, view.first, Math.min(end, view.end), isEarly);
  if (keyframe) return { place: keyframe.place, isWanted: ({ seq }) => seq >= keyframe.seq };
  return { ...oldest, neededSeq: isNewest && view.keepsKeyframe ? 1 : view.firstSeq };
}

/** Called with each record that a read yields. */
export type Visitor = (record: LogRecord, line: Line) => void;

export async function* readView(view: View, cluster: string, options: ReadOptions, visit?: Visitor) {
  const start = await startOf(view, options.from);
  const chain = new Chain(cluster);
  let { neededSeq } = start;
  const broken = view.onDamage && new BrokenChain(cluster, view.onDamage, neededSeq);
  for await (const lines of view.lines(start.place, options.follow ? Infinity : view.end)) {
    options.signal?.throwIfAborted();
    const records: LogRecord[] = [];
    try {
      for (const line of lines) {
        if (broken) {
          records.push(...broken.next(line).filter(start.isWanted));
          continue;
        }
        const record = chain.next(line);
        if (neededSeq !== undefined && record.seq > neededSeq)
          throw new LogDamaged(positionOf(line, neededSeq), missing(neededSeq, record.seq - 1));
        neededSeq = undefined;
        if (!start.isWanted(record)) continue;
        visit?.(record, line);
        records.push(record);
      }
    } catch (error) {
      // What lies before the damage is sound.
      if (records.length > 0) yield records;
      throw error;
    }
    if (records.length > 0) yield records;
  }
}

/** With `onDamage`, one that reads on past damage. */
export async function viewOf(store: Store, { signal, onDamage }: ReadOptions): Promise<View | undefined> {
  const view = await store.view(signal, onDamage);
  return view && onDamage ? salvaging(view, onDamage) : view;
}

/** An abort is how following ends. Any other read that is cut short throws, lest it pass for the whole log. */
export async function* readStore(
  store: Store,
  options: ReadOptions = {},
  visit?: Visitor,
): AsyncGenerator<LogRecord[]> {
  const { follow, signal } = options;
  let hasYielded = false;
  for (let attempt = 1; ; attempt++) {
    let view: View | undefined;
    try {
      signal?.throwIfAborted();
      while (!(view = await viewOf(store, options))) {
        if (!follow) return;
        await store.pause(signal);
        signal?.throwIfAborted();
      }
      for await (const records of readView(view, store.cluster, options, visit)) {
        hasYielded = true;
        yield records;
      }
      return;
    } catch (error) {
      if (follow && signal?.aborted) return;
      signal?.throwIfAborted();
      if (!(error instanceof Overtaken) || hasYielded || attempt === 3) throw error;
    } finally {
      await view?.close?.();
    }
  }
}
