import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { withLog } from "../../analysis/source.ts";
import { dollars } from "../../web/format.ts";
import { browse, card, figure, link, rowOf, shows } from "./support/browser.ts";
import { startCluster } from "./support/cluster.ts";
import { startKafka } from "./support/kafka.ts";
import { kerf, kerfJson, startKerf } from "./support/kerf.ts";
import { nodePool, pod } from "./support/manifests.ts";
import { eventually, freePort, startProcess } from "./support/processes.ts";
import { commandsIn, DISRUPTED, shrinkingPool } from "./support/running.ts";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const NAMES = ["east", "west"];

let clusters, broker, hub;
beforeAll(async () => {
  clusters = await Promise.all(NAMES.map((name) => startCluster(undefined, { controllerManager: false }, name)));
  broker = await startKafka(clusters[0].dir);
});
afterAll(async () => {
  await Promise.all([hub?.stop(), broker?.stop()]);
  await Promise.all(clusters?.map((cluster) => cluster.stop()) ?? []);
});

const inBoth = (work) => Promise.all(clusters.map(work));

function saved({ dir }, name, content) {
  writeFileSync(join(dir, name), JSON.stringify(content));
  return join(dir, name);
}

async function startHub() {
  const address = `127.0.0.1:${await freePort()}`;
  hub = startProcess(clusters[0].dir, "hub", [process.execPath, MAIN, "serve", broker.url, "--listen", address]);
  const url = `http://${address}`;
  const status = async () => (await fetch(`${url}/api/status`)).json();
  await eventually("The hub holds the fleet log", async () => (await status()).hub.role === "writer");
  return { url, status };
}

const recordsOf = (cluster) =>
  withLog(broker.url, { cluster, warn() {} }, async (log) => {
    const records = [];
    for await (const batch of log.read()) records.push(...batch);
    return records;
  });

const idleNodesOf = async ({ admin }) =>
  (await admin.list("v1", "Node")).filter(({ metadata }) => metadata.labels["karpenter.sh/nodepool"] === "idle");
const isTainted = ({ spec }) => spec.taints?.some(({ key }) => key === DISRUPTED) ?? false;

test("a budget of one node holds across two clusters, and both still provision with the hub killed", async () => {
  const pools = await inBoth(({ admin }) => admin.create(shrinkingPool("idle", "0s")));
  await inBoth(async (cluster, index) => {
    // No controller manager runs to make it.
    await cluster.admin
      .create({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default", namespace: "default" } })
      .catch(() => undefined);
    await cluster.admin.create(nodePool("web", { disruption: { consolidateAfter: "Never" } }));
    for (let count = 0; count <= index; count++) await cluster.addNode(pools[index]);
  });
  const [{ url, status }] = await Promise.all([
    startHub(),
    inBoth((cluster) => {
      const config = saved(cluster, "kerf.json", { fleet: { join: "required", labels: { env: "prod" } } });
      return startKerf(cluster, ["--mode", "manage", "--log", broker.url, "--config", config]);
    }),
  ]);
  await eventually("The hub has found both", async () =>
    expect((await status()).clusters).toMatchObject([
      { name: "east", nodes: 1, freshness: "live", takesOrders: true },
      { name: "west", nodes: 2, freshness: "live", takesOrders: true },
    ]),
  );

  // Until the first change to the fleet log the hub gives no orders, and that holds every node.
  await eventually("Both have judged their nodes, and know their prices", async () =>
    expect((await status()).totals).toMatchObject({
      blockedNodes: 3,
      unpricedNodes: 0,
      costPerHour: 0.3,
      wastePerHour: 0.3,
    }),
  );
  const [page, printed] = await Promise.all([
    browse(url, /Failed to load resource: net::/),
    kerfJson(["fleet", "status", "--hub", url]),
  ]);
  expect(printed.totals).toMatchObject({ costPerHour: 0.3, wastePerHour: 0.3 });
  await shows(figure(page, /^Cost/), dollars(printed.totals.costPerHour));
  await shows(figure(page, "Underuse"), dollars(printed.totals.wastePerHour));
  await link(rowOf(page, "west"), "2 blocked").click();
  await shows(card(page, "Nodes"), /Blocked 2/);
  await link(page, "Fleet").click();

  // As EC2 is told to terminate an instance, the API servers must show no other node under disruption.
  const taintedAtTerminations = [];
  for (const { cloud } of clusters)
    cloud.beforeCall = async ({ action }) => {
      if (action === "TerminateInstances")
        taintedAtTerminations.push((await inBoth(idleNodesOf)).flat().filter(isTainted).length);
    };
  const policy = { kind: "FleetPolicy", spec: { limits: [{ name: "one", selector: "env=prod", nodes: 1 }] } };
  const applied = await kerf(["fleet", "apply", saved(clusters[0], "policy.json", policy), "--hub", url]);
  expect([applied.status, applied.stderr]).toEqual([0, ""]);
  await eventually("Every idle node has gone", async () => (await inBoth(idleNodesOf)).flat().length === 0, 180);
  expect(taintedAtTerminations).toEqual([1, 1, 1]);
  await eventually("Every permit is back", async () => (await status()).permits.length === 0);

  await shows(rowOf(page, "west"), /NoneLive/);

  await hub.stop("SIGKILL");
  await shows(rowOf(page, "west"), /UnknownDisconnected/);
  await page.close();
  await inBoth(async (cluster, index) => {
    await cluster.addNode(pools[index]);
    const pending = await cluster.admin.create(pod("late", { nodeSelector: { "karpenter.sh/nodepool": "web" } }));
    await eventually(
      "The pod runs on a new node",
      async () => (await cluster.admin.get(pending)).status.phase === "Running",
    );
    await eventually("The idle node waits for a permit", async () => {
      const decisions = (await recordsOf(NAMES[index])).filter(({ type }) => type === "Decision");
      const [{ metadata }] = await idleNodesOf(cluster);
      const entries = decisions
        .flatMap(({ data }) => data.verdicts)
        .filter(({ subjects }) => subjects.some(({ name }) => name === metadata.name));
      return entries.at(-1).verdict.reason.kind === "Permit";
    });
    expect((await idleNodesOf(cluster)).map(isTainted)).toEqual([false]);
  });

  const logs = await Promise.all(NAMES.map(recordsOf));
  const startsAndEnds = logs
    .flatMap((records) => [...commandsIn(records, "Disrupt"), ...commandsIn(records, "CompleteRemoval")])
    .sort((a, b) => a.atMs - b.atMs);
  expect(startsAndEnds.map(({ type }) => type).join()).toBe(Array(3).fill("Disrupt,CompleteRemoval").join());
  for (const cluster of ["kerf.fleet", "west"]) {
    const replayed = await kerf(["replay", broker.url, "--cluster", cluster, "-o", "json"]);
    expect(JSON.parse(replayed.stdout)).toMatchObject({ ok: true, cluster });
  }
}, 400_000);
