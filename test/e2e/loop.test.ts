import { afterAll, beforeAll, expect, test } from "vitest";
import { dollars } from "../../web/format.ts";
import { isWrite, requestsBy } from "./support/audit.ts";
import { browse, card, figure, shows } from "./support/browser.ts";
import { startCluster } from "./support/cluster.ts";
import { startKafka } from "./support/kafka.ts";
import { kerf, kerfJson } from "./support/kerf.ts";
import { daemonSet, deployment, nodeClass } from "./support/manifests.ts";
import { eventually } from "./support/processes.ts";
import { commandsIn, KERF_LEASE, recordsOf, runKerf, shrinkingPool, taintsOf } from "./support/running.ts";

let cluster, broker;
beforeAll(async () => {
  cluster = await startCluster();
  broker = await startKafka(cluster.dir);
});
afterAll(async () => {
  await broker?.stop();
  await cluster?.stop();
});

test("a pod leaves, its node goes on time, and the log shows, explains and replays it", async () => {
  const { admin } = cluster;
  const { name, node, claim, instance } = await cluster.addNode(await admin.create(shrinkingPool("default", "8s")));
  const web = await admin.create(deployment("web", 1));
  await admin.create(daemonSet("agent"));
  const pods = await eventually("Both pods run", async () => {
    const running = (await admin.list("v1", "Pod")).filter(({ status }) => status.phase === "Running");
    return running.length === 2 && running;
  });
  const pod = `default/${pods.find(({ metadata }) => metadata.labels.app === "web").metadata.name}`;
  const manager = await runKerf(cluster, "manage", broker.url);
  await manager.readyAs("writer");
  expect(await taintsOf(cluster, name)).toEqual([]);
  const page = await browse(manager.url);
  await page.locator(".cluster-name").click();
  const tile = page.locator(`[data-node="${name}"]`);
  await tile.waitFor();
  // Prices come a while after Kerf is ready, and the rewind below needs a moment that has them.
  await shows(figure(page, /^Cost/), /\$[0.]*[1-9]/);

  await admin.patch(web, { spec: { replicas: 0 } });
  await eventually(
    "The Node and its claim are gone",
    async () => !(await admin.find(node)) && !(await admin.find(claim)),
  );
  expect(instance.state).toBe("terminated");

  const metrics = await eventually("The removal is complete", async () => {
    const text = await (await fetch(`${manager.url}/metrics`)).text();
    return text.includes('kerf_commands_total{type="CompleteRemoval"} 1') && text;
  });
  expect(metrics).toContain('kerf_outcomes_total{type="TerminateInstance",result="done"} 1');
  expect(metrics).toMatch(/^kerf_writer 1$/m);

  await tile.waitFor({ state: "detached" });
  await shows(figure(page, /^Cost/), dollars(0));
  const [{ atMs, seq }] = commandsIn(await recordsOf(broker.url), "Disrupt");
  const at = new Date(atMs - 1000).toISOString();
  const [{ costPerHour }] = await Promise.all([
    kerfJson(["plan", broker.url, "--at", at]),
    page.goto(`${page.url()}?at=${at}`),
  ]);
  expect(costPerHour.before).toBeGreaterThan(0);
  await shows(figure(page, /^Cost/), dollars(costPerHour.before));
  await tile.click();
  await shows(card(page, "Verdict"), pod);
  await page.goto(`${page.url().replace(/\/nodes\/.*/, "")}/audit?record=${seq}`);
  await page.getByText("The chain verifies.").waitFor();
  await shows(card(page, `Record #${seq}`), '"type": "Disrupt"');
  await page.close();

  expect(await manager.stop("SIGTERM")).toBe(0);
  expect((await admin.get(KERF_LEASE)).spec.holderIdentity).toBeUndefined();

  const records = await recordsOf(broker.url);
  const left = records.find(({ type, data }) => type === "PodRemoved" && data.key === pod);
  const [disrupt, ...others] = commandsIn(records, "Disrupt");
  expect(others).toEqual([]);
  expect(disrupt.remove).toMatchObject([
    { node: name, reason: { kind: "Empty", sinceMs: left.atMs, afterMs: 8000, move: { pod, change: "left" } } },
  ]);
  expect(disrupt.atMs).toBeGreaterThanOrEqual(left.atMs + 8000);
  expect(commandsIn(records, "MarkNode").map(({ mark }) => mark)).toEqual(["idle", "disrupted"]);
  const outcome = records.find(
    ({ type, data }) => type === "Outcome" && data.action === `TerminateInstance ${instance.id}`,
  );
  expect(outcome.data).toMatchObject({ result: "done", requestId: expect.any(String) });
  const off = records.find(({ type, data }) => type === "InstanceObserved" && data.state === "terminated");
  const releases = commandsIn(records, "SetFinalizer").filter(({ present }) => !present);
  expect(releases.map(({ kind, seq }) => [kind, seq > off.seq])).toEqual([
    ["Node", true],
    ["NodeClaim", true],
  ]);
  const events = (await admin.list("v1", "Event")).filter(({ source }) => source.component === "kerf");
  expect(events.map(({ message }) => message).join()).toContain(pod);

  expect(await kerf(["replay", broker.url])).toMatchObject({ status: 0 });
  expect(await kerf(["explain", name, broker.url])).toMatchObject({ status: 0, stdout: expect.stringContaining(pod) });
});

test("an observer advises, and writes nothing to the cluster or to AWS", async () => {
  const { admin, cloud } = cluster;
  const pool = await admin.create(shrinkingPool("watched", "0s"));
  const { name, claim } = await cluster.addNode(pool);
  const snapshot = async () => ({
    objects: await Promise.all([pool, claim, nodeClass(), KERF_LEASE].map((object) => admin.find(object))),
    events: (await admin.list("v1", "Event")).filter(({ source }) => source.component === "kerf"),
  });
  const [before, earlierCalls] = [await snapshot(), cloud.calls.length];

  const observer = await runKerf(cluster, "observe", broker.url);
  await observer.readyAs("writer");
  const records = await eventually("It advises the removal", async () => {
    const records = await recordsOf(broker.url, true);
    return commandsIn(records, "Disrupt").length > 0 && records;
  });
  expect(await observer.stop()).toBe(0);

  // All advice is logged again when any of it changes.
  for (const advice of commandsIn(records, "Disrupt")) expect(advice).toMatchObject({ remove: [{ node: name }] });
  expect(await snapshot()).toEqual(before);
  const requests = requestsBy(cluster.dir, "observe");
  expect(requests).toContainEqual(expect.objectContaining({ verb: "list", resource: "pods", status: 200 }));
  expect(requests.filter(isWrite)).toEqual([]);
  expect(requestsBy(cluster.dir, "manage").filter(isWrite)).not.toEqual([]);
  expect(await taintsOf(cluster, name)).not.toContain("karpenter.sh/disrupted");
  const actions = cloud.calls.slice(earlierCalls).map(({ action }) => action);
  expect(actions).toContain("DescribeInstances");
  expect(actions.filter((action) => !/^(Describe|Get|List)/.test(action))).toEqual([]);
});
