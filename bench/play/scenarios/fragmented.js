// Services of mixed shapes run on a fleet of mixed types that is larger than they need.
import { deployment, nodePool, pdb } from "../manifests.js";

const TYPES = ["c6i.2xlarge", "m6i.2xlarge", "r6i.2xlarge", "m6i.4xlarge", "c6i.4xlarge"];
const REQUESTS = [
  ["250m", "512Mi"],
  ["500m", "2Gi"],
  ["1", "1Gi"],
  ["1", "6Gi"],
  ["2", "3Gi"],
  ["500m", "5Gi"],
  ["1500m", "4Gi"],
];

export const defaults = { nodes: 40, services: 24, budget: "20%", consolidateAfter: "30s", quiet: 180, limit: 2400 };

export async function play(stage, { nodes, services, budget, consolidateAfter, quiet, limit }) {
  const pool = nodePool({ consolidateAfter, budget });
  const types = Array.from({ length: nodes }, () => stage.pick(TYPES));
  await stage.create(pool);
  await stage.addNodes(pool, types);
  let pods = 0;
  for (let index = 0; index < services; index++) {
    const [name, replicas, [cpu, memory]] = [`service-${index}`, stage.pick([3, 6, 12, 20]), stage.pick(REQUESTS)];
    pods += replicas;
    await stage.create(pdb(name, "25%"), deployment(name, replicas, { cpu, memory }));
  }
  await stage.expect("the services run", () => stage.readyCount() === pods);

  await stage.startController();
  stage.meter.begin();
  return { pods, ...(await stage.settle(quiet, limit)) };
}
