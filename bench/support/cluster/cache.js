import { hash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const textIn = (folder) => readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));

/** A change to the generator, or to what Kerf keeps of an object, starts a new cache. */
const SOURCES = [import.meta.dirname, join(import.meta.dirname, "../../../schemas/objects")];
const FOLDER = join(tmpdir(), "kerf-bench", hash("sha256", SOURCES.flatMap(textIn).join("")).slice(0, 12));

/** The path of a file in the temp folder, which `write` makes the first time. */
export function cachedFile(name, write) {
  const path = join(FOLDER, name);
  if (existsSync(path)) return path;
  mkdirSync(FOLDER, { recursive: true });
  const unfinished = `${path}.${process.pid}`;
  write(unfinished);
  renameSync(unfinished, path);
  return path;
}
