/** An export as people save it: plain, gzipped or in UTF-16, in a file or on standard input. */
import { getBOMEncoding, legacyHookDecode, TextDecoder } from "@exodus/bytes/encoding-lite.js";
import { createReadStream } from "node:fs";
import { mkdtemp, open, rm, stat, type FileHandle } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline, type Readable } from "node:stream";
import { constants, createGunzip, gunzipSync } from "node:zlib";
import { InputError, messageOf, systemCodeOf } from "../../schemas/errors.ts";

export const STANDARD_INPUT = "-";
const OPENING_BYTES = 4096;
const MAX_UNPACKED_GIB = 8;

export const nameOf = (path: string): string => (path === STANDARD_INPUT ? "standard input" : path);

const streamOf = (path: string): Readable => (path === STANDARD_INPUT ? process.stdin : createReadStream(path));

/** Puts back what it reads, so that whoever reads standard input next finds all of it. */
function peekAt(stream: Readable): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const finish = (opening: Buffer = Buffer.alloc(0)) => {
      stream.off("readable", look).off("end", finish).off("error", reject);
      resolve(opening);
    };
    const look = () => {
      const opening = stream.read(OPENING_BYTES) as Buffer | null;
      if (!opening) return;
      stream.unshift(opening);
      finish(opening);
    };
    if (stream.readableEnded) finish();
    else stream.on("readable", look).on("end", finish).on("error", reject);
  });
}

function unzipped(opening: Buffer): Buffer {
  try {
    return gunzipSync(opening, { finishFlush: constants.Z_SYNC_FLUSH });
  } catch {
    // Reading all of it says what is wrong.
    return Buffer.alloc(0);
  }
}

async function packingOf(path: string, stream: Readable) {
  const raw = await peekAt(stream);
  const isGzip = raw.toString("hex", 0, 2) === "1f8b";
  const opening = isGzip ? unzipped(raw) : raw;
  const isExport = /\.ndjson(\.gz)?$/.test(path) || /^\s*\{"v":\d+,"cluster":/.test(legacyHookDecode(opening));
  return { isExport, isGzip, encoding: getBOMEncoding(opening) ?? "utf-8" };
}

export async function isExport(path: string): Promise<boolean> {
  const stream = streamOf(path);
  try {
    return (await packingOf(path, stream)).isExport;
  } finally {
    if (path !== STANDARD_INPUT) stream.destroy();
  }
}

/** It has no name, so it goes when it is closed, however the process ends. */
async function temporaryFile(): Promise<FileHandle> {
  const folder = await mkdtemp(join(tmpdir(), "kerf-"));
  return open(join(folder, "export"), "a+").finally(() => rm(folder, { recursive: true }));
}

async function unpack(name: string, stream: Readable, isGzip: boolean, encoding: string): Promise<FileHandle> {
  const decoder = encoding === "utf-8" ? undefined : new TextDecoder(encoding);
  const file = await temporaryFile();
  try {
    // An error reaches the loop through the last stream.
    const chunks: AsyncIterable<Buffer> = isGzip
      ? pipeline(stream, createGunzip({ chunkSize: 1 << 20 }), () => undefined)
      : stream;
    let size = 0;
    for await (const chunk of chunks) {
      if ((size += chunk.length) > MAX_UNPACKED_GIB * 2 ** 30)
        throw new Error(`it is larger than the limit of ${MAX_UNPACKED_GIB} GiB; save it as a plain UTF-8 file`);
      await file.appendFile(decoder?.decode(chunk, { stream: true }) ?? chunk);
    }
    return file;
  } catch (error) {
    await file.close();
    if (systemCodeOf(error) === "Z_BUF_ERROR") throw new InputError(`${name} is cut off: its gzip data ends early`);
    throw new InputError(`Cannot unpack ${name}: ${messageOf(error)}`, { cause: error });
  }
}

/** The export as UTF-8 that can be read from any place, any number of times: the file itself, or a temporary copy. */
export async function openExport(path: string): Promise<FileHandle> {
  const stream = streamOf(path);
  try {
    const { isExport, isGzip, encoding } = await packingOf(path, stream);
    if (!isExport) throw new InputError(`${nameOf(path)} is not a log`);
    const isPlainFile = !isGzip && encoding === "utf-8" && path !== STANDARD_INPUT && (await stat(path)).isFile();
    if (isPlainFile) return await open(path, "r");
    return await unpack(nameOf(path), stream, isGzip, encoding);
  } finally {
    stream.destroy();
  }
}
