import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { destination, pino, stdTimeFunctions } from "pino";
import { systemClock } from "../clients/clock.ts";
import { connectKube } from "../clients/kube-api.ts";
import { brokersOf } from "../log/kafka/address.ts";
import { openLog } from "../log/open.ts";
import { settingsOf, type Config } from "../schemas/config.ts";
import { InputError, messageOf } from "../schemas/errors.ts";
import { WITHOUT_POD_PATCHES } from "../schemas/permissions.ts";
import { VERSION } from "../schemas/version.ts";
import { commitmentTeller } from "./commitments.ts";
import { parseListen } from "./config.ts";
import { Controller } from "./controller.ts";
import type { AwsClients, Environment, Logger } from "./environment.ts";
import { openFleetLink } from "./fleet/open.ts";
import { reportIfNameTaken } from "./fleet/refusal.ts";
import { serveProbes, type ApiMount } from "./http.ts";
import { FolderBay, type BayOptions } from "./lifeboat/bay.ts";
import type { LifeboatOptions } from "./lifeboat/switch.ts";
import { Metrics } from "./metrics.ts";
import { narrate } from "./narration.ts";

const MOST_UNWRITTEN_BYTES = 2 ** 20;

async function awsFor({ mode, interruptionQueue }: Config, logger: Logger): Promise<AwsClients | undefined> {
  const { connectAws, whyNoAws } = await import("../clients/aws/connect.ts");
  const cause = mode === "observe" ? await whyNoAws() : undefined;
  if (cause === undefined) return connectAws(interruptionQueue);
  logger.warn({ cause }, "Observing without AWS, on built-in prices");
  return undefined;
}

/** An embedded log has none: the disk that failed it would fail the lifeboat too. */
async function lifeboatFor(config: Config, options: BayOptions): Promise<LifeboatOptions | undefined> {
  const { mode, log, lifeboatAfter: afterMs, lifeboatFolder } = config;
  if (mode !== "manage" || !brokersOf(log) || afterMs === "Never") return undefined;
  const bay = new FolderBay(lifeboatFolder, options);
  await bay.check();
  return { afterMs, bay };
}

/** Runs the controller on a real cluster until `stop` aborts. */
export async function runLive(
  config: Config,
  stop: AbortSignal,
  api?: ApiMount,
  prices?: Environment["prices"],
): Promise<void> {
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
    // Where standard error is a file on a full disk, its lines wait, up to a limit, and the controller goes on.
    destination({ fd: 2, sync: true, maxLength: MOST_UNWRITTEN_BYTES }).on("error", () => undefined),
  );
  const warn = (message: string) => logger.warn(message);
  const storage = { cluster: cluster.name, maxBytes: config.logMaxMebibytes * 2 ** 20, warn };
  const observer = mode === "observe";
  const log = await openLog(config.log, { ...storage, observer, retentionDays: config.logRetentionDays });

  const fleet = await openFleetLink(config, {});

  const metrics = new Metrics();
  const tellOfCommitments = commitmentTeller(logger);
  const controller: Controller = new Controller({
    clock: systemClock,
    kube,
    aws: await awsFor(config, logger),
    cluster,
    log,
    fleet,
    lifeboat: await lifeboatFor(config, storage),
    logger,
    mode,
    origin: "live",
    settings: settingsOf(config),
    prices,
    leaseNamespace: config.leaseNamespace,
    zonalShift: config.enableZonalShift,
    processId: `${hostname()}_${randomUUID()}`,
    onRecord: (record) => {
      metrics.count(record);
      narrate(logger, record);
      if (record.type === "Tick") tellOfCommitments(controller.state);
    },
  });
  metrics.follow(controller);
  const server = await serveProbes(listen, controller, metrics.registry, api?.({ controller, log, logger }));
  logger.info({ version: VERSION, mode, apiServer, log: log.location, listen: server.address() }, "Kerf has started");
  if (mode === "manage" && !config.patchPods) warn(WITHOUT_POD_PATCHES);
  try {
    await controller.run(stop);
  } catch (error) {
    const refused = { clock: systemClock, kube, log, mode, origin: "live", fleet } as const;
    await reportIfNameTaken(refused, controller.state).catch((cause: unknown) => warn(messageOf(cause)));
    throw error;
  } finally {
    server.close();
    fleet.uplink.close();
    await log.close();
  }
  await controller.lastEvents;
  logger.info("Kerf has stopped");
}
