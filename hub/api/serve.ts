import type { Registry } from "prom-client";
import { serveHttp, urlOf, type Listen, type Probed } from "../../runtime/http.ts";
import type { Hub } from "../hub.ts";
import { createApi, type ApiOptions } from "./app.ts";
import { hubReadiness, hubRegistry } from "./metrics.ts";

export interface Serving {
  url: string;
  /** Whether anybody has asked for more than the probes and the metrics. */
  isVisited: boolean;
  close(): Promise<void>;
}

/** A hub's API, dashboard, probes and metrics. Closing it leaves the hub open. */
export async function serveHub(
  hub: Hub,
  listen: Listen,
  options: Omit<ApiOptions, "fleet" | "hub"> & { registry?: Registry; readiness?: Probed["readiness"] },
): Promise<Serving> {
  const api = await createApi({ ...options, fleet: hub, hub });
  const { readiness = () => hubReadiness(hub), registry } = options;
  const server = await serveHttp(
    listen,
    { readiness, registry: hubRegistry(hub, api, registry) },
    (request, response) => {
      serving.isVisited = true;
      api.handler(request, response);
    },
  );
  const serving: Serving = {
    url: urlOf(server),
    isVisited: false,
    async close() {
      server.close().closeAllConnections();
      await api.close();
    },
  };
  return serving;
}
