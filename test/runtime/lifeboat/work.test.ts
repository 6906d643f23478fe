import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../../schemas/values/time.ts";
import { nodes, pool, web } from "../../simulator/support.ts";
import { commandsIn, harbour, isAfloat, isHome, recordsIn } from "./support.ts";

const EAGER = {
  disruption: { consolidationPolicy: "WhenEmpty", consolidateAfter: "0s", budgets: [{ nodes: "100%" }] },
};
const KEEPING = { disruption: { consolidateAfter: "Never" } };
const taintsIn = (world) => world.cluster.nodes.all().flatMap(({ spec }) => spec.taints ?? []);

/** Each node is filled by one pod. */
async function afloatSoon(size, settings = KEEPING, capacityType = "on-demand") {
  const groups = size > 0 ? nodes(size).map((group) => ({ ...group, capacityType })) : [];
  const nodePool = pool(settings);
  nodePool.spec.template.spec.requirements[0].values = [capacityType];
  const scene = await harbour({ nodes: groups }, nodePool, web(size, { cpu: "3" }));
  await scene.run(20 * SECOND);
  const kerf = scene.start();
  await scene.run(20 * SECOND);
  const away = () => ((scene.kafka.unavailable = true), scene.until(() => isAfloat(kerf)));
  const back = () => ((scene.kafka.unavailable = false), scene.until(() => isHome(kerf)));
  return { ...scene, kerf, away, back };
}

test("whichever append of a launch Kafka is lost at, the claim gets one instance", async () => {
  for (let appends = 1, isOver = false; !isOver; appends += 3) {
    const { kafka, kerf, scale, serving, until, back, world, finish, run } = await afloatSoon(0);
    const { commits } = kafka;
    scale(1);
    await until(() => kafka.commits >= commits + appends);
    isOver = kerf.controller.state.nodes.size > 0;
    kafka.failNextAppend("landed");
    await until(() => kerf.controller.problems.has("log"));
    kafka.unavailable = true;
    await until(() => serving() === 1 && isAfloat(kerf));
    await back();
    await run(3 * SECOND);
    expect([appends, world.instances().length, world.cluster.of("NodeClaim").all().length]).toEqual([appends, 1, 1]);
    await finish(kerf);
  }
});

test("a launch that EC2 has not answered as Kafka returns is sent again unchanged", async () => {
  const { kafka, kerf, scale, serving, until, away, boat, world, finish, run, start } = await afloatSoon(0);
  await away();
  scale(1);
  await until(() => kerf.controller.state.attempts.values().some(({ action }) => action.type === "LaunchInstance"));
  kerf.life.die();
  kafka.unavailable = false;
  const next = start();
  await until(() => serving() === 1);
  await run(3 * SECOND);
  expect(world.instances()).toHaveLength(1);
  expect(commandsIn(kafka, "LaunchInstance")).toEqual(commandsIn(boat(), "LaunchInstance"));
  await finish(next);
});

test("a removal that Kerf chose is rolled back in the lifeboat, none is begun, and both follow on return", async () => {
  const { kerf, scale, until, run, away, back, boat, world, running, finish } = await afloatSoon(3, EAGER);
  scale(2);
  await until(() => taintsIn(world).some(({ key }) => key === "karpenter.sh/disrupted"));
  await away();
  scale(1);
  await run(5 * MINUTE);
  expect(commandsIn(boat(), "RollBackRemoval")).toMatchObject([{ because: { kind: "Lifeboat" } }]);
  expect([running().length, taintsIn(world), commandsIn(boat(), "Disrupt")]).toEqual([3, [], []]);
  const verdicts = kerf.controller.state.verdicts.values().filter(({ subject }) => subject.kind === "Node");
  expect(verdicts.map(({ verdict }) => verdict.reason.kind)).toEqual(["Lifeboat", "Lifeboat", "Lifeboat"]);
  await back();
  await until(() => world.cluster.nodes.all().length === 1 && kerf.controller.state.removals.size === 0);
  await finish(kerf);
});

test("a removal that is past its way back is finished in the lifeboat, and not resumed on return", async () => {
  const { kerf, scale, until, run, away, back, world, kafka, finish } = await afloatSoon(2, EAGER);
  scale(1);
  await until(() => world.instances().some(({ state }) => state === "shutting-down"));
  await away();
  await until(() => world.cluster.of("NodeClaim").all().length === 1 && kerf.controller.state.removals.size === 0);
  await back();
  await run(10 * SECOND);
  expect(commandsIn(kafka, "CompleteRemoval")).toEqual([]);
  await finish(kerf);
});

test("a spot warning is handled in the lifeboat", async () => {
  const { away, world, running, until, serving, boat } = await afloatSoon(1, KEEPING, "spot");
  await away();
  const [doomed] = running();
  world.reclaimSpot(doomed.id);
  await until(() => serving() === 1 && world.podsRunningOn(doomed.nodeName).length === 0, 2 * MINUTE);
  expect(commandsIn(boat(), "Disrupt")).toMatchObject([{ remove: [{ reason: { kind: "Interrupted" } }] }]);
});

test("a repair clock that only Kerf knows runs on through both switches", async () => {
  const { kerf, away, back, world, running, run } = await afloatSoon(3);
  const [first, second] = running().map(({ nodeName }) => nodeName);
  const clockOf = (name) => kerf.controller.state.health.get(name)?.illnesses[0].sinceMs;
  // The relapse hides the first failure from anyone who reads only the Node.
  async function flap(name) {
    for (const status of ["False", "True", "False"]) {
      world.setCondition(name, { type: "KernelReady", status, reason: "Oops" });
      await run(20 * SECOND);
    }
    return clockOf(name);
  }
  const before = await flap(first);
  await away();
  const afloat = await flap(second);
  await back();
  await run(10 * SECOND);
  expect([clockOf(first), clockOf(second)]).toEqual([before, afloat]);
  expect(world.time.nowMs - afloat).toBeGreaterThan(MINUTE);
});

test("a node that fell ill in the lifeboat, and healed during the return, is not repaired", async () => {
  const { kerf, away, world, running, run, kafka, until } = await afloatSoon(3);
  const [{ nodeName }] = running();
  const report = (status) => world.setCondition(nodeName, { type: "KernelReady", status, reason: "Oops" });
  await away();
  report("False");
  await run(10 * SECOND);
  kafka.unavailable = false;
  await until(() => !isAfloat(kerf));
  report("True");
  await run(6 * MINUTE);
  expect(kerf.controller.state.health.size).toBe(0);
});

test("the hourly limit on repairs counts those made before, in and after the lifeboat", async () => {
  const { kerf, away, back, world, running, run, boat, kafka } = await afloatSoon(4);
  world.patch({ kind: "NodePool", name: "default" }, { metadata: { annotations: { "kerf.dev/repair-after": "1m" } } });
  const names = running().map(({ nodeName }) => nodeName);
  const kill = (index) => (world.killKubelet(names[index]), run(5 * MINUTE));
  await kill(0);
  await away();
  await kill(1);
  await kill(2);
  await back();
  await kill(3);
  expect([commandsIn(kafka, "Disrupt").length, commandsIn(boat(), "Disrupt").length]).toEqual([1, 2]);
  const { verdict } = kerf.controller.state.verdicts.values().find(({ subject }) => subject.name === names[3]);
  expect(verdict.reason).toMatchObject({ kind: "RepairBreaker", scope: "hour", count: 4 });
});

test("a pod that comes and goes in the lifeboat has moved its node's clock on return", async () => {
  const { kerf, away, back, scale, until, serving, run, world, finish } = await afloatSoon(1);
  const clock = () => kerf.controller.state.clocks.values()[0].lastPodEventAtMs;
  const empty = () => (scale(0), until(() => world.cluster.pods.all().length === 0));
  await empty();
  await away();
  const before = clock();
  scale(1);
  await until(() => serving() === 1);
  await empty();
  await run(5 * SECOND);
  const afloat = clock();
  await back();
  expect([afloat > before, clock()]).toEqual([true, afloat]);
  await finish(kerf);
});

test("a process that has fallen behind another writer takes none of its stale work into the lifeboat", async () => {
  const { kerf, kafka, start, scale, until, run, serving, boat, running, disk } = await afloatSoon(0);
  const standby = start("b");
  scale(1);
  await until(() => standby.controller.state?.launches.size > 0);
  standby.isCutOff = true;
  await until(() => serving() === 1);
  kerf.life.die();
  // Its own failed tries at the lifeboat do not make it the last writer.
  disk.isDiskFull = true;
  await until(() => standby.controller.problems.has("lifeboat"));
  disk.isDiskFull = false;
  await until(() => isAfloat(standby));
  await run(10 * SECOND);
  const tables = recordsIn(boat(), "StateCarried").map(({ data }) => data.table);
  expect([tables.includes("pools"), tables.includes("launches"), running().length]).toEqual([true, false, 1]);
  expect(recordsIn(kafka, "GapRecorded")).toEqual([]);
});

test.each(["the last writer", "a process that has never read the log"])(
  "an image pin binds the lifeboat of %s",
  async (who) => {
    const { world, kafka, start, scale, until, run, serving } = await harbour({}, pool(KEEPING), web(0));
    const first = start();
    await run(10 * SECOND);
    const { images } = first.controller.state.resolutions.get("default");
    first.life.die();
    const pins = [{ id: "pin", nodeClass: "default", rollout: "held", images }];
    const orders = { fleet: "hub", seq: 1, limits: [], permits: [], freezes: [], pins, trials: [] };
    await (
      await kafka.openWriter()
    ).append([{ type: "FleetOrdersObserved", data: { term: "", join: "auto", orders } }], 0);
    world.releaseImages();

    const second = start();
    await until(() => isHome(second));
    await run(5 * SECOND);
    kafka.unavailable = true;
    if (who !== "the last writer") {
      second.life.die();
      start("b");
    }
    scale(1);
    await until(() => serving() === 1);
    expect(images.map(({ id }) => id)).toContain(world.instances()[0].imageId);
  },
);
