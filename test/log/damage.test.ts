import { readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { LogDamaged } from "../../log/log.ts";
import { findLog } from "../../log/open.ts";
import { keyframe, notes, readAll, segmentsOf, tempFolder, testLog } from "./support.ts";

const RUNS = { seed: 3, numRuns: 150 };
const linesIn = (bytes: Buffer) => bytes.filter((byte) => byte === 0x0a).length;

/** Three segments of four records. */
async function written() {
  const folder = tempFolder();
  const log = await testLog(folder);
  const events = [...notes(4, "nœud"), ...keyframe(4), ...notes(1), ...keyframe(8), ...notes(1)];
  const records = await (await log.openWriter()).append(events, 1);
  const paths = segmentsOf(folder);
  const contents = paths.map((path) => readFileSync(path));
  const restore = () => paths.forEach((path, i) => writeFileSync(path, contents[i]));
  return { folder, log, records, paths, contents, restore };
}

test("cutting the last segment anywhere loses only what was cut, and writing goes on", async () => {
  const { log, records, paths, contents, restore } = await written();
  const property = fc.asyncProperty(fc.nat(contents[2].length), async (length) => {
    restore();
    truncateSync(paths[2], length);
    const kept = records.slice(0, 8 + linesIn(contents[2].subarray(0, length)));
    expect(await readAll(log)).toEqual(kept);
    const added = await (await log.openWriter()).append(notes(1), 2);
    expect(await readAll(log)).toEqual([...kept, ...added]);
  });
  await fc.assert(property, { ...RUNS, numRuns: 60, examples: [[0], [1], [contents[2].length - 1]] });
});

test("cutting an earlier segment anywhere is damage", async () => {
  const { log, paths, contents, restore } = await written();
  const property = fc.asyncProperty(fc.nat(contents[1].length - 1), async (length) => {
    restore();
    truncateSync(paths[1], length);
    await expect(readAll(log)).rejects.toThrow(LogDamaged);
  });
  await fc.assert(property, { ...RUNS, examples: [[0], [contents[1].indexOf("\n") + 1], [contents[1].length - 1]] });
});

test("any changed byte is reported with its file and line, after every record before it", async () => {
  const { folder, records, paths, contents, restore } = await written();
  const property = fc.asyncProperty(fc.nat(2), fc.nat(), fc.integer({ min: 1, max: 255 }), async (file, at, mask) => {
    restore();
    const bytes = Buffer.from(contents[file]);
    const line = linesIn(bytes.subarray(0, at % bytes.length));
    bytes[at % bytes.length] ^= mask;
    writeFileSync(paths[file], bytes);
    const seen = [];
    const error = await readAll(await findLog(folder, { warn() {} }), {}, seen).catch((error) => error);
    expect(error).toBeInstanceOf(LogDamaged);
    expect(error.position).toContain(`${paths[file]} line ${line + 1}`);
    expect(seen).toEqual(records.slice(0, file * 4 + line));
  });
  // The last newline, the version made 2, and the cluster's name in the very first line.
  await fc.assert(property, {
    ...RUNS,
    examples: [
      [2, contents[2].length - 1, 1],
      [1, 5, 3],
      [0, 19, 1],
    ],
  });
});

test("a writer refuses a damaged tail and leaves it as it is", async () => {
  const { log, paths, contents } = await written();
  const damaged = contents[2].toString().replace("row", "raw");
  writeFileSync(paths[2], damaged);
  await expect(log.openWriter()).rejects.toThrow(`${paths[2]} line 2 (seq 10): the record does not match its hash`);
  expect(readFileSync(paths[2], "utf8")).toBe(damaged);
});

test("a missing segment is reported, even before an empty one", async () => {
  const { log, paths } = await written();
  rmSync(paths[1]);
  const message = `${paths[2]} line 1 (seq 5): records 5 to 8 are missing`;
  await expect(readAll(log)).rejects.toThrow(message);
  truncateSync(paths[2]);
  await expect(readAll(log)).rejects.toThrow(message);
  await expect(log.openWriter()).rejects.toThrow(message);
});

test("a missing newest segment is reported until its loss is accepted", async () => {
  const { folder, log, paths } = await written();
  rmSync(paths[2]);
  await expect(readAll(log)).rejects.toThrow(`${paths[2]} line 1 (seq 9): the newest segment is missing`);
  await expect(log.openWriter()).rejects.toThrow(LogDamaged);
  rmSync(join(folder, "kerf.newest"));
  expect((await log.openWriter()).head.seq).toBe(8);
});

test("a missing oldest segment is damage if no keyframe stands in for it", async () => {
  const folder = tempFolder();
  const log = await testLog(folder, { maxBytes: 8 });
  await (await log.openWriter()).append(notes(3), 1);
  rmSync(segmentsOf(folder)[0]);
  await expect(log.openWriter()).rejects.toThrow("record 1 is missing");
});

test("records missing from the start of the oldest segment are reported", async () => {
  const log = await testLog(tempFolder());
  await (await log.openWriter()).append(notes(3), 1);
  const [path] = segmentsOf(log.location);
  writeFileSync(path, readFileSync(path, "utf8").replace(/.*\n/, ""));
  await expect(readAll(log)).rejects.toThrow("record 1 is missing");
});
