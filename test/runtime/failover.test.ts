import { expect, test } from "vitest";
import { SECOND } from "../../schemas/values/time.ts";
import { nodes, pool, web } from "../simulator/support.ts";
import { commandsIn, harbour, isHome, recordsIn } from "./lifeboat/support.ts";

const world = { boot: "2s", bootJitter: "0s", ready: "1s", pending: "1s", shutdown: "1s" };

/** A user has deleted the only node. The leader has begun to drain it, and is about to launch its replacement. */
async function midway(afterMs) {
  const scene = await harbour({ nodes: nodes(1), world }, pool({ disruption: { consolidateAfter: "Never" } }), web(1));
  await scene.run(10 * SECOND);
  const leader = scene.start("a");
  await scene.run(SECOND);
  const standby = scene.start("b");
  await scene.run(afterMs);
  const [{ nodeName }] = scene.running();
  scene.world.delete({ kind: "Node", name: nodeName });
  await scene.until(() =>
    leader.controller.state.attempts.values().some(({ action }) => action.type === "LaunchInstance"),
  );
  expect(leader.controller.state.removals.values()).toMatchObject([{ step: "drain" }]);
  const isFinished = () => !scene.world.cluster.nodes.get(nodeName) && scene.serving() === 1 && isHome(standby);
  return { ...scene, leader, standby, isFinished };
}

test.each([5000, 6300])(
  "the standby finishes a drain and a launch within 30 s of the leader's death (%i)",
  async (afterMs) => {
    const { leader, standby, until, isFinished, run, finish, world } = await midway(afterMs);
    leader.life.die();
    await until(isFinished, 30 * SECOND);
    await run(5 * SECOND);
    expect(world.instances()).toHaveLength(2);
    await finish(standby);
  },
);

test("a leader that is paused there past its Lease, and then resumed, does no harm", async () => {
  const { leader, standby, until, isFinished, run, finish, world, kafka } = await midway(5000);
  leader.life.pause();
  await until(() => isHome(standby), 18 * SECOND);
  leader.life.resume();
  await until(isFinished);
  await run(30 * SECOND);
  expect([leader.controller.role, world.instances().length]).toEqual(["standby", 2]);
  expect([recordsIn(kafka, "WriterStarted").length, commandsIn(kafka, "Provision").length]).toEqual([2, 1]);
  await finish(standby);
});

test("a leader that stands still for less than the standby waits keeps its term", async () => {
  const { leader, run, kafka, serving } = await midway(5000);
  leader.life.pause();
  await run(12 * SECOND);
  leader.life.resume();
  await run(30 * SECOND);
  expect([isHome(leader), recordsIn(kafka, "WriterStarted").length, serving()]).toEqual([true, 1, 1]);
});
