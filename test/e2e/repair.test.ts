import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster } from "./support/cluster.ts";
import { nodePool, pod } from "./support/manifests.ts";
import { eventually } from "./support/processes.ts";
import { commandsIn, recordsOf, runKerf } from "./support/running.ts";

let cluster;
beforeAll(async () => void (cluster = await startCluster()));
afterAll(() => cluster?.stop());

test("as an outage heals, the last nodes to return are not terminated", async () => {
  const { admin, cloud, kubelets } = cluster;
  const log = join(cluster.dir, "log");
  const annotations = { "kerf.dev/repair-after": "5s" };
  const pool = await admin.create(nodePool("cut-off", { annotations, disruption: { consolidateAfter: "Never" } }));
  const names = [];
  for (let index = 0; index < 4; index++) {
    const { name } = await cluster.addNode(pool);
    await admin.create(pod(`db-${index}`, { nodeName: name }));
    names.push(name);
  }
  const runningPods = async () =>
    (await admin.list("v1", "Pod")).filter(({ status }) => status.phase === "Running").length;
  await eventually("The pods run", async () => (await runningPods()) === 4);
  await runKerf(cluster, "manage", log);

  async function reasonsOn(nodes) {
    const given = (await recordsOf(log)).flatMap(({ type, data }) => (type === "Decision" ? data.verdicts : []));
    return nodes.map(
      (node) => given.findLast(({ subjects }) => subjects.some(({ name }) => name === node))?.verdict?.reason,
    );
  }
  const allBecome = (what, nodes, reason, seconds?) =>
    eventually(what, async () => expect(await reasonsOn(nodes)).toMatchObject(nodes.map(() => reason)), seconds);

  // It is the real node controller that finds them silent.
  kubelets.alive.clear();
  await allBecome("The breaker holds", names, { kind: "RepairBreaker" }, 120);
  // A return holds the rest for twice as long as the outage has lasted, which must cover the steps below.
  await sleep(10_000);
  for (const name of names.slice(0, 2)) kubelets.alive.add(name);
  await allBecome("The last two are awaited", names.slice(2), { kind: "Outage", because: "healing" });
  kubelets.alive.add(names[2]);
  await allBecome("Three are back", names.slice(0, 3), { kind: "Policy" });
  kubelets.alive.add(names[3]);
  await allBecome("All are back", names, { kind: "Policy" });

  expect(commandsIn(await recordsOf(log), "Disrupt")).toEqual([]);
  expect([...cloud.instances.values()].map(({ state }) => state)).toEqual(names.map(() => "running"));
  expect(await runningPods()).toBe(4);
});
