import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { openLog } from "../../log/open.ts";
import { DAY } from "../../schemas/values/time.ts";
import { CLUSTER } from "./support/catalog.ts";
import { startCluster } from "./support/cluster.ts";
import { kerf } from "./support/kerf.ts";
import { eventually } from "./support/processes.ts";
import { isTerminated, recordsOf, runKerf, shrinkingPool } from "./support/running.ts";

let cluster;
beforeAll(async () => {
  cluster = await startCluster(undefined, { controllerManager: false, scheduler: false });
});
afterAll(() => cluster?.stop());

const segmentsIn = (folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(".ndjson"))
    .sort();
const contentsOf = (folder) => segmentsIn(folder).map((name) => [name, readFileSync(join(folder, name), "latin1")]);
const metricsOf = async ({ url }) => (await fetch(`${url}/metrics`)).text();

/** A log whose manager has been killed, and a node that the next one must remove. */
async function scene(name) {
  const pool = await cluster.admin.create(shrinkingPool(name, "Never"));
  const due = await cluster.addNode(pool);
  const log = join(cluster.dir, "log");
  const first = await runKerf(cluster, "manage", log);
  await first.readyAs("writer");
  await eventually("It has decided", async () => (await recordsOf(log)).some(({ type }) => type === "KeyframeEnded"));
  await first.stop("SIGKILL");
  await cluster.admin.patch(pool, { spec: { disruption: { consolidateAfter: "0s" } } });
  const isRemoved = async () => isTerminated(cluster, due.instance.id) && !(await cluster.admin.find(due.node));
  return { log, due, isRemoved };
}

test("one damaged byte: the log is set aside whole, Kerf alerts and manages, and the rest can be read", async () => {
  const kept = await cluster.addNode(await cluster.admin.create(shrinkingPool("kept", "Never")));
  const { log, due, isRemoved } = await scene("damaged");
  const records = await recordsOf(log);
  const newest = join(log, segmentsIn(log).at(-1));
  const bytes = readFileSync(newest);
  bytes[bytes.indexOf("behindMs")] ^= 1;
  writeFileSync(newest, bytes);
  const damaged = contentsOf(log);

  const manager = await runKerf(cluster, "manage", log);
  await manager.readyAs("writer");
  await eventually("The empty node is removed", isRemoved);
  expect(isTerminated(cluster, kept.instance.id)).toBe(false);
  expect(await metricsOf(manager)).toContain("\nkerf_damaged_logs 1\n");
  const aside = join(log, "damaged-1");
  expect(manager.output()).toContain(aside);
  expect(contentsOf(aside)).toEqual(damaged);

  const listed = await kerf(["log", aside, "-o", "json"]);
  expect(listed).toMatchObject({ status: 1, stderr: expect.stringMatching(/record \d+ is missing/) });
  expect(listed.stdout.trimEnd().split("\n")).toHaveLength(records.length - 1);
  expect(await kerf(["plan", aside])).toMatchObject({ status: 1, stdout: expect.stringContaining(due.name) });
  expect(await kerf(["replay", aside])).toMatchObject({ status: 1 });
  expect(await kerf(["replay", log])).toMatchObject({ status: 0 });
});

test("with a record from the future and a host that is years ahead, Kerf keeps the API server's time", async () => {
  const { log, isRemoved } = await scene("ahead");
  const opened = await openLog(log, { cluster: CLUSTER, warn() {} });
  await (await opened.openWriter()).append([{ type: "Tick", data: { behindMs: 0 } }], Date.now() + 400 * DAY);
  await opened.close();
  const falseClock = join(cluster.dir, "false-clock.cjs");
  writeFileSync(falseClock, `const now = Date.now; Date.now = () => now() + ${800 * DAY};`);

  const manager = await runKerf(cluster, "manage", log, { NODE_OPTIONS: `--require ${falseClock}` });
  await eventually("The empty node is removed", isRemoved);
  expect(Math.abs((await recordsOf(log)).at(-1).atMs - Date.now())).toBeLessThan(30_000);
  const metrics = await metricsOf(manager);
  expect(metrics).toContain("\nkerf_clock_stepped 1\n");
  expect(Number(/kerf_clock_skew_seconds\{clock="host"\} (.*)/.exec(metrics)[1]) / 86_400).toBeCloseTo(800);
  expect(manager.output()).toContain("A clock is wrong");
  expect(await kerf(["replay", log])).toMatchObject({ status: 0 });
});
