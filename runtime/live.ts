import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { destination, pino, stdTimeFunctions } from "pino";
import { systemClock } from "../clients/clock.ts";
import { connectKube } from "../clients/kube-api.ts";
import { openLog } from "../log/open.ts";
import { settingsOf, type Config } from "../schemas/config.ts";
import { InputError } from "../schemas/errors.ts";
import { VERSION } from "../schemas/version.ts";
import { parseListen } from "./config.ts";
import { Controller } from "./controller.ts";
import type { AwsClients, Logger } from "./environment.ts";
import { serveProbes } from "./http.ts";
import { Metrics } from "./metrics.ts";
import { narrate } from "./narration.ts";

async function awsFor({ mode, interruptionQueue }: Config, logger: Logger): Promise<AwsClients | undefined> {
  const { connectAws, whyNoAws } = await import("../clients/aws/connect.ts");
  const cause = mode === "observe" ? await whyNoAws() : undefined;
  if (cause === undefined) return connectAws(interruptionQueue);
  logger.warn({ cause }, "Observing without AWS, on built-in prices");
  return undefined;
}

/** Runs the controller on a real cluster until `stop` aborts. */
export async function runLive(config: Config, stop: AbortSignal): Promise<void> {
  const { mode, clusterName } = config;
  if (mode === "manage" && !clusterName) {
    throw new InputError(
      "--mode manage needs the cluster's name, as in its instances' tags: set CLUSTER_NAME or --cluster",
    );
  }
  const listen = parseListen(config.listen);
  const { kube, server: apiServer, certificateAuthority } = connectKube();
  const cluster = { name: clusterName ?? "default", endpoint: config.clusterEndpoint, certificateAuthority };
  const logger = pino(
    { level: config.logLevel, timestamp: stdTimeFunctions.isoTime, base: { cluster: cluster.name } },
    destination({ fd: 2, sync: true }),
  );
  const log = await openLog(config.log, {
    cluster: cluster.name,
    observer: mode === "observe",
    maxBytes: config.logMaxMebibytes * 2 ** 20,
    retentionDays: config.logRetentionDays,
    warn: (message) => logger.warn(message),
  });

  const metrics = new Metrics();
  const controller = new Controller({
    clock: systemClock,
    kube,
    aws: await awsFor(config, logger),
    cluster,
    log,
    logger,
    mode,
    origin: "live",
    settings: settingsOf(config),
    leaseNamespace: config.leaseNamespace,
    processId: `${hostname()}_${randomUUID()}`,
    onRecord: (record) => {
      metrics.count(record);
      narrate(logger, record);
    },
  });
  metrics.follow(controller);
  const server = await serveProbes(listen, controller, metrics.registry);
  logger.info({ version: VERSION, mode, apiServer, log: log.location, listen: server.address() }, "Kerf has started");
  try {
    await controller.run(stop);
  } finally {
    server.close();
    await log.close();
  }
  logger.info("Kerf has stopped");
}
