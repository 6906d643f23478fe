import { expect, test } from "vitest";
import { isReady } from "../../../simulator/world/api/facts.ts";
import { pool, stage } from "./support.ts";

const al2023 = (cluster = "simulated") => `MIME-Version: 1.0
Content-Type: multipart/mixed; boundary="//"

--//
Content-Type: text/x-shellscript

echo hello
--//
Content-Type: application/node.eks.aws

kind: NodeConfig
spec:
  cluster: { name: ${cluster}, apiServerEndpoint: "https://simulated.invalid", certificateAuthority: Y2E=, cidr: 172.20.0.0/16 }
  kubelet:
    flags: ['--node-labels="karpenter.sh/nodepool=default,team=red"']
    config:
      maxPods: 20
      registerWithTaints: [{ key: agent, effect: NoExecute }, { key: team, value: red, effect: NoSchedule }]
--//--
`;
const bottlerocket = `[settings.kubernetes]
cluster-name = "simulated"
api-server = "https://simulated.invalid"
cluster-certificate = "Y2E="
max-pods = 20
node-labels = { "karpenter.sh/nodepool" = "default", team = "red" }
node-taints = { agent = [":NoExecute"], team = ["red:NoSchedule"] }
`;

async function withTemplate(userData = al2023(), settings = {}) {
  const staged = stage({ settings });
  const { launch, discovery } = staged.aws;
  await staged.done(
    launch.createLaunchTemplate({ name: "nodes", userData, securityGroupIds: [], blockDevices: [], tags: {} }),
  );
  const subnets = await staged.done(discovery.subnets({ tags: { any: "thing" } }));
  const choices = ["m6i.xlarge", "m6a.xlarge"].map((instanceType) => ({
    instanceType,
    zones: subnets.map(({ zone }) => zone),
  }));
  const fleet = (clientToken, more = {}) =>
    launch.createFleet({
      ...{ clientToken, subnets, capacityType: "on-demand", tags: { owner: "me" }, instanceTags: {} },
      templates: [{ name: "nodes", imageId: "ami-1", choices }],
      ...more,
    });
  return { ...staged, fleet };
}

test.each([
  ["AL2023", al2023()],
  ["Bottlerocket", bottlerocket],
])("an instance with %s user data registers, becomes Ready and loses its startup taints", async (_, userData) => {
  const { world, fleet, done, wait } = await withTemplate(userData);
  const node = () => world.cluster.nodes.all()[0];
  world.apply(pool({ startupTaints: [{ key: "agent", effect: "NoExecute" }] }));
  await done(fleet("a"));
  await wait(19.9);
  expect(node()).toBeUndefined();
  expect(await world.time.run({ untilMs: world.time.nowMs + 15_100, stopWhen: node })).toBe(true);
  await wait(4.9);
  expect([isReady(node()), node().spec.taints.length]).toEqual([false, 3]);
  await wait(1);
  expect([isReady(node()), node().spec.taints]).toEqual([true, [{ key: "team", value: "red", effect: "NoSchedule" }]]);
  expect(node().metadata.labels).toMatchObject({ team: "red", "node.kubernetes.io/instance-type": "m6a.xlarge" });
  expect(node().status).toMatchObject({
    capacity: { cpu: "4", memory: "15564Mi" },
    allocatable: { cpu: "3920m", memory: "14571Mi", pods: "20", "ephemeral-storage": "17Gi" },
  });
});

test.each(["", "#!/bin/sh\ntrue", "[settings.kubernetes", al2023("another")])(
  "with user data %# it runs but never joins",
  async (userData) => {
    const { world, fleet, done, wait } = await withTemplate(userData);
    await done(fleet("a"));
    await wait(600);
    expect([world.instances()[0].state, world.cluster.nodes.size]).toEqual(["running", 0]);
  },
);

test("a client token launches once, and only with the same parameters", async () => {
  const { fleet, done, codeOf, heard } = await withTemplate();
  const launches = heard("launch");
  expect((await done(fleet("a"))).instance).toEqual((await done(fleet("a"))).instance);
  expect(await codeOf(fleet("a", { capacityType: "spot" }))).toBe("IdempotentParameterMismatch");
  expect(await codeOf(fleet("b", { templates: [{ name: "none", choices: [] }] }))).toBe(
    "InvalidLaunchTemplateName.NotFoundException",
  );
  expect(launches).toMatchObject([{ by: "tester", instance: { clientToken: "a", priceMicros: 172_800 } }]);
});

test("a fleet takes the cheapest offering in stock, and reports those that are not", async () => {
  const { world, fleet, done } = await withTemplate();
  world.sellOut({ instanceType: "m6a.xlarge" });
  const second = await done(fleet("a"));
  expect(second.instance.instanceType).toBe("m6i.xlarge");
  expect(second.errors.map(({ code }) => code)).toEqual(Array(3).fill("InsufficientInstanceCapacity"));
  world.sellOut({});
  expect((await done(fleet("b"))).instance).toBeUndefined();
  world.restock({ zone: "us-east-1c" });
  expect(world.instance((await done(fleet("c"))).instance.id)).toMatchObject({
    instanceType: "m6a.xlarge",
    zone: "us-east-1c",
  });
});

test("reads lag behind writes, and a terminated instance vanishes after an hour", async () => {
  const { aws, fleet, done, wait, codeOf } = await withTemplate(al2023(), { readLagMs: 5000 });
  const states = async () => (await done(aws.ec2.instancesTagged("owner", "me"))).map(({ state }) => state);
  const { id } = (await done(fleet("a"))).instance;
  expect(await states()).toEqual([]);
  await wait(10);
  expect(await states()).toEqual(["running"]);
  await done(aws.ec2.terminate(id));
  await wait(14);
  expect(await states()).toEqual(["shutting-down"]);
  await wait(3500);
  expect(await states()).toEqual(["terminated"]);
  await wait(110);
  expect(await done(aws.ec2.instancesById([id]))).toEqual([]);
  expect(await codeOf(aws.ec2.terminate(id))).toBe("InvalidInstanceID.NotFound");
});

test("a spot instance costs what the catalogue client says, and goes two minutes after its warning", async () => {
  const { world, aws, done, wait, addNode, heard } = stage();
  const [warnings, terminations] = [heard("spotWarning"), heard("termination")];
  const node = addNode({ capacityType: "spot", zone: "us-east-1b" });
  world.reclaimSpot(node);
  expect(await done(aws.catalog.spotPrices())).toContainEqual({
    instanceType: "m6i.xlarge",
    zone: "us-east-1b",
    priceMicros: 71_040,
  });
  await wait(200);
  expect(warnings).toMatchObject([{ atSeconds: 0, instance: { priceMicros: 71_040 } }]);
  expect(terminations).toMatchObject([{ atSeconds: 120, by: "ec2" }]);
  expect(() => world.reclaimSpot(addNode())).toThrow("not a spot instance");
});

test.each([
  ["al2023@latest", "/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/standard/recommended/image_id", true],
  [
    "al2023@v20270101",
    "/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/standard/amazon-eks-node-al2023-x86_64-standard-1.34-v20270101/image_id",
    false,
  ],
  ["bottlerocket@v1.50.0", "/aws/service/bottlerocket/aws-k8s-1.34/x86_64/1.50.0/image_id", false],
])("a running node has the image that %s resolves to", async (alias, parameter, moves) => {
  const { world, aws, done, addNode } = stage();
  world.apply({ kind: "EC2NodeClass", metadata: { name: "default" }, spec: { amiSelectorTerms: [{ alias }] } });
  const { imageId } = world.instance(addNode());
  expect(await done(aws.discovery.parameter(parameter))).toBe(imageId);
  world.releaseImages();
  expect((await done(aws.discovery.parameter(parameter))) !== imageId).toBe(moves);
});
