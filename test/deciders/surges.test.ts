import { expect, test } from "vitest";
import { outageMsOf } from "../../deciders/core/outage.ts";
import { viewOf } from "../../deciders/core/view.ts";
import { slim } from "../../producers/slim.ts";
import { describeVerdict } from "../../schemas/reasons/wording.ts";
import { DEFAULT_SETTINGS } from "../../schemas/settings.ts";
import { HOUR, MINUTE, SECOND } from "../../schemas/values/time.ts";
import { attachedVolume, event, machine, manifest, merge, pdb, pod, pool, Story } from "../support/story.ts";

const [MARK, HASH, SURGE] = ["kerf.dev/surged", "pod-template-hash", "kerf.dev/surge"];
const OWNED = {
  labels: { [HASH]: "abc" },
  ownerReferences: [{ apiVersion: "apps/v1", kind: "ReplicaSet", name: "web-abc", uid: "web-abc", controller: true }],
};
const RELEASED = { metadata: { labels: { [HASH]: null }, annotations: { [MARK]: "web-abc" }, ownerReferences: null } };
const STARTING = { status: { phase: "Pending", conditions: [] } };

const web = (name = "old", options = {}, patch = {}) =>
  merge(pod(name, { on: "a", app: "web", ...options }, { metadata: OWNED }), patch);
const deployment = (spec = {}) =>
  manifest("apps/v1", "Deployment", "web", { metadata: { namespace: "default" }, spec: { replicas: 1, ...spec } });
const claimed = (accessModes) => merge(attachedVolume("data", "a")[0], { spec: { accessModes } });
const DATA = { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] };
const settings = (changes) => event("SettingsChanged", merge(DEFAULT_SETTINGS, changes));
const lost = (cause) => event("WatchLost", { source: "Deployment", cause });

const storyOf = (given, options = {}) =>
  new Story([pool({ consolidateAfter: "Never" }), machine("a"), machine("b"), given], options);
const moves = (story) => [
  ...new Set(story.issued("SurgePod", "ReturnPod", "EvictPod", "DeletePod").map(({ type }) => type)),
];
const said = (story) => describeVerdict(story.verdict("a"), story.nowMs);
const metadataOf = (story) => story.kube.find("Pod", "old").metadata;

async function draining(given, until = undefined) {
  const story = storyOf(given);
  await story.delete("Node", "a");
  return story.run(2 * SECOND, { until });
}

test("the label comes off as the mark goes on, and the pod is evicted once its successor is ready", async () => {
  const story = await draining([deployment(), web()]);
  expect([metadataOf(story).labels, metadataOf(story).annotations]).toEqual([{ app: "web" }, { [MARK]: "web-abc" }]);
  await story.put(web("new", { on: "b", atMs: story.nowMs }, STARTING)).run(MINUTE);
  expect(moves(story)).toEqual(["SurgePod"]);
  expect(said(story)).toContain("default/old keeps serving until its successor is ready");
  await story.put(web("new", { on: "b", atMs: story.nowMs })).run(SECOND);
  expect(story.issued("EvictPod").map(({ pod }) => pod.name)).toEqual(["old"]);
});

test("the successor must have been ready for minReadySeconds", async () => {
  const story = await draining([deployment({ minReadySeconds: 60 }), web()]);
  await story.put(web("new", { on: "b", atMs: story.nowMs })).run(58 * SECOND);
  expect(moves(story)).toEqual(["SurgePod"]);
  expect(moves(await story.run(3 * SECOND))).toEqual(["SurgePod", "EvictPod"]);
});

const never = { annotations: { [SURGE]: "never" } };
const repelling = (topologyKey) => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey, labelSelector: { matchLabels: { app: "web" } } }],
    },
  },
});
const outageMsIn = (given) => {
  const { state } = storyOf(given);
  return outageMsOf(viewOf(state), state.pods.get("default/old"));
};

test.each([
  ["knows of no Deployment", [web()]],
  ["strategy allows no surge", [deployment({ strategy: { type: "Recreate" } }), web()]],
  ["strategy allows no surge", [deployment({ strategy: { rollingUpdate: { maxSurge: "0%" } } }), web()]],
  ["only one node can mount", [deployment(), claimed(["ReadWriteOnce"]), web("old", DATA)]],
  ["anti-affinity", [deployment(), web("old", repelling("topology.kubernetes.io/zone"))]],
  [
    "selects by pod-template-hash",
    [deployment(), web(), pdb("web", 1, { spec: { selector: { matchLabels: OWNED.labels } } })],
  ],
  ["is never", [deployment(), web("old", never)]],
  ["is never", [deployment(), web("old", { annotations: { [SURGE]: "nevr" } })]],
  ["is never", [deployment(), web(), pool(never)]],
  ["is never", [deployment(), web(), settings({ poolDefaults: { surge: "never" } })]],
  ["may not patch pods", [deployment(), web(), settings({ patchPods: false })]],
  ["cannot list Deployments", [deployment(), web(), lost("Forbidden: Kerf needs to list and watch deployments")]],
])("case %#: the pod is evicted, its outage is priced, and the verdict says '%s'", async (cause, given) => {
  const story = await draining(given, "EvictPod");
  expect(moves(story)).toEqual(["EvictPod"]);
  expect(said(story)).toContain(cause);
  expect(outageMsIn(given)).toBeGreaterThan(0);
});

test.each([
  ["a volume that many nodes can mount", [claimed(["ReadWriteMany"]), web("old", DATA)]],
  ["an ephemeral volume", [web("old", { volumes: [{ name: "scratch", ephemeral: {} }] })]],
  ["anti-affinity by node", [web("old", repelling("kubernetes.io/hostname"))]],
  ["its own auto, in a pool that says never", [pool(never), web("old", { annotations: { [SURGE]: "auto" } })]],
])("a pod with %s is surged, at no outage, and a dump says enough to tell", async (_, objects) => {
  const given = [deployment(), ...objects];
  expect(moves(await draining(given))).toEqual(["SurgePod"]);
  expect(outageMsIn(given)).toBe(0);
  expect(outageMsIn(given.map((object) => ({ kind: object.kind, ...slim(object.kind, object) })))).toBe(0);
});

test("a pod that has a ready replica elsewhere is simply evicted", async () => {
  expect(moves(await draining([deployment({ replicas: 2 }), web(), web("other", { on: "b" })]))).toEqual(["EvictPod"]);
});

test("while Deployments are yet to be listed, the last ready pod waits", async () => {
  const story = await draining([web(), lost("not listed yet")]);
  expect(moves(await story.run(MINUTE))).toEqual([]);
  await story.put(deployment(), event("WatchSynced", { source: "Deployment" })).run(SECOND);
  expect(moves(story)).toEqual(["SurgePod"]);
});

test("when the API server says that Kerf may not patch pods, it evicts and says so", async () => {
  const story = await draining([deployment(), web()], "SurgePod");
  const message = 'pods "old" is forbidden: User "kerf" cannot patch resource "pods"';
  await story.answer("SurgePod", { result: "failed", code: "Forbidden", message }).run(SECOND, { until: "EvictPod" });
  expect(said(story)).toContain("may not patch pods");
});

test("a patch that a webhook refuses is tried three times", async () => {
  const story = await draining([deployment(), web()], "SurgePod");
  const refusal = { result: "failed", code: "Forbidden", message: "admission webhook denied the request" };
  for (const until of ["SurgePod", "SurgePod", "EvictPod"])
    await story.answer("SurgePod", refusal).run(MINUTE, { until });
  expect(said(story)).toContain("its last surge failed");
  expect(story.state.surges.get("default/old").failed.untilMs - story.nowMs).toBeGreaterThan(HOUR - MINUTE);
});

test("a pod that has just been given do-not-disrupt is not surged", async () => {
  const story = await draining([deployment(), web()], "SurgePod");
  await story.patch("Pod", "old", { metadata: { annotations: { "karpenter.sh/do-not-disrupt": "true" } } }).act();
  expect(metadataOf(story).labels).toHaveProperty([HASH]);
});

test("pods that say always go one at a time, even before the first patch is seen", async () => {
  const always = { annotations: { [SURGE]: "always" } };
  const shut = pdb("web", 0, { spec: { minAvailable: 2 }, status: { currentHealthy: 2, desiredHealthy: 2 } });
  const story = await draining(
    [deployment({ replicas: 2 }), web("old", always), web("other", always), shut],
    "SurgePod",
  );
  await story.run(5 * SECOND, { except: ["SurgePod"] });
  expect(story.issued("SurgePod")).toHaveLength(1);
});

test("a marked pod that no drain will evict gets its label back, and loses the mark once it is adopted", async () => {
  const story = await storyOf([deployment(), web("old", {}, RELEASED)]).run(5 * SECOND);
  expect(metadataOf(story)).toMatchObject({ labels: OWNED.labels, annotations: { [MARK]: "web-abc" } });
  await story.patch("Pod", "old", { metadata: OWNED }).run(SECOND);
  expect([metadataOf(story).annotations, moves(story)]).toEqual([{}, ["ReturnPod"]]);
});

test("one that nothing adopts serves until its Deployment has another", async () => {
  const story = await storyOf([deployment(), web("old", {}, RELEASED)]).run(5 * MINUTE);
  expect(moves(story)).toEqual(["ReturnPod"]);
  await story.put(web("new", { on: "b" })).run(SECOND);
  expect(moves(story)).toEqual(["ReturnPod", "EvictPod"]);
});

test("a pod is not given back while an eviction that got no answer may yet land", async () => {
  const story = await draining([deployment(), web()]);
  await story.put(web("new", { on: "b" })).run(SECOND, { until: "EvictPod" });
  story.answer("EvictPod", { result: "unknown", code: "Timeout" });
  await story.put(event("KarpenterLeasesObserved", { liveIn: ["kube-system"] })).run(110 * SECOND);
  expect(story.issued("ReturnPod")).toEqual([]);
  expect((await story.run(20 * SECOND)).issued("ReturnPod")[0]).toMatchObject({ step: "label" });
});

test("an observer touches no pod, marked or not", async () => {
  const story = storyOf([deployment(), web("old", {}, RELEASED), web("new")], { mode: "observe" });
  await story.delete("Node", "a");
  const before = story.kube.all("Pod");
  await story.run(20 * MINUTE);
  expect([moves(story), story.kube.all("Pod")]).toEqual([[], before]);
});

test("a patch that a dead webhook keeps failing does not hold a deleted node for ever", async () => {
  const story = await draining([deployment(), web()], "SurgePod");
  const failure = { result: "failed", code: "InternalError", message: "failed calling webhook" };
  for (const until of [...Array(9).fill("SurgePod"), "EvictPod"])
    await story.answer("SurgePod", failure).run(10 * MINUTE, { until });
  expect([story.issued("SurgePod").length, story.issued("EvictPod").length]).toEqual([10, 1]);
});
