import { open, readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { InputError } from "../../schemas/errors.ts";
import { Chain } from "../chain.ts";
import { hashHolds, peek } from "../codec.ts";
import type { Line, View } from "../store.ts";
import { exportView } from "./export-log.ts";
import { ifPresent, listSegments, LOCK_FILE } from "./files.ts";
import { FolderView } from "./folder-view.ts";

/** Takes the first sound record's word for it, so that a damaged first line cannot rename the cluster. */
async function clusterOf(view: View | undefined): Promise<string | undefined> {
  let first: Line | undefined;
  for await (const lines of view?.lines(view.first, view.end) ?? []) {
    first ??= lines[0];
    const sound = lines.find(({ bytes }) => hashHolds(bytes));
    const cluster = sound && peek(sound.bytes)?.cluster;
    if (cluster !== undefined) return cluster;
  }
  // No record is sound: this throws, and says why.
  return first && new Chain("").next(first).cluster;
}

/** Undefined while it holds no record. */
export const clusterOfFolder = async (folder: string): Promise<string | undefined> =>
  clusterOf(await FolderView.of(folder));

async function openingBytes(path: string): Promise<Buffer> {
  const handle = await open(path, "r");
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(64), 0, 64, 0);
    return buffer.subarray(0, bytesRead);
  } finally {
    await handle.close();
  }
}

export async function isExport(path: string): Promise<boolean> {
  return path.endsWith(".ndjson") || /^\s*\{"v":\d+,"cluster":/.test(legacyHookDecode(await openingBytes(path)));
}

export async function clusterOfExport(path: string): Promise<string | undefined> {
  if (["fffe", "feff"].includes((await openingBytes(path)).toString("hex", 0, 2)))
    throw new InputError(`${path} is saved as UTF-16, but a log's hashes are of UTF-8: save it as UTF-8`);
  return clusterOf(exportView(path));
}

async function holdsLog(folder: string): Promise<boolean> {
  return (await listSegments(folder)).length > 0 || (await ifPresent(stat(join(folder, LOCK_FILE)))) !== undefined;
}

/** The folder itself if it holds a log, or else its subfolders that do. */
export async function logFolders(folder: string): Promise<string[]> {
  if (await holdsLog(folder)) return [folder];
  const found: string[] = [];
  for (const entry of (await ifPresent(readdir(folder, { withFileTypes: true }))) ?? []) {
    const path = join(folder, entry.name);
    // Some subfolders are closed to us, such as a volume's lost+found.
    if (!entry.isFile() && (await holdsLog(path).catch(() => false))) found.push(path);
  }
  return found.sort();
}
