import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { stage } from "../../simulator/simulate.ts";
import { isHealthy } from "../../simulator/world/api/facts.ts";
import { pool, scenarioOf, web } from "./support.ts";

const timeline = [{ at: "3s", scale: { name: "web", replicas: 1 } }];
const world = { boot: "2s", bootJitter: "0s", ready: "1s", pending: "1s" };
const scenario = scenarioOf({ duration: "10m", timeline, world }, pool(), web(0));

/** Kerf dies that many moments after the pod appears. A moment lies just before or just after a call or an append. */
async function launch(crashAfter) {
  const { world, deployment, checker } = await stage({ scenario, seed: 1 });
  const { time, cluster } = world;
  await time.runFor(3 * SECOND);
  const { life } = deployment.leader;
  const first = life.moments;
  life.diesAtMoment = first + crashAfter;
  const isDone = () =>
    cluster.pods.all().some(isHealthy) &&
    deployment.leader?.controller.role === "writer" &&
    !deployment.state.launches.size;
  await time.run({ untilMs: time.nowMs + 5 * MINUTE, stopWhen: isDone });
  const moments = life.moments - first;
  await time.runFor(5 * SECOND);
  checker.finish(deployment.state);
  const claims = cluster.of("NodeClaim").all();
  const found = { done: isDone(), claims: claims.length, instances: world.instances().length, breach: checker.breach };
  return { moments, died: life.isDead, found };
}

test("a crash at any step of a launch leaves one claim with one instance", { timeout: 600_000 }, async () => {
  const { moments } = await launch(Infinity);
  expect(moments).toBeGreaterThan(50);
  for (let moment = 1; moment <= moments; moment++) {
    const { died, found } = await launch(moment);
    expect({ moment, died, ...found }).toEqual({ moment, died: true, done: true, claims: 1, instances: 1 });
  }
});
