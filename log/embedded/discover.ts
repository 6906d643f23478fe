import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../../schemas/errors.ts";
import { Chain } from "../chain.ts";
import { hashHolds, peek } from "../codec.ts";
import type { LogDamaged } from "../log.ts";
import { salvaging } from "../salvage.ts";
import type { Line, View } from "../store.ts";
import { isExport, nameOf, openExport } from "./export-file.ts";
import { ExportLog, exportView } from "./export-log.ts";
import { ifPresent, listSegments, LOCK_FILE, NEWEST_FILE } from "./files.ts";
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

/** Undefined while it holds no record. Damage is for a read to report, unless no record is sound. */
export async function clusterOfFolder(folder: string): Promise<string | undefined> {
  let damage: LogDamaged | undefined;
  const onDamage = (found: LogDamaged) => (damage ??= found);
  const view =
    (await listSegments(folder)).length > 0
      ? await FolderView.of(folder)
      : await FolderView.of(folder, undefined, onDamage);
  const cluster = await clusterOf(view && salvaging(view, onDamage));
  if (cluster === undefined && damage) throw damage;
  return cluster;
}

export async function findExport(path: string): Promise<ExportLog> {
  const file = { handle: await openExport(path), name: nameOf(path) };
  try {
    const cluster = await clusterOf(await exportView(file));
    if (cluster === undefined) throw new InputError(`${file.name} holds no records`);
    return new ExportLog(cluster, file);
  } catch (error) {
    await file.handle.close();
    throw error;
  }
}

async function holdsLog(folder: string): Promise<boolean> {
  const has = async (name: string) => (await ifPresent(stat(join(folder, name)))) !== undefined;
  return (await listSegments(folder)).length > 0 || (await has(LOCK_FILE)) || has(NEWEST_FILE);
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

export { isExport };

export async function clusterOfExport(path: string): Promise<string> {
  const log = await findExport(path);
  await log.close();
  return log.cluster;
}
