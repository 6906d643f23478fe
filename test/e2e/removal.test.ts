import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster } from "./support/cluster.ts";
import { deployment, lease, pdb, pod, volume } from "./support/manifests.ts";
import { eventually } from "./support/processes.ts";
import {
  commandsIn,
  DISRUPTED,
  holdLookUps,
  isTerminated,
  recordsOf,
  runKerf,
  shrinkingPool,
  taintsOf,
} from "./support/running.ts";

let cluster, admin, log;
beforeAll(async () => {
  cluster = await startCluster();
  admin = cluster.admin;
  log = join(cluster.dir, "log");
});
afterAll(() => cluster?.stop());

const verdictsOn = async (name) =>
  (await recordsOf(log))
    .flatMap(({ type, data }) => (type === "Decision" ? data.verdicts : []))
    .flatMap(({ subjects, verdict }) => (subjects.some((subject) => subject.name === name) ? [verdict] : []));
const verdictBecomes = (name, expected) =>
  eventually(`The verdict on ${name}`, async () => expect((await verdictsOn(name)).at(-1)).toMatchObject(expected));

test("a pod bound just before the termination saves its node", async () => {
  const { name, instance } = await cluster.addNode(await admin.create(shrinkingPool("saved", "0s")));
  const lookUp = holdLookUps(cluster, instance);
  await runKerf(cluster, "manage", log);
  await lookUp.reached();
  expect(await taintsOf(cluster, name)).toEqual([DISRUPTED]);
  const late = await admin.create(pod("late", { nodeName: name }));
  lookUp.release();

  await eventually("The taint comes off", async () => expect(await taintsOf(cluster, name)).toEqual([]));
  const records = await recordsOf(log);
  const outcomes = records.filter(
    ({ type, data }) => type === "Outcome" && data.action.startsWith("TerminateInstance"),
  );
  expect(outcomes.map(({ data }) => [data.result, data.code])).toEqual([["failed", "PodArrived"]]);
  expect(commandsIn(records, "RollBackRemoval")).toMatchObject([{ because: { pods: { names: ["default/late"] } } }]);
  expect(isTerminated(cluster, instance.id)).toBe(false);
  expect((await admin.get(late)).metadata.deletionTimestamp).toBeUndefined();
});

test("a Node that a user deletes is drained within its PDB, and its volume detaches before it is terminated", async () => {
  const pool = await admin.create(shrinkingPool("deleted", "1h"));
  const { name, node, claim, instance } = await cluster.addNode(pool);
  const nodeSelector = { "karpenter.sh/nodepool": "deleted" };
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
  const budget = pdb("db", { minAvailable: 1 });
  const workloads = [deployment("db", 1, { nodeSelector, volumes }), deployment("web", 2, { nodeSelector })];
  for (const object of [...volume("data", instance.subnet.zone), ...workloads, budget]) await admin.create(object);
  const running = async () =>
    (await admin.list("v1", "Pod"))
      .filter(({ spec, status }) => spec.nodeName === name && status.phase === "Running")
      .map(({ metadata }) => metadata.labels.app);
  const attachments = async () =>
    (await admin.list("storage.k8s.io/v1", "VolumeAttachment")).filter(({ spec }) => spec.nodeName === name);
  await eventually("The pods run", async () => expect(await running()).toEqual(["db", "web", "web"]));
  await eventually("The volume is attached", async () => expect(await attachments()).toHaveLength(1));
  // A paced drain waits for each pod's replacement, which needs a place.
  await cluster.addNode(pool);
  let leftAtTermination;
  cluster.cloud.beforeCall = async ({ action }) => {
    if (action === "TerminateInstances") leftAtTermination ??= [...(await running()), ...(await attachments())];
  };
  await (await runKerf(cluster, "manage", log)).readyAs("writer");

  const evicted = (await admin.list("v1", "Pod")).filter(({ spec }) => spec.nodeName === name);

  await admin.delete(node);
  await verdictBecomes(name, {
    reason: { kind: "Deleted" },
    progress: { step: "drain", hold: { pdbs: ["default/db"] } },
  });
  await eventually("Only the guarded pod is left", async () => expect(await running()).toEqual(["db"]));
  expect((await admin.get(claim)).metadata.deletionTimestamp).toBeDefined();
  expect(isTerminated(cluster, instance.id)).toBe(false);

  await admin.patch(budget, { spec: { minAvailable: 0 } });
  await eventually(
    "The Node and its claim are gone",
    async () => !(await admin.find(node)) && !(await admin.find(claim)),
  );
  expect(instance.state).toBe("terminated");
  expect(leftAtTermination).toEqual([]);
  const events = await eventually("Each pod is told", async () => {
    const all = await admin.list("v1", "Event");
    const told = all.filter(({ reason }) => reason === "Evicted").map(({ involvedObject }) => involvedObject.uid);
    return evicted.every(({ metadata }) => told.includes(metadata.uid)) && all;
  });
  expect(evicted).toHaveLength(3);
  for (const { metadata } of evicted) {
    const own = events.filter(
      ({ involvedObject, source }) => involvedObject.uid === metadata.uid && source.component === "kerf",
    );
    const why = `evicted this pod to remove node ${name}. Its Node was deleted .* kerf explain default/${metadata.name} LOG`;
    expect(own).toMatchObject([
      {
        reason: "Evicted",
        involvedObject: { namespace: "default", name: metadata.name },
        message: expect.stringMatching(why),
      },
    ]);
  }
  for (const workload of workloads) await admin.delete(workload);
});

test("stands down beside Karpenter, then manages a good pool and leaves a malformed one alone", async () => {
  const good = await cluster.addNode(await admin.create(shrinkingPool("good", "0s")));
  const badPool = shrinkingPool("bad", "0s");
  badPool.spec.disruption.budgets = [{ nodes: "0", schedule: "at night", duration: "8h" }];
  const bad = await cluster.addNode(await admin.create(badPool));
  await admin.patch(good.node, { spec: { taints: [{ key: "kerf.dev/idle", effect: "PreferNoSchedule" }] } });
  const karpenter = await admin.create(lease("default", "karpenter-leader-election", "karpenter-0", 600));

  const manager = await runKerf(cluster, "manage", log);
  await verdictBecomes(good.name, { verdict: "keep", reason: { kind: "KarpenterRunning" } });
  await eventually("Its own taint comes off", async () => expect(await taintsOf(cluster, good.name)).toEqual([]));
  expect((await manager.readiness()).standingDown).toContain("default/karpenter-leader-election");
  expect((await verdictsOn(good.name)).map(({ reason }) => reason.kind)).toEqual(["KarpenterRunning"]);

  await admin.delete(karpenter);
  await eventually("The good pool's node is gone", async () => !(await admin.find(good.node)));
  const invalid = {
    verdict: "keep",
    reason: { kind: "Invalid", problem: { field: "spec.disruption.budgets[0].schedule" } },
  };
  await verdictBecomes("bad", invalid);
  await verdictBecomes(bad.name, invalid);
  expect(await taintsOf(cluster, bad.name)).toEqual([]);
  expect(bad.instance.state).toBe("running");
});
