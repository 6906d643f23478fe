import type { Controller } from "../../runtime/controller.ts";
import type { Handler } from "../../runtime/http.ts";
import type { Config } from "../../schemas/config.ts";
import { selects, withNames } from "../../schemas/fleet/selector.ts";
import type { FleetStatus } from "../../schemas/fleet/status.ts";
import { SECOND } from "../../schemas/values/time.ts";
import { NotFound } from "../hub.ts";
import { selectorFrom } from "../requests.ts";
import { SingleCluster } from "../single.ts";
import { totalsOf } from "../status/rows.ts";
import type { Access } from "./access.ts";
import { createApi } from "./app.ts";
import type { FleetView } from "./fleet-answers.ts";
import { Refusal } from "./refusal.ts";

/** It shares the controller's memory and processors. */
const CONTROLLER_LIMITS = { openLogs: 1, whatIfs: 1, streams: 10, waitingRequests: 16, threadMebibytes: 1024 };
/** A status is made on the controller's own thread, and gets at most this share of it. */
const STATUS_SHARE = 0.02;

interface Own {
  config: Pick<Config, "log" | "mode" | "fleet">;
  controller: Pick<Controller, "state">;
  cluster: string;
}

function ownCluster({ config, controller, cluster }: Own): FleetView {
  const single = new SingleCluster(config.log, config.fleet.labels);
  let held: { status: FleetStatus; untilMs: number } | undefined;

  function whole(): FleetStatus {
    const startMs = performance.now();
    if (held && startMs < held.untilMs) return held.status;
    const { state } = controller;
    if (!state)
      throw new Refusal("Unavailable", "The controller has not read its log yet. /readyz says what it waits for.");
    const status = single.status(state);
    held = { status, untilMs: startMs + Math.max(SECOND / 2, (performance.now() - startMs) / STATUS_SHARE) };
    return status;
  }

  return {
    status(selector) {
      const status = whole();
      const wanted = withNames(selectorFrom(selector), status.clusters);
      if (status.clusters.every((each) => selects(wanted, each))) return status;
      return { ...status, clusters: [], totals: { clusters: 0, ...totalsOf([]) } };
    },
    subscribe(listener) {
      const timer = setInterval(listener, SECOND).unref();
      return () => clearInterval(timer);
    },
    logOf(wanted) {
      if (wanted !== cluster && !whole().clusters.some(({ id }) => id === wanted))
        throw new NotFound(`This controller has only the cluster ${cluster}.`);
      return { location: config.log, cluster, observer: config.mode === "observe", kind: "log" };
    },
  };
}

export async function ownClusterApi(own: Own & { access: Access; warn: (message: string) => void }): Promise<Handler> {
  const { access, warn } = own;
  const api = await createApi({
    server: "controller",
    fleet: ownCluster(own),
    access,
    warn,
    limits: CONTROLLER_LIMITS,
  });
  return api.handler;
}
