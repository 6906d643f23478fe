import * as ec2 from "@aws-sdk/client-ec2";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CLUSTER, IMAGES, SERVICE_CIDR, SHAPES, ZONES } from "./support/catalog.ts";
import { startCluster, type Cluster } from "./support/cluster.ts";
import { deployment, job, nodePool, nodeRef, volume } from "./support/manifests.ts";
import { eventually } from "./support/processes.ts";

let cluster: Cluster;
let sdk: ec2.EC2Client;
beforeAll(async () => {
  cluster = await startCluster();
  sdk = new ec2.EC2Client({ endpoint: cluster.cloud.url });
});
afterAll(() => cluster?.stop());

test("the stand-in kubelets run, finish and stop pods, and release their volumes", async () => {
  const { admin } = cluster;
  const { name, instance } = await cluster.addNode(await admin.create(nodePool()));
  const app = deployment("app", 1, { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] });
  for (const object of [...volume("data", instance.subnet.zone), app, job("report", 1)]) await admin.create(object);
  const phases = async () => (await admin.list("v1", "Pod")).map(({ spec, status }) => [spec.nodeName, status.phase]);
  const attachments = () => admin.list("storage.k8s.io/v1", "VolumeAttachment");

  await eventually("Both pods run", async () =>
    expect(await phases()).toEqual([
      [name, "Running"],
      [name, "Succeeded"],
    ]),
  );
  expect(await attachments()).toHaveLength(1);
  await admin.patch(app, { spec: { replicas: 0 } });
  await eventually("The volume detaches", async () => expect(await attachments()).toEqual([]));
});

test("the cloud offers what it has prices for", async () => {
  const { InstanceTypes = [] } = await sdk.send(new ec2.DescribeInstanceTypesCommand({}));
  const shapes = InstanceTypes.map((type) => [
    type.InstanceType,
    type.VCpuInfo?.DefaultVCpus,
    type.MemoryInfo?.SizeInMiB,
  ]);
  expect(shapes.sort()).toEqual(SHAPES.map(({ type, cpus, memoryMi }) => [type, cpus, memoryMi]).sort());
  const { InstanceTypeOfferings } = await sdk.send(
    new ec2.DescribeInstanceTypeOfferingsCommand({
      LocationType: "availability-zone",
      Filters: [{ Name: "location", Values: ZONES }],
    }),
  );
  expect(InstanceTypeOfferings).toHaveLength(SHAPES.length * ZONES.length);
});

test("a fleet takes the cheapest override with capacity, once, and its instance joins", async () => {
  const { admin, cloud } = cluster;
  const spec = {
    cluster: { name: CLUSTER, apiServerEndpoint: admin.server, certificateAuthority: "Y2E=", cidr: SERVICE_CIDR },
    kubelet: { flags: ['--node-labels="team=a"'] },
  };
  const userData = `--//\r\nContent-Type: application/node.eks.aws\r\n\r\n---\n${JSON.stringify({ spec })}\r\n--//--\r\n`;
  const LaunchTemplateData = { ImageId: IMAGES[0].id, UserData: btoa(userData) };
  await sdk.send(new ec2.CreateLaunchTemplateCommand({ LaunchTemplateName: "nodes", LaunchTemplateData }));
  cloud.hasCapacity = ({ type }) => type !== "c6i.large";
  const types = ["r6i.large", "c6i.large", "m6i.large"] as const;
  const Overrides = types.map((InstanceType) => ({ InstanceType, SubnetId: cloud.subnets[0]?.id }));
  const launch = async () => {
    const fleet = new ec2.CreateFleetCommand({
      Type: "instant",
      ClientToken: "once",
      TargetCapacitySpecification: { DefaultTargetCapacityType: "on-demand", TotalTargetCapacity: 1 },
      LaunchTemplateConfigs: [{ LaunchTemplateSpecification: { LaunchTemplateName: "nodes" }, Overrides }],
    });
    return (await sdk.send(fleet)).Instances?.[0]?.InstanceIds?.[0] ?? "";
  };

  const id = await launch();
  expect(await launch()).toBe(id);
  const node = await eventually("It joins", () => admin.get(nodeRef(cloud.instances.get(id)!.nodeName)));
  expect(node.metadata.labels).toMatchObject({ team: "a", "node.kubernetes.io/instance-type": "m6i.large" });
});
