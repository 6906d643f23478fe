import assert from "node:assert/strict";
import { createReadStream, statSync } from "node:fs";
import { createInterface } from "node:readline";
import { dumpFileOf } from "../cluster.js";
import { cpuSecondsOf } from "./clock.js";
import { startKerf } from "./kerf.js";

const PIECE_CHARACTERS = 100e6;

/** No string holds the large dump, so its items are parsed as several lists, none of which is kept. */
async function bareParseSeconds(path) {
  let [seconds, lines, characters] = [0, [], 0];
  const parse = async () => {
    const text = ["[", ...lines, "]"].join("").replace(/,\]$/, "]");
    seconds += await cpuSecondsOf(() => JSON.parse(text));
    [lines, characters] = [[], 0];
  };
  for await (const line of createInterface({ input: createReadStream(path, { highWaterMark: 2 ** 20 }) })) {
    if (!line.includes('"metadata"')) continue;
    lines.push(line);
    if ((characters += line.length) > PIECE_CHARACTERS) await parse();
  }
  await parse();
  return seconds;
}

export async function plan(size) {
  const path = dumpFileOf(size);
  const parseSeconds = await bareParseSeconds(path);
  const { stdout, cpuSeconds, peakBytes } = await startKerf(["plan", path, "-o", "json"]).ended;
  const { nodes } = JSON.parse(stdout);
  assert.equal(nodes.filter(({ reason }) => reason !== "NotEvaluated").length, size.nodes, "Every node is judged");
  return {
    dumpMegabytes: statSync(path).size / 1e6,
    planSeconds: cpuSeconds,
    planOverParse: cpuSeconds / parseSeconds,
    planMegabytes: peakBytes / 1e6,
  };
}
