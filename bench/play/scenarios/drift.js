// The pool's instance family changes, so every node has to be replaced under PDBs and a budget.
import { numberIn } from "../input.js";
import { deployment, nodePool, pdb } from "../manifests.js";

const SERVICES = 6;

export const defaults = {
  nodes: 20,
  budget: "20%",
  maxUnavailable: "25%",
  startSeconds: 2,
  warmUpSeconds: 45,
  limit: 2400,
};

export async function play(stage, { nodes, budget, maxUnavailable, startSeconds, limit }) {
  const poolOf = (family) =>
    nodePool({ families: [family], maxCpus: 8, consolidationPolicy: "WhenEmpty", consolidateAfter: "30s", budget });
  const pool = poolOf("m6i");
  await stage.create(pool);
  const old = await stage.addNodes(pool, Array(nodes).fill("m6i.2xlarge"));
  for (let index = 0; index < SERVICES; index++) {
    const name = `service-${index}`;
    await stage.create(
      pdb(name, numberIn(maxUnavailable) ?? maxUnavailable),
      deployment(name, nodes, { cpu: "1", memory: "3Gi", startSeconds }),
    );
  }
  const allRun = () => stage.readyCount() === nodes * SERVICES;
  await stage.expect("the services run", allRun);
  await stage.startController();
  const terminationsOnAdoption = stage.meter.terminations;

  await stage.admin.patch(pool, { spec: poolOf("m6a").spec });
  stage.meter.begin();
  const secondsToRoll = await stage.until(() => old.every(({ state }) => state !== "running") && allRun(), limit);
  return { terminationsOnAdoption, secondsToRoll };
}
