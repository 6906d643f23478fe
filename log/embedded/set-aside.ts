/** A damaged log moves into a subfolder of its own, since its folder may be a volume that cannot be renamed. */
import { readdirSync } from "node:fs";
import { mkdir, readdir, rename, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { ifPresent, isSegment, NEWEST_FILE, syncFolder } from "./files.ts";
import { misnamedSegments } from "./misnamed.ts";

/** While this exists, every segment outside it belongs in it. */
const UNFINISHED = "damaged.tmp";
const SET_ASIDE = /^damaged-(\d+)$/;

/** Synchronous, for a gauge. A folder that cannot be listed has none. */
export function countSetAside(folder: string): number {
  try {
    return readdirSync(folder).filter((name) => SET_ASIDE.test(name)).length;
  } catch {
    return 0;
  }
}

/** Only under the folder's lock. Returns where the log now lies. */
export async function setAside(folder: string): Promise<string> {
  const unfinished = join(folder, UNFINISHED);
  await mkdir(unfinished, { recursive: true });
  await syncFolder(folder);
  const misnamed = [...(await misnamedSegments(folder)).values()].map((path) => basename(path));
  const names = await readdir(folder);
  for (const name of names)
    if (isSegment(name) || name === NEWEST_FILE || misnamed.includes(name))
      await rename(join(folder, name), join(unfinished, name));
  await syncFolder(unfinished);
  await syncFolder(folder);
  const last = Math.max(0, ...names.map((name) => Number(SET_ASIDE.exec(name)?.[1] ?? 0)));
  const place = join(folder, `damaged-${last + 1}`);
  await rename(unfinished, place);
  await syncFolder(folder);
  return place;
}

/** After a crash in the middle of it. */
export async function finishSettingAside(folder: string): Promise<string | undefined> {
  return (await ifPresent(stat(join(folder, UNFINISHED)))) && setAside(folder);
}
