// Times how long Chromium takes to draw a cluster of 5,000 nodes from `kerf serve`, and its frames while it scrolls.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import { openLog } from "../dist/log/open.js";
import { VERSION } from "../dist/schemas/version.js";
import { eventsOf, LARGE, NOW_MS, TICK } from "./support/cluster.js";

const TARGET = { drawMs: 2000, frameMs: 34 };
const RUNS = 5;
const SCROLL_PX_A_FRAME = 20;

/** Half of the nodes are blocked, since a square with a sign is dearer to draw than a plain one. */
async function writeLog(folder) {
  const events = eventsOf(LARGE);
  const nodes = events
    .filter(({ type }) => type === "NodeAdded")
    .map(({ data }) => ({ kind: "Node", name: data.name }));
  const verdicts = [
    { subjects: nodes.filter((_, at) => at % 2 === 0), verdict: { verdict: "keep", reason: { kind: "DoNotDisrupt" } } },
  ];
  const decision = { sawSeq: events.length, version: VERSION, advice: false, commands: [], verdicts, cleared: [] };
  const log = await openLog(folder, { cluster: "large", warn: console.warn });
  const writer = await log.openWriter();
  for (let from = 0; from < events.length; from += 5000) await writer.append(events.slice(from, from + 5000), NOW_MS);
  await writer.append([{ type: "Decision", data: decision }], NOW_MS);
  await writer.append([TICK], NOW_MS + 600_000);
  await writer.close();
  await log.close();
}

async function urlOf(server) {
  for await (const line of createInterface(server.stdout)) {
    const [url] = /http:\/\/[\d.:]+/.exec(line) ?? [];
    if (url) return url;
  }
  throw new Error("kerf serve ended before it listened");
}

/** In the page: the time from the start of navigation until the map's first frame has been painted. */
function noteFirstPaint() {
  window.drawn = new Promise((resolve) => {
    const look = () =>
      document.querySelector("[data-node]")
        ? setTimeout(() => resolve(performance.now()))
        : requestAnimationFrame(look);
    look();
  });
}

/** In the page: scrolls the map to its end, and gives the length of each frame and how many nodes went by. */
async function scroll(stepPx) {
  const map = document.querySelector(".map");
  const [framesMs, seen] = [[], new Set()];
  let lastMs = await new Promise(requestAnimationFrame);
  for (let top = 0; top <= map.scrollHeight - map.clientHeight + 3 * stepPx; top += stepPx) {
    map.scrollTop = top;
    const nowMs = await new Promise(requestAnimationFrame);
    framesMs.push(nowMs - lastMs);
    lastMs = nowMs;
    if (framesMs.length % 3 === 1) for (const each of map.querySelectorAll("[data-node]")) seen.add(each.dataset.node);
  }
  return { framesMs, seen: seen.size };
}

async function visit(browser, url) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(noteFirstPaint);
  await page.goto(url);
  const drawMs = await page.evaluate(() => window.drawn);
  await page.locator(".map").scrollIntoViewIfNeeded();
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const { framesMs, seen } = await page.evaluate(scroll, SCROLL_PX_A_FRAME);
  const { metrics } = await session.send("Performance.getMetrics");
  await page.close();
  assert.equal(seen, LARGE.nodes, "Every node was drawn on the way");
  return {
    drawMs,
    framesMs,
    cpuMs: (metrics.find(({ name }) => name === "TaskDuration").value * 1000) / framesMs.length,
  };
}

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];

const folder = await mkdtemp(join(tmpdir(), "kerf-dashboard-"));
let server, browser;
try {
  await writeLog(folder);
  const main = join(import.meta.dirname, "../dist/cli/main.js");
  const startMs = performance.now();
  server = spawn(process.execPath, [main, "serve", folder, "--listen", "127.0.0.1:0"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const url = await urlOf(server);
  const get = async (path) => (await fetch(`${url}/api/${path}`)).json();
  // The hub listens first, and lists a cluster once it has read its log.
  while ((await get("status")).clusters.length === 0) {
    assert.ok(performance.now() - startMs < 300_000, "The hub finds the log");
    await sleep(200);
  }
  const view = await get("clusters/large");
  assert.equal(view.nodeCount, LARGE.nodes, view.message);
  console.log(
    `Starting and opening the log of ${view.nodeCount} nodes and ${view.podCount} pods, once: ${Math.round(performance.now() - startMs)} ms`,
  );

  browser = await chromium.launch({ executablePath: process.env.KERF_TEST_CHROMIUM || "/usr/bin/chromium" });
  const visits = [];
  for (let run = 0; run < RUNS; run++) visits.push(await visit(browser, `${url}/clusters/large`));
  const [draws, frames, cpu] = ["drawMs", "framesMs", "cpuMs"].map((key) => visits.flatMap((each) => each[key]));
  const [drawMs, frameMs] = [quantile(draws, 0.5), quantile(frames, 0.95)];
  console.table({
    "Drawn, with an empty cache, median": { ms: Math.round(drawMs), target: TARGET.drawMs },
    "Drawn, slowest": { ms: Math.round(quantile(draws, 1)) },
    "Frame while scrolling, median": { ms: Math.round(quantile(frames, 0.5)) },
    "Frame while scrolling, 95th percentile": { ms: Math.round(frameMs), target: TARGET.frameMs },
    "Main thread's CPU for a frame": { ms: Number(quantile(cpu, 0.5).toFixed(1)) },
  });
  if (drawMs > TARGET.drawMs || frameMs > TARGET.frameMs) process.exitCode = 1;
} finally {
  await browser?.close();
  if (server?.kill()) await once(server, "exit");
  await rm(folder, { recursive: true });
}
