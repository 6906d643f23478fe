import { load } from "js-yaml";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { knownFieldsOf } from "../../analysis/lint/known-fields.ts";
import { poolYaml } from "../../analysis/pool-yaml.ts";
import { withMoment } from "../../analysis/source.ts";
import { Changes } from "../../analysis/what-if/changes.ts";
import { problemsIn } from "../../analysis/what-if/given.ts";
import { Recording } from "../../analysis/what-if/recording.ts";
import { EXAMPLE, exampleWith, json, kerf, saved } from "../cli/support.ts";
import { merge } from "../support/manifests.ts";

const [POOL, CLASS, PDB] = load(readFileSync(EXAMPLE, "utf8")).items;
const OVERLAY = {
  apiVersion: "karpenter.sh/v1alpha1",
  kind: "NodeOverlay",
  metadata: { name: "cheap" },
  spec: { requirements: [], priceAdjustment: "-10%" },
};
const stateOf = (source) => withMoment([source], { warn() {} }, ({ state }) => state);
const example = await stateOf(EXAMPLE);

/** The notes on what is accepted. */
async function check(objects, { set = [], state = example } = {}) {
  const files = [objects].flat().map((object) => ({ name: "try.yaml", text: JSON.stringify(object) }));
  const changes = await Changes.of(files, set);
  await changes.check(new Recording(state, state.nowMs), problemsIn(state), state.facts.catalog);
  return [...changes.notes];
}
const spec = (object, spec) => merge(object, { spec });
const template = (patch) => spec(POOL, { template: patch });
const annotated = (object, annotations) => merge(object, { metadata: { annotations } });
const rule = (key, values, operator = "In") => ({ key, operator, values });
const requiring = (...rest) => template({ spec: { requirements: [rule(...rest)] } });
const AWS = "karpenter.k8s.aws/instance";
const ZONE = "topology.kubernetes.io/zone";

test.each([
  ["spec.disruption.consolidateAftr", "mean consolidateAfter?", spec(POOL, { disruption: { consolidateAftr: "1m" } })],
  ["spec.consolidateAfter", "Move it to spec.disruption.consolidateAfter", spec(POOL, { consolidateAfter: "1m" })],
  ["spec.emptyAfter", "Move it to metadata.annotations[kerf.dev/empty-after]", spec(POOL, { emptyAfter: "1m" })],
  ["disruption", "Move it to spec.disruption", { ...POOL, disruption: {} }],
  ["metadata.anotations", "mean annotations?", merge(POOL, { metadata: { anotations: {} } })],
  ["spec.disruption.budgets[0].node", "mean nodes?", spec(POOL, { disruption: { budgets: [{ node: "1" }] } })],
  ["spec.template.spec.requirement", "mean requirements?", template({ spec: { requirements: null, requirement: [] } })],
  ["annotations[kerf.dev/empty-aftr]", "mean kerf.dev/empty-after?", annotated(POOL, { "kerf.dev/empty-aftr": "1m" })],
  ["annotations[kref.dev/surge]", "mean kerf.dev/surge?", annotated(POOL, { "kref.dev/surge": "never" })],
  ["annotations[kerf.io/surge]", "mean kerf.dev/surge?", annotated(POOL, { "kerf.io/surge": "never" })],
  ["labels[kerf.dev/surge]", "Move it", merge(POOL, { metadata: { labels: { "kerf.dev/surge": "never" } } })],
  ['annotations["kerf.dev/surge"]', 'auto or never, not "nver"', annotated(POOL, { "kerf.dev/surge": "nver" })],
  [
    'do-not-disrupt"]',
    "mean true?",
    template({ metadata: { annotations: { "karpenter.sh/do-not-disrupt": "ture" } } }),
  ],
  ["budgets[0].schedule", "cron", spec(POOL, { disruption: { budgets: [{ schedule: "daily", duration: "1h" }] } })],
  ["[0].values", 'capacity-type "spto". Did you mean spot?', requiring("karpenter.sh/capacity-type", ["spot", "spto"])],
  ["[0].values", "mean spot?", requiring("karpenter.sh/capacity-type", ["Spot"], "NotIn")],
  ["[0].values", 'arch "x86_64". Known are amd64 and arm64.', requiring("kubernetes.io/arch", ["x86_64"])],
  ["[0].values", 'zone "us-east-1z". Did you mean us-east-1a?', requiring(ZONE, ["us-east-1z"])],
  ["[0].values", 'zone "eu-west-1a"', requiring(ZONE, ["eu-west-1a"])],
  ["[0].values", "mean m6i.large?", requiring("node.kubernetes.io/instance-type", ["m6i.lrage"])],
  ["[0].values", 'instance-family "m66i"', requiring(`${AWS}-family`, ["m66i"])],
  ["[0].values", 'instance-cpu "4Gi"', requiring(`${AWS}-cpu`, ["4Gi"])],
  ["[0].key", "mean kubernetes.io/arch?", requiring("kubernetes.io/arc", ["arm64"])],
  ["[0].key", "mean kubernetes.io/arch?", requiring("kubernets.io/arch", ["arm64"])],
  ["[0].key", "mean node.kubernetes.io/instance-type?", requiring("kubernetes.io/instance-type", ["m6i.large"])],
  ["[0].key", "mean karpenter.sh/capacity-type?", requiring("karpenter.sh/capacity-typ", ["spot"])],
  ["[0].key", `mean ${AWS}-family?`, requiring("karpenter.sh/instance-family", ["m6i"])],
  ["spec.limits.cpus", "mean cpu?", spec(POOL, { limits: { cpus: 10 } })],
  ['["nvidia.com/gpus"]', "mean nvidia.com/gpu?", spec(POOL, { limits: { "nvidia.com/gpus": 1 } })],
  [
    "nodeClassRef.name",
    'EC2NodeClass "defualt". Did you mean default?',
    template({ spec: { nodeClassRef: { name: "defualt" } } }),
  ],
  [
    "nodeClassRef",
    "mean EC2NodeClass.karpenter.k8s.aws?",
    template({ spec: { nodeClassRef: { kind: "EC2NodClass" } } }),
  ],
  ["kind", "mean NodePool?", [PDB, { ...POOL, kind: "NodePol" }]],
  ["kind", "mean PodDisruptionBudget?", [POOL, { ...PDB, kind: "PDB" }]],
  ["apiVersion", "must be karpenter.sh/v1", [PDB, { ...POOL, apiVersion: "karpenter.io/v1" }]],
  ["spec.selector.matchLabel", "mean matchLabels?", spec(PDB, { selector: { matchLabel: {} } })],
  ["spec.matchLabels", "Move it to spec.selector.matchLabels", spec(PDB, { matchLabels: {} })],
  ["spec.unhealthyPodEvictionPolicy", "mean AlwaysAllow?", spec(PDB, { unhealthyPodEvictionPolicy: "AlwaysAlow" })],
  ["spec.maxUnavailable", "together with minAvailable", spec(PDB, { minAvailable: 1 })],
  ["annotations[kerf.dev/surge]", "Move it to a NodePool", annotated(PDB, { "kerf.dev/surge": "always" })],
  ["spec.kubelet.maxPod", "mean maxPods?", spec(CLASS, { kubelet: { maxPod: 5 } })],
  ["spec.kubelet.kubeReserved.memroy", "mean memory?", spec(CLASS, { kubelet: { kubeReserved: { memroy: "1Gi" } } })],
  ["spec.maxPods", "Move it to spec.kubelet.maxPods", spec(CLASS, { maxPods: 5 })],
  ["spec.amiFamily", "mean Bottlerocket?", spec(CLASS, { amiFamily: "BottleRocket" })],
  ["httpTokens", "required, optional", spec(CLASS, { metadataOptions: { httpTokens: "requird" } })],
  ["spec.priceAdjustmnt", "mean priceAdjustment?", spec(OVERLAY, { priceAdjustmnt: "-1%" })],
  ["[0].values", "mean arm64?", spec(OVERLAY, { requirements: [rule("kubernetes.io/arch", ["arm46"])] })],
  ["[0].values", 'NodePool "web"', spec(OVERLAY, { requirements: [rule("karpenter.sh/nodepool", ["web"])] })],
  ["spec.capacity", "may not hold cpu", spec(OVERLAY, { capacity: { cpu: 1 } })],
])("refuses %s: %s", async (field, advice, objects) => {
  const { message } = await check(objects).catch((error) => error);
  expect(message).toMatch(/^try\.yaml: (\w+ )?(default|shop\/web|web|cheap): /);
  expect(message).toContain(`${field}: `);
  expect(message).toContain(advice);
});

test.each([
  ["consolidateAftr=1m", "Did you mean consolidateAfter?"],
  ["default:kerf.dev/empty-aftr=1m", "Did you mean kerf.dev/empty-after?"],
  ["surge=nver", '--set surge=nver: NodePool default: metadata.annotations["kerf.dev/surge"]: must be auto or never'],
  ["empty-after=soon", "must be Never, or a duration"],
  ["limits.cpuu=1", '--set limits.cpuu=1: NodePool default: spec.limits.cpuu: There is no resource "cpuu"'],
])("refuses --set %s", async (text, message) => {
  await expect(check([], { set: [text] })).rejects.toThrow(message);
});

test("accepts what is valid, whoever wrote it", async () => {
  const metadata = {
    resourceVersion: "7",
    managedFields: [{ manager: "kubectl", fieldsV1: { "f:spec": {} } }],
    labels: { "app.kubernetes.io/managed-by": "Helm" },
    annotations: { "karpenter.sh/nodepool-hash": "1", "example.com/pause": "x", "argocd.argoproj.io/sync-wave": "1" },
  };
  const requirements = [
    ...["team", "zone", "example.com/arch", "node.kubernetes.io/lifecycle", "kubernetes.io/role"].map((key) =>
      rule(key, ["x"]),
    ),
    rule("karpenter.sh/capacity-type", ["reserved", "spot"]),
    rule(`${AWS}-family`, ["cc2", "cg2", "g3", "t2"], "NotIn"),
    rule(`${AWS}-gpu-name`, ["k80", "m60"], "NotIn"),
    rule(`${AWS}-cpu`, [4, "6"]),
    rule(`${AWS}-generation`, ["4"], "Gt"),
    rule("beta.kubernetes.io/arch", ["arm64"]),
    rule(ZONE, ["us-east-1a"]),
  ];
  const other = merge(CLASS, {
    metadata: { name: "other" },
    spec: { kubelet: { evictionHard: { "memory.available": "5%" } } },
  });
  const pool = merge(template({ spec: { requirements, nodeClassRef: { name: "other" } } }), {
    metadata,
    spec: { limits: { "example.com/fpga": 1, "hugepages-2Mi": "1Gi" } },
    status: { anything: 1 },
  });
  const betaSpec = {
    template: { spec: { nodeClassRef: { name: "default" }, requirements: [], kubelet: { maxPods: 5 } } },
    disruption: { expireAfter: "1h" },
  };
  const beta = { ...POOL, apiVersion: "karpenter.sh/v1beta1", spec: betaSpec };
  const deployment = { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" } };
  expect(
    await check(
      [beta, [pool, other, PDB, OVERLAY, deployment]].map((items) => ({ kind: "List", items: [items].flat() })),
    ),
  ).toEqual([]);
});

test("knows every field of the chart's definitions", () => {
  const unknown = (fields, { properties = {}, items }, path) =>
    items
      ? unknown(fields, items, path)
      : Object.entries(properties).flatMap(([key, field]) =>
          fields.get(path)?.includes(key) ? unknown(fields, field, `${path}.${key}`) : `${path}.${key}`,
        );
  const definitions = ["karpenter.sh", "karpenter.k8s.aws"]
    .flatMap((group) => load(readFileSync(`charts/kerf/definitions/${group}.yaml`, "utf8")).items)
    .filter(({ spec }) => spec.names.kind !== "NodeClaim");
  expect(definitions).toHaveLength(3);
  for (const { spec } of definitions)
    expect(
      unknown(knownFieldsOf(spec.names.kind, {}), spec.versions[0].schema.openAPIV3Schema.properties.spec, "spec"),
    ).toEqual([]);
});

test("accepts the faults that the cluster's own pool has", async () => {
  const odd = annotated(
    template({ spec: { requirements: [rule(`${AWS}-family`, ["m99"]), rule("kubernetes.io/arc", ["x"])] } }),
    {
      "kerf.dev/surge": "no",
    },
  );
  const state = await stateOf(exampleWith((items) => [odd, ...items.slice(1)]));
  expect(await check(odd, { state, set: ["consolidateAfter=1m"] })).toEqual([]);
  await expect(check(odd)).rejects.toThrow("m99");
});

test.each([
  ["PodDisruptionBudget default/web selects no pod", merge(PDB, { metadata: { namespace: "default" } })],
  ["no subnet or node in us-east-1f", requiring(ZONE, ["us-east-1f"])],
  ["EC2NodeClass default launches nothing", spec(CLASS, { amiSelectorTerms: [{ alias: "al2@latest" }] })],
  ["registryBurst is neither checked nor simulated", spec(CLASS, { kubelet: { registryBurst: 5 } })],
])("notes that %s", async (note, object) => {
  expect(await check(object)).toEqual([expect.stringContaining(note)]);
});

test("the command refuses a slip before it simulates, as lint reports it", async () => {
  const file = saved(spec(PDB, { maxUnavailble: 2 }));
  const { status, stderr } = await kerf(["what-if", EXAMPLE, "--apply", file]);
  expect([status, stderr]).toEqual([
    2,
    expect.stringContaining(`${file}: PodDisruptionBudget shop/web: spec.maxUnavailble`),
  ]);
  const { findings } = await json("lint", file, "--fail-on", "never");
  expect(findings).toContainEqual(
    expect.objectContaining({ rule: "IgnoredField", fix: "Did you mean maxUnavailable?" }),
  );
});

test("a pool's own YAML, unchanged, changes nothing", async () => {
  const yaml = poolYaml(example.pools.get("default"));
  const { baseline, changed, notes } = await json("what-if", EXAMPLE, "--apply", saved(yaml), "--until", "+15m");
  expect(changed).toEqual(baseline);
  expect(notes).toContain("The changes say what the cluster has already.");
});

test("a non-breaking space in pasted YAML is named", async () => {
  const text = "apiVersion: policy/v1\nkind:\u00a0PodDisruptionBudget\nspec: {}\n";
  await expect(Changes.of([{ name: "apply", text }], [])).rejects.toThrow("line 2 has a non-breaking space");
});

test("a name that no object can have is refused, and not added", async () => {
  await expect(check(merge(POOL, { metadata: { name: "Default" } }))).rejects.toThrow(
    "metadata.name: must be lower-case",
  );
});
