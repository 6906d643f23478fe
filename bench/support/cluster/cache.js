import { hash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const FOLDER = join(tmpdir(), "kerf-bench");

const textIn = (folder) => readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));

/** The path of a file in the temp folder, which `write` makes anew when the generator or one of `sources` has changed. */
export function cachedFile(name, write, sources = []) {
  const version = hash("sha256", [import.meta.dirname, ...sources].flatMap(textIn).join("")).slice(0, 12);
  const path = join(FOLDER, `${version}-${name}`);
  if (existsSync(path)) return path;
  mkdirSync(FOLDER, { recursive: true });
  const unfinished = `${path}.${process.pid}`;
  write(unfinished);
  renameSync(unfinished, path);
  return path;
}
