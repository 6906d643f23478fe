import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";

const ROOT = join(import.meta.dirname, "../..");
const KERF = [
  process.execPath,
  ..."dist/cli/main.js run --mode manage --log {dir}/log --listen 127.0.0.1:{port}".split(" "),
];

test("the benchmark plays a user's Jobs at a user's prices against Kerf, and prints one line of figures", async () => {
  const dir = mkdtempSync(join(tmpdir(), "kerf-benchmark-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  const [jobs, prices, out] = ["jobs.csv", "prices.json", "run"].map((name) => join(dir, name));
  writeFileSync(jobs, "startSecond,cpuMillis,memoryMi,runSeconds\n0,500,512,2\n0,500,512,2\n");
  // A dollar a second.
  writeFileSync(prices, JSON.stringify({ "m6i.large": 3600 }));
  const settings = [`jobs=${jobs}`, "warmUpSeconds=0", "bootSeconds=0", "bootJitterSeconds=0", "consolidateAfter=0s"];
  const args = ["batch", "--prices", prices, "--out", out, ...settings.flatMap((pair) => ["--set", pair])];

  const child = spawn(process.execPath, ["bench/play.js", ...args, "--", ...KERF], { cwd: ROOT });
  onTestFinished(() => void child.kill());
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);

  expect(child.exitCode, stderr).toBe(0);
  expect(stdout).toBe(readFileSync(join(out, "result.json"), "utf8"));
  const figures = JSON.parse(stdout);
  expect(figures).toMatchObject({ launches: 1, terminations: 1, nodes: 0, evictions: 0, peakCostPerHour: 3600 });
  // The node takes 5 s to be Ready, and each pod 2 s to start and 2 s to run.
  expect(figures.secondsToFinish).toBeGreaterThanOrEqual(8);
  expect(figures.unboundPodSeconds).toBeGreaterThanOrEqual(8);
  expect(figures.dollars).toBeGreaterThanOrEqual(7);
  expect(figures.dollars).toBeLessThan(figures.seconds);
  expect(figures.controllerCpuSeconds).toBeGreaterThan(0);
});
