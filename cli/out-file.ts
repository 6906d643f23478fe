import { createWriteStream } from "node:fs";
import { realpath, rename, rm, stat } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { InputError, messageOf } from "../schemas/errors.ts";
import type { Terminal } from "./terminal.ts";

/** Only its owner may read what tells of a cluster. */
const MODE = 0o600;

/** Writes lines to standard output for `-`, else to a file, which appears whole or not at all. `.gz` compresses it. */
export async function writeLines(
  terminal: Terminal,
  flag: string,
  path: string,
  batches: AsyncIterable<readonly string[]> | Iterable<readonly string[]>,
) {
  if (path === "-") {
    for await (const lines of batches) await terminal.records(lines);
    return;
  }
  const existing = await stat(path).catch(() => undefined);
  if (existing?.isDirectory()) throw new InputError(`${flag}: ${path} is a folder: name a file`);
  // A device or a pipe must not be replaced, nor a link to the file.
  const target = existing?.isFile() ? await realpath(path) : path;
  const draft = existing && !existing.isFile() ? path : `${target}.${process.pid}.part`;
  async function* texts() {
    for await (const lines of batches) if (lines.length > 0) yield `${lines.join("\n")}\n`;
  }
  try {
    const file = createWriteStream(draft, { mode: MODE });
    await (path.endsWith(".gz") ? pipeline(texts, createGzip(), file) : pipeline(texts, file));
    if (draft !== path) await rename(draft, target);
  } catch (error) {
    if (draft !== path) await rm(draft, { force: true }).catch(() => undefined);
    if (error instanceof Error && "path" in error && error.path === draft)
      throw new InputError(`${flag}: cannot write ${path}: ${messageOf(error).split(",", 1).join()}`);
    throw error;
  }
}
