import { expect, test } from "vitest";
import { HOUR, SECOND } from "../../schemas/values/time.ts";
import { nodes, pool, web } from "../simulator/support.ts";
import { harbour } from "./lifeboat/support.ts";

const [PODS, IN_FLIGHT] = [20, 8];

/** A manager that has evicted every pod of a node. No pod's Event has been answered, and from now each takes `eventMs`. */
async function draining(eventMs) {
  const port = await harbour(
    { nodes: nodes(1) },
    pool({ disruption: { consolidateAfter: "Never" } }),
    web(PODS, { cpu: "10m" }),
  );
  const { world } = port;
  const [sent, evicted] = [[], new AbortController()];
  const clientsFor = world.clientsFor.bind(world);
  world.clientsFor = (...args) => {
    const { kube, ...others } = clientsFor(...args);
    async function create(ref, body) {
      if (body.involvedObject?.kind !== "Pod") return kube.create(ref, body);
      sent.push(ref.name);
      await others.clock.sleep(HOUR, evicted.signal);
      await others.clock.sleep(eventMs);
      return kube.create(ref, body);
    }
    return { ...others, kube: { ...kube, create } };
  };
  const kerf = port.start();
  await port.until(() => kerf.controller.role === "writer" && port.serving() === PODS);
  const pods = world.cluster.pods.all().map(({ metadata }) => metadata.uid);
  world.delete({ kind: "Node", name: world.cluster.nodes.all()[0].metadata.name });
  await port.until(() =>
    pods.every(
      (uid) => world.cluster.pods.withUid(uid)?.metadata.deletionTimestamp ?? !world.cluster.pods.withUid(uid),
    ),
  );
  const told = () =>
    world.cluster
      .table("Event")
      .all()
      .filter(({ reason }) => reason === "Evicted").length;
  expect(sent).toHaveLength(IN_FLIGHT);
  evicted.abort();
  return { ...port, kerf, told, sent };
}

/** Stops it, and gives how long it took until the Lease was free, and from then until it could exit. */
async function stop({ kerf, world, until }) {
  let mayExit = false;
  void kerf
    .stop()
    .then(() => kerf.controller.lastEvents)
    .then(() => (mayExit = true));
  const freeMs = await until(() => !world.cluster.table("Lease").get("kerf", "kube-system").spec.holderIdentity);
  return { freeMs, exitMs: await until(() => mayExit) };
}

test("a clean shutdown sends the queued Events of evicted pods, after it has given up the Lease", async () => {
  const port = await draining(400);
  const { freeMs } = await stop(port);
  expect(freeMs).toBeLessThan(400);
  expect(port.told()).toBe(PODS);
});

test("Events that take longer hold up neither the Lease nor the exit, and no more are sent", async () => {
  const port = await draining(3 * SECOND);
  const { freeMs, exitMs } = await stop(port);
  expect(freeMs).toBeLessThan(400);
  expect(exitMs).toBeLessThan(2.1 * SECOND);
  await port.run(10 * SECOND);
  expect(port.sent).toHaveLength(IN_FLIGHT);
});

test("a manager that has lost the Lease sends no more of them", async () => {
  const port = await draining(3 * SECOND);
  port.world.patch({ kind: "Lease", namespace: "kube-system", name: "kerf" }, { spec: { holderIdentity: "other" } });
  await port.until(() => port.kerf.controller.role === "standby");
  await port.run(10 * SECOND);
  expect(port.sent).toHaveLength(IN_FLIGHT);
});
