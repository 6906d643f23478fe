import { createWriteStream } from "node:fs";
import { realpath, rename, rm, stat } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { InputError, messageOf } from "../schemas/errors.ts";
import type { Terminal } from "./terminal.ts";

/** Only its owner may read what tells of a cluster. */
const MODE = 0o600;

const identityOf = (path: string): Promise<string | undefined> =>
  stat(path).then(
    ({ dev, ino }) => `${dev} ${ino}`,
    () => undefined,
  );

/** Refuses, before any work is done, a path that cannot be written or that would overwrite what is read. */
export async function checkOutFile(flag: string, path: string, inputs: readonly string[]): Promise<void> {
  if (path === "-") return;
  const existing = await stat(path).catch(() => undefined);
  if (existing?.isDirectory()) throw new InputError(`${flag}: ${path} is a folder: name a file`);
  if (!existing && !(path && (await identityOf(dirname(path)))))
    throw new InputError(`${flag}: cannot write ${path}: there is no such folder`);
  if (!existing?.isFile()) return;
  // Standard input may be a file too.
  const read = await Promise.all(inputs.map((input) => identityOf(input === "-" ? "/dev/stdin" : input)));
  if (read.includes(await identityOf(path))) throw new InputError(`${flag}: ${path} is the source itself`);
}

/** Whether a file exists, and lies in one of these folders at any depth. */
export async function liesIn(path: string, folders: readonly string[]): Promise<boolean> {
  const real = (each: string) => realpath(each).catch(() => undefined);
  const [file, ...roots] = await Promise.all([path, ...folders].map(real));
  return roots.some((root) => root !== undefined && file?.startsWith(join(root, sep)));
}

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
