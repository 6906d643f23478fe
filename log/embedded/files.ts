import { open, readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { systemCodeOf } from "../../schemas/errors.ts";

export const LOCK_FILE = "kerf.lock";
/** Names the newest segment, whose loss nothing else would show. */
export const NEWEST_FILE = "kerf.newest";

const SEGMENT_NAME = /^\d{16}\.ndjson$/;
const POLL_MS = 100;

export const segmentPath = (folder: string, firstSeq: number): string =>
  join(folder, `${String(firstSeq).padStart(16, "0")}.ndjson`);

export const isSegment = (path: string): boolean => SEGMENT_NAME.test(basename(path));

export const pollPause = (signal?: AbortSignal): Promise<void> => sleep(POLL_MS, undefined, { signal });

/** Undefined where the path does not exist. */
export async function ifPresent<T>(access: Promise<T>): Promise<T | undefined> {
  try {
    return await access;
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes(systemCodeOf(error) ?? "")) return undefined;
    throw error;
  }
}

/** The first sequence number of each segment, in order. */
export async function listSegments(folder: string): Promise<number[]> {
  const names = (await ifPresent(readdir(folder))) ?? [];
  return names
    .filter((name) => SEGMENT_NAME.test(name))
    .map((name) => parseInt(name, 10))
    .sort((a, b) => a - b);
}

/** A file's name is durable only once its folder is synced. */
export async function syncFolder(folder: string): Promise<void> {
  const handle = await open(folder, "r");
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}
