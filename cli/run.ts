import { controllerApi } from "../hub/api/mount.ts";
import { readConfig } from "../runtime/config.ts";
import { keepHeapSmall } from "../runtime/heap.ts";
import { runLive } from "../runtime/live.ts";
import type { Config } from "../schemas/config.ts";
import type { Mode } from "../schemas/records.ts";

export interface RunOptions {
  mode?: Mode;
  log?: string;
  listen?: string;
  cluster?: string;
  config?: string;
}

/** How long a stop may wait for a server that does not answer. */
const STOP_LIMIT_MS = 15_000;

/** Flags win over Karpenter's environment variables, and those over the file. */
export async function configOf(options: RunOptions): Promise<Config> {
  const file = await readConfig(options.config);
  const { CLUSTER_NAME, CLUSTER_ENDPOINT, INTERRUPTION_QUEUE } = process.env;
  return {
    ...file,
    mode: options.mode ?? file.mode,
    log: options.log ?? file.log,
    listen: options.listen ?? file.listen,
    clusterName: options.cluster ?? (CLUSTER_NAME || file.clusterName),
    clusterEndpoint: CLUSTER_ENDPOINT || file.clusterEndpoint,
    interruptionQueue: INTERRUPTION_QUEUE || file.interruptionQueue,
  };
}

export async function run(options: RunOptions): Promise<void> {
  keepHeapSmall();
  const config = await configOf(options);
  const stop = new AbortController();
  for (const signal of ["SIGTERM", "SIGINT"]) {
    process.once(signal, () => {
      stop.abort();
      setTimeout(() => process.exit(0), STOP_LIMIT_MS).unref();
    });
  }
  await runLive(config, stop.signal, controllerApi(config, process.env));
  // A read that is still waiting for its answer must not keep the process.
  process.exit(0);
}
