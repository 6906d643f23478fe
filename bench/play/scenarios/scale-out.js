// Many pods of mixed shapes arrive in an empty cluster. Consolidation is off, so the first packing is what counts.
import { deployment, nodePool } from "../manifests.js";

const REQUESTS = [
  ["250m", "512Mi"],
  ["500m", "2Gi"],
  ["1", "1Gi"],
  ["1", "7Gi"],
  ["2", "3Gi"],
  ["500m", "5Gi"],
  ["3", "12Gi"],
];

export const defaults = { services: 20, replicas: 30, limit: 900 };

export async function play(stage, { services, replicas, limit }) {
  await stage.create(nodePool({ consolidateAfter: "Never" }));
  for (let index = 0; index < services; index++) {
    const [cpu, memory] = stage.pick(REQUESTS);
    await stage.create(deployment(`service-${index}`, replicas, { cpu, memory }));
  }
  const pods = services * replicas;
  await stage.expect("the pods exist", () => stage.meter.pods.length === pods);

  await stage.startController();
  stage.meter.begin();
  return { pods, secondsToAllReady: await stage.until(() => stage.readyCount() === pods, limit) };
}
