import { join } from "node:path";
import { CreateQueueCommand, GetQueueAttributesCommand, SendMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster } from "./support/cluster.ts";
import { kerf } from "./support/kerf.ts";
import { deployment, nodePool } from "./support/manifests.ts";
import { eventually } from "./support/processes.ts";
import { recordsOf, runKerf } from "./support/running.ts";

let cluster;
beforeAll(async () => void (cluster = await startCluster()));
afterAll(() => cluster?.stop());

test("after a spot warning through SQS, the pods run on another offering within the two minutes", async () => {
  const { admin, cloud } = cluster;
  const log = join(cluster.dir, "log");
  const sqs = new SQSClient({ endpoint: cloud.moto.url, useQueueUrlAsEndpoint: false });
  const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: "interruptions" }));
  const requirements = [{ key: "karpenter.sh/capacity-type", operator: "In", values: ["spot"] }];
  await admin.create(
    nodePool("spot", { template: { requirements }, disruption: { consolidateAfter: "1h", budgets: [{ nodes: "0" }] } }),
  );
  await admin.create(deployment("web", 3));
  await runKerf(cluster, "manage", log, { INTERRUPTION_QUEUE: "interruptions" });
  const hosts = async () =>
    (await admin.list("v1", "Pod")).filter(({ status }) => status.phase === "Running").map(({ spec }) => spec.nodeName);
  await eventually("The pods run", async () => (await hosts()).length === 3, 120);
  const [doomed] = cloud.instances.values();

  const warnedAtMs = Date.now();
  const warning = JSON.stringify({
    source: "aws.ec2",
    "detail-type": "EC2 Spot Instance Interruption Warning",
    time: new Date(warnedAtMs).toISOString(),
    detail: { "instance-id": doomed.id, "instance-action": "terminate" },
  });
  for (const MessageBody of ["not JSON", warning, warning])
    await sqs.send(new SendMessageCommand({ QueueUrl, MessageBody }));
  await eventually(
    "The pods run elsewhere",
    async () => (await hosts()).filter((name) => name !== doomed.nodeName).length === 3,
    120,
  );
  expect(Date.now() - warnedAtMs).toBeLessThan(120_000);
  await eventually("The instance is terminated", () => doomed.state === "terminated");

  const offerings = [...cloud.instances.values()].map(({ type, subnet }) => `${type} ${subnet.zone}`);
  expect([offerings.length, new Set(offerings).size]).toEqual([2, 2]);
  const records = await recordsOf(log);
  const messages = records
    .filter(({ type }) => type === "QueueMessageReceived")
    .map(({ data }) => data.cause ?? data.unusable.because);
  expect(messages.sort()).toEqual(["SpotWarning", "SpotWarning", "malformed"]);
  expect(records).toContainEqual(expect.objectContaining({ type: "WatchSynced", data: { source: "InstanceStatus" } }));
  const { Attributes } = await sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ["All"] }));
  expect(Attributes).toMatchObject({ ApproximateNumberOfMessages: "0", ApproximateNumberOfMessagesNotVisible: "0" });
  expect((await kerf(["explain", doomed.id, log])).stdout).toContain("EC2 reclaims its spot instance");
});
