/** Reading past damage: every sound record is given, and each loss is told. */
import type { LogRecord } from "../schemas/records.ts";
import { breakBetween, Chain, missing, positionOf } from "./chain.ts";
import { hashHolds } from "./codec.ts";
import { LogDamaged } from "./log.ts";
import type { Line, View } from "./store.ts";

/** Hears of the same damage once for each read that meets it. */
export type OnDamage = (damage: LogDamaged) => void;

/** Damage at the end of a file, with the bytes that it leaves without a newline. */
export class DamagedEnd extends LogDamaged {
  readonly #rest: Line;

  constructor(position: string, problem: string, rest: Line) {
    super(position, problem);
    this.#rest = rest;
  }

  get rest(): Line {
    return this.#rest;
  }
}

const RECORD_START = '{"v":';
const RECORD_END = /,"hash":"[0-9a-f]{64}"\}/g;

/** The sound records in a line that is none, as when a newline between two was overwritten. */
function recordsWithin(line: Line): Line[] {
  const text = line.bytes.toString("latin1");
  const found: Line[] = [];
  let from = 0;
  for (const { index, 0: ending } of text.matchAll(RECORD_END)) {
    const end = index + ending.length;
    for (let at = text.indexOf(RECORD_START, from); at >= 0 && at < index; at = text.indexOf(RECORD_START, at + 1)) {
      const bytes = line.bytes.subarray(at, end);
      if (!hashHolds(bytes)) continue;
      found.push({ ...line, bytes });
      from = end;
      break;
    }
  }
  return found;
}

/** The same view, but where a place cannot be read to its end, it goes on with the next. */
export function salvaging(view: View, onDamage: OnDamage): View {
  async function* lines(from: number, to: number): AsyncGenerator<Line[]> {
    for (let place = from; ;) {
      try {
        for await (const batch of view.lines(place, to)) {
          place = batch.at(-1)?.place ?? place;
          yield batch;
        }
        return;
      } catch (error) {
        if (!(error instanceof LogDamaged)) throw error;
        onDamage(error);
        if (error instanceof DamagedEnd) {
          place = error.rest.place;
          yield recordsWithin(error.rest);
        }
        if (++place >= Math.min(to, view.end)) return;
      }
    }
  }
  const { first, end, stride, firstSeq, keepsKeyframe, hasWholeKeyframes } = view;
  const close = async () => view.close?.();
  return { first, end, stride, firstSeq, keepsKeyframe, hasWholeKeyframes, lines, close, onDamage };
}

/** A line's record, unchained. With `onDamage`, a damaged line gives whatever is sound in it. */
export function recordsOf(line: Line, cluster: string, onDamage: OnDamage | undefined): LogRecord[] {
  try {
    return [new Chain(cluster).next(line)];
  } catch (error) {
    if (!onDamage || !(error instanceof LogDamaged)) throw error;
    onDamage(error);
    return hashHolds(line.bytes) ? [] : recordsWithin(line).flatMap((part) => recordsOf(part, cluster, onDamage));
  }
}

/** As `Chain`, but it tells of each break, and gives every sound record once and in order. */
export class BrokenChain {
  #last: LogRecord | undefined;

  /** Records are missing if the first is later than `neededSeq`. */
  constructor(
    private readonly cluster: string,
    private readonly onDamage: OnDamage,
    private readonly neededSeq = Infinity,
  ) {}

  next(line: Line): LogRecord[] {
    return recordsOf(line, this.cluster, this.onDamage).filter((record) => {
      const last = this.#last;
      const isLate = !last && record.seq > this.neededSeq;
      const problem = isLate ? missing(this.neededSeq, record.seq - 1) : breakBetween(last, record);
      if (problem) this.onDamage(new LogDamaged(positionOf(line, undefined), problem));
      if (last && record.seq <= last.seq) return false;
      this.#last = record;
      return true;
    });
  }
}
