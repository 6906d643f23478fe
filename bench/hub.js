// A real `kerf serve` follows many clusters on real Kafka: its memory, and how fast it answers.
// The clusters are stand-ins that use the real Kafka channel at the real pace, and keep asking for permits.
// Usage: node bench/hub.js [CLUSTERS] [SECONDS], after npm run build. It needs Java, as the end-to-end tests do.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { runnerImport } from "vite";
import { StandIn } from "./support/stand-in.js";

const [count, seconds] = [process.argv[2] ?? 200, process.argv[3] ?? 60].map(Number);
assert(count > 0 && seconds > 0, "Usage: node bench/hub.js [CLUSTERS] [SECONDS]");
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
const standIns = Array.from({ length: count }, (_, index) => new StandIn(broker.url, index));
let hub;

const status = async () => (await fetch(`${url}/api/status`)).json();
const megabytes = () => (Number(execFileSync("ps", ["-o", "rss=", "-p", `${hub.child.pid}`])) * 1024) / 1e6;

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
  for (let first = 0; first < count; first += 20)
    await Promise.all(standIns.slice(first, first + 20).map((each) => each.start()));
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
    peakMegabytes = Math.max(peakMegabytes, megabytes());
  }
  const permits = standIns.reduce((sum, { permitsUsed }) => sum + permitsUsed, 0);
  assert(permits > 0, "No permit was granted");

  await fleet("freeze", "--reason", "benchmark");
  const freezeSeconds = await secondsUntil(
    "All acknowledge",
    ({ freezes }) => freezes[0].acknowledged.length === count,
  );
  await hub.stop();
  const restartSeconds = await startHub();
  peakMegabytes = Math.round(Math.max(peakMegabytes, megabytes()));

  times.sort((a, b) => a - b);
  const [median, p99, slowest] = [0.5, 0.99, 1].map((share) => +times[Math.ceil(share * times.length) - 1].toFixed(1));
  console.table({
    "Clusters followed": count,
    "Permits used": permits,
    [`Peak resident memory, MB (target ${TARGET.megabytes})`]: peakMegabytes,
    "Status over HTTP, median, ms": median,
    [`Status, 99th percentile, ms (target ${TARGET.statusMs})`]: p99,
    "Status, slowest, ms": slowest,
    "Start until all are live, s": startSeconds,
    "Freeze until all acknowledge, s": freezeSeconds,
    "Restart until all are live, s": restartSeconds,
  });
  if (peakMegabytes >= TARGET.megabytes || p99 >= TARGET.statusMs) process.exitCode = 1;
} finally {
  await Promise.all([hub?.stop(), ...standIns.map((each) => each.stop())]);
  await broker.stop();
  rmSync(dir, { recursive: true, force: true });
}
