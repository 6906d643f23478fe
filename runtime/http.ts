import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { Registry } from "prom-client";
import { InputError, messageOf } from "../schemas/errors.ts";
import type { Controller } from "./controller.ts";
import { readinessOf } from "./readiness.ts";

const TEXT = "text/plain; charset=utf-8";

async function answer(
  path: string | undefined,
  controller: Controller,
  registry: Registry,
): Promise<[status: number, type: string, body: string]> {
  if (path === "/healthz") return [200, TEXT, "ok\n"];
  if (path === "/metrics") return [200, registry.contentType, await registry.metrics()];
  if (path !== "/readyz") return [404, TEXT, "Not found. There are /healthz, /readyz and /metrics.\n"];
  const readiness = readinessOf(controller);
  return [readiness.ready ? 200 : 503, "application/json", `${JSON.stringify(readiness)}\n`];
}

/** Serves the probes and the metrics. */
export async function serveProbes(
  { host, port }: { host: string; port: number },
  controller: Controller,
  registry: Registry,
): Promise<Server> {
  const server = createServer((request, response) => {
    void answer(request.url?.split("?")[0], controller, registry)
      .catch((error: unknown) => [500, TEXT, messageOf(error)] as const)
      .then(([status, type, body]) =>
        response.writeHead(status, { "content-type": type, "x-content-type-options": "nosniff" }).end(body),
      );
  });
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    throw new InputError(`--listen: cannot listen on ${host}:${port}: ${messageOf(error)}`);
  });
  return server;
}
