import type { FileHandle } from "node:fs/promises";
import { systemCodeOf } from "../../schemas/errors.ts";
import { positionOf } from "../chain.ts";
import { hashHolds, peek } from "../codec.ts";
import type { LogDamaged } from "../log.ts";
import { DamagedEnd } from "../salvage.ts";
import type { Line } from "../store.ts";

export const NEWLINE = 0x0a;
const FIRST_READ_BYTES = 16 << 10;
const READ_BYTES = 1 << 20;
export const MAX_LINE_BYTES = 256 << 20;

/** Reads the whole lines of a file that may be growing. */
export class LineReader {
  /** Just after the last whole line. An unfinished one is read anew each time, since a writer may replace it. */
  offset: number;
  /** Undefined where it started in the middle, and so names a line by its first byte. */
  #lineCount: number | undefined;
  #rest: Buffer = Buffer.alloc(0);
  readonly #source: string;

  /** It reads the lines that begin at `start` or later. */
  constructor(
    private readonly handle: FileHandle,
    path: string,
    private readonly placeAt: (offset: number) => number,
    private readonly start = 0,
  ) {
    // One byte early, to see whether a line begins at `start` itself.
    this.offset = Math.max(start - 1, 0);
    this.#lineCount = start === 0 ? 0 : undefined;
    this.#source = start === 0 ? `${path} line` : `${path} byte`;
  }

  /** What followed the last newline when `toEnd` last finished. */
  get unfinished(): Line | undefined {
    return this.#rest.length > 0 && this.offset >= this.start ? this.#nextLine(this.#rest) : undefined;
  }

  async *toEnd(): AsyncGenerator<Line[]> {
    for (let size = FIRST_READ_BYTES; ;) {
      const { buffer, bytesRead } = await this.#read(size);
      const chunk = buffer.subarray(0, bytesRead);
      const lines: Line[] = [];
      let start = 0;
      for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
        if (this.offset >= this.start) lines.push(this.#nextLine(chunk.subarray(start, end)));
        if (this.#lineCount !== undefined) this.#lineCount++;
        this.offset += end + 1 - start;
      }
      this.#rest = chunk.subarray(start);
      if (lines.length > 0) yield lines;
      if (start === 0 && bytesRead < size) return;
      if (start === 0 && size >= MAX_LINE_BYTES) throw this.damage("the line is longer than any record");
      if (bytesRead === size && (start === 0 || size < READ_BYTES)) size *= 4;
    }
  }

  /** A torn write leaves the start of a line. A whole record with another byte for its newline was altered later. */
  checkTornOnly(): void {
    if (hashHolds(this.#rest.subarray(0, -1))) throw this.damage("the record's newline has been overwritten");
  }

  damage(problem: string): LogDamaged {
    const rest = this.#nextLine(this.#rest);
    return new DamagedEnd(positionOf(rest, peek(this.#rest)?.seq), problem, rest);
  }

  #read(size: number) {
    return this.handle.read(Buffer.allocUnsafe(size), 0, size, this.offset).catch((error: unknown) => {
      // How a file system that keeps checksums reports a damaged byte.
      throw systemCodeOf(error) === "EIO" ? this.damage("the disk cannot read it (EIO)") : error;
    });
  }

  #nextLine(bytes: Buffer): Line {
    const index = this.#lineCount === undefined ? this.offset : this.#lineCount + 1;
    return { bytes, place: this.placeAt(this.offset), source: this.#source, index };
  }
}
