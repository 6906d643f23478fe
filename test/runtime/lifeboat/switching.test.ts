import { expect, test } from "vitest";
import { readinessOf } from "../../../runtime/readiness.ts";
import { MINUTE, SECOND } from "../../../schemas/values/time.ts";
import { pool, web } from "../../simulator/support.ts";
import { commandsIn, harbour, isAfloat, isHome, recordsIn } from "./support.ts";

async function running(options = {}) {
  const scene = await harbour({}, pool(), web(0));
  const kerf = scene.start("a", options);
  await scene.run(10 * SECOND);
  return { ...scene, kerf };
}

test.each([0, 15 * SECOND])(
  "a pod gets a node after a minute without Kafka, whose reads hang %i ms",
  async (hangsMs) => {
    const { kafka, kerf, scale, serving, until, run, boat, boats, finish } = await running({ hangsMs });
    const last = recordsIn(kafka).at(-1);
    kafka.unavailable = true;
    scale(1);
    const tookMs = await until(() => isAfloat(kerf));
    expect(tookMs).toBeGreaterThanOrEqual(MINUTE);
    expect(tookMs).toBeLessThan(66 * SECOND);
    await until(() => serving() === 1, 30 * SECOND);
    const [location] = boats.keys();
    expect(readinessOf(kerf.controller)).toMatchObject({
      ready: true,
      lifeboat: location,
      problems: { log: expect.any(String) },
    });

    kafka.unavailable = false;
    await until(() => isHome(kerf), 25 * SECOND);
    await run(30 * SECOND);
    const [{ seq, hash }] = recordsIn(boat()).slice(-1);
    const [gap, ...others] = recordsIn(kafka, "GapRecorded");
    expect([gap.data, others]).toMatchObject([{ host: "a", location, head: { seq, hash } }, []]);
    expect(gap.data.launchedAtMs - gap.data.sinceMs).toBeGreaterThanOrEqual(MINUTE);
    expect(recordsIn(boat(), "WriterStarted")[0].data.lifeboat.after).toEqual({ seq: last.seq, hash: last.hash });
    const since = recordsIn(kafka)
      .slice(gap.seq)
      .map(({ type }) => type);
    expect(since.indexOf("KeyframeStarted")).toBeGreaterThan(since.indexOf("NodeAdded"));
    expect(since).toContain("NodeAdded");
    expect([commandsIn(kafka, "Provision").length, commandsIn(boat(), "Provision").length]).toEqual([0, 1]);
    await finish(kerf);
  },
);

test("a Kafka that flaps calls for the lifeboat only if it is mostly down, and is not returned to meanwhile", async () => {
  const { kafka, kerf, run, boats, until } = await running();
  async function flap(downMs, upMs) {
    for (let round = 0; round < 6; round++) {
      kafka.unavailable = true;
      await run(downMs);
      kafka.unavailable = false;
      await run(upMs);
    }
  }
  await flap(40 * SECOND, MINUTE);
  expect(boats.size).toBe(0);
  await flap(40 * SECOND, 8 * SECOND);
  expect([isAfloat(kerf), boats.size, recordsIn(kafka, "GapRecorded")]).toEqual([true, 1, []]);
  await until(() => isHome(kerf));
});

test("a Kafka that can be read but takes no record is away", async () => {
  const { kafka, kerf, start, run, until, boat } = await running();
  const standby = start("b");
  for (let count = 0; count < 1000; count++) kafka.failNextAppend("lost");
  await until(() => isAfloat(kerf) || isAfloat(standby), 100 * SECOND);
  await run(2 * MINUTE);
  expect(recordsIn(boat(), "WriterStarted")).toHaveLength(1);
  expect([isAfloat(kerf), isAfloat(standby)].sort()).toEqual([false, true]);
});

test.each(["lost", "landed"])("goes back to the same lifeboat if Kafka fails as the gap is %s", async (how) => {
  const { kafka, kerf, until, run, boats, finish } = await running();
  kafka.unavailable = true;
  await until(() => isAfloat(kerf));
  kafka.unavailable = false;
  const { commits } = kafka;
  await until(() => kafka.commits > commits);
  kafka.failNextAppend(how);
  await until(() => kerf.controller.role === "standby");
  kafka.unavailable = true;
  await until(() => isAfloat(kerf), 5 * SECOND);
  kafka.unavailable = false;
  await until(() => isHome(kerf));
  await run(10 * SECOND);
  expect([boats.size, recordsIn(kafka, "GapRecorded").length]).toEqual([1, how === "lost" ? 1 : 2]);
  await finish(kerf);
});

test("the last writer takes the lifeboat; if it dies the standby starts another, and both gaps are recorded", async () => {
  const { kafka, kerf, start, run, until, scale, serving, finish } = await running();
  const standby = start("b");
  await run(7 * SECOND);
  kafka.unavailable = true;
  await until(() => isAfloat(kerf) || isAfloat(standby));
  await run(2 * MINUTE);
  expect([isAfloat(kerf), standby.controller.role]).toEqual([true, "standby"]);
  scale(1);
  await until(() => kerf.controller.state.instances.size > 0);
  kerf.life.die();
  await until(() => isAfloat(standby), 20 * SECOND);
  await until(() => serving() === 1);

  kafka.unavailable = false;
  await until(() => isHome(standby));
  await run(10 * SECOND);
  const gaps = recordsIn(kafka, "GapRecorded").map(({ data }) => [data.host, "head" in data]);
  expect(gaps).toEqual([
    ["a", false],
    ["b", true],
  ]);
  await finish(standby);
});

test("a standby that is cut off from Kafka starts no lifeboat while another writes", async () => {
  const { kerf, start, run, boats } = await running();
  start("b").isCutOff = true;
  await run(5 * MINUTE);
  expect([isHome(kerf), boats.size]).toEqual([true, 0]);
});

test("a process that starts while Kafka is down provisions, and a restart goes on with its log at once", async () => {
  const { kafka, start, until, run, scale, serving, boats, finish } = await harbour({}, pool(), web(1));
  kafka.unavailable = true;
  const first = start();
  expect(await until(() => isAfloat(first))).toBeLessThan(65 * SECOND);
  await until(() => serving() === 1);
  first.life.die();
  const second = start();
  await until(() => isAfloat(second), 20 * SECOND);
  scale(8);
  await until(() => second.controller.state.launches.size > 0);
  second.life.die();

  // The third finds Kafka back, and the lifeboat's log on its disk.
  kafka.unavailable = false;
  const third = start();
  await until(() => isHome(third));
  expect([boats.size, third.controller.state.launches.size > 0]).toEqual([1, true]);
  await until(() => serving() === 8);
  await run(10 * SECOND);
  await finish(third);
});

test("a lifeboat paused past its Lease stays idle once a standby has returned to Kafka", async () => {
  const { kafka, kerf, start, until, run, boat, scale, serving, finish } = await running();
  const standby = start("b");
  kafka.unavailable = true;
  await until(() => isAfloat(kerf));
  await run(5 * SECOND);
  kerf.life.pause();
  kafka.unavailable = false;
  await until(() => isHome(standby));
  scale(1);
  await run(SECOND);
  kerf.life.resume();
  await until(() => serving() === 1);
  await run(MINUTE);
  expect([kerf.controller.role, commandsIn(boat(), "Provision")]).toEqual(["standby", []]);
  expect(recordsIn(kafka, "WriterStarted")).toHaveLength(2);
  await finish(standby);
});

test("with a full disk too it does nothing, says so, leaves no stray log, and starts once there is room", async () => {
  const { kafka, kerf, disk, run, until, boats, scale, serving, world } = await running();
  kafka.unavailable = disk.isDiskFull = true;
  scale(1);
  await run(3 * MINUTE);
  expect(readinessOf(kerf.controller)).toMatchObject({
    ready: false,
    problems: { lifeboat: expect.stringContaining("ENOSPC") },
  });
  expect([boats.size, world.instances()]).toEqual([0, []]);
  disk.isDiskFull = false;
  await until(() => serving() === 1, MINUTE);
});

test("a lifeboat's log that is damaged keeps Kerf from neither the next lifeboat nor Kafka", async () => {
  const { kafka, kerf, start, until, run, boat, boats } = await running();
  kafka.unavailable = true;
  await until(() => isAfloat(kerf));
  await run(5 * SECOND);
  kerf.life.die();
  boat().lines.push("garbage");
  const next = start();
  await until(() => isAfloat(next));
  expect(boats.size).toBe(2);
  kafka.unavailable = false;
  await until(() => isHome(next));
});

test("a damaged topic counts as an outage, which ends once the topic is empty", async () => {
  const { kafka, kerf, start, until } = await running();
  kerf.life.die();
  kafka.lines.push("garbage");
  const lines = [...kafka.lines];
  const next = start();
  await until(() => isAfloat(next));
  expect([next.controller.damagedLogs, kafka.lines]).toEqual([1, lines]);
  kafka.lines.length = 0;
  await until(() => isHome(next));
  expect(next.controller.damagedLogs).toBe(0);
});
