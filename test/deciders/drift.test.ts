import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { viewOf } from "../../deciders/core/view.ts";
import { driftOf } from "../../deciders/methods/drift/detect.ts";
import { builtInCatalog } from "../../producers/catalog/index.ts";
import { CLASS_STAMP, POOL_STAMP } from "../../schemas/digests.ts";
import { describeDrift } from "../../schemas/reasons/drift.ts";
import { claim, condition, event, instance, iso, manifest, NINE, node, pod, pool, Story } from "../support/story.ts";

const AWS = "karpenter.k8s.aws/";
const TYPE = "node.kubernetes.io/instance-type";
const ZONES = [{ name: "us-east-1a", id: "use1-az1" }, { name: "us-east-1b" }];
const TYPES = (await builtInCatalog()).types.filter(({ name }) => /^(m6i|c6a|m6g|m6id|g5)\.\d*x?large$/.test(name));
const catalog = (more = {}) =>
  event("CatalogObserved", { region: "us-east-1", estimated: false, zones: ZONES, types: TYPES, ...more });
const requires = (key, operator, ...values) => ({ key, operator, values });
const taint = (key) => ({ key, effect: "PreferNoSchedule" });
const image = (id, ...requirements) => ({ id, requirements });
const SUBNETS = ZONES.map(({ name: zone }) => ({ id: `subnet-${zone.at(-1)}`, zone }));

function resolve(story, more = {}) {
  const { name, uid, digest } = story.state.classes.get("default");
  const found = { subnets: SUBNETS, securityGroups: [{ id: "sg-1" }], images: [image("ami-1")], clusterDigest: "one" };
  return story.fold(
    event("ClassResolved", { name, uid, digest, ...found, instanceProfile: "n", problems: [], ...more }),
  );
}

/** Disruption is paused, so that what drifts stays to be looked at. */
function cluster({ mode = "manage", ofPool = {}, ofClass = {}, ofClaim = {}, nodes = ["a"] } = {}) {
  const terms = { subnetSelectorTerms: [{ id: "subnet-a" }], securityGroupSelectorTerms: [{ id: "sg-1" }] };
  const spec = { instanceProfile: "n", amiSelectorTerms: [{ alias: "al2023@latest" }], ...terms };
  const given = [
    catalog(),
    pool({ annotations: { "kerf.dev/pause": "drift,expiry,emptiness,consolidation" } }, ofPool),
    manifest(`${AWS}v1`, "EC2NodeClass", "default", { spec }, ofClass),
    nodes.map((name) => [
      node(name),
      claim(name, {}, ofClaim),
      instance(name, {}, { subnetId: "subnet-a", securityGroupIds: ["sg-1"] }),
    ]),
  ];
  return resolve(new Story(given, { mode }));
}

const settle = (story) => story.run(2000, { except: ["ReportClass"] });
const adopted = (options = {}) => settle(cluster(options));
const template = (spec, metadata = {}) => ({ spec: { template: { metadata, spec } } });
const editPool = (story, spec, metadata = {}) => story.patch("NodePool", "default", template(spec, metadata));
const editClass = (story, spec) => resolve(story.patch("EC2NodeClass", "default", { spec }));
const annotated = (annotations) => ({ metadata: { annotations } });
const annotationsOn = (story) => story.state.claims.get("claim-a").annotations;
const markOn = (story) => story.state.claims.get("claim-a").conditions.Drifted;

function driftIn(story) {
  const view = viewOf(story.state);
  return driftOf(view, view.machines[0]);
}

function saidOf(story) {
  const drift = driftIn(story);
  return drift && `${drift.cause}: ${describeDrift(drift)}`;
}

describe("an edit", () => {
  test.each([
    [{ taints: [taint("gpu")] }, {}, "spec.taints was unset and is now gpu:PreferNoSchedule"],
    [{ startupTaints: [taint("cni")] }, {}, "spec.startupTaints was unset and is now cni:PreferNoSchedule"],
    [{ expireAfter: "Never" }, {}, "spec.expireAfter was 720h and is now Never"],
    [{ terminationGracePeriod: "90s" }, {}, "spec.terminationGracePeriod was unset and is now 90s"],
    [{ nodeClassRef: { name: "other" } }, {}, "spec.nodeClassRef.name was default and is now other"],
    [{}, { labels: { constructor: "a" } }, "metadata.labels[constructor] was unset and is now a"],
    [{}, { annotations: { note: "b" } }, "metadata.annotations[note] was unset and is now b"],
  ])("of the pool to %j %j names its field", async (spec, metadata, said) => {
    expect(saidOf(editPool(await adopted(), spec, metadata))).toBe(`NodePoolDrifted: spec.template.${said}`);
  });

  test.each([
    [{ tags: { team: "a" } }, "spec.tags[team] was unset and is now a"],
    [{ kubelet: { maxPods: 50 } }, "spec.kubelet.maxPods was unset and is now 50"],
    [{ kubelet: { cpuCFSQuota: false } }, "spec.kubelet was unset and is now sha256:"],
    [{ metadataOptions: { httpTokens: "optional" } }, "[httpTokens] was required and is now optional"],
    [{ amiSelectorTerms: [{ alias: "bottlerocket@latest" }] }, "amiFamily was AL2023 and is now Bottlerocket"],
    [{ instanceProfile: "other" }, "spec.instanceProfile was n and is now other"],
    [{ userData: "#!/bin/sh\necho secret" }, "spec.userData was unset and is now sha256:"],
  ])("of the class to %j names its field", async (spec, said) => {
    const story = await settle(editClass(await adopted(), spec));
    expect(driftIn(story).cause).toBe("NodeClassDrift");
    expect(saidOf(story)).toContain(said);
    expect(JSON.stringify(story.records)).not.toContain("secret");
  });

  test("of list order, weight, limits, disruption or selector terms drifts nothing", async () => {
    const disks = ["/dev/xvda", "/dev/xvdb"].map((deviceName) => ({ deviceName, ebs: { volumeSize: "30Gi" } }));
    const lists = (order) => ({
      blockDeviceMappings: order(disks),
      kubelet: { clusterDNS: order(["10.0.0.1", "10.0.0.2"]) },
    });
    const ofPool = template({ taints: [taint("a"), taint("b")] });
    const story = await adopted({ ofPool, ofClass: { spec: lists((list) => list) } });
    editPool(story, { taints: [taint("b"), taint("a")] });
    story.patch("NodePool", "default", { spec: { weight: 5, limits: { cpu: "1" }, disruption: { budgets: [] } } });
    editClass(story, { ...lists((list) => list.toReversed()), ipPrefixCount: 1, subnetSelectorTerms: [{ id: "s" }] });
    expect(story.state.classes.get("default").unsupported).toEqual([]);
    expect(driftIn(story)).toBeUndefined();
  });

  test("sets Drifted, which outlasts an unresolved class and clears when the edit is undone", async () => {
    const story = await settle(editClass(await adopted(), { tags: { team: "a" } }));
    expect(markOn(story)).toMatchObject({ status: "True", reason: "NodeClassDrift" });
    await settle(story.restart().patch("EC2NodeClass", "default", { spec: { tags: null } }));
    expect(markOn(story).status).toBe("True");
    await settle(resolve(story));
    expect([markOn(story), driftIn(story)]).toEqual([undefined, undefined]);
  });
});

test.each([
  [requires(`${AWS}instance-family`, "In", "c6a"), `${AWS}instance-family is m6i, and the pool now requires In [c6a]`],
  [requires(`${AWS}instance-cpu`, "Gt", "2"), `${AWS}instance-cpu is 2, and the pool now requires Gt [2]`],
  [
    requires(`${AWS}instance-gpu-count`, "Exists"),
    `${AWS}instance-gpu-count is unset, and the pool now requires Exists`,
  ],
  [requires("team", "In", "a"), "team is unset, and the pool now requires In [a]"],
  [requires(`${AWS}instance-generation`, "Gt", "5"), undefined],
  [requires(`${AWS}nitro-sandbox`, "In", "true"), undefined],
  [requires("topology.k8s.aws/zone-id", "In", "use1-az1"), undefined],
  [requires("team", "NotIn", "a"), undefined],
])("holds the requirement %j against known labels only", async (requirement, said) => {
  const story = editPool(await adopted(), { requirements: [requirement] });
  expect(saidOf(story)).toBe(said && `RequirementsDrifted: ${said}`);
});

describe("what AWS answers", () => {
  const NEW_IMAGE = { images: [image("ami-2")] };
  const WITHOUT = { types: TYPES.filter(({ name }) => name !== "m6i.large") };

  test.each([
    [NEW_IMAGE, "AMIDrift: image was ami-1 and is now ami-2"],
    [{ subnets: [SUBNETS[1]] }, "SubnetDrift: subnet was subnet-a and is now one of subnet-b"],
    [{ securityGroups: [{ id: "sg-2" }] }, "SecurityGroupDrift: security groups was sg-1 and is now sg-2"],
    [{ clusterDigest: "two" }, "NodeClassDrift: cluster was sha256:one and is now sha256:two"],
    [{ clusterDigest: undefined }, undefined],
    [{ subnets: [{ id: "subnet-c", zone: "us-east-1a" }, ...SUBNETS] }, undefined],
    [{ images: [image("ami-2", requires("kubernetes.io/arch", "In", "arm64"))] }, undefined],
    [{ ...NEW_IMAGE, problems: [{ field: "spec.role", message: "is refused" }] }, undefined],
  ])("%j gives %s", async (answer, said) => {
    expect(saidOf(resolve(await adopted(), answer))).toBe(said);
  });

  test("drifts nothing while look-ups fail", async () => {
    const story = resolve(await adopted(), NEW_IMAGE);
    expect(driftIn(story.fold(event("WatchLost", { source: "ClassResolution", cause: "timeout" })))).toBeUndefined();
  });

  test("a withdrawn type drifts a claim once it is an hour old", async () => {
    const story = (await adopted({ ofClaim: { metadata: { creationTimestamp: iso(NINE) } } })).put(catalog(WITHOUT));
    expect(driftIn(story)).toBeUndefined();
    story.at(NINE + 3_600_000).tick();
    expect(saidOf(story)).toBe("InstanceTypeNotFound: m6i.large in us-east-1a was offered and is now withdrawn");
  });

  test.each([{ estimated: true }, { zones: undefined }, { zones: [ZONES[1]] }, { types: WITHOUT.types.slice(0, 5) }])(
    "an estimated or partial catalogue withdraws nothing (%#)",
    async (flaw) => expect(driftIn((await adopted()).put(catalog({ ...WITHOUT, ...flaw })))).toBeUndefined(),
  );
});

describe("adoption", () => {
  test("drifts nothing, before the stamp or after, and stamps once", async () => {
    const story = cluster({ ofPool: template({ taints: [taint("a")] }) });
    resolve(story, { images: [image("ami-2")], subnets: [SUBNETS[1]], securityGroups: [{ id: "sg-2" }] });
    expect(driftIn(story)).toBeUndefined();
    await story.run(60_000, { except: ["ReportClass"] });
    expect(driftIn(story)).toBeUndefined();
    expect(Object.keys(annotationsOn(story))).toEqual([CLASS_STAMP, POOL_STAMP]);
    expect(story.issued("StampClaim", "MarkDrift")).toHaveLength(1);
  });

  test("stamps a few claims in each pass", async () => {
    const story = cluster({ nodes: Array.from({ length: 25 }, (_, index) => `n${index}`) });
    story.tick();
    expect(story.issued("StampClaim")).toHaveLength(10);
    expect((await settle(story)).issued("StampClaim")).toHaveLength(25);
  });

  test("keeps Karpenter's Drifted", async () => {
    const conditions = [{ ...condition("Drifted", "True", NINE), reason: "AMIDrift" }];
    conditions.push(...claim("a").status.conditions);
    const story = await adopted({ ofClaim: { status: { conditions } } });
    expect(saidOf(story)).toBe("AMIDrift: Karpenter had marked it AMIDrift");
    expect(markOn(story).status).toBe("True");
  });

  test.each(['{"spec.template.spec.expireAfter@0":"old"}', "{", "[1]"])("restamps %s without drift", async (text) => {
    const story = await adopted({ ofClaim: annotated({ [POOL_STAMP]: text }) });
    expect(driftIn(story)).toBeUndefined();
    expect(driftIn(editPool(story, { expireAfter: "1h" }))).toMatchObject({ was: "720h", now: "1h" });
  });

  // If this fails, running nodes would drift on an upgrade: raise the version of the field that changed.
  test("digests each field as earlier releases did", async () => {
    const kubelet = { kubeReserved: { cpu: "100m", memory: "1Gi" }, clusterDNS: ["10.0.0.1"] };
    const story = await adopted({
      ofPool: template({ taints: [taint("a")] }, { annotations: { long: "x".repeat(200) } }),
      ofClass: { spec: { kubelet, userData: "#!/bin/sh\ntrue" } },
    });
    const stamps = [POOL_STAMP, CLASS_STAMP].map((key) => JSON.parse(annotationsOn(story)[key]));
    delete stamps[1]["offerings@1"];
    expect(stamps).toMatchSnapshot();
  });
});

describe("without stamps, in observe mode", () => {
  const hash = (key, value, version = "v3") => annotated({ [key]: value, [`${key}-version`]: version });
  const [POOL, CLASS] = ["karpenter.sh/nodepool-hash", `${AWS}ec2nodeclass-hash`];

  test.each([
    [{ ofPool: template({ expireAfter: "1h" }) }, "spec.template.spec.expireAfter"],
    [{ ofPool: template({}, { labels: { team: "a" } }) }, "spec.template.metadata.labels[team]"],
    [{ ofClaim: { status: { imageID: "ami-0" } } }, "image"],
    [{ ofPool: hash(POOL, "2"), ofClaim: hash(POOL, "1") }, POOL],
    [{ ofClass: hash(CLASS, "2"), ofClaim: hash(CLASS, "1") }, CLASS],
    [{ ofPool: hash(POOL, "2", "v4"), ofClaim: hash(POOL, "1") }, undefined],
    [{ ofPool: { ...hash(POOL, "1"), ...template({ expireAfter: "1h" }) }, ofClaim: hash(POOL, "1") }, undefined],
    [{ ofClass: hash(CLASS, "2") }, undefined],
  ])("%j differs in %s", (options, field) => {
    expect(driftIn(cluster({ mode: "observe", ...options }))?.field).toBe(field);
  });
});

describe("a node that Kerf launches", () => {
  const except = ["ReportClass", "CreateLaunchTemplate", "LaunchInstance"];
  const runTo = (story, until) => story.run(30_000, { until, except });

  /** Plans a node for a pod, with `meanwhile` called at each step, and records the last choice that EC2 was given. */
  async function launch(story, meanwhile = (_step) => undefined) {
    await runTo(story.put(pod("p", { atMs: NINE, tolerations: [{ operator: "Exists" }] })), "Provision");
    meanwhile("planned");
    await runTo(story, "CreateLaunchTemplate");
    await runTo(story.answer("CreateLaunchTemplate"), "LaunchInstance");
    meanwhile("sent");
    const { templates, capacityType } = story.issued("LaunchInstance")[0].fleet;
    const { imageId, choices } = templates.at(-1);
    const { instanceType, zones } = choices.at(-1);
    const made = { id: "i-new", instanceType, zone: zones.at(-1), capacityType, imageId };
    story.answer("LaunchInstance", { result: "done", launch: { instance: made, soldOut: [] } });
    await story.run(2000, { except });
    expect(story.state.claims.values()[0].providerId).toContain("i-new");
    return story;
  }

  test("is never drifted from the pool and class that it was made of", async () => {
    const requirements = fc.shuffledSubarray([
      requires("a", "Exists"),
      requires("b", "NotIn", "x", "default"),
      requires("c", "In", "x", "y"),
      requires("d", "Gt", "3"),
      requires("e", "DoesNotExist"),
      requires("team", "In", "other"),
      requires(`${AWS}instance-generation`, "Gte", "6"),
      requires(`${AWS}instance-local-nvme`, "Exists"),
      requires(`${AWS}instance-gpu-count`, "DoesNotExist"),
      requires(`${AWS}nitro-sandbox`, "NotIn", "true"),
      requires("topology.k8s.aws/zone-id", "NotIn", "use1-az1"),
      requires("beta.kubernetes.io/arch", "In", "amd64"),
      requires(TYPE, "NotIn", "c6a.large"),
    ]);
    const labels = fc.constantFrom({}, { team: "a" }, { constructor: "x", "kubernetes.io/os": "linux" });
    const taints = fc.subarray([taint("a"), taint("b")]);
    const edit = fc.constantFrom({}, { tags: { a: "b" } }, { userData: "#!/bin/sh\ntrue", kubelet: { maxPods: 20 } });
    const property = fc.asyncProperty(
      requirements,
      labels,
      taints,
      edit,
      async (requirements, labels, taints, edit) => {
        const story = cluster({ nodes: [], ofPool: template({ requirements, taints }, { labels }) });
        await launch(story, (step) => step === "planned" && editClass(story, edit));
        expect(driftIn(story)).toBeUndefined();
        expect(story.issued("StampClaim", "MarkDrift")).toEqual([]);
      },
    );
    await fc.assert(property, { seed: 6, numRuns: 60 });
  }, 60_000);

  test("is drifted by a class edited while EC2 was launching it", async () => {
    const story = cluster({ nodes: [] });
    await launch(story, (step) => step === "sent" && editClass(story, { tags: { team: "a" } }));
    expect(saidOf(story)).toBe("NodeClassDrift: spec.tags[team] was unset and is now a");
  });

  test("keeps its stamps off the Node", async () => {
    const story = await launch(cluster({ nodes: [], ofPool: template({}, { annotations: { note: "b" } }) }));
    const [{ providerId }] = story.state.claims.values();
    const fresh = { "karpenter.sh/registered": null, "karpenter.sh/initialized": null };
    await story
      .put(node("new", {}, { metadata: { labels: fresh }, spec: { providerID: providerId } }))
      .run(1000, { except });
    expect(story.kube.find("Node", "new").metadata.annotations).toEqual({ note: "b" });
  });
});
