import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lineOf } from "../../log/codec.ts";
import { findLog, isLog } from "../../log/open.ts";
import { InputError } from "../../schemas/errors.ts";
import { keyframe, notes, readAll, seqsFrom, tempFolder, testLog } from "./support.ts";

const find = (location: string, cluster?: string) => findLog(location, { cluster, warn() {} });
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
  for (const text of [clean, clean.trim(), `${clean}{"v":1,"clus`, `\uFEFF${lines.join("\r\n")}\r\n\r\n`]) {
    writeFileSync(file, text);
    expect(await readAll(await find(file))).toEqual(records);
  }
  expect(await seqsFrom(await find(file), { keyframeAtMs: 1 })).toEqual([3, 4, 5]);
  expect(await readAll(await find(folder))).toEqual(records);
  await refused((await find(file)).openWriter(), "cannot be written");
  writeFileSync(file, `\uFEFF${clean}`, "utf16le");
  await refused(find(file), "UTF-16");
  writeFileSync(file, "");
  await refused(find(file), "holds no records");
});

test("tells logs from dumps", async () => {
  const root = tempFolder();
  const at = (name: string) => join(root, name);
  writeFileSync(at("export.json"), lineOf((await write(at("logs/prod")))[0]));
  mkdirSync(at("dumps"));
  writeFileSync(at("dumps/pods.json"), '{"apiVersion":"v1","items":[]}');
  for (const log of [at("logs"), at("logs/prod"), at("export.json"), "kafka://127.0.0.1:9"])
    expect(await isLog(log)).toBe(true);
  for (const dump of [at("dumps"), at("dumps/pods.json"), at("absent"), "-"]) expect(await isLog(dump)).toBe(false);
});
