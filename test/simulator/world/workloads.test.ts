import { expect, test } from "vitest";
import { deployment, pdb, pod, ref, stage, template, workload } from "./support.ts";

test("a Deployment scales, and takes its pods with it", async () => {
  const { world, wait, healthy, pods } = stage({ nodes: 2 });
  world.apply(deployment("web", 4));
  await wait(1.9);
  expect(healthy("web")).toHaveLength(0);
  await wait(0.5);
  expect(healthy("web")).toHaveLength(4);
  world.scale(ref("Deployment", "web"), 1);
  await wait(1);
  expect([pods("web").length, healthy("web").length]).toEqual([4, 1]);
  world.delete(ref("Deployment", "web"));
  await wait(3);
  expect(pods("web")).toEqual([]);
});

test("a rolling update replaces every pod within its surge and its allowance", async () => {
  const { world, wait, healthy, pods } = stage({ nodes: 2 });
  world.apply(deployment("web", 8));
  await wait(5);
  world.apply(deployment("web", 8, { cpu: "200m" }));
  const [serving, existing] = [[], []];
  const afterStep = () => {
    serving.push(healthy("web").length);
    existing.push(pods("web").filter(({ metadata }) => !metadata.deletionTimestamp).length);
  };
  await world.time.run({ untilMs: world.time.nowMs + 30_000, afterStep });
  expect(Math.min(...serving)).toBe(6);
  expect(Math.max(...existing)).toBe(10);
  expect(pods("web").map(({ spec }) => spec.containers[0].resources.requests.cpu)).toEqual(Array(8).fill("200m"));
});

test("a StatefulSet starts its pods in order, and stops them in reverse", async () => {
  const { world, wait, pods, heard } = stage({ nodes: 1 });
  const deletions = heard("podDeletion");
  world.apply(workload("StatefulSet", "db", 3));
  await wait(3);
  expect(pods("db").map(({ metadata }) => metadata.name)).toEqual(["db-0", "db-1"]);
  await wait(5);
  world.scale(ref("StatefulSet", "db"), 1);
  await wait(10);
  expect(deletions.map(({ pod, by }) => `${pod.metadata.name} ${by}`)).toEqual([
    ...["db-2 workload-controller", "db-2 kubelet"],
    ...["db-1 workload-controller", "db-1 kubelet"],
  ]);
});

test("a DaemonSet covers each node that it tolerates, new ones too", async () => {
  const { world, wait, nodesOf, names, taint, addNode } = stage({ nodes: 2 });
  taint(names[0], { key: "private", effect: "NoSchedule" });
  world.apply(workload("DaemonSet", "agent"));
  await wait(5);
  const added = addNode();
  await wait(5);
  expect(nodesOf("agent")).toEqual([names[1], added]);
});

const jobSpec = (seconds, more = {}) => ({
  template: template("job", { annotations: { "kerf.dev/sim-run-seconds": `${seconds}` } }),
  ...more,
});

test("a Job retries a pod that was deleted, completes, and is cleared away", async () => {
  const { world, wait, pods } = stage({ nodes: 1 });
  const job = () => world.cluster.of("Job").get("once", "default");
  world.apply({ kind: "Job", metadata: { name: "once" }, spec: jobSpec(10, { ttlSecondsAfterFinished: 60 }) });
  await wait(5);
  world.delete(ref("Pod", pods("job")[0].metadata.name));
  await wait(30);
  expect(job().status).toMatchObject({ succeeded: 1, failed: 1, conditions: [{ type: "Complete" }] });
  expect(pods("job").map(({ status }) => status.phase)).toEqual(["Succeeded"]);
  await wait(60);
  expect([job(), pods("job")]).toEqual([undefined, []]);
});

test.each([
  ["Allow", 30, 10],
  ["Forbid", 140, 4],
])("a CronJob under %s, with runs of %i s, starts %i in ten minutes", async (concurrencyPolicy, seconds, runs) => {
  const { world, wait, heard } = stage({ nodes: 1 });
  const changes = heard("change");
  const spec = { schedule: "* * * * *", concurrencyPolicy, jobTemplate: { spec: jobSpec(seconds) } };
  world.apply({ kind: "CronJob", metadata: { name: "tick" }, spec });
  await wait(610);
  expect(changes.filter(({ kind, before }) => kind === "Job" && !before)).toHaveLength(runs);
  expect(world.cluster.of("Job").size).toBe(4);
});

test("a pod that is slow to stop gets its grace period and no more", async () => {
  const { world, wait, pods } = stage({ nodes: 1 });
  world.apply(pod("slow", { terminationGracePeriodSeconds: 10, annotations: { "kerf.dev/sim-stop-seconds": "60" } }));
  await wait(5);
  world.delete(ref("Pod", "slow"));
  await wait(9);
  expect(pods("slow")).toHaveLength(1);
  await wait(2);
  expect(pods("slow")).toHaveLength(0);
});

test.each([[[]], [["ReplicaSet"]], [["Deployment"]], [["ReplicaSet", "Deployment"]]])(
  "a dump without %j loads at rest, and its evicted pods come back",
  async (lacking) => {
    const source = stage({ nodes: 2 });
    source.world.apply(deployment("web", 4));
    source.world.apply(pdb("web", { maxUnavailable: 1 }));
    await source.wait(5);
    const tables = source.world.cluster.tables().filter(({ kind }) => !lacking.includes(kind));
    const { world, wait, healthy, pods, kube, codeOf } = stage({ seed: 2 });
    world.loadDump(JSON.parse(JSON.stringify(tables.flatMap((table) => table.all()))));
    await wait(600);
    const uidsOf = (list) => list.map(({ metadata }) => metadata.uid).sort();
    expect(uidsOf(pods("web"))).toEqual(uidsOf(source.pods("web")));
    expect(world.instances()).toEqual(source.world.instances());

    const [first, second] = pods("web");
    expect(await codeOf(kube.evict(first.metadata))).toBe("ok");
    expect(await codeOf(kube.evict(second.metadata))).toBe("DisruptionBudget");
    await wait(5);
    expect([pods("web").length, healthy("web").length]).toEqual([4, 4]);
    expect(uidsOf(pods("web"))).not.toContain(first.metadata.uid);
  },
);
