import { open, readFile } from "node:fs/promises";
import { join } from "node:path";
import { missing, positionOf } from "../chain.ts";
import { hashHolds, peek } from "../codec.ts";
import { LogDamaged } from "../log.ts";
import { type Line, Overtaken, type View } from "../store.ts";
import { ifPresent, listSegments, NEWEST_FILE, pollPause, segmentPath } from "./files.ts";
import { LineReader } from "./line-reader.ts";
import { misnamedSegments } from "./misnamed.ts";

const misnaming = (path: string, firstSeq: number) =>
  new LogDamaged(path, `its first record is ${firstSeq}, which is not what its name says`);

/** A folder's segments as a reader found them. Each is one place. */
export class FolderView implements View {
  readonly first = 0;
  readonly end: number;
  readonly firstSeq: number | undefined;
  readonly stride = 1;
  readonly keepsKeyframe = true;
  readonly hasWholeKeyframes = true;

  constructor(
    private readonly folder: string,
    readonly segments: number[],
    private readonly signal?: AbortSignal,
    /** The segment that the writer last announced. */
    private readonly newest = 0,
    /** The paths of segments that are not named for their first record. */
    private readonly misnamed = new Map<number, string>(),
  ) {
    this.end = segments.length;
    this.firstSeq = segments[0];
  }

  /** With `onDamage`, misnamed segments are taken in their true order. */
  static async of(folder: string, signal?: AbortSignal, onDamage?: View["onDamage"]): Promise<FolderView | undefined> {
    // In this order, since a segment exists before it is announced.
    const newest = Number(await ifPresent(readFile(join(folder, NEWEST_FILE), "utf8")));
    const segments = await listSegments(folder);
    // Reads show any other misnamed segment that matters, but not the only one.
    const misnamed = onDamage || (newest > 0 && segments.length === 0) ? await misnamedSegments(folder) : undefined;
    for (const [firstSeq, path] of misnamed ?? []) {
      const damage = misnaming(path, firstSeq);
      if (!onDamage) throw damage;
      onDamage(damage);
    }
    const taken = [...(misnamed?.values() ?? [])];
    const named = segments.filter((firstSeq) => !taken.includes(segmentPath(folder, firstSeq)));
    const all = [...new Set([...named, ...(misnamed?.keys() ?? [])])].sort((a, b) => a - b);
    return all.length > 0 ? new FolderView(folder, all, signal, newest, misnamed) : undefined;
  }

  async *lines(from: number, to: number): AsyncGenerator<Line[]> {
    let last: Line | undefined;
    for (let place = from, firstSeq; place < to && (firstSeq = this.segments[place]) !== undefined; place++) {
      const before = last;
      for await (const lines of this.#segment(place, firstSeq, to === Infinity)) {
        if (last === before) this.#checkName(firstSeq, lines[0]);
        last = lines.at(-1);
        yield lines;
      }
      // The chain shows a gap before any segment that holds a record.
      const lastSeq = last && last === before ? peek(last.bytes)?.seq : undefined;
      if (lastSeq !== undefined && lastSeq + 1 < firstSeq) {
        const position = `${segmentPath(this.folder, firstSeq)} line 1 (seq ${lastSeq + 1})`;
        throw new LogDamaged(position, missing(lastSeq + 1, firstSeq - 1));
      }
    }
  }

  async *#segment(place: number, firstSeq: number, follow: boolean): AsyncGenerator<Line[]> {
    const path = this.misnamed.get(firstSeq) ?? segmentPath(this.folder, firstSeq);
    const handle = await ifPresent(open(path, "r"));
    if (!handle) throw new Overtaken(this.folder);
    try {
      const reader = new LineReader(handle, path, () => place);
      for (;;) {
        // Asked before reading: once a later segment exists, this one is final.
        const isFinal = place < this.segments.length - 1;
        yield* reader.toEnd();
        if (isFinal && reader.unfinished) throw reader.damage("the line is cut short");
        if (isFinal) return;
        reader.checkTornOnly();
        this.#checkNewest(firstSeq);
        if (!follow) return;
        if (!(await this.#findLater(firstSeq))) await pollPause(this.signal);
      }
    } finally {
      await handle.close();
    }
  }

  /** Under too high a name it would pass for the newest, and a writer would go on from the past. */
  #checkName(firstSeq: number, first: Line | undefined): void {
    const seq = first && peek(first.bytes)?.seq;
    if (first && seq !== undefined && seq < firstSeq && hashHolds(first.bytes))
      throw misnaming(segmentPath(this.folder, firstSeq), seq);
  }

  #checkNewest(lastListed: number): void {
    if (!(this.newest > lastListed)) return;
    const start = {
      bytes: Buffer.alloc(0),
      place: 0,
      source: `${segmentPath(this.folder, this.newest)} line`,
      index: 1,
    };
    const remedy = `restore it, or delete ${NEWEST_FILE} to go on without it`;
    throw new LogDamaged(positionOf(start, this.newest), `the newest segment is missing; ${remedy}`);
  }

  async #findLater(current: number): Promise<boolean> {
    const listed = await listSegments(this.folder);
    if (!listed.includes(current) && (listed[0] ?? 0) <= current) throw new Overtaken(this.folder);
    const later = listed.filter((firstSeq) => firstSeq > current);
    this.segments.push(...later);
    return later.length > 0;
  }
}
