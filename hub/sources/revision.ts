import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { filesAt } from "../../producers/dump/files.ts";
import { messageOf } from "../../schemas/errors.ts";
import { digestOf } from "../../schemas/values/canonical.ts";
import type { LogAddress } from "../hub.ts";

async function pathsOf({ location, kind }: LogAddress): Promise<string[]> {
  if (kind === "dump") return (await filesAt(location)).map(({ path }) => path);
  if (!(await stat(location)).isDirectory()) return [location];
  return (await readdir(location)).map((name) => join(location, name));
}

/** A copy or an unpacked archive can keep a file's size and its time of modification, but not its time of change. */
async function stampOf(path: string): Promise<string> {
  const file = await stat(path).catch(() => undefined);
  return file?.isFile() ? `${path} ${file.ino} ${file.size} ${file.mtimeMs} ${file.ctimeMs}` : "";
}

/** Of a log or dump on a disk. It changes when one of its files is edited, replaced, added or deleted. */
export async function revisionOf(address: LogAddress): Promise<string> {
  const stamps = await pathsOf(address).then((paths) => Promise.all(paths.map(stampOf)), messageOf);
  return digestOf(stamps);
}
