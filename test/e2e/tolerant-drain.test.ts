import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster } from "./support/cluster.ts";
import { deployment, nodePool, pdb, START_SECONDS } from "./support/manifests.ts";
import { eventually } from "./support/processes.ts";
import { commandsIn, isTerminated, recordsOf, runKerf } from "./support/running.ts";

let cluster;
beforeAll(async () => void (cluster = await startCluster()));
afterAll(() => cluster?.stop());

test("pods that tolerate every taint keep their PDB, hold a node that they return to, and are never killed", async () => {
  const { admin, cloud } = cluster;
  const log = join(cluster.dir, "log");
  const pool = await admin.create(
    nodePool("default", { disruption: { consolidationPolicy: "WhenEmpty", consolidateAfter: "1h" } }),
  );
  const { name, node, instance } = await cluster.addNode(pool, "m6i.xlarge");
  // With this preference the real scheduler puts every replacement back on the node.
  const preference = { matchExpressions: [{ key: "kubernetes.io/hostname", operator: "In", values: [name] }] };
  const typha = deployment("typha", 2, {
    tolerations: [{ operator: "Exists" }],
    affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] } },
    annotations: { [START_SECONDS]: "3" },
  });
  const budget = pdb("typha", { minAvailable: 1 });
  for (const object of [typha, budget]) await admin.create(object);
  const hosts = async () =>
    (await admin.list("v1", "Pod"))
      .filter(({ metadata, status }) => !metadata.deletionTimestamp && status.phase === "Running")
      .map(({ spec }) => spec.nodeName);
  await eventually("The pods run", async () => expect(await hosts()).toEqual([name, name]));
  let servingAtTermination;
  cloud.beforeCall = async ({ action }) => {
    if (action === "TerminateInstances") servingAtTermination ??= await hosts();
  };
  const kerf = await runKerf(cluster, "manage", log);
  await kerf.readyAs("writer");

  await admin.delete(node);
  let fewest = Infinity;
  const alerts = async () => {
    fewest = Math.min(fewest, (await hosts()).length);
    return /^kerf_alerts\{.*reason="Deleted".*\} 1/m.test(await (await fetch(`${kerf.url}/metrics`)).text());
  };
  await eventually("Kerf stops trying, and alerts", alerts, 90);
  await eventually("Both are back", async () => expect(await hosts()).toEqual([name, name]));
  const records = await recordsOf(log);
  const evictions = commandsIn(records, "EvictPod");
  expect([fewest, isTerminated(cluster, instance.id)]).toEqual([1, false]);
  expect(evictions.length).toBeGreaterThan(2);
  expect(commandsIn(records, "InitializeNode")[0].seq).toBeLessThan(evictions[0].seq);

  // One alone can be caught between two lives.
  await admin.patch(budget, { spec: { minAvailable: 0 } });
  await admin.patch(typha, { spec: { replicas: 1 } });
  await eventually("The Node is gone", async () => !(await admin.find(node)), 60);
  expect(servingAtTermination).toEqual([]);
  // Sooner than Kubernetes would collect a pod whose Node is gone.
  const [replacement] = [...cloud.instances.values()].filter(({ id }) => id !== instance.id);
  await eventually("The pod runs elsewhere", async () => expect(await hosts()).toEqual([replacement.nodeName]), 20);
});
