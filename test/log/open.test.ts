import { appendFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { lineOf } from "../../log/codec.ts";
import { MemoryLog } from "../../log/memory.ts";
import { findLog, isLog } from "../../log/open.ts";
import { InputError } from "../../schemas/errors.ts";
import { keyframe, note, notes, range, readAll, segmentsOf, seqsFrom, tempFolder, testLog } from "./support.ts";

async function find(location: string, cluster?: string) {
  const log = await findLog(location, { cluster, warn() {} });
  onTestFinished(() => log.close());
  return log;
}
const write = async (folder: string, cluster = "prod") =>
  (await (await testLog(folder, { cluster })).openWriter()).append([...notes(2), ...keyframe(2)], 1);

async function refused(attempt: Promise<unknown>, message: string) {
  await expect(attempt).rejects.toThrow(InputError);
  await expect(attempt).rejects.toThrow(message);
}

test.each(["kafka://", "kafka://host", "kafka:/host:1", "kafka://a:1,", "kafka://a:70000", "kafka://a:1/t", "s3://b"])(
  "%s is no location",
  (location) => refused(testLog(location), "is not a log location"),
);

test("a password in a location is not repeated", () => refused(testLog("kafka://me:secret@a:1"), '"kafka://***@a:1"'));

test.each(["", "a/b", "..", "a b", "x".repeat(101)])("%j is no cluster name", (cluster) =>
  refused(testLog(tempFolder(), { cluster }), "cannot name a cluster"),
);

test("a writer is refused another cluster's folder, and a file", async () => {
  const folder = tempFolder();
  await write(folder);
  await refused(testLog(folder, { cluster: "test" }), 'holds the log of cluster "prod"');
  await refused(testLog(join(folder, "kerf.lock")), "is a file");
  await refused(testLog(join(folder, "kerf.lock", "below")), "ENOTDIR");
});

test("finds the only cluster, or lists them, and creates nothing", async () => {
  const root = tempFolder();
  await refused(find(join(root, "absent")), "There is no log");
  await refused(find(root), "There is no log");
  expect(readdirSync(root)).toEqual([]);
  await write(join(root, "one"), "constructor");
  expect((await find(root)).cluster).toBe("constructor");
  await write(join(root, "two"));
  await refused(find(root), "constructor, prod");
  await refused(find(root, "other"), "only of constructor, prod");
  expect((await find(root, "prod")).location).toBe(join(root, "two"));
  await write(join(root, "three"));
  await refused(find(root, "prod"), "several logs");
});

test("an export reads the same however it was saved, and only reads", async () => {
  const folder = tempFolder();
  const records = await write(folder);
  const lines = (await readAll(await find(folder))).map(lineOf);
  const file = join(folder, "export.ndjson");
  const clean = `${lines.join("\n")}\n`;
  const utf16 = Buffer.from(`\uFEFF${clean.replaceAll("\n", "\r\n")}`, "utf16le");
  for (const text of [
    gzipSync(clean),
    utf16,
    gzipSync(utf16),
    clean,
    clean.trim(),
    `${clean}  `,
    `\uFEFF${lines.join("\r\n")}\r\n\r\n`,
  ]) {
    writeFileSync(file, text);
    expect(await readAll(await find(file))).toEqual(records);
  }
  expect(await seqsFrom(await find(file), { keyframeAtMs: 1 })).toEqual([3, 4, 5]);
  expect(await readAll(await find(folder))).toEqual(records);
  await refused((await find(file)).openWriter(), "cannot be written");
  writeFileSync(file, `${clean}{"v":1,"clus`);
  await refused(readAll(await find(file)), "export.ndjson is cut off");
  writeFileSync(file, gzipSync(clean).subarray(0, -20));
  await refused(find(file), "export.ndjson is cut off");
  writeFileSync(file, "");
  await refused(find(file), "holds no records");
});

test("a segment that a crash has torn opens whole, by itself as in its folder", async () => {
  const folder = tempFolder();
  const records = await write(folder);
  const segment = segmentsOf(folder).at(-1);
  appendFileSync(segment, '{"v":1,"clus');
  expect(await readAll(await find(folder))).toEqual(records);
  expect(await readAll(await find(segment))).toEqual(records.slice(2));
});

test("tells logs from dumps", async () => {
  const root = tempFolder();
  const at = (name: string) => join(root, name);
  writeFileSync(at("export.json"), lineOf((await write(at("logs/prod")))[0]));
  mkdirSync(at("dumps"));
  writeFileSync(at("dumps/pods.json"), '{"apiVersion":"v1","items":[]}');
  for (const log of [at("logs"), at("logs/prod"), at("export.json"), "kafka://127.0.0.1:9"])
    expect(await isLog(log)).toBe(true);
  for (const dump of [at("dumps"), at("dumps/pods.json"), at("absent")]) expect(await isLog(dump)).toBe(false);
});

test("standard input is looked at without being used up", async () => {
  const records = await write(tempFolder());
  const stdin = vi.spyOn(process, "stdin", "get");
  onTestFinished(() => stdin.mockRestore());
  const pipe = (bytes) =>
    stdin.mockReturnValue(Readable.from([bytes.subarray(0, 1), bytes.subarray(1)], { objectMode: false }));

  pipe(gzipSync(records.map(lineOf).join("\n")));
  expect([await isLog("-"), await isLog("-")]).toEqual([true, true]);
  const log = await find("-");
  expect([log.location, await readAll(log), await readAll(log)]).toEqual(["standard input", records, records]);

  for (const dump of ["", "kind: List\n", "kind: List\n".repeat(1000)]) {
    pipe(Buffer.from(dump));
    expect([await isLog("-"), await text(process.stdin)]).toEqual([false, dump]);
  }
});

test("a long export is sought in, whether or not a line begins where a stretch of it does", async () => {
  const writer = await new MemoryLog("prod").openWriter();
  const [sample] = await (await new MemoryLog("prod").openWriter()).append([note("")], 1);
  const filling = note("x".repeat(4 * 2 ** 20 - lineOf(sample).length - 1));
  const records = [
    ...(await writer.append([filling], 1)),
    ...(await writer.append(keyframe(1, 3, ["y".repeat(1_500_000)]), 2)),
    ...(await writer.append([note("z".repeat(5_000_000)), note("last")], 3)),
  ];
  const file = join(tempFolder(), "long.ndjson");
  writeFileSync(file, records.map(lineOf).join("\n"));
  const log = await find(file);
  expect(await seqsFrom(log)).toEqual(range(1, 8));
  expect(await seqsFrom(log, { keyframeAtMs: Infinity })).toEqual(range(2, 8));
  expect(await seqsFrom(log, { keyframeAtMs: 1 })).toEqual(range(1, 8));
  expect(await seqsFrom(log, { sinceMs: 3 })).toEqual([7, 8]);
  expect(await seqsFrom(log, { afterSeq: 7 })).toEqual([8]);

  writeFileSync(file, records.map(lineOf).join("\n").replace('"asOfSeq":1,"chunks":3', '"asOfSeq":1,"chunks":4'));
  await expect(seqsFrom(log)).rejects.toThrow("long.ndjson line 6 (seq 6)");
  await expect(seqsFrom(log, { afterSeq: 2 })).rejects.toThrow(/long\.ndjson byte \d+ \(seq 6\)/);
});

test.each([
  ["nothing has changed", () => undefined, 5],
  ["the last record has gone", (path) => writeFileSync(path, readFileSync(path, "utf8").replace(/.*\n$/, "")), 4],
])("a writer goes on from what was read under its lock, if %s", async (_, change, lastSeq) => {
  const folder = tempFolder();
  const first = await testLog(folder);
  await (await first.openWriter()).append([...notes(2), ...keyframe(2)], 1);
  await first.close();
  const log = await testLog(folder);
  await log.lock();
  await readAll(log, { from: { keyframeAtMs: Infinity } });
  change(segmentsOf(folder).at(-1));
  const writer = await log.openWriter();
  expect([writer.head.seq, writer.epoch, writer.growth.keyframeBytes > 0]).toEqual([lastSeq, 2, lastSeq === 5]);
  await writer.append(notes(1), 2);
  expect(await seqsFrom(log)).toEqual(range(1, lastSeq + 1));
});
