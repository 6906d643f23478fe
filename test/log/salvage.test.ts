import { copyFileSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findLog } from "../../log/open.ts";
import { importedHistory, json, kerf, scratch } from "../cli/support.ts";
import { keyframe, notes, range, readAll, segmentsOf, tempFolder, testLog } from "./support.ts";

/** Records 1 to 12, in segments that start at 1, 3 and 8. */
async function written() {
  const folder = tempFolder();
  const log = await testLog(folder);
  await (await log.openWriter()).append([...notes(2), ...keyframe(2), ...notes(2), ...keyframe(7), ...notes(2)], 1000);
  await log.close();
  return folder;
}

async function salvaged(folder, from = undefined) {
  const told = [];
  const log = await findLog(folder, { warn() {}, onDamage: ({ message }) => told.push(message) });
  return { seqs: (await readAll(log, { from })).map(({ seq }) => seq), told: told.join("\n") };
}

test("a changed byte costs the record that holds it and no other, and a changed newline none", async () => {
  const folder = await written();
  let seq = 1;
  for (const path of segmentsOf(folder)) {
    const sound = readFileSync(path);
    for (const [at, byte] of sound.entries()) {
      const isNewline = byte === 0x0a;
      if (isNewline || at % 23 === 0) {
        writeFileSync(path, Buffer.from(sound).fill(at % 2 || isNewline ? byte ^ 2 : 0x0a, at, at + 1));
        const { seqs, told } = await salvaged(folder);
        expect(seqs, `${path} byte ${at}`).toEqual(range(1, 12).filter((each) => isNewline || each !== seq));
        expect(told).toContain(path);
      }
      if (isNewline) seq++;
    }
    writeFileSync(path, sound);
  }
});

test("a missing segment is named by its records, and a misnamed one is read in its place", async () => {
  const folder = await written();
  const [, middle] = segmentsOf(folder);
  copyFileSync(middle, join(folder, "0000000000000003.backup"));
  expect(await salvaged(folder)).toEqual({ seqs: range(1, 12), told: "" });
  for (const name of ["0000000000000093.ndjson", "00000000x0000003.ndjson", "0000000000000003.ndjsnn"]) {
    renameSync(middle, join(folder, name));
    expect(await salvaged(folder)).toEqual({ seqs: range(1, 12), told: expect.stringContaining(name) });
    renameSync(join(folder, name), middle);
  }
  rmSync(middle);
  expect(await salvaged(folder)).toEqual({
    seqs: [1, 2, ...range(8, 12)],
    told: expect.stringContaining("records 3 to 7 are missing"),
  });
});

test("a damaged keyframe gives way to the one before", async () => {
  const folder = await written();
  const newest = segmentsOf(folder).at(-1);
  writeFileSync(newest, readFileSync(newest, "utf8").replace('["row"]', '["r0w"]'));
  expect((await salvaged(folder, { keyframeAtMs: Infinity })).seqs).toEqual([...range(3, 8), 10, 11, 12]);
});

test("offline commands answer from all the rest, say what is missing, and fail", async () => {
  const log = await importedHistory();
  const plan = await json("plan", log);
  const newest = segmentsOf(log).at(-1);
  const lines = readFileSync(newest, "utf8").split("\n");
  const { seq } = JSON.parse(lines[1]);
  writeFileSync(newest, lines.with(1, lines[1].replace("rows", "r0ws")).join("\n"));
  const failed = { status: 1, stderr: expect.stringContaining(`record ${seq} is missing`) };

  const planned = await kerf(["plan", log, "-o", "json"]);
  expect(planned).toMatchObject(failed);
  expect(JSON.parse(planned.stdout)).toEqual(plan);
  const listed = await kerf(["log", log, "-o", "json"]);
  expect(listed).toMatchObject(failed);
  const lastSeq = JSON.parse(lines.at(-2)).seq;
  expect(
    listed.stdout
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line).seq),
  ).toEqual(range(1, lastSeq).filter((each) => each !== seq));
  const out = scratch("rest.ndjson");
  expect(await kerf(["export", log, "--out", out])).toMatchObject(failed);
  expect(readFileSync(out, "utf8")).toBe(listed.stdout);
  for (const source of [log, out])
    expect(await kerf(["replay", source])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("The chain is broken"),
    });
});
