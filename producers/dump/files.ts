import { getBOMEncoding, legacyHookDecode, TextDecoder } from "@exodus/bytes/encoding-lite.js";
import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { InputError, messageOf, systemCodeOf } from "../../schemas/errors.ts";
import { MAX_FILE_BYTES, MAX_TEXT_BYTES, MIB } from "./limits.ts";

const DUMP_NAME = /\.(ya?ml|json)(\.gz)?$/i;
const OPENING_BYTES = 4096;
const CAUSES: Record<string, string> = {
  ENOENT: "no such file or folder",
  EACCES: "permission denied",
  Z_BUF_ERROR: "is cut off: its gzip data ends early",
  Z_DATA_ERROR: "its gzip data is damaged",
};

export interface DumpFile {
  path: string;
  /** As messages name it. */
  name: string;
}

const causeOf = (error: unknown): string => CAUSES[systemCodeOf(error) ?? ""] ?? messageOf(error);

const inputError = (name: string, error: unknown) => new InputError(`${name}: ${causeOf(error)}`, { cause: error });

async function filesUnder(folder: string): Promise<string[]> {
  const entries = (await readdir(folder, { withFileTypes: true })).filter(({ name }) => !name.startsWith("."));
  const found: string[][] = [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) found.push(await filesUnder(path));
    else if (DUMP_NAME.test(entry.name) && (entry.isFile() || entry.isSymbolicLink())) found.push([path]);
  }
  return found.flat();
}

export async function filesAt(path: string): Promise<DumpFile[]> {
  if (path === "-") return [{ path, name: "standard input" }];
  try {
    if (!(await stat(path)).isDirectory()) return [{ path, name: path }];
    const paths = await filesUnder(path);
    if (paths.length === 0) throw new Error("holds no .yaml, .yml or .json file");
    return paths.map((found) => ({ path: found, name: found }));
  } catch (error) {
    throw inputError(path, error);
  }
}

/** Reads until it has more than `bytes`, or the end. `all` then gives every chunk, those included. */
async function readAhead(source: AsyncIterable<Buffer>, bytes: number) {
  const iterator = source[Symbol.asyncIterator]();
  const head: Buffer[] = [];
  let size = 0;
  for (let next; size <= bytes && !(next = await iterator.next()).done; size += next.value.length)
    head.push(next.value);
  async function* all(): AsyncGenerator<Buffer> {
    try {
      for (let chunk; (chunk = head.shift());) yield chunk;
      for (let next; !(next = await iterator.next()).done;) yield next.value;
    } finally {
      await iterator.return?.();
    }
  }
  return { head, isWhole: size <= bytes, all: all() };
}

/** Unpacked, if they are gzipped. It counts as it reads, because a pipe has no size to ask for. */
async function* bytesAt(path: string, maxBytes: number): AsyncGenerator<Buffer> {
  const tooLarge = `is larger than the limit of ${maxBytes / MIB} MiB for one file`;
  try {
    if (path !== "-" && (await stat(path)).size > maxBytes) throw new Error(tooLarge);
    const stream = path === "-" ? process.stdin : createReadStream(path, { highWaterMark: MIB });
    const { head, all } = await readAhead(stream, 1);
    const isGzip = Buffer.concat(head).toString("hex", 0, 2) === "1f8b";
    // An error reaches the loop below through the last stream.
    const chunks: AsyncIterable<Buffer> = isGzip
      ? pipeline(all, createGunzip({ chunkSize: MIB }), () => undefined)
      : all;
    let size = 0;
    for await (const chunk of chunks) {
      if ((size += chunk.length) > maxBytes) throw new Error(isGzip ? `unpacked, it ${tooLarge}` : tooLarge);
      yield chunk;
    }
  } catch (error) {
    throw new InputError(causeOf(error), { cause: error });
  }
}

/** A text that no string could hold. */
export interface LongText {
  start: string;
  chunks: AsyncIterable<string>;
}

/** Errors leave the file's name to the caller. */
export async function openText(path: string): Promise<string | LongText> {
  const { head, isWhole, all } = await readAhead(bytesAt(path, MAX_FILE_BYTES), MAX_TEXT_BYTES);
  if (isWhole) return legacyHookDecode(Buffer.concat(head));
  const opening = Buffer.concat(head, OPENING_BYTES);
  const decoder = new TextDecoder(getBOMEncoding(opening) ?? "utf-8");
  async function* chunks(): AsyncGenerator<string> {
    for await (const chunk of all) yield decoder.decode(chunk, { stream: true });
    yield decoder.decode();
  }
  return { start: legacyHookDecode(opening), chunks: chunks() };
}

/** For files other than dumps, which are never long. */
export async function readText({ path, name }: DumpFile): Promise<string> {
  try {
    return legacyHookDecode(Buffer.concat((await readAhead(bytesAt(path, MAX_TEXT_BYTES), Infinity)).head));
  } catch (error) {
    throw inputError(name, error);
  }
}
