// A GPU fails two diagnostics. Its agent reports them in turn, and moves lastTransitionTime each time.
import { condition, nodeRef } from "../../../test/e2e/support/manifests.ts";
import { deployment, nodePool } from "../manifests.js";

export const defaults = { repairAfter: "", reportEverySeconds: 300, warmUpSeconds: 20, limit: 1800 };

export async function play(stage, { repairAfter, reportEverySeconds, limit }) {
  const pool = nodePool({
    families: ["g5"],
    maxCpus: 4,
    consolidationPolicy: "WhenEmpty",
    consolidateAfter: "1h",
    repairAfter,
  });
  await stage.create(pool);
  const [victim] = await stage.addNodes(pool, Array(3).fill("g5.xlarge"));
  await stage.create(deployment("inference", 3, { cpu: "3", memory: "8Gi" }));
  await stage.expect("the workload runs", () => stage.readyCount() === 3);
  await stage.startController();

  let reports = 0;
  async function report() {
    const conditions = [condition("AcceleratedHardwareReady", "False", `DCGMHealthCode${reports++ % 2 ? 4 : 101}`)];
    await stage.admin.patchStatus(nodeRef(victim.nodeName), { conditions }).catch((error) => {
      if (error.status !== 404) throw error;
    });
  }
  await report();
  stage.every(reportEverySeconds, report);
  stage.meter.begin();
  return { secondsToReplace: await stage.until(() => victim.state !== "running" && stage.readyCount() === 3, limit) };
}
