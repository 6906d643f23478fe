// Services of one replica each are spread over too many nodes. Some have a PDB that allows no eviction.
import { deployment, nodePool, pdb } from "../manifests.js";

export const defaults = {
  nodes: 10,
  services: 30,
  guarded: 5,
  surge: "",
  startSeconds: 20,
  budget: "20%",
  consolidateAfter: "30s",
  quiet: 150,
  limit: 1200,
};

export async function play(stage, settings) {
  const { nodes, services, guarded, surge, startSeconds, budget, consolidateAfter, quiet, limit } = settings;
  const pool = nodePool({ consolidateAfter, budget });
  const names = Array.from({ length: services }, (_, index) => `single-${index}`);
  await stage.create(pool);
  await stage.addNodes(pool, Array(nodes).fill("m6i.2xlarge"));
  for (const [index, name] of names.entries()) {
    const annotations = surge && index < guarded ? { "kerf.dev/surge": surge } : {};
    await stage.create(deployment(name, 1, { cpu: "500m", memory: "1Gi", startSeconds, annotations }));
    if (index < guarded) await stage.create(pdb(name, 0));
  }
  await stage.expect("the services run", () => stage.readyCount() === services);

  await stage.startController();
  stage.meter.services = names;
  stage.meter.begin();
  return stage.settle(quiet, limit);
}
