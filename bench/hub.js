// A real `kerf serve` follows many clusters on real Kafka: its memory, and how fast it answers.
// The clusters are stand-ins that use the real Kafka channel at the real pace, and keep asking for permits.
// Usage: node bench/hub.js [CLUSTERS] [SECONDS], after npm run build. It needs Java, as the end-to-end tests do.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { runnerImport } from "vite";

const [count, seconds] = [process.argv[2] ?? 200, process.argv[3] ?? 60].map(Number);
assert(count > 0 && seconds > 0, "Usage: node bench/hub.js [CLUSTERS] [SECONDS]");
const BURST = 50;
const TARGET = { megabytes: 500, statusMs: 100 };

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const support = async (name) => (await runnerImport(pathOf(`../test/e2e/support/${name}.ts`))).module;
const [{ startKafka }, { eventually, freePort, startProcess }, { kerf }] = await Promise.all(
  ["kafka", "processes", "kerf"].map(support),
);

const dir = mkdtempSync(join(tmpdir(), "kerf-bench-"));
const broker = await startKafka(dir);
const address = `127.0.0.1:${await freePort()}`;
const url = `http://${address}`;
const standIns = fork(pathOf("support/stand-ins.js"), [broker.url, `${count}`]);
const died = once(standIns, "exit").then(() => "The stand-ins have died");
const answer = () => Promise.race([once(standIns, "message").then(([message]) => message), died]);
let hub;

const status = async () => (await fetch(`${url}/api/status`)).json();

async function usage() {
  const text = await (await fetch(`${url}/metrics`)).text();
  const read = (name) => Number(new RegExp(`^${name} (.*)`, "m").exec(text)[1]);
  return { megabytes: read("process_resident_memory_bytes") / 1e6, cpuMs: read("process_cpu_seconds_total") * 1000 };
}

async function fleet(...args) {
  const { status, stderr } = await kerf(["fleet", ...args, "--hub", url]);
  assert.equal(status, 0, stderr);
}

async function secondsUntil(what, check) {
  const startedAtMs = performance.now();
  await eventually(what, async () => check(await status()), 180);
  return +((performance.now() - startedAtMs) / 1000).toFixed(1);
}

function startHub() {
  hub = startProcess(dir, "hub", [
    process.execPath,
    pathOf("../dist/cli/main.js"),
    "serve",
    broker.url,
    "--listen",
    address,
  ]);
  const isFollowed = ({ freshness, takesOrders }) => freshness === "live" && takesOrders;
  return secondsUntil(
    "The hub follows all",
    ({ hub, clusters }) => hub.role === "writer" && clusters.filter(isFollowed).length === count,
  );
}

try {
  assert.equal(await answer(), "ready");
  const startSeconds = await startHub();
  const limits = [
    { name: "all", nodes: 40, clusters: 20 },
    { name: "prod", selector: "env=prod", nodes: "1%" },
  ];
  writeFileSync(join(dir, "policy.json"), JSON.stringify({ kind: "FleetPolicy", spec: { limits } }));
  await fleet("apply", join(dir, "policy.json"));

  const times = [];
  let peakMegabytes = 0;
  for (const endMs = performance.now() + seconds * 1000; performance.now() < endMs; await sleep(250)) {
    const askedAtMs = performance.now();
    const { clusters } = await status();
    times.push(performance.now() - askedAtMs);
    assert.equal(clusters.length, count);
    if (times.length % 4 === 0) peakMegabytes = Math.max(peakMegabytes, (await usage()).megabytes);
  }
  const before = await usage();
  for (let asked = 0; asked < BURST; asked++) await status();
  const after = await usage();
  standIns.send("permits");
  const permits = await answer();
  assert(permits > 0, "No permit was granted");

  await fleet("freeze", "--reason", "benchmark");
  const freezeSeconds = await secondsUntil(
    "All acknowledge",
    ({ freezes }) => freezes[0].acknowledged.length === count,
  );
  await hub.stop();
  const restartSeconds = await startHub();
  peakMegabytes = Math.round(Math.max(peakMegabytes, after.megabytes, (await usage()).megabytes));

  times.sort((a, b) => a - b);
  const [median, p99, slowest] = [0.5, 0.99, 1].map((share) => +times[Math.ceil(share * times.length) - 1].toFixed(1));
  console.table({
    "Clusters followed": count,
    "Permits used": permits,
    [`Peak resident memory, MB (target ${TARGET.megabytes})`]: peakMegabytes,
    "Status over HTTP, median, ms": median,
    [`Status, 99th percentile, ms (target ${TARGET.statusMs})`]: p99,
    "Status, slowest, ms": slowest,
    "Hub's CPU for one status, other work included, ms": +((after.cpuMs - before.cpuMs) / BURST).toFixed(1),
    "Start until all are live, s": startSeconds,
    "Freeze until all acknowledge, s": freezeSeconds,
    "Restart until all are live, s": restartSeconds,
  });
  if (peakMegabytes >= TARGET.megabytes || p99 >= TARGET.statusMs) process.exitCode = 1;
} finally {
  standIns.kill();
  await Promise.all([hub?.stop(), died]);
  await broker.stop();
  rmSync(dir, { recursive: true, force: true });
}
