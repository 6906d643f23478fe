import { describe, expect, test } from "vitest";
import { checkInstances } from "../../analysis/doctor/aws.ts";
import { checkCrds, checkPlacement } from "../../analysis/doctor/cluster.ts";
import { checkSettings } from "../../analysis/doctor/karpenter.ts";
import { checkLog } from "../../analysis/doctor/log.ts";
import { previewCutover } from "../../analysis/doctor/preview.ts";
import { takeSnapshot } from "../../analysis/doctor/snapshot.ts";
import { findUnhonoured, findUnread } from "../../analysis/doctor/unhonoured.ts";
import { readRawDump } from "../../simulator/simulate.ts";
import { Config, settingsOf } from "../../schemas/config.ts";
import { CLASS, pool } from "../simulator/support.ts";
import { refusal } from "../support/clients.ts";

const kubeOf = (objects) => ({ list: async (kind) => ({ items: objects.filter((object) => object.kind === kind) }) });
const snapshotOf = (...objects) => takeSnapshot(kubeOf(objects));
const named = (name, object) => ({ ...object, metadata: { name } });
const podWith = (labels, env = []) => ({
  kind: "Pod",
  metadata: { name: "controller", namespace: "ops", labels },
  spec: { nodeName: "pooled", containers: [{ name: "main", env }] },
});

test("every pool and field that Kerf would not honour is named", async () => {
  const withTemplate = (spec) => pool({ template: { spec: { ...pool().spec.template.spec, ...spec } } });
  const classRef = (name, kind = "EC2NodeClass", group = "karpenter.k8s.aws") => ({
    nodeClassRef: { group, kind, name },
  });
  const capacity = (...values) => ({ requirements: [{ key: "karpenter.sh/capacity-type", operator: "In", values }] });
  const snapshot = await snapshotOf(
    CLASS,
    named("windows", { ...CLASS, spec: { ...CLASS.spec, cpuOptions: { nestedVirtualization: "enabled" } } }),
    named("fine", pool({ limits: { cpu: "10" }, disruption: { budgets: [{ nodes: "1", reasons: ["Empty"] }] } })),
    named("typo", pool({ disruption: { consolidateAfter: "1d" } })),
    named("static", pool({ replicas: 1 })),
    named("auto", withTemplate(classRef("default", "NodeClass", "eks.amazonaws.com"))),
    named("lost", withTemplate(classRef("missing"))),
    named("held", withTemplate(classRef("windows"))),
    named("reserved", withTemplate(capacity("reserved"))),
    named("mixed", withTemplate(capacity("reserved", "spot"))),
    named("newer", pool({ disruption: { budgets: [{ nodes: "1", topologyKey: "zone" }] } })),
  );
  const namesIn = async (path) => (path.endsWith("nodeoverlays") ? ["prices"] : Promise.reject(refusal("NotServed")));
  const { found, hidden } = await findUnread({ namesIn, mayI: async ({ group }) => group === "karpenter.sh" });
  expect(hidden).toEqual(["CapacityBuffer"]);
  expect([...findUnhonoured(snapshot), ...found].map(({ name, field, scope }) => `${name} ${field} ${scope}`)).toEqual([
    "typo spec.disruption.consolidateAfter object",
    "static spec.replicas object",
    "auto spec.template.spec.nodeClassRef object",
    "lost spec.template.spec.nodeClassRef object",
    "held spec.template.spec.nodeClassRef object",
    "reserved spec.template.spec.requirements[0] object",
    "mixed spec.template.spec.requirements[0] field",
    "newer spec.disruption.budgets[0].topologyKey field",
    "windows spec.cpuOptions object",
    "prices spec object",
  ]);
});

test("Karpenter's settings are compared with Kerf's", async () => {
  const env = Object.entries({
    CLUSTER_NAME: "prod",
    INTERRUPTION_QUEUE: "prod-queue",
    RESERVED_ENIS: "1",
    VM_MEMORY_OVERHEAD_PERCENT: "0.075",
    FEATURE_GATES: "NodeRepair=false,SpotToSpotConsolidation=true",
  }).map(([name, value]) => ({ name, value }));
  const snapshot = await snapshotOf(podWith({ "app.kubernetes.io/name": "karpenter" }, env));
  expect(checkSettings(snapshot, Config.parse({ clusterName: "prod" })).details).toEqual([
    "RESERVED_ENIS is 1 for Karpenter, and 0 for Kerf",
    "INTERRUPTION_QUEUE is prod-queue for Karpenter, and unset for Kerf",
    expect.stringContaining("Karpenter repairs no node"),
  ]);
});

test("a missing CRD, a Kerf on a pool's node and a log under a file are each found", async () => {
  const kube = { list: async (kind) => (kind === "NodeClaim" ? Promise.reject(refusal("NotServed")) : { items: [] }) };
  expect(await checkCrds(kube, await takeSnapshot(kube))).toMatchObject({
    status: "failed",
    details: ["NodeClaim (karpenter.sh/v1)"],
  });
  const node = { kind: "Node", metadata: { name: "pooled", labels: { "karpenter.sh/nodepool": "default" } } };
  expect(checkPlacement(await snapshotOf(node, podWith({ "kerf.dev/mode": "observe" })))).toMatchObject({
    status: "warning",
    details: ["ops/controller on pooled"],
  });
  expect(await checkLog(Config.parse({ log: "package.json/log" }))).toMatchObject({ status: "failed" });
});

describe("on the example cluster", async () => {
  const snapshot = await snapshotOf(CLASS, ...(await readRawDump(["examples/idle-cluster.yaml"])).objects);
  const preview = (config, isOutOfTime = () => false) =>
    previewCutover(snapshot, {
      nowMs: Date.UTC(2027, 0, 4, 9),
      settings: settingsOf(Config.parse(config)),
      isOutOfTime,
    });

  test("a wrong cluster name fails, since EC2 lists none of the claims' instances under it", async () => {
    const ec2 = { instancesTagged: async () => [] };
    expect(await checkInstances({ ec2 }, "prdo", snapshot)).toMatchObject({
      status: "failed",
      message: expect.stringContaining("eks:eks-cluster-name=prdo"),
    });
  });

  test("the preview follows the config: nodes go, unless every concern is paused", async () => {
    const { complete, disruptions, nodes, costPerHour } = await preview({});
    expect([complete, disruptions.length > 0, costPerHour.after < costPerHour.before]).toEqual([true, true, true]);
    expect(nodes.after).toBeLessThan(nodes.before);
    expect(await preview({ poolDefaults: { pause: "all" } })).toMatchObject({ complete: true, disruptions: [] });
  });

  test("a preview that runs out of time says so", async () => {
    expect(await preview({}, () => true)).toMatchObject({ complete: false });
  });
});
