// Generated clusters of 500 nodes with 15,000 pods and 5,000 with 150,000, against the targets for the larger.
// Run it with `npm run bench scale`, or part of it with `node bench/scale.js [log|passes|live|plan]... [NODES]...`.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const PARTS = { log: ["write", "fold", "restart"], passes: ["passes"], live: ["live"], plan: ["plan"] };
/** Ten times the cluster may take this many times the time and the memory. */
const MOST_GROWTH = 12;
/** Seconds are of processor time, and milliseconds of wall time. */
const MEASURES = {
  recordsPerSecond: { name: "Read, verified and folded, records a second", atLeast: 100_000 },
  keyframeSeconds: { name: "Writing a keyframe, s", grows: true },
  restoreSeconds: { name: "Restoring a keyframe, s", grows: true },
  restartSeconds: { name: "Restart just before the next keyframe, s", atMost: 10, grows: true },
  examineSeconds: { name: "Every node examined for consolidation, s", atMost: 10, grows: true },
  quietPassMs: { name: "A pass when nothing has changed, ms", atMost: 10, grows: true },
  stallMs: { name: "Longest stall of the event loop, ms", atMost: 500 },
  residentMegabytes: { name: "Peak resident memory, MB", atMost: 1000, grows: true },
  dumpMegabytes: { name: "The JSON dump, MB" },
  planSeconds: { name: "kerf plan on it, s", grows: true },
  planOverParse: { name: "kerf plan, over a bare JSON.parse", atMost: 10 },
  planMegabytes: { name: "kerf plan's peak memory, MB", grows: true },
};

const args = process.argv.slice(2);
const orElse = (given, all) => (given.length > 0 ? given : all);
const sizes = orElse(args.filter(Number).map(Number), [500, 5000]);
const parts = orElse(args.filter(isNaN), Object.keys(PARTS));
const unknown = parts.find((part) => !Object.hasOwn(PARTS, part));
if (unknown) throw new Error(`There is no part named ${unknown}. There are: ${Object.keys(PARTS).join(", ")}.`);

function measure(nodes) {
  const folder = mkdtempSync(join(tmpdir(), "kerf-scale-"));
  try {
    const figures = parts
      .flatMap((part) => PARTS[part])
      .map((step) => {
        const argv = [join(import.meta.dirname, "support/scale/step.js"), step, nodes, folder];
        const line = execFileSync(process.execPath, argv, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
        console.error(`${nodes} nodes, ${step}: ${line.trim()}`);
        return JSON.parse(line);
      });
    return Object.assign({}, ...figures);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const results = sizes.map(measure);
const rounded = (value) => Number(value.toPrecision(3));
const table = {};
for (const [key, { name, atLeast = 0, atMost = Infinity, grows }] of Object.entries(MEASURES)) {
  const [first, last] = [results[0][key], results.at(-1)[key]];
  if (last === undefined) continue;
  const growth = grows && sizes.at(-1) === 10 * sizes[0] ? last / first : undefined;
  const missed = [(last < atLeast || last > atMost) && "target", growth > MOST_GROWTH && "growth"].filter(Boolean);
  if (missed.length > 0) process.exitCode = 1;
  table[name] = {
    ...Object.fromEntries(sizes.map((nodes, index) => [`${nodes} nodes`, rounded(results[index][key])])),
    ...((atLeast > 0 || atMost < Infinity) && { target: atLeast ? `≥ ${atLeast}` : `≤ ${atMost}` }),
    ...(growth && { [`growth (≤ ${MOST_GROWTH})`]: rounded(growth) }),
    ...(missed.length > 0 && { missed: missed.join(", ") }),
  };
}
console.table(table);
