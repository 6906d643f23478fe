// A node empties under WhenEmpty. A short Job, which fits elsewhere, starts more often than consolidateAfter.
import { deployment, job, nodePool } from "../manifests.js";

const NODE_LIMIT_SECONDS = 120;

export const defaults = { consolidateAfter: "60s", jobEverySeconds: 30, warmUpSeconds: 20, limit: 420 };

export async function play(stage, { consolidateAfter, jobEverySeconds, limit }) {
  const pool = nodePool({ consolidationPolicy: "WhenEmpty", consolidateAfter, budget: "100%" });
  await stage.create(pool, deployment("web", 4, { cpu: "1", memory: "2Gi" }));
  await stage.addNodes(pool, ["m6i.xlarge", "m6i.xlarge"]);
  await stage.expect("web runs", () => stage.readyCount("web") === 4);
  const batch = deployment("batch", 1, { cpu: "6", memory: "8Gi" });
  const [extra] = await stage.addNodes(pool, ["m6i.2xlarge"]);
  await stage.create(batch);
  await stage.expect("batch runs", () => stage.readyCount("batch") === 1);
  await stage.startController();

  await stage.scale(batch, 0);
  stage.meter.begin();
  let ticks = 0;
  stage.every(jobEverySeconds, () => stage.create(job(`tick-${ticks++}`, 3, { cpu: "100m", memory: "64Mi" })));
  const secondsToTerminate = await stage.until(() => extra.state !== "running", limit);
  const isGone = () => !stage.mirrors.Node.all.some(({ metadata }) => metadata.name === extra.nodeName);
  const secondsToNodeGone = secondsToTerminate === null ? null : await stage.until(isGone, NODE_LIMIT_SECONDS);
  return { secondsToTerminate, secondsToNodeGone };
}
