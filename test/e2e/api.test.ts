import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { startCluster } from "./support/cluster.ts";
import { startKafka } from "./support/kafka.ts";
import { kerf, kerfJson, startKerf } from "./support/kerf.ts";
import { eventually, startProcess } from "./support/processes.ts";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const TOKEN = "t".repeat(32);

async function ask(url: string, init: RequestInit = {}) {
  const response = await fetch(url, init);
  return { status: response.status, ...(await response.json()) };
}

const untilWriting = (url: string) =>
  eventually("Kerf writes its log", async () => (await ask(`${url}/readyz`)).role === "writer");

test("the demo on Kafka shows a living fleet, whose logs are read in threads, and obeys kerf fleet", async () => {
  const dir = mkdtempSync(join(tmpdir(), "kerf-api-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const kafka = await startKafka(dir);
  onTestFinished(() => kafka.stop());
  const demo = startProcess(dir, "demo", [process.execPath, MAIN, "demo", "--log", kafka.url, "--speed", "4"]);
  onTestFinished(() => demo.stop("SIGKILL"));
  const output = () => readFileSync(join(dir, "demo.log"), "utf8");
  const url = await eventually(
    "the demo prints its address",
    () => /http:\/\/127\.0\.0\.1:\d+/.exec(output())![0],
    150,
  );
  const fleet = (...args: string[]) => kerfJson(["fleet", ...args, "--hub", url]);

  const { clusters, rollouts } = await ask(`${url}/api/status`);
  expect(clusters.map(({ freshness }) => freshness)).toEqual(["live", "live", "live", "live"]);
  expect(clusters.find(({ name }) => name === "search").sickNodes).toBe(1);
  expect(rollouts).toMatchObject([{ state: "running" }]);
  for (const path of ["/healthz", "/readyz"]) expect((await fetch(url + path)).status).toBe(200);
  expect(await (await fetch(`${url}/metrics`)).text()).toMatch(/kerf_cost_dollars_per_hour\{[^]*kerf_fleet_clusters\{/);

  const shop = `${url}/api/clusters/shop`;
  const view = await ask(shop);
  expect(view.blockers.map(({ name }) => name)).toContain("PodDisruptionBudget billing/ledger");
  const [{ commandId }] = await eventually("The series is whole", async () => {
    const { partial, disruptions } = await ask(`${shop}/series`);
    return !partial && disruptions;
  });
  expect(await ask(`${shop}/decisions/${commandId}`)).toMatchObject({ status: "done", reason: "Underutilized" });

  const settings = (await ask(`${shop}/settings`)).pools.flatMap((pool) => pool.settings);
  const set = settings.map(({ key, value }) => `${key}=${key.endsWith("Policy") ? "WhenEmpty" : value}`);
  // Past the first consolidation, and before the shop's traffic rises and needs those nodes again.
  const untilMs = Date.parse(view.span.first) + 95_000;
  await eventually("The log reaches that far", async () => Date.parse((await ask(shop)).at) >= untilMs);
  const body = JSON.stringify({ set, until: new Date(untilMs).toISOString() });
  const whatIf = await ask(`${shop}/what-if`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body,
  });
  expect(whatIf.changed?.costPerHourAtEnd, whatIf.message).toBeGreaterThan(whatIf.baseline?.costPerHourAtEnd);
  await eventually("the view follows the log", async () => (await ask(shop)).seq > view.seq);

  expect((await fleet("status", "-l", "env=prod")).clusters).toHaveLength(3);
  expect(await fleet("freeze", "-l", "env=prod", "--wait")).toMatchObject({ acknowledged: { length: 3 }, pending: [] });
  const [{ name }] = rollouts;
  for (const [verb, state] of Object.entries({ halt: "halted", resume: "running", rollback: "rolledBack" }))
    expect(await fleet("rollout", verb, name)).toMatchObject({ state });

  await demo.stop("SIGINT");
  expect([demo.child.exitCode, output()]).toEqual([0, expect.stringContaining("Stopped")]);
  expect((await kerf(["replay", kafka.url, "--cluster", "shop"])).status).toBe(0);
});

test("kerf run serves its own cluster, to a token and read-only, and a bad token file stops only the API", async () => {
  const cluster = await startCluster(undefined, {
    aws: false,
    controllerManager: false,
    scheduler: false,
    kubelets: false,
  });
  onTestFinished(() => cluster.stop());
  const run = (name: string, env: NodeJS.ProcessEnv) =>
    startKerf(cluster, ["--log", join(cluster.dir, name), "--cluster", name], env);
  const { url, stop } = await run("own", { KERF_READ_TOKENS: TOKEN });
  await untilWriting(url);
  const headers = { authorization: `Bearer ${TOKEN}` };
  expect((await ask(`${url}/api/status`)).status).toBe(401);
  const { clusters } = await ask(`${url}/api/status`, { headers });
  expect(clusters).toMatchObject([{ name: "own", mode: "observe", freshness: "live" }]);
  expect((await ask(`${url}/api/status?selector=env%3Dprod`, { headers })).clusters).toEqual([]);
  expect(await ask(`${url}/api/clusters/${clusters[0].id}`, { headers })).toMatchObject({
    cluster: "own",
    recorded: true,
  });
  expect((await ask(`${url}/api/clusters/other`, { headers })).status).toBe(404);
  expect(await ask(`${url}/api/freezes`, { method: "DELETE", headers })).toMatchObject({
    status: 403,
    message: expect.stringContaining("kerf serve"),
  });
  expect(Object.keys((await ask(`${url}/openapi.json`)).paths["/api/freezes"])).toEqual(["get"]);
  await stop();

  const broken = await run("broken", { KERF_READ_TOKENS_FILE: join(cluster.dir, "no-tokens") });
  await untilWriting(broken.url);
  expect((await ask(`${broken.url}/api/status`)).status).toBe(503);
  expect(broken.output()).toContain("no-tokens: no such file");
});
