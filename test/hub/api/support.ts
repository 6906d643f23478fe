import { once } from "node:events";
import { request } from "node:http";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { MessageChannel } from "node:worker_threads";
import { onTestFinished, vi } from "vitest";
import { Access } from "../../../hub/api/access.ts";
import { answerOn } from "../../../hub/api/reading.ts";
import { serveHub } from "../../../hub/api/serve.ts";
import { openHub } from "../../../hub/open.ts";
import { EXAMPLE, json, scratch } from "../../cli/support.ts";

export const [READ, WRITE] = ["r".repeat(32), "w".repeat(32)];
export const TOKENS = { KERF_READ_TOKENS: `grafana:${READ}`, KERF_WRITE_TOKENS: `alice:${WRITE}` };
export const PROOF = { "x-kerf-request": "1" };
export const bearer = (token) => ({ authorization: `Bearer ${token}` });

/** Node 20 runs no TypeScript in a worker, so here the same messages pass within one thread. */
export function inThisThread({ address }, onMessage) {
  const { port1, port2 } = new MessageChannel();
  answerOn(port2, address);
  port1.on("message", onMessage);
  return { postMessage: (message) => port1.postMessage(message), terminate: async () => port1.close() };
}

/** A folder with an imported log for each name. */
export async function logsOf(...clusters) {
  const folder = dirname(scratch("logs"));
  for (const cluster of clusters) await json("import", EXAMPLE, "--log", join(folder, cluster), "--cluster", cluster);
  return folder;
}

/** Unlike `fetch`, this sends any Host and Origin. A body that is not text or bytes goes as JSON. */
export async function call(url, method, path, { headers = {}, body = undefined } = {}) {
  const isJson = typeof body === "object" && !Buffer.isBuffer(body);
  const sent = request(url, {
    method,
    path,
    headers: { ...(isJson && { "content-type": "application/json" }), ...headers },
  });
  const [response] = await once(sent.end(isJson ? JSON.stringify(body) : body), "response");
  const answer = await text(response);
  const value = response.headers["content-type"]?.includes("json") ? JSON.parse(answer) : answer;
  return { status: response.statusCode, headers: response.headers, body: value };
}

/** Always binds loopback. `asIfOn` is the address whose rules it goes by. */
export async function serving(sources, { asIfOn = "127.0.0.1", env = {}, flags = {}, ...options } = {}) {
  const warnings = [];
  const warn = (message) => warnings.push(message);
  const access = await Access.load(asIfOn, flags, env, warn);
  const hub = await openHub({ sources, warn });
  const listen = { host: "127.0.0.1", port: 0 };
  const { url, close } = await serveHub(hub, listen, { server: "hub", access, warn, spawn: inThisThread, ...options });
  onTestFinished(() => close().then(() => hub.close()));
  const isStarting = () => hub.status().problems.some(({ kind }) => kind === "Starting");
  await vi.waitUntil(() => hub.status().hub.role !== "standby" && !isStarting(), { timeout: 30_000 });
  return {
    url,
    hub,
    warnings,
    call: (method, path, more) => call(url, method, path, more),
    get: (path, headers) => call(url, "GET", path, { headers }),
    freeze: (headers) => call(url, "POST", "/api/freezes", { headers, body: { reason: "Sale" } }),
  };
}
