import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { MemoryLog } from "../../log/memory.ts";
import { Folder } from "../../projections/reader.ts";
import { FORMAT_VERSION } from "../../schemas/records.ts";

const GOLDEN = new URL("../golden/", import.meta.url);

/** What each log held when it was written. Neither these files nor these figures may ever change. */
const LOGS = {
  "v1.ndjson.gz": { seq: 3447, hash: "1fbae0290342278df08798fb562a39a5edf572c3b9c371aa9c846ecb493d22b4", nodes: 11 },
};

async function open(name, from) {
  const lines = gunzipSync(readFileSync(new URL(name, GOLDEN)))
    .toString()
    .trimEnd()
    .split("\n");
  const folder = new Folder();
  let head;
  for await (const records of new MemoryLog("simulated", { lines }).read({ from })) {
    for (const record of records) folder.add((head = record));
  }
  const { seq, nodes } = folder.state;
  return { seq, hash: head.hash, nodes: nodes.size };
}

test("there is a golden log for every format version", () => {
  const names = Array.from({ length: FORMAT_VERSION }, (_, index) => `v${index + 1}.ndjson.gz`);
  expect(readdirSync(GOLDEN).sort()).toEqual(names);
  expect(Object.keys(LOGS)).toEqual(names);
});

test.each(Object.entries(LOGS))("%s opens whole, from its start and from its last keyframe", async (name, held) => {
  expect(await open(name)).toEqual(held);
  expect(await open(name, { keyframeAtMs: Infinity })).toEqual(held);
});
