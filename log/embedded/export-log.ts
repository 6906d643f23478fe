import type { FileHandle } from "node:fs/promises";
import { InputError } from "../../schemas/errors.ts";
import type { LogRecord } from "../../schemas/records.ts";
import { hashHolds } from "../codec.ts";
import type { ReadOptions } from "../log.ts";
import type { Line, View } from "../store.ts";
import { StoredLog } from "../stored-log.ts";
import { isSegment, pollPause } from "./files.ts";
import { LineReader } from "./line-reader.ts";

const BYTE_ORDER_MARK = Buffer.from("\uFEFF");
/** Each stretch of this size is a place, so that seeking in a long export reads little of it. */
const PLACE_BYTES = 4 << 20;
const END_BYTES = 80;
const WHOLE_END = /(\n\s*|,"hash":"[0-9a-f]{64}"\}\r?)$/;
const CARRIAGE_RETURN = 0x0d;

/** Undoes what editors add: a byte-order mark, carriage returns and blank lines. */
function asStored(lines: Line[]): Line[] {
  for (const line of lines) {
    if (line.index === 1 && line.bytes.subarray(0, 3).equals(BYTE_ORDER_MARK)) line.bytes = line.bytes.subarray(3);
    if (line.bytes.at(-1) === CARRIAGE_RETURN) line.bytes = line.bytes.subarray(0, -1);
  }
  return lines.filter(({ bytes }) => bytes.length > 0);
}

interface ExportFile {
  handle: FileHandle;
  name: string;
}

async function* linesOf({ handle, name }: ExportFile, from: number, to: number, signal?: AbortSignal) {
  const placeAt = (offset: number) => Math.floor(offset / PLACE_BYTES);
  const reader = new LineReader(handle, name, placeAt, from * PLACE_BYTES);
  const wanted = (lines: Line[]) => asStored(lines.filter(({ place }) => place < to));
  for (;;) {
    for await (const lines of reader.toEnd()) {
      yield wanted(lines);
      if (placeAt(reader.offset) >= to) return;
    }
    if (to !== Infinity) break;
    await pollPause(signal);
  }
  // A last line that lacks only its newline is whole.
  const [last] = wanted(reader.unfinished ? [reader.unfinished] : []);
  if (last && hashHolds(last.bytes)) yield [last];
  else reader.checkTornOnly();
}

export async function exportView(file: ExportFile, signal?: AbortSignal): Promise<View> {
  const end = Math.floor((await file.handle.stat()).size / PLACE_BYTES) + 1;
  return { first: 0, end, stride: 1, lines: (from, to) => linesOf(file, from, to, signal) };
}

async function endsWhole({ handle }: ExportFile): Promise<boolean> {
  const position = Math.max((await handle.stat()).size - END_BYTES, 0);
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(END_BYTES), { position });
  return WHOLE_END.test(buffer.toString("latin1", 0, bytesRead));
}

/** One file of records, to be read only. */
export class ExportLog extends StoredLog {
  constructor(
    cluster: string,
    private readonly file: ExportFile,
  ) {
    super(cluster, file.name);
  }

  view(signal?: AbortSignal): Promise<View> {
    return exportView(this.file, signal);
  }

  pause(signal?: AbortSignal): Promise<void> {
    return pollPause(signal);
  }

  /** In a segment, half a line is a write that was never acknowledged. In any other file, records have been lost. */
  async checkWhole(): Promise<void> {
    if (isSegment(this.location) || (await endsWhole(this.file))) return;
    throw new InputError(
      `${this.location} is cut off: its last line is not a whole record. Delete that line to read the rest`,
    );
  }

  override async *read(options: ReadOptions = {}): AsyncGenerator<LogRecord[]> {
    if (!options.follow) await this.checkWhole();
    yield* super.read(options);
  }

  override close(): Promise<void> {
    return this.file.handle.close();
  }

  protected takeOver(): Promise<never> {
    return Promise.reject(new InputError(`${this.location} is an exported log, which cannot be written to`));
  }
}
