// A kubelet dies while its instance runs on. A StatefulSet's pod there holds a ReadWriteOnce volume.
import { volume } from "../../../test/e2e/support/manifests.ts";
import { AGENT_TAINT, deployment, nodePool, pdb, statefulSet } from "../manifests.js";

export const defaults = { repairAfter: "", warmUpSeconds: 20, limit: 3000 };

export async function play(stage, { repairAfter, limit }) {
  const template = { startupTaints: [{ key: AGENT_TAINT, value: "true", effect: "NoExecute" }] };
  const pool = nodePool({ consolidationPolicy: "WhenEmpty", consolidateAfter: "15m", repairAfter, template });
  await stage.create(pool);
  // The volume's zone has this node alone, so the pod lands there.
  const [victim] = await stage.addNodes(pool, Array(3).fill("m6i.2xlarge"));
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
  await stage.create(
    volume("data", victim.subnet.zone),
    pdb("db", 1),
    deployment("web", 6, { cpu: "500m", memory: "1Gi" }),
    statefulSet("db", 1, { cpu: "2", memory: "8Gi", volumes }),
  );
  await stage.expect("the workload runs", () => stage.readyCount() === 7);
  await stage.startController();

  stage.kubelets.alive.delete(victim.nodeName);
  stage.meter.begin();
  const isOnVictim = ({ spec }) => spec.nodeName === victim.nodeName;
  let detachedWhileOn = false;
  const secondsToRecover = await stage.until(() => {
    detachedWhileOn ||= victim.state !== "terminated" && !stage.mirrors.VolumeAttachment.all.some(isOnVictim);
    return stage.meter.readyPods("db").some((pod) => !isOnVictim(pod));
  }, limit);
  return { secondsToRecover, detachedWhileOn };
}
