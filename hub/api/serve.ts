import type { Registry } from "prom-client";
import { serveHttp, urlOf, type Listen } from "../../runtime/http.ts";
import type { Hub } from "../hub.ts";
import { createApi, type ApiOptions } from "./app.ts";
import { hubReadiness, hubRegistry } from "./metrics.ts";

export interface Serving {
  url: string;
  close(): Promise<void>;
}

/** A hub's API, dashboard, probes and metrics. Closing it leaves the hub open. */
export async function serveHub(
  hub: Hub,
  listen: Listen,
  options: Omit<ApiOptions, "fleet" | "hub"> & { registry?: Registry },
): Promise<Serving> {
  const api = await createApi({ ...options, fleet: hub, hub });
  const probed = { readiness: () => hubReadiness(hub), registry: hubRegistry(hub, api, options.registry) };
  const server = await serveHttp(listen, probed, api.handler);
  return {
    url: urlOf(server),
    async close() {
      server.close().closeAllConnections();
      await api.close();
    },
  };
}
