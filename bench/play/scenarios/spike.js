// A spike of large pods ends. Services with PDBs were placed during it, so they are left scattered over its nodes.
import { deployment, nodePool, pdb, preferHostSpread, requireZoneSpread } from "../manifests.js";

export const defaults = {
  nodes: 34,
  services: 12,
  budget: "20%",
  consolidateAfter: "30s",
  startSeconds: 10,
  quiet: 180,
  limit: 2400,
};

export async function play(stage, { nodes, services, budget, consolidateAfter, startSeconds, quiet, limit }) {
  const pool = nodePool({ consolidateAfter, budget });
  const spikePods = nodes * 6;
  const spike = deployment("spike", spikePods, { cpu: "1", memory: "19Gi" });
  await stage.create(pool);
  await stage.addNodes(pool, Array(nodes).fill("r6a.4xlarge"));
  await stage.create(spike);
  await stage.expect("the spike runs", () => stage.readyCount("spike") === spikePods);

  let pods = 0;
  for (let index = 0; index < services; index++) {
    const [name, replicas] = [`service-${index}`, stage.pick([4, 8, 12, 16])];
    const [cpu, memory] = [stage.pick(["250m", "500m", "1"]), stage.pick(["256Mi", "512Mi", "768Mi"])];
    const topologySpreadConstraints = index % 2 ? [] : [requireZoneSpread(name), preferHostSpread(name)];
    pods += replicas;
    await stage.create(
      pdb(name, "25%"),
      deployment(name, replicas, { cpu, memory, startSeconds, topologySpreadConstraints }),
    );
  }
  await stage.expect("the services run", () => stage.readyCount() === spikePods + pods);

  await stage.scale(spike, 0);
  await stage.expect("the spike ends", () => stage.meter.pods.length === pods);
  await stage.startController();
  stage.meter.begin();
  return { pods, ...(await stage.settle(quiet, limit)) };
}
