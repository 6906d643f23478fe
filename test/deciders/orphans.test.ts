import { expect, test } from "vitest";
import { pollCrds } from "../../producers/crds.ts";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { buyer, finishShutdowns, removals, running, shop } from "../support/launching.ts";
import { claim, instance, iso, machine, manifest, NINE, node, pdb, pod, Story } from "../support/story.ts";

const cluster = (...given) => shop(buyer({ consolidateAfter: "Never" }), given);
const names = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const leaks = (count) => names("leak", count).map((name) => instance(name));

test("an instance without a claim is terminated once it is two minutes old", async () => {
  const story = await cluster(instance("a", {}, { launchedAtMs: NINE })).run(119 * SECOND);
  expect(story.verdict("i-a", "Instance").reason.kind).toBe("Unclaimed");
  await story.run(5 * SECOND);
  expect([removals(story), running(story)]).toEqual([[{ kind: "Orphaned", missing: "NodeClaim" }], []]);
});

test("another cluster's instance is left alone", async () => {
  const story = await cluster(instance("a", {}, { tags: { "eks:eks-cluster-name": "other" } })).run(5 * MINUTE);
  expect(running(story)).toHaveLength(1);
});

test("one that has a Node is drained first, within its PDBs", async () => {
  const story = await cluster(node("a"), instance("a"), pod("web", { on: "a" }), pdb("web", 0)).run(MINUTE);
  expect([story.taints("a"), story.issued("EvictPod", "TerminateInstance")]).toEqual([["karpenter.sh/disrupted"], []]);
  await story.remove("Pod", "web").run(10 * SECOND);
  expect(story.issued("TerminateInstance")).toHaveLength(1);
});

test.each([
  ["instance", [node("a", { ready: false }), claim("a"), instance("a", {}, { state: "terminated" })]],
  ["Node", [claim("a"), instance("a")]],
])("a claim whose %s is gone is collected", async (missing, given) => {
  const story = await finishShutdowns(await cluster(given).run(30 * SECOND));
  expect(removals(story)).toEqual([{ kind: "Orphaned", missing }]);
  expect([story.kube.all("NodeClaim"), story.kube.all("Node"), running(story)]).toEqual([[], [], []]);
});

test.each([
  [2, 0, 2],
  [3, 26, 0],
  [3, 27, 3],
])("of %i orphans beside %i sound machines, %i are collected", async (orphans, sound, collected) => {
  const story = await cluster(
    leaks(orphans),
    names("n", sound).map((name) => machine(name)),
  ).run(SECOND);
  expect(removals(story)).toHaveLength(collected);
  if (collected === 0) expect(story.verdict("i-leak0", "Instance").reason.kind).toBe("OrphanBreaker");
});

test("those being collected count towards the brake", async () => {
  const story = await cluster(leaks(2)).run(SECOND);
  await story.put(instance("late")).run(SECOND);
  expect(running(story).map(({ id }) => id)).toEqual(["i-late"]);
});

test("collections that have begun are called off when the breaker trips, and go on once it clears", async () => {
  const story = await new Story([node("a"), instance("a"), pod("web", { on: "a" }), pdb("web", 0)]).run(MINUTE);
  expect(story.taints("a")).toEqual(["karpenter.sh/disrupted"]);
  await story
    .put(leaks(2))
    .remove("Pod", "web")
    .run(5 * MINUTE);
  expect([story.taints("a"), story.verdict("a").reason.kind, running(story).length]).toEqual([[], "OrphanBreaker", 3]);
  expect(story.issued("RollBackRemoval")).toHaveLength(1);
  await story.patch("Instance", "i-leak0", { state: "terminated" }).run(MINUTE);
  expect(running(story)).toEqual([]);
});

test("so is the termination of a bare instance that EC2 has not accepted yet", async () => {
  const story = await cluster(leaks(2)).run(SECOND, { until: "Disrupt" });
  await story.put(instance("late")).run(MINUTE);
  expect(running(story)).toHaveLength(3);
});

test("no instance is an orphan while a claim cannot be read", async () => {
  const story = await cluster(leaks(1), claim("bad", {}, { spec: { expireAfter: "soon" } })).run(MINUTE);
  expect([removals(story), story.verdict("i-leak0", "Instance").reason.kind]).toEqual([[], "Invalid"]);
});

test("nothing is collected while a CRD is being deleted", async () => {
  const metadata = { deletionTimestamp: iso(NINE), finalizers: ["customresourcecleanup.apiextensions.k8s.io"] };
  const crd = manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "nodeclaims.karpenter.sh", { metadata });
  const story = cluster(leaks(1), crd);
  const stop = new AbortController();
  const clock = { ...story.clock, sleep: async () => stop.abort() };
  await pollCrds(story.kube, {
    clock,
    signal: stop.signal,
    emit: (events) => story.fold(...events),
    drained: async () => {},
  });
  await story.run(5 * MINUTE);
  expect([removals(story), running(story).length]).toEqual([[], 1]);
  expect(story.verdict("i-leak0", "Instance").reason).toMatchObject({ kind: "StaleView", source: "CRDs" });
});
