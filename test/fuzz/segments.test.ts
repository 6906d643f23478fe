import fc from "fast-check";
import { hash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { BadLine, decode, NewerFormat } from "../../log/codec.ts";
import { LogDamaged } from "../../log/log.ts";
import { Envelope, Event } from "../../schemas/records.ts";
import { keyframe, notes, readAll, segmentsOf, tempFolder, testLog } from "../log/support.ts";
import { fuzzing, mutated, spliced } from "./support.ts";

test("a damaged segment gives the records before the damage and nothing else, and only a cut end goes unreported", async () => {
  const folder = tempFolder();
  const log = await testLog(folder);
  const events = [...notes(3), ...keyframe(3, 2), ...notes(2), ...keyframe(9), ...notes(2)];
  const records = await (await log.openWriter()).append(events, 1);
  const segments = segmentsOf(folder).map((path) => ({ path, bytes: readFileSync(path) }));
  const damage = fc
    .constantFrom(...segments)
    .chain((segment) => fc.tuple(fc.constant(segment), spliced(segment.bytes)));

  const property = fc.asyncProperty(damage, async ([segment, bytes]) => {
    writeFileSync(segment.path, bytes);
    const read = [];
    const error = await readAll(log, {}, read).then(
      () => undefined,
      (thrown) => thrown,
    );
    writeFileSync(segment.path, segment.bytes);
    expect(read).toEqual(records.slice(0, read.length));
    const lines = bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
    const isOnlyCut = segment === segments.at(-1) && segment.bytes.subarray(0, lines.length).equals(lines);
    if (error || !(isOnlyCut || bytes.equals(segment.bytes))) expect(error).toBeInstanceOf(LogDamaged);
  });
  await fc.assert(property, fuzzing(100));
});

test("a line with a sound hash is a record exactly if its schema says so", () => {
  const golden = gunzipSync(readFileSync(new URL("../golden/v1.ndjson.gz", import.meta.url))).toString();
  const short = golden.split("\n").filter((line) => line && line.length < 2000);
  const samples = new Map(short.map((line) => [/"type":"(\w+)"/.exec(line)[1], line]));
  const unsealed = [...samples.values()].map((line) => ({ ...JSON.parse(line), hash: undefined }));

  const property = fc.property(mutated(unsealed), ({ hash: _, ...record }) => {
    const body = JSON.stringify(record).slice(0, -1);
    const line = `${body},"hash":"${hash("sha256", body)}"}`;
    const stored = JSON.parse(line);
    const isSound = stored.v === 1 && Envelope.safeParse(stored).success && Event.safeParse(stored).success;
    if (isSound) expect(decode(Buffer.from(line))).toEqual(stored);
    else
      expect(() => decode(Buffer.from(line))).toThrow(
        expect.toSatisfy((error) => error instanceof BadLine || error instanceof NewerFormat),
      );
  });
  fc.assert(property, fuzzing(400));
});
