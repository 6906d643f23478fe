import { parseListen } from "../../runtime/config.ts";
import type { ApiMount, Handler } from "../../runtime/http.ts";
import type { ApiError } from "../../schemas/api/common.ts";
import type { Config } from "../../schemas/config.ts";
import { messageOf } from "../../schemas/errors.ts";
import { Access } from "./access.ts";

const FAILED: ApiError = {
  error: "Unavailable",
  message: "The API could not start. The controller's output says why.",
};

/**
 * A controller's read-only API. Its code is loaded by the first request for it, and no fault of its own, a bad token
 * file included, stops the controller.
 */
export const controllerApi =
  (config: Config, env: NodeJS.ProcessEnv): ApiMount =>
  ({ controller, log, logger }) => {
    const warn = (message: string) => logger.warn({ cause: message }, "The API has a problem");
    const loadAccess = () => Access.load(parseListen(config.listen).host, {}, env, warn);
    loadAccess().then(
      ({ whyClosed }) => whyClosed && logger.info({ cause: whyClosed }, "Only the probes and the metrics are served"),
      (error: unknown) => warn(messageOf(error)),
    );

    let loading: Promise<Handler> | undefined;
    async function load(): Promise<Handler> {
      const access = await loadAccess();
      const { ownClusterApi } = await import("./own-cluster.ts");
      return ownClusterApi({ config, controller, cluster: log.cluster, access, warn });
    }
    return (request, response) =>
      void (loading ??= load())
        .then((handler) => handler(request, response))
        .catch((error: unknown) => {
          loading = undefined;
          warn(messageOf(error));
          if (!response.headersSent) response.writeHead(503, { "content-type": "application/json" });
          response.end(JSON.stringify(FAILED));
        });
  };
