import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { lintOf } from "../../analysis/lint/index.ts";
import { Lint, LINT_RULES } from "../../schemas/lint.ts";
import { EXAMPLE, importedHistory, json, kerf } from "../cli/support.ts";
import { rawClass } from "../producers/class-fixtures.ts";
import { manifest, merge, pdb, pod, pool } from "../support/manifests.ts";
import { askAfter, AT, dumpOf, host, hosting, rejected, repacking } from "./advice-support.ts";

const DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt";
const AUTOSCALER = "cluster-autoscaler.kubernetes.io";
const found = async (...objects) =>
  Lint.parse(await json("lint", dumpOf(objects), ...AT, "--fail-on", "never")).findings.map(
    ({ rule, object, field }) => `${rule} ${object} ${field}`,
  );

const template = (metadata = {}, spec = {}) => ({
  metadata: { labels: { app: "a" }, ...metadata },
  spec: { containers: [{ name: "main" }], ...spec },
});
const workload = (kind, spec, metadata = {}) => manifest("apps/v1", kind, "a", { metadata, spec });
const cronJob = (schedule, pods = template(), spec = {}) =>
  manifest("batch/v1", "CronJob", "a", { spec: { schedule, jobTemplate: { spec: { template: pods } }, ...spec } });
const bare = (spec, name = "a") =>
  pdb("a", 0, { metadata: { name }, spec: { minAvailable: null, ...spec }, status: null });
const budgeted = (...budgets) => repacking({ budgets });
const withSpec = (spec) => repacking({}, { spec });
const requiring = (key, ...values) =>
  withSpec({ template: { spec: { requirements: [{ key, operator: "In", values }] } } });
const NIGHTS = { schedule: "0 22 * * *", duration: "8h" };
const PDB = "PodDisruptionBudget default/a";
const POOL = "NodePool default";
const BUDGETS = `${POOL} spec.disruption.budgets`;
const protecting = (value) => ({ annotations: { [DO_NOT_DISRUPT]: value } });
const ON_PODS = `spec.template.metadata.annotations[${DO_NOT_DISRUPT}]`;

test.each([
  [`PdbNeverAllows ${PDB} spec.maxUnavailable`, [bare({ maxUnavailable: "0%" })]],
  [`PdbNeverAllows ${PDB} spec.minAvailable`, [bare({ minAvailable: 1 }), hosting("a")]],
  [
    `PdbNeverAllows ${PDB} spec.minAvailable`,
    [bare({ minAvailable: "70%" }), workload("Deployment", { replicas: 3, template: template() })],
  ],
  [`PdbOverlap ${PDB} spec.selector`, [bare({ maxUnavailable: 1 }), bare({ maxUnavailable: 1 }, "b"), hosting("a")]],
  [`PdbWithoutScale ${PDB} spec.maxUnavailable`, [bare({ maxUnavailable: 1 }), hosting("a", { owner: "Job" })]],
  [`PdbSelectsNothing ${PDB} spec.selector`, [bare({ maxUnavailable: 1 }), hosting("b")]],
  [`BudgetGap ${BUDGETS}`, [budgeted({ nodes: "0", ...NIGHTS })]],
  [`BudgetGap ${BUDGETS}`, [budgeted({ nodes: "1", reasons: ["Empty"] })]],
  [`BudgetAlwaysZero ${BUDGETS}[0].nodes`, [budgeted({ nodes: "0", schedule: "@daily", duration: "24h" })]],
  [`BudgetNeverBinds ${BUDGETS}[1].nodes`, [budgeted({ nodes: "1" }, { nodes: "5", ...NIGHTS })]],
  ["ClockResets CronJob default/a spec.schedule", [pool(), cronJob("*/5 * * * *")]],
  [`NeverConsolidates ${POOL} spec.disruption.consolidateAfter`, [repacking({ consolidateAfter: "Never" })]],
  [
    `NeverConsolidates ${POOL} spec.disruption.consolidateAfter`,
    [withSpec({ template: { spec: { expireAfter: "5m" } } })],
  ],
  [
    `NoInstanceType ${POOL} spec.template.spec.requirements`,
    [requiring("node.kubernetes.io/instance-type", "m6i.lrage")],
  ],
  [`LimitTooLow ${POOL} spec.limits.memory`, [withSpec({ limits: { memory: "1000" } })]],
  [
    `StaticLimit ${POOL} spec.limits.nodes`,
    [
      merge(requiring("node.kubernetes.io/instance-type", "m6i.large"), {
        spec: { replicas: 2, limits: { nodes: 2 } },
      }),
    ],
  ],
  [`StaticSize ${POOL} spec.template.spec.requirements`, [withSpec({ replicas: 2 })]],
  [`LimitOnNothing ${POOL} spec.limits.gpu`, [withSpec({ limits: { gpu: 4 } })]],
  [
    `ProtectedDaemonSet DaemonSet default/a ${ON_PODS}`,
    [workload("DaemonSet", { template: template(protecting("true")) })],
  ],
  [`ExpiryBlocked ReplicaSet default/a ${ON_PODS}`, [pool(), hosting("a", protecting("true"))]],
  [
    "GracePeriodCut ReplicaSet default/a spec.template.spec.terminationGracePeriodSeconds",
    [
      withSpec({ template: { spec: { terminationGracePeriod: "1m" } } }),
      hosting("a", { terminationGracePeriodSeconds: 600 }),
    ],
  ],
  [
    "ToleratesDisruption ReplicaSet default/a spec.template.spec.tolerations",
    [pool(), hosting("a", { tolerations: [{ operator: "Exists" }] })],
  ],
  [
    `IgnoredAnnotation ReplicaSet default/a ${ON_PODS}`,
    [pod("a-1", { app: "a", ...protecting("1d") }), pod("a-2", { app: "a", ...protecting("1d") })],
  ],
  [
    `IgnoredAnnotation Deployment default/a spec.template.metadata.annotations[${AUTOSCALER}/safe-to-evict]`,
    [workload("Deployment", { template: template({ annotations: { [`${AUTOSCALER}/safe-to-evict`]: "false" } }) })],
  ],
  [
    `IgnoredAnnotation Node a metadata.annotations[${AUTOSCALER}/scale-down-disabled]`,
    [host("a", {}, { metadata: { annotations: { [`${AUTOSCALER}/scale-down-disabled`]: "true" } } })],
  ],
  [`Unreadable ${BUDGETS}[0].schedule`, [budgeted({ nodes: "0", schedule: "0 0 * * sat-sun", duration: "24h" })]],
  [`IgnoredAnnotation Node a metadata.annotations[${DO_NOT_DISRUPT}]`, [host("a", {}, { metadata: protecting("4h") })]],
  [
    `IgnoredAnnotation Deployment default/a metadata.annotations[${DO_NOT_DISRUPT}]`,
    [workload("Deployment", { template: template() }, protecting("true"))],
  ],
  [
    `IgnoredAnnotation ${POOL} metadata.annotations[kerf.dev/emptyAfter]`,
    [pool({ annotations: { "kerf.dev/emptyAfter": "1m" } })],
  ],
  [`IgnoredField ${POOL} spec.disruption.expireAfter`, [pool({ expireAfter: "24h" })]],
])("finds %s", async (finding, objects) => {
  expect(await found(objects)).toEqual([finding]);
});

test("finds a pool with few spot types, and classes that cannot launch", async () => {
  const requirements = [
    { key: "karpenter.sh/capacity-type", operator: "In", values: ["spot"] },
    { key: "node.kubernetes.io/instance-type", operator: "In", values: ["m6i.large"] },
  ];
  expect(await found(withSpec({ template: { spec: { requirements } } }))).toEqual([
    `NarrowSpot ${POOL} spec.template.spec.requirements`,
  ]);
  const other = manifest("karpenter.k8s.aws/v1", "EC2NodeClass", "other", { spec: { amiFamily: "AL2" } });
  expect(await found(pool(), other)).toEqual(
    expect.arrayContaining([
      "ClassUnusable EC2NodeClass other spec.amiFamily",
      `ClassUnusable ${POOL} spec.template.spec.nodeClassRef.name`,
    ]),
  );
});

test("a family that Kerf lacks is named in a whole sentence", async () => {
  const dump = dumpOf([manifest("karpenter.k8s.aws/v1", "EC2NodeClass", "a", { spec: { amiFamily: "AL2" } })]);
  expect((await kerf(["lint", dump])).stdout).toMatch(/\n +"AL2" is not supported by Kerf, so/);
});

test("a Bottlerocket key that Karpenter drops is named", async () => {
  const userData = "settings.kubernetes.max-pod = 5";
  const { spec } = rawClass({ amiSelectorTerms: [{ alias: "bottlerocket@latest" }], userData });
  expect(await found(manifest("karpenter.k8s.aws/v1", "EC2NodeClass", "default", { spec }))).toEqual([
    "DroppedSetting EC2NodeClass default spec.userData",
  ]);
});

test.each([
  [
    "a PDB with a pod to spare",
    [bare({ minAvailable: "60%" }), workload("Deployment", { replicas: 3, template: template() })],
  ],
  ["a PDB alone in its file", [bare({ minAvailable: 1 })]],
  ["a freeze beside a budget for all hours", [budgeted({ nodes: "10%" }, { nodes: "0", ...NIGHTS })]],
  [
    "schedules that cover the day between them",
    [budgeted({ nodes: "0", ...NIGHTS }, { nodes: "2", schedule: "0 6 * * *", duration: "16h" })],
  ],
  ["a CronJob that is rarer than the clock", [pool(), cronJob("@hourly")]],
  ["a suspended CronJob", [pool(), cronJob("* * * * *", template(), { suspend: true })]],
  [
    "a CronJob that moves no clock",
    [pool(), cronJob("* * * * *", template({ annotations: { "kerf.dev/resets-clock": "false" } }))],
  ],
  [
    "a CronJob that runs elsewhere",
    [pool(), cronJob("* * * * *", template({}, { nodeSelector: { "karpenter.sh/nodepool": "other" } }))],
  ],
  ["a protected Job", [pool(), hosting("a", { owner: "Job", ...protecting("true") })]],
  ["a pool that is switched off", [withSpec({ limits: { cpu: 0 } })]],
])("finds nothing in %s", async (_name, objects) => {
  expect(await found(objects)).toEqual([]);
});

test("finds a frequent Job in a log, which has only its pods", async () => {
  expect((await json("lint", await importedHistory(), "--at", "2027-01-04T09:00:00Z")).findings).toMatchObject([
    { rule: "ClockResets", object: "CronJob shop/report", message: expect.stringContaining("every 5m") },
  ]);
});

test("finds an object that a controller could not read", async () => {
  const field = "spec.disruption.consolidateAfter";
  const lint = await askAfter([pool()], [rejected("NodePool", "default", field)], ({ state }) => lintOf(state));
  expect(lint).toMatchObject({
    errors: 1,
    findings: [{ rule: "Unreadable", object: POOL, field, message: expect.stringContaining("must be a duration") }],
  });
});

test("fails on an error, and on a warning only when asked", async () => {
  const broken = dumpOf(pool(), bare({ maxUnavailable: 0 }));
  expect(await kerf(["lint", broken])).toMatchObject({
    status: 1,
    stderr: "",
    stdout: expect.stringContaining("Fix: Use"),
  });
  expect((await kerf(["lint", EXAMPLE])).status).toBe(0);
  expect((await kerf(["lint", EXAMPLE, "--fail-on", "warning"])).status).toBe(1);
});

test("the docs name every rule", () => {
  const page = readFileSync("docs/reference/reports.md", "utf8");
  expect(Object.keys(LINT_RULES).filter((rule) => !page.includes(`\`${rule}\``))).toEqual([]);
});
