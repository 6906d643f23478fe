// Times explain, log and replay on a long log, each as a whole process.
// Usage: node bench/history.js [RECORDS] [NODES] [JOB_PODS_A_MINUTE] [FOLDER]
// With FOLDER the log is kept there, and used again by the next run.
import { execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { writeHistory } from "./support/history-log.js";

const MAIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const REPORT_CPU = `data:text/javascript,import{writeSync}from"node:fs";import{isMainThread}from"node:worker_threads";if(isMainThread)process.on("exit",()=>{const{user,system}=process.cpuUsage();writeSync(1,"\\n"+(user+system)/1e6)})`;

/** Each tick of this log spends a whole pass on searching, so it is kept short. */
const SEARCHING_SHARE = 0.015;
const TARGET = { explainSeconds: 2, recordsPerSecond: 50_000 };

const [records = 1_000_000, nodes = 100, podsPerMinute = 200] = process.argv.slice(2, 5).map(Number);
const kept = process.argv[5];
const home = kept ?? mkdtempSync(join(tmpdir(), "kerf-history-"));

/** Throws if the command fails. */
function timed(...args) {
  const startMs = performance.now();
  const output = execFileSync(process.execPath, ["--import", REPORT_CPU, MAIN, ...args], {
    encoding: "utf8",
    maxBuffer: 2 ** 30,
  });
  const end = output.lastIndexOf("\n");
  return {
    seconds: (performance.now() - startMs) / 1000,
    cpuSeconds: Number(output.slice(end)),
    output: output.slice(0, end),
  };
}

const show = (what, { seconds, cpuSeconds }, more = "") =>
  console.log(
    `  ${what.padEnd(46)}${seconds.toFixed(2).padStart(7)} s${cpuSeconds.toFixed(2).padStart(8)} s of CPU  ${more}`,
  );

function judged(isMet) {
  if (!isMet) process.exitCode = 1;
  return isMet ? "" : "(misses its target)";
}

async function logOf(policy, length) {
  const [folder, factsFile] = [join(home, policy), join(home, `${policy}.json`)];
  if (!existsSync(factsFile))
    writeFileSync(
      factsFile,
      JSON.stringify(await writeHistory(folder, { records: length, nodes, podsPerMinute, policy })),
    );
  const facts = JSON.parse(readFileSync(factsFile, "utf8"));
  const bytes = readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
  const hours = ((facts.lastMs - facts.firstMs) / 3_600_000).toFixed(1);
  console.log(
    `${policy}: ${facts.records} records, ${Math.round(bytes / 2 ** 20)} MiB, ${hours} hours of ${nodes} nodes`,
  );
  return { ...facts, folder };
}

/** Of a node that is as old as the log. As JSON, its whole history is gathered. */
function explainAt({ folder, oldest, firstMs, lastMs }, percent, ...flags) {
  const at = new Date(firstMs + ((lastMs - firstMs) * percent) / 100).toISOString();
  const run = timed("explain", oldest, folder, "--at", at, ...flags);
  show(`explain --at ${percent}% ${flags.join(" ")}`, run, judged(run.seconds < TARGET.explainSeconds));
}

function explainGone({ folder, gone }) {
  const name = gone[Math.floor(gone.length / 2)];
  if (name === undefined) return;
  const run = timed("explain", name, folder, "-o", "json");
  if (!JSON.parse(run.output).gone) throw new Error(`${name} should be gone`);
  show("explain, a node that went half way", run);
  show("log --node, the same node", timed("log", folder, "--node", name));
}

function replay({ folder }) {
  const run = timed("replay", folder, "-o", "json");
  const report = JSON.parse(run.output);
  const rate = Math.round(report.records / run.seconds);
  const pace = `${rate} records a second, ${Math.round(report.records / report.ticks)} to a tick`;
  show("replay", run, `${pace} ${judged(rate >= TARGET.recordsPerSecond)}`);
}

try {
  mkdirSync(home, { recursive: true });
  const long = await logOf("WhenEmpty", records);
  for (const percent of [10, 50, 99]) explainAt(long, percent);
  explainAt(long, 99, "-o", "json");
  explainGone(long);
  replay(long);
  if (records * SEARCHING_SHARE > 50 * nodes) {
    const searching = await logOf("WhenEmptyOrUnderutilized", records * SEARCHING_SHARE);
    explainAt(searching, 99);
    replay(searching);
  }
} finally {
  if (!kept) rmSync(home, { recursive: true });
}
