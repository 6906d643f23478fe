import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, beforeEach, expect, onTestFinished, test } from "vitest";
import { connectKube } from "../../clients/kube-api.ts";
import { InputError } from "../../schemas/errors.ts";

const NODE = { kind: "Node", name: "a" } as const;
const NOWHERE = "https://127.0.0.1:9";

let dir: string;
beforeEach(() => void (dir = mkdtempSync(join(tmpdir(), "kerf-kube-"))));
afterEach(() => rmSync(dir, { recursive: true }));

function file(name: string, content: object | string) {
  const raw = typeof content === "string" || content instanceof Buffer;
  writeFileSync(join(dir, name), raw ? content : JSON.stringify(content));
  return join(dir, name);
}

const config = (server: string, user = {}, cluster = {}) => ({
  "current-context": "x",
  contexts: [{ name: "x", context: { cluster: "c", user: "u" } }],
  clusters: [{ name: "c", cluster: { server, ...cluster } }],
  users: [{ name: "u", user }],
});

async function serve(listener: RequestListener, user = {}, timing = {}) {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return connectKube({ KUBECONFIG: file("config", config(url, user, { "insecure-skip-tls-verify": true })) }, timing)
    .kube;
}

test("merges the files of KUBECONFIG as kubectl does: the first wins, and missing or empty ones are skipped", () => {
  file("ca.crt", "ca");
  const { clusters } = config(NOWHERE, {}, { "certificate-authority": "ca.crt" });
  const files = [join(dir, "missing"), file("empty", ""), file("a", { clusters }), file("b", config(`${NOWHERE}/b`))];
  expect(connectKube({ KUBECONFIG: files.join(delimiter) })).toMatchObject({
    server: NOWHERE,
    certificateAuthority: btoa("ca"),
  });
});

test("reads a kubeconfig that PowerShell saved", () => {
  const KUBECONFIG = file("config", Buffer.from(`\ufeff${JSON.stringify(config(NOWHERE))}\r\n`, "utf16le"));
  expect(connectKube({ KUBECONFIG }).server).toBe(NOWHERE);
});

test("never guesses at a cluster", () => {
  expect(() => connectKube({ HOME: dir })).toThrow(/No cluster found/);
  expect(() => connectKube({ KUBECONFIG: join(dir, "typo") })).toThrow(/no file that exists: .*typo/);
});

test.each([
  ["users: [{token: hunter2", /config: (?![^]*hunter2)/],
  ["just words", /config: not a kubeconfig/],
  [{ ...config(NOWHERE), "current-context": "" }, /config: current-context is not set/],
  [{ ...config(NOWHERE), users: [] }, /config: there is no user named "u"/],
  [config("127.0.0.1:9"), /config: cluster "c": server is not/],
  [config("http://cluster.invalid"), /config: cluster "c": server is plain HTTP/],
  [config(NOWHERE, { exec: {} }), /config: users\.0\.user\.exec\.command/],
])("names what is wrong with a kubeconfig (%#)", (content, message) => {
  const connect = () => connectKube({ KUBECONFIG: file("config", content) });
  expect(connect).toThrow(InputError);
  expect(connect).toThrow(message);
});

test("picks up a rotated token file as soon as the old token is refused", async () => {
  let valid = "one";
  const kube = await serve(
    ({ headers }, response) => response.writeHead(headers.authorization === `Bearer ${valid}` ? 200 : 401).end("{}"),
    { tokenFile: file("token", "one\n") },
  );
  expect(await kube.get(NODE)).toEqual({});
  file("token", (valid = "two"));
  expect(await kube.get(NODE)).toEqual({});
  valid = "three";
  await expect(kube.get(NODE)).rejects.toMatchObject({ code: "Unauthorized", failure: "refused" });
});

test("concurrent calls share one run of a credential plugin", async () => {
  const script = `fs.appendFileSync(process.argv[1], "run");
    console.log(JSON.stringify({ status: { token: JSON.parse(process.env.KUBERNETES_EXEC_INFO).apiVersion } }))`;
  const exec = { apiVersion: "v7", command: process.execPath, args: ["-e", script, join(dir, "runs")] };
  const kube = await serve(({ headers }, response) => response.end(JSON.stringify(headers.authorization)), { exec });
  expect(await Promise.all([kube.get(NODE), kube.get(NODE)])).toEqual(["Bearer v7", "Bearer v7"]);
  expect(readFileSync(join(dir, "runs"), "utf8")).toBe("run");
});

test("an auth provider is served by the whole library", async () => {
  const provider = { name: "gcp", config: { "access-token": "t", expiry: "2999-01-01T00:00:00Z" } };
  const kube = await serve(({ headers }, response) => response.end(JSON.stringify(headers.authorization)), {
    "auth-provider": provider,
  });
  expect(await kube.get(NODE)).toBe("Bearer t");
});

test("repeats a read on a connection gone stale, and never a write", async () => {
  const used = new WeakSet();
  const methods: unknown[] = [];
  const kube = await serve(({ socket, method }, response) => {
    methods.push(method);
    if (used.has(socket)) socket.destroy();
    else response.end("{}");
    used.add(socket);
  });
  await kube.get(NODE);
  expect(await kube.get(NODE)).toEqual({});
  await expect(kube.patch(NODE, {})).rejects.toMatchObject({ failure: "unknown" });
  expect(methods).toEqual(["GET", "GET", "GET", "PATCH"]);
});

test("a name stays one segment of the path", async () => {
  const kube = await serve(({ url }, response) => response.end(JSON.stringify(url)));
  expect(await kube.get({ kind: "Node", name: "a/b?c#" })).toBe("/api/v1/nodes/a%2Fb%3Fc%23");
  for (const name of ["", ".", ".."])
    await expect(kube.delete({ kind: "Node", name }, { uid: "u" })).rejects.toMatchObject({ code: "Invalid" });
});

test("a watch reads text that is split inside a character, and fails on a torn line", async () => {
  const event = { type: "ADDED", object: { note: "é漢🙂" } };
  const kube = await serve(async (_request, response) => {
    for (const byte of Buffer.from(`${JSON.stringify(event)}\n{"ty`)) await sleep(1, response.write(Buffer.of(byte)));
    response.end();
  });
  const seen: unknown[] = [];
  const watch = kube.watch("Node", "1", (each) => seen.push(each), new AbortController().signal);
  await expect(watch).rejects.toMatchObject({ code: "BadResponse" });
  expect(seen).toEqual([event]);
});

test.each([
  [429, "throttled", "TooManyRequests"],
  [502, "unknown", "BadGateway"],
  [410, "refused", "Expired"],
  [200, "unknown", "BadResponse"],
])("status %i with a page of HTML is %s, without a wait", async (status, failure, code) => {
  const kube = await serve((_request, response) => response.writeHead(status, { "retry-after": "3600" }).end("<html>"));
  await expect(kube.list("Node")).rejects.toMatchObject({ failure, code });
});

test("only a 404 that names the object says that it is gone", async () => {
  const status = (details) => JSON.stringify({ kind: "Status", code: 404, reason: "NotFound", details });
  let body = status({ name: "a", kind: "nodes" });
  const kube = await serve((_request, response) => response.writeHead(404).end(body));
  expect(await kube.get(NODE)).toBeUndefined();
  for (body of ["404 page not found", status({})])
    for (const call of [() => kube.get(NODE), () => kube.delete(NODE, { uid: "u" }), () => kube.list("NodeClaim")])
      await expect(call()).rejects.toMatchObject({ failure: "refused", code: "NotServed" });
});

test("a body that stalls runs into the deadline", async () => {
  const kube = await serve((_request, response) => response.write("{"), {}, { callMs: 100 });
  await expect(kube.get(NODE)).rejects.toMatchObject({ failure: "unknown", code: "Timeout" });
});
