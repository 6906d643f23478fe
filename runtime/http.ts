import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { Registry } from "prom-client";
import type { Log } from "../log/log.ts";
import { InputError, messageOf } from "../schemas/errors.ts";
import { SECOND } from "../schemas/values/time.ts";
import type { Controller } from "./controller.ts";
import type { Logger } from "./environment.ts";
import { readinessOf } from "./readiness.ts";

const TEXT = "text/plain; charset=utf-8";
const PROBES: readonly (string | undefined)[] = ["/healthz", "/readyz", "/metrics"];
/** For a request to arrive whole. An answer may take longer. */
const ARRIVAL_MS = 30 * SECOND;

/** Answers whatever is not a probe or the metrics. */
export type Handler = (request: IncomingMessage, response: ServerResponse) => void;

/** How the command line adds the API, which runtime/ may not import, to a controller. */
export type ApiMount = (parts: { controller: Controller; log: Log; logger: Logger }) => Handler;

export interface Listen {
  host: string;
  port: number;
}

export interface Probed {
  readiness(): { ready: boolean };
  registry: Pick<Registry, "contentType" | "metrics">;
}

async function answer(path: string | undefined, probed: Probed): Promise<[status: number, type: string, body: string]> {
  if (path === "/healthz") return [200, TEXT, "ok\n"];
  if (path === "/metrics") return [200, probed.registry.contentType, await probed.registry.metrics()];
  if (path !== "/readyz") return [404, TEXT, "Not found. There are /healthz, /readyz and /metrics.\n"];
  const readiness = probed.readiness();
  return [readiness.ready ? 200 : 503, "application/json", `${JSON.stringify(readiness)}\n`];
}

async function listening(server: Server, { host, port }: Listen): Promise<Server> {
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    throw new InputError(`--listen: cannot listen on ${host}:${port}: ${messageOf(error)}`);
  });
  return server;
}

/** For a command that would take a log over, or write to one, before it finds that its port is taken. */
export async function checkListen(listen: Listen): Promise<void> {
  const server = await listening(createServer(), listen);
  server.close().closeAllConnections();
  await once(server, "close");
}

/** The probes and the metrics are open to all, and never wait for `others`. */
export function serveHttp(listen: Listen, probed: Probed, others?: Handler): Promise<Server> {
  const server = createServer({ requestTimeout: ARRIVAL_MS, headersTimeout: ARRIVAL_MS }, (request, response) => {
    const path = request.url?.split("?")[0];
    if (others && !PROBES.includes(path)) return others(request, response);
    void answer(path, probed)
      .catch((error: unknown) => [500, TEXT, messageOf(error)] as const)
      .then(([status, type, body]) =>
        response.writeHead(status, { "content-type": type, "x-content-type-options": "nosniff" }).end(body),
      );
  });
  return listening(server, listen);
}

export const serveProbes = (listen: Listen, controller: Controller, registry: Registry, others?: Handler) =>
  serveHttp(listen, { readiness: () => readinessOf(controller), registry }, others);

/** An address to open, also for a server that listens on every one. */
export function urlOf(server: Server): string {
  const bound = server.address();
  if (typeof bound !== "object" || !bound) return "";
  const host = ["0.0.0.0", "::"].includes(bound.address) ? "127.0.0.1" : bound.address;
  return `http://${host.includes(":") ? `[${host}]` : host}:${bound.port}`;
}
