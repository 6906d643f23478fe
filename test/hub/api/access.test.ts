import { rmSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { Access } from "../../../hub/api/access.ts";
import { ROUTES, urlOf } from "../../../schemas/api/routes.ts";
import { EXAMPLE, kerf, saved } from "../../cli/support.ts";
import { bearer, logsOf, PROOF, READ, serving, TOKENS, WRITE } from "./support.ts";

const PARAMS = { cluster: "shop", command: "1.0", seq: 1, id: "x", name: "x" };
const routesThat = (access) => Object.entries(ROUTES).filter(([, route]) => route.access === access);

/** The distinct statuses of every route that needs this access. */
async function statusesOf(server, access, headers) {
  const calls = routesThat(access).map(([name, { method }]) => server.call(method, urlOf(name, PARAMS), { headers }));
  return [...new Set((await Promise.all(calls)).map(({ status }) => status))];
}

test("only what-if is a read that is not a GET", () => {
  const others = Object.keys(ROUTES).filter(
    (name) => (ROUTES[name].method === "GET") === (ROUTES[name].access === "write"),
  );
  expect(others).toEqual(["whatIf"]);
});

test("on loopback anyone reads, and a write needs proof of its origin", async () => {
  const server = await serving([await logsOf("shop")]);
  expect((await server.get("/api/status")).status).toBe(200);
  expect(await statusesOf(server, "write", {})).toEqual([403]);
  expect((await server.freeze({})).body.message).toContain("x-kerf-request");
  for (const origin of ["https://elsewhere.example", "null", "http://127.0.0.1:1"]) {
    expect(await statusesOf(server, "write", { ...PROOF, origin })).toEqual([403]);
    expect(await statusesOf(server, "read", { origin })).toEqual([403]);
  }
  expect(
    (await server.get("/api/status", { "sec-fetch-site": "cross-site", "sec-fetch-mode": "no-cors" })).status,
  ).toBe(403);
  expect(
    (await server.get("/api/status", { "sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate" })).status,
  ).toBe(200);
  // A token that nobody issued is no proof.
  expect((await server.freeze(bearer(WRITE))).status).toBe(403);
  expect(server.hub.status().freezes).toEqual([]);

  expect((await server.freeze({ origin: server.url })).body.by).toBe("the dashboard (no token)");
  expect((await server.freeze({ ...PROOF, "x-kerf-user": "J%C3%BCrgen%1B" })).body.by).toBe("Jürgen\\u001b (no token)");
  const preflight = await server.call("OPTIONS", "/api/freezes", { headers: { origin: "https://elsewhere.example" } });
  expect(Object.keys(preflight.headers).filter((name) => name.startsWith("access-control"))).toEqual([]);
});

test("off loopback every route needs its token, and probes and metrics need none", async () => {
  const server = await serving([await logsOf("shop")], { asIfOn: "0.0.0.0", env: TOKENS });
  for (const headers of [{}, { ...PROOF, origin: server.url }, bearer("x".repeat(32))])
    for (const access of ["read", "write"]) expect(await statusesOf(server, access, headers)).toEqual([401]);
  expect(await statusesOf(server, "write", { ...PROOF, ...bearer(READ) })).toEqual([403]);
  for (const token of [READ, WRITE]) expect((await server.get("/api/status", bearer(token))).status).toBe(200);
  for (const path of ["/healthz", "/readyz", "/metrics"])
    expect((await server.get(path, { host: "any.example" })).status).toBe(200);

  const sessions = await Promise.all([{}, bearer(READ), bearer(WRITE)].map((each) => server.get("/api/session", each)));
  expect(sessions.map(({ status, body }) => [status, body.canRead, body.canWrite])).toEqual([
    [200, false, false],
    [200, true, false],
    [200, true, true],
  ]);
  await server.freeze({ ...bearer(WRITE), "x-kerf-user": "mallory" });
  const { changes } = (await server.get("/api/changes", bearer(READ))).body;
  expect(changes[0]).toMatchObject({ by: "alice (token)", message: expect.stringContaining("Sale") });
});

test("on loopback, a server that has tokens takes no proof instead of one", async () => {
  const server = await serving([await logsOf("shop")], { env: { KERF_WRITE_TOKENS: WRITE } });
  expect((await server.get("/api/status")).status).toBe(200);
  expect((await server.freeze(PROOF)).status).toBe(401);
  expect((await server.freeze(bearer(WRITE))).body.by).toMatch(/^[\da-f]{8} \(token\)$/);
});

test("off loopback without tokens the API refuses and says why, and the probes answer", async () => {
  const server = await serving([EXAMPLE], { asIfOn: "0.0.0.0" });
  for (const access of ["read", "write"]) expect(await statusesOf(server, access, PROOF)).toEqual([403]);
  expect((await server.get("/api/session")).body.why).toContain("KERF_READ_TOKENS");
  expect((await server.get("/metrics")).status).toBe(200);
  // No machine has this address, so nothing could be bound even if the check were gone.
  expect(await kerf(["serve", "no-such-source", "--listen", "192.0.2.1:0"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("needs tokens"),
  });
});

test.each([
  [
    "127.0.0.1",
    ["localhost:1", "LOCALHOST", "127.0.0.2", "[::1]:80", "kerf.example:443"],
    ["10.0.0.1", "localhost.example"],
  ],
  ["0.0.0.0", ["10.0.0.1:8090", "[fd00::1]", "Kerf.Example."], ["other.example", "a.kerf.example", "a@localhost", ""]],
])("on %s the Host header is checked", async (listenHost, good, bad) => {
  const access = await Access.load(listenHost, { allowHost: ["kerf.example"] }, TOKENS, () => {});
  for (const host of good) expect(() => access.checkHost(host), host).not.toThrow();
  for (const host of bad) expect(() => access.checkHost(host), host).toThrow("--allow-host");
});

test("a name that has been pointed at loopback gets neither the API nor the page", async () => {
  const server = await serving([await logsOf("shop")]);
  const headers = { host: "rebound.example", origin: "http://rebound.example" };
  for (const path of ["/", "/api/status", "/api/session", "/openapi.json"])
    expect((await server.get(path, headers)).status).toBe(403);
  expect((await server.freeze(headers)).status).toBe(403);
});

test("a token file is read as people save it, and again when it changes", async () => {
  const file = saved("");
  writeFileSync(file, Buffer.from(`\uFEFF# Ours, not yours\r\n\r\nalice: ${WRITE} \r\n`, "utf16le"));
  const warn = vi.fn();
  const access = await Access.load("127.0.0.1", { writeTokensFile: file }, {}, warn);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() });
  onTestFinished(() => vi.useRealTimers());
  const writers = async () => {
    vi.advanceTimersByTime(5000);
    const callers = await Promise.all([bearer(WRITE), bearer(READ), PROOF].map((each) => access.callerOf(each)));
    return callers.filter(({ cannotWrite }) => !cannotWrite).map(({ user }) => user);
  };
  expect(await writers()).toEqual(["alice (token)"]);
  writeFileSync(file, `bob:${READ}`);
  expect(await writers()).toEqual(["bob (token)"]);
  writeFileSync(file, "");
  expect(await writers()).toEqual([]);
  rmSync(file);
  expect([await writers(), await writers()]).toEqual([[], []]);
  expect(warn.mock.calls).toEqual([[expect.stringContaining("no such file")]]);
});

test.each([
  [{ KERF_READ_TOKENS: "secret" }, "KERF_READ_TOKENS: line 1: a token needs at least 16"],
  [{ KERF_READ_TOKENS: `${READ}\nsecret and more secret` }, "line 2: expected TOKEN or NAME:TOKEN"],
  [{ KERF_READ_TOKENS: READ, KERF_WRITE_TOKENS: READ }, "both reading and writing"],
  [{ KERF_WRITE_TOKENS: " " }, "holds no token"],
  [{ KERF_WRITE_TOKENS_FILE: "nowhere" }, "nowhere: no such file"],
  [{ KERF_ALLOWED_HOSTS: "https://kerf.example" }, "is not a host's name"],
])("%j is refused, and no token is printed", async (env, cause) => {
  const { status, stderr } = await kerf(["serve", "no-such-source"], { env });
  expect([status, stderr]).toEqual([2, expect.stringContaining(cause)]);
  expect(stderr).not.toMatch(/secret|rrrr/);
});
