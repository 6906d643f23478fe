// Pods that prefer separate hosts arrive at once, in a pool with a long consolidateAfter.
import { deployment, nodePool, preferApart } from "../manifests.js";

export const defaults = { pods: 50, consolidateAfter: "25m", warmUpSeconds: 30, watchSeconds: 240, limit: 600 };

export async function play(stage, { pods, consolidateAfter, watchSeconds, limit }) {
  await stage.create(nodePool({ consolidateAfter }));
  await stage.startController();

  await stage.create(deployment("app", pods, { cpu: "500m", memory: "1Gi", affinity: preferApart("app") }));
  stage.meter.begin();
  const secondsToAllReady = await stage.until(() => stage.readyCount("app") === pods, limit);
  await stage.untilSecond(watchSeconds);
  return { secondsToAllReady };
}
