import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { InputError, messageOf } from "../../schemas/errors.ts";
import { MAX_FILE_BYTES, MIB } from "./limits.ts";

const DUMP_NAME = /\.(ya?ml|json)(\.gz)?$/i;
const TOO_LARGE = `is larger than the limit of ${MAX_FILE_BYTES / MIB} MiB for one file; save one file for each namespace`;
const CAUSES: Record<string, string> = {
  ENOENT: "no such file or folder",
  EACCES: "permission denied",
  ERR_BUFFER_TOO_LARGE: `unpacked, it ${TOO_LARGE}`,
  Z_BUF_ERROR: "is cut off: its gzip data ends early",
  Z_DATA_ERROR: "its gzip data is damaged",
};

export interface DumpFile {
  path: string;
  /** As messages name it. */
  name: string;
}

function inputError(name: string, error: unknown): InputError {
  const code = error instanceof Error && "code" in error ? String(error.code) : "";
  return new InputError(`${name}: ${CAUSES[code] ?? messageOf(error)}`, { cause: error });
}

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

/** Counts as it reads, because a pipe has no size to ask for. */
async function readBytes(path: string): Promise<Buffer> {
  if (path !== "-" && (await stat(path)).size > MAX_FILE_BYTES) throw new Error(TOO_LARGE);
  const stream: AsyncIterable<Buffer> = path === "-" ? process.stdin : createReadStream(path, { highWaterMark: MIB });
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_FILE_BYTES) throw new Error(TOO_LARGE);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function readText({ path, name }: DumpFile): Promise<string> {
  try {
    const bytes = await readBytes(path);
    const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
    const options = { maxOutputLength: MAX_FILE_BYTES, chunkSize: MIB };
    return legacyHookDecode(isGzip ? await promisify(gunzip)(bytes, options) : bytes);
  } catch (error) {
    throw inputError(name, error);
  }
}
