import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { logsOf, READ, serving, TOKENS, WRITE } from "../hub/api/support.ts";
import { EXAMPLE, kerf, saved, scratch } from "./support.ts";

const POLICY = "kind: FleetPolicy\nspec: { limits: [{ name: prod, selector: env=prod, nodes: 10%, clusters: 1 }] }\n";

async function hubOf(options) {
  const server = await serving([await logsOf("shop", "search")], options);
  const fleet = (args, env) => kerf(["fleet", ...args], { env: { KERF_HUB: server.url, USER: "alice", ...env } });
  return { ...server, fleet, json: async (...args) => JSON.parse((await fleet([...args, "-o", "json"])).stdout) };
}

test("kerf serve prints its address, answers kerf fleet, and stops on a signal", async () => {
  const before = process.listeners("SIGTERM");
  let text = "";
  const running = kerf(["serve", EXAMPLE, "--listen", "127.0.0.1:0"], { onOutput: (chunk) => (text += chunk) });
  const [url] = await vi.waitUntil(() => /http:\/\/127\.0\.0\.1:\d+/.exec(text), { timeout: 50_000 });
  const { stdout } = await kerf(["fleet", "--hub", url, "status", "-o", "json"]);
  const { costPerHour } = JSON.parse((await kerf(["plan", EXAMPLE, "-o", "json"])).stdout);
  expect(JSON.parse(stdout).clusters).toMatchObject([{ name: expect.any(String), costPerHour: costPerHour.before }]);
  process.listeners("SIGTERM").find((listener) => !before.includes(listener))("SIGTERM");
  expect(await running).toMatchObject({ status: 0, stderr: "" });
  expect(await kerf(["fleet", "status", "--hub", url])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/No hub answers at|did not answer/),
  });
});

test("status, policy, freeze and thaw work on a loopback hub without a token", async () => {
  const { fleet, json } = await hubOf();
  expect((await fleet(["status"])).stdout).toMatch(/^CLUSTER .*\nsearch +recorded +4 +\$[^]*\ntotal +8 /);
  expect((await fleet(["status", "-l", "env=prod"])).stdout).toContain("No cluster matches env=prod");

  expect((await fleet(["apply", "-f", saved(POLICY)])).stdout).toMatch(/applied[^]*prod +env=prod/);
  const bad = saved(POLICY.replace("clusters", "clustres"));
  expect(await fleet(["apply", bad])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(`${bad}: spec.limits[0].clustres`),
  });
  expect((await json("status")).policy.limits).toMatchObject([{ name: "prod" }]);

  expect((await fleet(["freeze"])).status).toBe(0);
  const window = ["--from", "2099-11-26T00:00", "--for", "48h", "--timezone", "America/New_York"];
  const later = await json("freeze", ...window, "--reason", "Sale\u001b[2J");
  expect(later).toMatchObject({ state: "scheduled", from: "2099-11-26T05:00:00Z", by: "alice (no token)" });
  expect((await fleet(["thaw", ""])).status).toBe(2);
  const { stdout } = await fleet(["thaw"]);
  expect(stdout).toMatch(/^Ended freeze [^]*These stay[^]*from 2099-11-26 00:00 until 2099-11-28 00:00/);
  expect(stdout).not.toContain("\u001b");
  expect((await json("thaw", later.id)).freezes).toMatchObject([{ id: later.id }]);
  expect((await fleet(["log"])).stdout.match(/alice \(no token\)/g)).toHaveLength(5);
});

test("log --full gives a policy whole, and a dry run changes nothing", async () => {
  const { fleet, json } = await hubOf();
  const limits = [1, 2, 3, 4, 5].map((nodes) => ({ name: `ring${nodes}`, selector: `ring=${nodes}`, nodes }));
  const commitments = [{ name: "base", kind: "SavingsPlan", dollarsPerHour: 2.5, discountPercent: 28 }];
  await fleet(["apply", saved(JSON.stringify({ kind: "FleetPolicy", spec: { limits, commitments } }))]);
  expect((await fleet(["log"])).stdout).toMatch(/and 2 more[^]*add --full/);
  const { stdout } = await fleet(["log", "--full"]);
  for (const { name, nodes, selector } of limits) expect(stdout).toContain(`${name} (nodes: ${nodes}) on ${selector}`);
  expect(stdout).toContain("$2.500 an hour of base, for every type at 28% off");

  expect((await fleet(["freeze", "--dry-run"])).stdout).toBe("It would cover no cluster that Kerf manages.\n");
  expect((await json("status")).freezes).toEqual([]);
});

test("a change whose answer is lost is sent once, and said to be in doubt", async () => {
  let requests = 0;
  const server = createServer((request, response) =>
    ++requests === 1 ? request.socket.destroy() : response.writeHead(504).end("Gateway Timeout"),
  ).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const run = async (verb) => (await kerf(["fleet", verb, "--hub", `127.0.0.1:${server.address().port}`])).stderr;
  for (const verb of ["freeze", "thaw"]) expect(await run(verb)).toContain("may have been made, and is not sent again");
  expect(await run("status")).not.toContain("may have been made");
  expect(requests).toBe(3);
});

test("a second server on a port that is taken says so, and touches no log", async () => {
  const { url } = await hubOf();
  const log = scratch("log");
  for (const args of [["serve", EXAMPLE], ["demo"]]) {
    const { status, stderr } = await kerf([...args, "--log", log, "--listen", new URL(url).host]);
    expect([status, stderr, existsSync(log)]).toEqual([2, expect.stringContaining("cannot listen on"), false]);
  }
});

test("a token comes from a file or the environment, and one that only reads changes nothing", async () => {
  const { fleet, hub } = await hubOf({ asIfOn: "0.0.0.0", env: TOKENS });
  expect(await fleet(["status"])).toMatchObject({ status: 1, stderr: expect.stringContaining("--token-file") });
  expect((await fleet(["status"], { KERF_TOKEN: READ })).status).toBe(0);
  expect(await fleet(["freeze"], { KERF_TOKEN: READ })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("only read"),
  });
  expect((await fleet(["freeze", "--token-file", saved(`alice:${WRITE}\r\n`)])).status).toBe(0);
  expect(hub.status().freezes).toMatchObject([{ by: "alice (token)" }]);
});

test("freeze --wait fails while a cluster has not acknowledged", async () => {
  const { fleet, hub } = await hubOf();
  const [freeze, status] = [hub.freeze.bind(hub), hub.status.bind(hub)];
  const pending = (each) => ({ ...each, pending: ["shop"] });
  vi.spyOn(hub, "freeze").mockImplementation(async (...args) => pending(await freeze(...args)));
  expect((await fleet(["freeze", "--wait"])).status).toBe(0);
  vi.spyOn(hub, "status").mockImplementation(() => ({ ...status(), freezes: status().freezes.map(pending) }));
  expect(await fleet(["freeze", "--wait", "10ms"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("shop had not acknowledged"),
  });
});

test("a server that is no hub, or that redirects, is named as such", async () => {
  const paths = [];
  const server = createServer((request, response) => {
    paths.push(request.url);
    response.writeHead(302, { location: "/login" }).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { status, stderr } = await kerf(["fleet", "status", "--hub", `127.0.0.1:${server.address().port}/kerf/`]);
  expect([status, stderr, paths]).toEqual([1, expect.stringContaining("status 302"), ["/kerf/api/status"]]);
});

test.each([
  [["status", "--hub", "ftp://127.0.0.1"], "is not a hub's URL"],
  [["status", "--hub", "http://me:secret@127.0.0.1:9"], "leave credentials out"],
  [["apply"], "Give one file"],
  [["apply", "nowhere.yaml"], "nowhere.yaml: no such file"],
  [["freeze", "--for", "soon"], "is not a duration"],
  [["freeze", "--for", "1h", "--until", "2h"], "cannot be used with"],
  [["freeze", "prod"], "too many arguments"],
  [["rollout", "halt"], "missing required argument"],
])("kerf fleet %j exits 2 before it calls any hub", async (args, cause) => {
  const fetch = vi.spyOn(globalThis, "fetch").mockRejectedValue(new Error("called"));
  onTestFinished(() => fetch.mockRestore());
  expect(await kerf(["fleet", ...args])).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
});

test.each([
  "serve",
  "fleet",
  "fleet status",
  "fleet apply",
  "fleet freeze",
  "fleet thaw",
  "fleet rollout",
  "fleet rollout halt",
])("kerf %s has examples", async (command) => {
  const { stdout } = await kerf([...command.split(" "), "--help"]);
  expect(stdout).toContain(`Examples:\n  kerf ${command}`);
  expect(stdout).toContain(command === "serve" ? "--listen" : "--hub");
});
