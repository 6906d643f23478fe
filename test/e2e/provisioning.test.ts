import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { buffer, podTemplate, reasonsOf } from "../support/buffers.ts";
import { asking, claiming, claimTemplate, deviceClass, slice } from "../support/devices.ts";
import { CLUSTER, shapeOf } from "./support/catalog.ts";
import { startCluster } from "./support/cluster.ts";
import { deployment, nodePool, nodeRef, pod } from "./support/manifests.ts";
import { eventually } from "./support/processes.ts";
import { commandsIn, recordsOf, runKerf, taintsOf } from "./support/running.ts";

const POOL = "karpenter.sh/nodepool";
const CLAIM = "karpenter.sh/nodeclaim";

let cluster;
beforeAll(async () => void (cluster = await startCluster()));
afterAll(() => cluster?.stop());

/** Each test has a pool of its own, which gives up no node. */
const poolOf = (name, ...types) =>
  nodePool(name, {
    disruption: { consolidateAfter: "Never" },
    template: {
      requirements: [
        { key: "karpenter.sh/capacity-type", operator: "In", values: ["on-demand"] },
        { key: "node.kubernetes.io/instance-type", operator: "In", values: types },
      ],
    },
  });
const into = (pool, cpu) => ({ cpu, nodeSelector: { [POOL]: pool } });
const log = () => join(cluster.dir, "log");
const instancesOf = (pool) => [...cluster.cloud.instances.values()].filter(({ tags }) => tags[POOL] === pool);
const truths = ({ status }) =>
  (status?.conditions ?? []).flatMap(({ type, status }) => (status === "True" ? type : []));

async function claimsOf(pool) {
  const claims = await cluster.admin.list("karpenter.sh/v1", "NodeClaim");
  return claims.filter(({ metadata }) => metadata.labels[POOL] === pool);
}

async function untilRunning(app, count) {
  await eventually(`${count} pods of ${app} run`, async () => {
    const pods = (await cluster.admin.list("v1", "Pod")).filter(({ metadata }) => metadata.labels.app === app);
    return pods.filter(({ status }) => status.phase === "Running").length === count;
  });
  await eventually("Their claims are ready", async () =>
    (await claimsOf(app)).every((claim) => truths(claim).includes("Ready")),
  );
}

test("pending pods get nodes across the zones, and the claims and the pool say so", async () => {
  const { admin, cloud } = cluster;
  const pool = await admin.create(poolOf("web", "c6i.xlarge"));
  await admin.create(pod("giant", into("web", "100")));
  await admin.create(deployment("web", 6, into("web", "1500m")));
  await runKerf(cluster, "manage", log());
  await untilRunning("web", 6);

  const instances = instancesOf("web");
  expect(instances.map(({ subnet }) => subnet.zone).sort()).toEqual(["us-east-1a", "us-east-1b", "us-east-1c"]);
  const claims = await claimsOf("web");
  expect(claims).toHaveLength(3);
  for (const claim of claims) {
    const { type, subnet, providerID, nodeName, imageId, tags } = instances.find(
      ({ tags }) => tags[CLAIM] === claim.metadata.name,
    );
    const labels = {
      [POOL]: "web",
      "node.kubernetes.io/instance-type": type,
      "topology.kubernetes.io/zone": subnet.zone,
    };
    expect(tags).toMatchObject({ "eks:eks-cluster-name": CLUSTER, [`kubernetes.io/cluster/${CLUSTER}`]: "owned" });
    expect(truths(claim)).toEqual(expect.arrayContaining(["Launched", "Registered", "Initialized", "Ready"]));
    expect(claim).toMatchObject({
      metadata: { labels, ownerReferences: [{ uid: pool.metadata.uid }] },
      status: { providerID, nodeName, imageID: imageId, capacity: { cpu: `${shapeOf(type).cpus}` } },
    });
    expect((await admin.get(nodeRef(nodeName))).metadata).toMatchObject({
      labels: { ...labels, "karpenter.sh/registered": "true", "karpenter.sh/initialized": "true" },
      finalizers: ["karpenter.sh/termination"],
      ownerReferences: [{ uid: claim.metadata.uid }],
    });
    expect(await taintsOf(cluster, nodeName)).toEqual([]);
  }

  await eventually("The instances are named", () => cloud.callsTo("CreateTags").length >= 3);
  await eventually("The pool counts its nodes", async () => {
    const counted = await admin.get(pool);
    expect(counted.status).toMatchObject({ nodes: 3, resources: { cpu: "12", nodes: "3" } });
    expect(truths(counted)).toEqual(expect.arrayContaining(["Ready", "NodeClassReady", "NodeRegistrationHealthy"]));
  });
  await eventually("The pod that nothing holds is told why", async () =>
    (await admin.list("v1", "Event")).some(
      ({ involvedObject, source, message }) =>
        involvedObject.name === "giant" && source.component === "kerf" && message.includes("cpu"),
    ),
  );
});

test("a static pool follows its scale subresource, and a claim of no pool gets a node", async () => {
  const { admin } = cluster;
  const { spec, ...rest } = poolOf("fixed", "c6i.large");
  await admin.create({ ...rest, spec: { ...spec, replicas: 2 } });
  const alone = await admin.create({
    apiVersion: "karpenter.sh/v1",
    kind: "NodeClaim",
    metadata: { name: "alone" },
    spec: spec.template.spec,
  });
  await runKerf(cluster, "manage", log());
  const path = "/apis/karpenter.sh/v1/nodepools/fixed/scale";
  await eventually("The pool has its replicas", async () => (await admin.request("GET", path)).status.replicas === 2);
  await eventually("The claim is ready", async () => truths(await admin.get(alone)).includes("Ready"));
  expect(instancesOf("")).toMatchObject([{ tags: { [CLAIM]: "alone" } }]);

  await admin.request("PATCH", path, { spec: { replicas: 1 } }, "application/merge-patch+json");
  await admin.delete(alone);
  const stillRunning = () =>
    ["fixed", ""].map((pool) => instancesOf(pool).filter(({ state }) => state === "running").length);
  await eventually("One replica is left", () => stillRunning().join() === "1,0");
  await eventually("The claim is gone", async () =>
    (await admin.list("karpenter.sh/v1", "NodeClaim")).every(({ metadata }) => metadata.name !== "alone"),
  );
});

test("a NodeOverlay decides what EC2 launches, and its status shows a conflict", async () => {
  const { admin, cloud } = cluster;
  const requirements = [
    { key: POOL, operator: "In", values: ["overlaid"] },
    { key: "node.kubernetes.io/instance-type", operator: "In", values: ["m6i.large"] },
  ];
  const overlay = (name, priceAdjustment) => ({
    apiVersion: "karpenter.sh/v1alpha1",
    kind: "NodeOverlay",
    metadata: { name },
    spec: { requirements, priceAdjustment },
  });
  const pool = poolOf("overlaid", "c6i.large", "m6i.large");
  pool.spec.template.spec.requirements[0].values = ["spot"];
  await admin.create(pool);
  const [loser, winner] = [await admin.create(overlay("a", "+50%")), await admin.create(overlay("b", "-25%"))];
  await expect(admin.create(overlay("c", "25%"))).rejects.toThrow("priceAdjustment");
  await admin.create(deployment("overlaid", 1, into("overlaid", "1")));
  await runKerf(cluster, "manage", log());
  await untilRunning("overlaid", 1);

  expect(instancesOf("overlaid").map(({ type }) => type)).toEqual(["m6i.large"]);
  const request = JSON.stringify(cloud.callsTo("CreateFleet").at(-1).input);
  expect(request).toMatch(/capacity-optimized-prioritized/);
  expect(request).toContain("c6i.large");
  expect(truths(await admin.get(winner))).toEqual(["ValidationSucceeded", "Ready"]);
  expect((await admin.get(loser)).status.conditions[0]).toMatchObject({ status: "False", reason: "Conflict" });
});

test("killed while CreateFleet is under way, Kerf sends it again unchanged and the claim gets one instance", async () => {
  const { admin, cloud } = cluster;
  const held = [];
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  onTestFinished(release);
  cloud.beforeCall = async ({ action, input }) => {
    if (action !== "CreateFleet") return;
    held.push(input);
    await released;
  };
  await admin.create(poolOf("crash", "m6i.large"));
  await admin.create(deployment("crash", 1, into("crash", "1")));
  const first = await runKerf(cluster, "manage", log());
  await eventually("Kerf calls CreateFleet", () => held.length > 0);
  await first.stop("SIGKILL");

  const sent = held.length;
  await runKerf(cluster, "manage", log());
  await eventually("The next Kerf calls it too", () => held.length > sent);
  release();
  await untilRunning("crash", 1);

  expect(held.at(-1)).toEqual(held[0]);
  const claims = await claimsOf("crash");
  expect(claims).toHaveLength(1);
  expect(instancesOf("crash")).toMatchObject([
    { providerID: claims[0].status.providerID, state: "running", tags: { [CLAIM]: claims[0].metadata.name } },
  ]);
});

test("a small service that asks softly to be spread comes up in three zones", async () => {
  const { admin } = cluster;
  const topologySpreadConstraints = ["kubernetes.io/hostname", "topology.kubernetes.io/zone"].map((topologyKey) => ({
    topologyKey,
    maxSkew: 1,
    whenUnsatisfiable: "ScheduleAnyway",
    labelSelector: { matchLabels: { app: "spread" } },
  }));
  await admin.create(poolOf("spread", "c6i.large", "c6i.xlarge"));
  await admin.create(deployment("spread", 6, { ...into("spread", "100m"), topologySpreadConstraints }));
  await runKerf(cluster, "manage", log());
  await untilRunning("spread", 6);

  const pods = (await admin.list("v1", "Pod")).filter(({ metadata }) => metadata.labels.app === "spread");
  const used = instancesOf("spread").filter(({ nodeName }) => pods.some(({ spec }) => spec.nodeName === nodeName));
  expect(instancesOf("spread")).toHaveLength(3);
  expect(used.map(({ subnet }) => subnet.zone).sort()).toEqual(["us-east-1a", "us-east-1b", "us-east-1c"]);
});

test("a buffer's room is bought, taken by a real pod and bought again, and its status says so", async () => {
  const { admin } = cluster;
  const { cpu, ...spec } = into("spare", "1500m");
  await admin.create(poolOf("spare", "c6i.large"));
  const spare = await admin.create(buffer("spare", { replicas: 1 }));
  await runKerf(cluster, "manage", log());
  const says = async (reason) => (reasonsOf(await admin.get(spare)) ?? []).includes(reason);
  const isFull = () => says("FitsExistingCapacity");
  await eventually("It lacks its template", () => says("PodTemplateNotFound"));
  await admin.create(podTemplate("spare", cpu, spec));
  await eventually("It is full", isFull);
  expect((await admin.get(spare)).status).toMatchObject({ replicas: 1, podTemplateGeneration: 1 });

  await admin.create(pod("taker", into("spare", cpu)));
  await eventually("It is full again", async () => instancesOf("spare").length === 2 && (await isFull()));
  const planned = commandsIn(await recordsOf(log()), "Provision").flatMap(({ launch }) => launch);
  expect(planned.filter(({ pool }) => pool === "spare").map(({ pods }) => pods)).toEqual(
    Array(2).fill(["default/spare chunk 1"]),
  );
});

test("a pod that claims a device gets a node like one that has it, which is awaited until it has published", async () => {
  const { admin } = cluster;
  const driver = "fpga.example.com";
  await admin.create(deviceClass(driver));
  await admin.create(claimTemplate("fpga", asking({ deviceClassName: driver })));
  await cluster.addNode(await admin.create(poolOf("fpga", "c6i.large", "m6i.large")), "m6i.large");
  await admin.create(slice((await claimsOf("fpga"))[0].status.nodeName, [{}], driver));
  await admin.create(deployment("fpga", 2, { ...into("fpga", "100m"), ...claiming("fpga") }));
  await runKerf(cluster, "manage", log());

  const { status } = await eventually(
    "A node waits for its devices",
    async () =>
      (await claimsOf("fpga")).find(
        ({ status }) => status?.nodeName && status.conditions?.some(({ message }) => message?.includes(driver)),
      ) ?? false,
  );
  expect(truths({ status })).not.toContain("Initialized");
  await admin.create(slice(status.nodeName, [{}], driver));
  await untilRunning("fpga", 2);
  expect(instancesOf("fpga").map(({ type }) => type)).toEqual(["m6i.large", "m6i.large"]);
});

// Last, because the log remembers for minutes what was sold out.
test("a type that is sold out in every zone falls through to the next", async () => {
  const { admin, cloud } = cluster;
  cloud.hasCapacity = ({ type }) => type !== "c6i.large";
  await admin.create(poolOf("scarce", "c6i.large", "r6i.large"));
  await admin.create(deployment("scarce", 1, into("scarce", "1")));
  await runKerf(cluster, "manage", log());
  await untilRunning("scarce", 1);

  expect(instancesOf("scarce").map(({ type }) => type)).toEqual(["r6i.large"]);
  await eventually("The claim that got nothing is gone", async () => (await claimsOf("scarce")).length === 1);
  const planned = commandsIn(await recordsOf(log()), "Provision").flatMap(({ launch }) => launch);
  expect(planned.filter(({ pool }) => pool === "scarce").map(({ offer }) => offer.instanceType)).toEqual([
    "c6i.large",
    "r6i.large",
  ]);
});
