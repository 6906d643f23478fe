import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { openLog } from "../../log/open.ts";
import { ec2Error } from "./support/aws-wire.ts";
import { CLUSTER } from "./support/catalog.ts";
import { startCluster } from "./support/cluster.ts";
import { startKafka } from "./support/kafka.ts";
import { kerf } from "./support/kerf.ts";
import { eventually } from "./support/processes.ts";
import { KERF_LEASE, recordsOf, runKerf, shrinkingPool, taintsOf } from "./support/running.ts";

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
