import { open } from "node:fs/promises";
import { InputError } from "../../schemas/errors.ts";
import { hashHolds } from "../codec.ts";
import type { Line, View } from "../store.ts";
import { StoredLog } from "../stored-log.ts";
import { pollPause } from "./files.ts";
import { LineReader } from "./line-reader.ts";

const BYTE_ORDER_MARK = Buffer.from("\uFEFF");
const CARRIAGE_RETURN = 0x0d;

/** Undoes what editors add: a byte-order mark, carriage returns and blank lines. */
function asStored(lines: Line[]): Line[] {
  for (const line of lines) {
    if (line.index === 1 && line.bytes.subarray(0, 3).equals(BYTE_ORDER_MARK)) line.bytes = line.bytes.subarray(3);
    if (line.bytes.at(-1) === CARRIAGE_RETURN) line.bytes = line.bytes.subarray(0, -1);
  }
  return lines.filter(({ bytes }) => bytes.length > 0);
}

async function* linesOf(path: string, follow: boolean, signal?: AbortSignal): AsyncGenerator<Line[]> {
  const handle = await open(path, "r");
  try {
    const reader = new LineReader(handle, path, 0);
    for (;;) {
      for await (const lines of reader.toEnd()) yield asStored(lines);
      if (!follow) break;
      await pollPause(signal);
    }
    // A last line that lacks only its newline is whole.
    const [last] = asStored(reader.unfinished ? [reader.unfinished] : []);
    if (last && hashHolds(last.bytes)) yield [last];
    else reader.checkTornOnly();
  } finally {
    await handle.close();
  }
}

export const exportView = (path: string, signal?: AbortSignal): View => ({
  first: 0,
  end: 1,
  stride: 1,
  lines: (_from, to) => linesOf(path, to === Infinity, signal),
});

/** One file of records, to be read only. */
export class ExportLog extends StoredLog {
  view(signal?: AbortSignal): Promise<View> {
    return Promise.resolve(exportView(this.location, signal));
  }

  pause(signal?: AbortSignal): Promise<void> {
    return pollPause(signal);
  }

  protected takeOver(): Promise<never> {
    return Promise.reject(new InputError(`${this.location} is an exported log, which cannot be written to`));
  }
}
