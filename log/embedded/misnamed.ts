import { open, readdir } from "node:fs/promises";
import { join } from "node:path";
import { hashHolds, peek } from "../codec.ts";
import { LogDamaged } from "../log.ts";
import { ifPresent, segmentPath } from "./files.ts";
import { LineReader } from "./line-reader.ts";

const NAME_WITH_ZEROS = segmentPath("", 0);

/** Undefined unless the file begins with a sound record. */
async function firstSeqIn(path: string): Promise<number | undefined> {
  const handle = await ifPresent(open(path, "r"));
  if (!handle) return undefined;
  try {
    for await (const [line] of new LineReader(handle, path, () => 0).toEnd())
      return line && hashHolds(line.bytes) ? peek(line.bytes)?.seq : undefined;
  } catch (error) {
    if (!(error instanceof LogDamaged)) throw error;
  } finally {
    await handle.close();
  }
  return undefined;
}

/** One character of a name may be anything. An export that somebody has saved beside the log is no segment. */
function isNearlySegment(name: string): boolean {
  const characters = name.replace(/\d/g, "0").split("");
  return (
    name.length === NAME_WITH_ZEROS.length && characters.filter((each, at) => each !== NAME_WITH_ZEROS[at]).length <= 1
  );
}

/** The segments whose names are not those of their first records: their paths, by that record. */
export async function misnamedSegments(folder: string): Promise<Map<number, string>> {
  const found = new Map<number, string>();
  for (const entry of (await ifPresent(readdir(folder, { withFileTypes: true }))) ?? []) {
    const path = join(folder, entry.name);
    const firstSeq = entry.isFile() && isNearlySegment(entry.name) ? await firstSeqIn(path) : undefined;
    if (firstSeq !== undefined && path !== segmentPath(folder, firstSeq)) found.set(firstSeq, path);
  }
  return found;
}
