import { execFileSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openLog } from "../../log/open.ts";
import { ec2Error } from "./support/aws-wire.ts";
import { CLUSTER } from "./support/catalog.ts";
import { startCluster } from "./support/cluster.ts";
import { startKafka } from "./support/kafka.ts";
import { kerf } from "./support/kerf.ts";
import { condition } from "./support/manifests.ts";
import { eventually } from "./support/processes.ts";
import {
  commandsIn,
  DISRUPTED,
  isTerminated,
  KERF_LEASE,
  recordsOf,
  runKerf,
  shrinkingPool,
  taintsOf,
} from "./support/running.ts";

let cluster, broker;
beforeAll(async () => {
  cluster = await startCluster(undefined, { controllerManager: false, scheduler: false });
  broker = await startKafka(cluster.dir);
});
afterAll(async () => {
  await broker?.stop();
  await cluster?.stop();
});

test.each([
  [{ origin: "live", clusterUid: "another" }, "another cluster"],
  [{ origin: "import" }, "kerf import"],
  [{ origin: "simulation" }, "a simulation"],
])("refuses a log whose writer was %j, and adds nothing to it", async (writer, cause) => {
  const location = join(cluster.dir, `foreign-${writer.origin}`);
  const log = await openLog(location, { cluster: CLUSTER, warn() {} });
  const started = { type: "WriterStarted", data: { mode: "observe", version: "0.1.0", ...writer } };
  await (await log.openWriter()).append([started], Date.now());
  await log.close();

  const args = ["run", "--mode", "manage", "--log", location, "--listen", "127.0.0.1:0"];
  expect(await kerf(args, cluster.env)).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  expect(await recordsOf(location)).toHaveLength(1);
  expect(await cluster.admin.find(KERF_LEASE)).toBeUndefined();
});

test("/readyz names EC2, the API server and the broker in turn, and Kerf recovers from each", async () => {
  const { admin, cloud } = cluster;
  const pool = await admin.create(shrinkingPool("default", "Never"));
  const { name, node } = await cluster.addNode(pool);
  cloud.beforeCall = () => ec2Error("Unavailable", "The server is overloaded.", 503);
  const manager = await runKerf(cluster, "manage", broker.url);
  const blames = (dependency, cause) =>
    eventually(`/readyz names the ${dependency}`, async () =>
      expect(await manager.readiness()).toMatchObject({
        status: 503,
        problems: { [dependency]: expect.stringContaining(cause) },
      }),
    );

  await blames("EC2", "overloaded");
  cloud.beforeCall = () => undefined;
  await manager.readyAs("writer");

  await cluster.restartApiServer(() => blames("API server", "ECONNREFUSED"));
  await manager.readyAs("writer");

  await broker.stop();
  await admin.patch(pool, { spec: { disruption: { consolidateAfter: "0s" } } });
  await blames("log", new URL(broker.url).host);
  expect((await fetch(`${manager.url}/healthz`)).status).toBe(200);
  expect(await taintsOf(cluster, name)).toEqual([]);
  await broker.restart();
  await eventually("What fell due meanwhile is done", async () => !(await admin.find(node)));
  await manager.readyAs("writer");
});

describe("while it is cut off Kerf disrupts nothing, and afterwards it needs no help", () => {
  let count = 0;

  /** A Kerf on an embedded log, and a node that it keeps until `makeDue`. */
  async function scene() {
    const { admin } = cluster;
    const pool = await admin.create(shrinkingPool(`outage-${++count}`, "Never"));
    const { name, node, instance } = await cluster.addNode(pool);
    const log = join(cluster.dir, "log");
    const manager = await runKerf(cluster, "manage", log);
    await manager.readyAs("writer");
    const blames = (dependency, cause) =>
      eventually(`/readyz names the ${dependency}`, async () =>
        expect((await manager.readiness()).problems[dependency]).toMatch(cause),
      );
    return {
      log,
      manager,
      blames,
      makeDue: (consolidateAfter = "0s") => admin.patch(pool, { spec: { disruption: { consolidateAfter } } }),
      isUntouched: async () =>
        !isTerminated(cluster, instance.id) && !(await taintsOf(cluster, name)).includes(DISRUPTED),
      async heals() {
        await eventually("What fell due meanwhile is done", async () => !(await admin.find(node)));
        await manager.readyAs("writer");
        expect([manager.child.exitCode, instance.state]).toEqual([null, "terminated"]);
        expect(disruptionsWhileLost(await recordsOf(log))).toEqual([]);
      },
      instance,
    };
  }

  function disruptionsWhileLost(records) {
    const lost = new Set();
    return records.flatMap((record) => {
      if (record.type === "WriterStarted") lost.clear();
      if (record.type === "WatchLost" && ["EC2", "Node", "Pod"].includes(record.data.source))
        lost.add(record.data.source);
      if (record.type === "WatchSynced") lost.delete(record.data.source);
      return lost.size > 0
        ? ["Disrupt", "EvictPod", "TerminateInstance"].flatMap((type) => commandsIn([record], type))
        : [];
    });
  }

  test("an API server that restarts in the middle of a removal", async () => {
    const { log, makeDue, blames, heals, instance } = await scene();
    await makeDue();
    await eventually("The removal starts", async () => commandsIn(await recordsOf(log), "Disrupt").length > 0);
    await cluster.restartApiServer(async () => {
      await blames("API server", "ECONNREFUSED");
      // Longer than the shortest drain, after which it would have been terminated.
      await sleep(6000);
      expect(isTerminated(cluster, instance.id)).toBe(false);
    });
    await heals();
  });

  test("EC2 that throttles every call", async () => {
    // Kerf keeps asking EC2 about a node that is not ready, and so soon notices.
    const doubtful = await cluster.addNode(await cluster.admin.create(shrinkingPool("doubtful", "Never")));
    cluster.kubelets.alive.delete(doubtful.name);
    await cluster.admin.patchStatus(doubtful.node, { conditions: [condition("Ready", "False")] });
    const { log, makeDue, blames, isUntouched, heals } = await scene();
    const throttle = ec2Error("RequestLimitExceeded", "Request limit exceeded.", 503);
    cluster.cloud.beforeCall = ({ service }) => (service === "ec2" ? throttle : undefined);
    await blames("EC2", /limit exceeded/i);
    await makeDue();
    await eventually("Kerf has seen it, and decided", async () => {
      const types = (await recordsOf(log)).map(({ type, data }) =>
        data.consolidateAfter === 0 && data.name === `outage-${count}` ? "due" : type,
      );
      return types.includes("due") && types.lastIndexOf("Tick") > types.lastIndexOf("due");
    });
    expect(await isUntouched()).toBe(true);
    cluster.cloud.beforeCall = () => undefined;
    await heals();
  });

  test("a disk that fills in the middle of a record, under the log and under standard error", async () => {
    const { log, manager, makeDue, blames, isUntouched, heals } = await scene();
    const limitFiles = (bytes) => execFileSync("prlimit", [`--pid=${manager.child.pid}`, `--fsize=${bytes}:`]);
    const newest = () =>
      join(
        log,
        readdirSync(log)
          .filter((name) => name.endsWith(".ndjson"))
          .sort()
          .at(-1),
      );
    limitFiles(statSync(newest()).size + 40);
    await makeDue();
    await blames("log", "EFBIG");
    limitFiles(0);
    await sleep(3000);
    expect(await isUntouched()).toBe(true);
    limitFiles("unlimited");
    await heals();
    expect(await kerf(["replay", log])).toMatchObject({ status: 0 });
  });
});
