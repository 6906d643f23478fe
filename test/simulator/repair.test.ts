import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { isAlert } from "../../schemas/verdicts.ts";
import { ScenarioDocument } from "../../schemas/scenario.ts";
import { loadScenario, stage } from "../../simulator/simulate.ts";

const ZONES = ["us-east-1a", "us-east-1b", "us-east-1c"];
const GPU_FAULT = { type: "AcceleratedHardwareReady", status: "False", reason: "DCGMHealthCode4" };

/** That many nodes, spread over three zones, each filled by one pod of `web`. Kerf has run for a minute. */
async function fleet(size, capacityType = "on-demand") {
  const scenario = await loadScenario("dead-kubelet");
  const manifests = scenario.manifests.filter(({ manifest }) =>
    ["EC2NodeClass", "NodePool", "Deployment"].includes(manifest.kind),
  );
  const [, { manifest: pool }, { manifest: web }] = manifests;
  pool.spec.template.spec.requirements[1].values = [capacityType];
  web.spec.replicas = size;
  web.spec.template.spec.containers[0].resources.requests.cpu = "1500m";
  const nodes = Array.from({ length: size }, (_, index) => ({
    pool: "default",
    instanceType: "m6i.large",
    zone: ZONES[index % 3],
    capacityType,
  }));
  const { spec } = ScenarioDocument.parse({
    kind: "Scenario",
    spec: { nodes, kerfStartsAt: "20s", instanceFamilies: ["m6i"] },
  });
  const { world, checker, deployment, weather } = await stage({ scenario: { ...scenario, manifests, spec }, seed: 1 });
  const first = world.instances();
  async function run(forMs) {
    await world.time.run({ untilMs: world.time.nowMs + forMs });
    expect(checker.breach).toBeUndefined();
  }
  await run(MINUTE);
  return {
    world,
    weather,
    deployment,
    first,
    run,
    lost: () => first.filter(({ id }) => world.instance(id)?.state !== "running").length,
    serving: () =>
      world
        .instances()
        .filter(({ nodeName }) => world.isKubeletAlive(nodeName))
        .flatMap(({ nodeName }) => world.podsRunningOn(nodeName)).length,
    alerts: () =>
      deployment.state.verdicts
        .values()
        .filter(({ verdict }) => isAlert(verdict))
        .map(({ verdict: { reason } }) => `${reason.kind} ${reason.scope ?? reason.because}`),
  };
}

test("a zone partition stops at the breaker, though the pool as a whole is within its share", async () => {
  const { world, first, run, lost, alerts } = await fleet(9);
  world.patch(
    { kind: "NodePool", name: "default" },
    { metadata: { annotations: { "kerf.dev/repair-breaker": "40%" } } },
  );
  const cutOff = first.filter(({ zone }) => zone === ZONES[2]);
  for (const { id, nodeName } of cutOff) {
    world.killKubelet(nodeName);
    world.setImpaired(id, true);
  }
  await run(40 * MINUTE);
  expect([lost(), alerts()]).toEqual([0, cutOff.map(() => "RepairBreaker zone")]);
  for (const { id, nodeName } of cutOff) {
    world.reviveKubelet(nodeName);
    world.setImpaired(id, false);
  }
  await run(2 * MINUTE);
  expect(alerts()).toEqual([]);
});

test("an API server outage stops at the breaker, while the kubelets find their way back", async () => {
  const { world, weather, first, run, lost, alerts } = await fleet(6);
  weather.throttling = 1;
  weather.unwatchable = ["Node", "Pod"];
  world.dropWatches({ expire: true });
  for (const { nodeName } of first) world.killKubelet(nodeName);
  await run(15 * MINUTE);
  Object.assign(weather, { throttling: 0, unwatchable: [] });
  await run(5 * MINUTE);
  expect([lost(), alerts()]).toEqual([0, first.map(() => "RepairBreaker pool")]);
});

test("a health agent that condemns every node in turn stops at the breaker", async () => {
  const { world, first, run, lost, alerts, serving } = await fleet(8);
  const seen = new Set();
  for (const { nodeName } of first) {
    world.setCondition(nodeName, GPU_FAULT);
    await run(8 * MINUTE);
    for (const alert of alerts()) seen.add(alert);
  }
  expect([lost(), serving(), [...seen]]).toEqual([3, 8, ["RepairBreaker hour", "RepairBreaker pool"]]);
});

test.each([1, 2, 10])("a lone dead node in a pool of %i is replaced within 12 minutes", async (size) => {
  const { world, first, run, lost, serving } = await fleet(size);
  world.killKubelet(first[0].nodeName);
  await run(12 * MINUTE);
  expect([lost(), serving()]).toEqual([1, size]);
});

test("a pool of two, both dead, gets capacity first, alerts, and is repaired in turns", async () => {
  const { world, first, run, lost, serving, alerts } = await fleet(2);
  for (const { nodeName } of first) world.killKubelet(nodeName);
  await run(12 * MINUTE);
  expect([lost(), serving(), alerts()]).toEqual([0, 2, ["Outage unexplained", "Outage unexplained"]]);
  await run(20 * MINUTE);
  expect([lost(), alerts()]).toEqual([1, ["Outage turn"]]);
  await run(5 * MINUTE);
  expect([lost(), serving(), alerts()]).toEqual([2, 2, []]);
});

test("a Kerf that stands down beside Karpenter leaves the queue alone until it acts again", async () => {
  const { world, first, run, deployment } = await fleet(2, "spot");
  const metadata = { name: "karpenter", namespace: "default", labels: { "app.kubernetes.io/name": "karpenter" } };
  world.apply({
    apiVersion: "v1",
    kind: "Pod",
    metadata,
    spec: {
      nodeName: first[1].nodeName,
      containers: [{ name: "main", image: "public.ecr.aws/karpenter/controller:1.14.0" }],
    },
  });
  await run(5 * SECOND);
  world.reclaimSpot(first[0].id);
  await run(40 * SECOND);
  expect(deployment.state.interruptions.size).toBe(0);
  world.delete({ kind: "Pod", ...metadata });
  await run(MINUTE);
  expect(deployment.state.interruptions.get(first[0].id).offering).toMatchObject({ zone: first[0].zone });
});

test("a failed status check replaces the node", async () => {
  const { world, first, run, lost, serving } = await fleet(2);
  world.setImpaired(first[0].id, true);
  await run(5 * MINUTE);
  expect([lost(), serving()]).toEqual([1, 2]);
});

test("pods run on other offerings before their spot instances are reclaimed, whatever the breaker counts", async () => {
  const { world, first, run, lost, serving } = await fleet(6, "spot");
  for (const { id } of first) world.reclaimSpot(id);
  await run(115 * SECOND);
  expect([lost(), serving()]).toEqual([6, 6]);
  expect(
    world.instances().filter(({ state, instanceType }) => state === "running" && instanceType === "m6i.large"),
  ).toEqual([]);
});
