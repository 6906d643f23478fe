import type { FileHandle } from "node:fs/promises";
import { positionOf } from "../chain.ts";
import { hashHolds, peek } from "../codec.ts";
import { LogDamaged } from "../log.ts";
import type { Line } from "../store.ts";

export const NEWLINE = 0x0a;
const FIRST_READ_BYTES = 16 << 10;
const READ_BYTES = 1 << 20;
export const MAX_LINE_BYTES = 256 << 20;

/** Reads the whole lines of a file that may be growing. */
export class LineReader {
  /** Just after the last whole line. An unfinished one is read anew each time, since a writer may replace it. */
  offset = 0;
  #lineCount = 0;
  #rest: Buffer = Buffer.alloc(0);
  readonly #source: string;

  constructor(
    private readonly handle: FileHandle,
    path: string,
    private readonly place: number,
  ) {
    this.#source = `${path} line`;
  }

  /** What followed the last newline when `toEnd` last finished. */
  get unfinished(): Line | undefined {
    return this.#rest.length > 0 ? this.#line(this.#rest, this.#lineCount + 1) : undefined;
  }

  async *toEnd(): AsyncGenerator<Line[]> {
    for (let size = FIRST_READ_BYTES; ;) {
      const { buffer, bytesRead } = await this.handle.read(Buffer.allocUnsafe(size), 0, size, this.offset);
      const chunk = buffer.subarray(0, bytesRead);
      const lines: Line[] = [];
      let start = 0;
      for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1)
        lines.push(this.#line(chunk.subarray(start, end), ++this.#lineCount));
      this.offset += start;
      this.#rest = chunk.subarray(start);
      if (lines.length > 0) yield lines;
      else if (bytesRead < size) return;
      else if (size >= MAX_LINE_BYTES) throw this.damage("the line is longer than any record");
      if (bytesRead === size && (lines.length === 0 || size < READ_BYTES)) size *= 4;
    }
  }

  /** A torn write leaves the start of a line. A whole record with another byte for its newline was altered later. */
  checkTornOnly(): void {
    if (hashHolds(this.#rest.subarray(0, -1))) throw this.damage("the record's newline has been overwritten");
  }

  damage(problem: string): LogDamaged {
    return new LogDamaged(positionOf(this.#line(this.#rest, this.#lineCount + 1), peek(this.#rest)?.seq), problem);
  }

  #line(bytes: Buffer, index: number): Line {
    return { bytes, place: this.place, source: this.#source, index };
  }
}
