import { expect, test } from "vitest";
import { InputError } from "../../../schemas/errors.ts";
import { deployment, pdb, pod, pool, ref, stage } from "./support.ts";

const idOf = ({ metadata: { namespace, name, uid } }) => ({ namespace, name, uid });

test("the pages of a list are of one moment", async () => {
  const { world, kube, done } = stage({ settings: { pageSize: 2 } });
  for (const name of ["c", "a", "b"]) world.apply(pod(name));
  const first = await done(kube.list("Pod"));
  world.delete(ref("Pod", "c"));
  const second = await done(kube.list("Pod", { continueToken: first.continueToken }));
  expect([...first.items, ...second.items].map(({ metadata }) => metadata.name)).toEqual(["a", "b", "c"]);
  expect(second).toMatchObject({ resourceVersion: first.resourceVersion });
  expect(second.continueToken).toBeUndefined();
});

test("lists select by field", async () => {
  const { world, kube, done, names, codeOf } = stage({ nodes: 2 });
  names.forEach((nodeName, index) => world.apply(pod(`p${index}`, { nodeName })));
  const listed = async (fieldSelector) =>
    (await done(kube.list("Pod", { fieldSelector }))).items.map(({ metadata }) => metadata.name);
  expect(await listed(`spec.nodeName=${names[1]}`)).toEqual(["p1"]);
  expect(await listed("metadata.name=p0")).toEqual(["p0"]);
  expect(await codeOf(kube.list("Pod", { fieldSelector: "spec.color=red" }))).toBe("BadRequest");
});

test("a watch catches up, breaks when dropped, and expires with its history", async () => {
  const { world, kube, done, wait, codeOf } = stage({ settings: { watchHistory: 2 } });
  const { resourceVersion } = await done(kube.list("NodePool"));
  const label = (value) => world.patch({ kind: "NodePool", name: "default" }, { metadata: { labels: { value } } });
  const seen = [];
  const watch = () =>
    kube.watch(
      "NodePool",
      resourceVersion,
      ({ object }) => seen.push(object.metadata.labels.value),
      new AbortController().signal,
    );
  label("before");
  const first = watch();
  label("after");
  await wait(1);
  label("lost");
  world.dropWatches();
  expect(await codeOf(first)).toBe("ECONNRESET");
  for (const value of ["x", "y"]) label(value);
  expect(await codeOf(watch())).toBe("Expired");
  expect(seen).toEqual(["before", "after"]);
});

test("a patch honours its preconditions, the status subresource and the generation", async () => {
  const { kube, done, codeOf } = stage();
  const target = { kind: "NodePool", name: "default" };
  const before = await done(kube.get(target));
  expect(before.spec.disruption).toMatchObject({ consolidateAfter: "0s", budgets: [{ nodes: "10%" }] });
  expect(await codeOf(kube.patch(target, { metadata: { uid: "other" } }))).toBe("Conflict");
  expect(await done(kube.patch(target, { status: { nodes: 1 } }))).toBe(before);
  const reported = await done(kube.patch(target, { spec: { weight: 5 }, status: { nodes: 1 } }, "status"));
  expect([reported.spec.weight, reported.status, reported.metadata.generation]).toEqual([undefined, { nodes: 1 }, 1]);
  expect(await codeOf(kube.patch(target, { metadata: { resourceVersion: before.metadata.resourceVersion } }))).toBe(
    "Conflict",
  );
  expect((await done(kube.patch(target, { spec: { weight: 5 } }))).metadata.generation).toBe(2);
});

test("finalizers hold a deletion, which then cascades to what the object owned", async () => {
  const { world, kube, done, wait, names, codeOf } = stage({ nodes: 1 });
  const [claim] = world.cluster.of("NodeClaim").all();
  const target = { kind: "NodeClaim", name: claim.metadata.name };
  world.delete({ kind: "NodePool", name: "default" });
  await wait(1);
  expect((await done(kube.get(target))).metadata.deletionTimestamp).toBeDefined();
  expect(world.cluster.nodes.get(names[0]).metadata.deletionTimestamp).toBeUndefined();
  expect(await codeOf(kube.patch(target, { metadata: { finalizers: ["late"] } }))).toBe("Invalid");
  await done(kube.patch(target, { metadata: { finalizers: null } }));
  await wait(1);
  expect(await done(kube.get(target))).toBeUndefined();
  expect(world.cluster.nodes.get(names[0]).metadata.deletionTimestamp).toBeDefined();
});

test("only the newest Events are kept, and a name is taken once", async () => {
  const { world, kube, done, codeOf } = stage({ settings: { eventsKept: 2 } });
  for (const name of ["a", "b", "c"]) await done(kube.create(ref("Event", name), {}));
  expect(
    world.cluster
      .table("Event")
      .all()
      .map(({ metadata }) => metadata.name),
  ).toEqual(["b", "c"]);
  expect(await codeOf(kube.create(ref("Event", "c"), {}))).toBe("AlreadyExists");
});

test("a budget lets through as many evictions as it allows, even all at once, and more as pods recover", async () => {
  const { world, kube, done, wait, pods, heard, codeOf } = stage({ nodes: 2 });
  world.apply(deployment("web", 5));
  world.apply(pdb("web", { maxUnavailable: "25%" }));
  const evictions = heard("eviction");
  await wait(5);
  const results = await done(Promise.allSettled(pods("web").map((each) => kube.evict(idOf(each)))));
  expect(results.map(({ reason }) => reason?.code ?? "ok").sort()).toEqual([
    ...Array(3).fill("DisruptionBudget"),
    "ok",
    "ok",
  ]);
  expect(evictions.map(({ by }) => by)).toEqual(["tester", "tester"]);
  await wait(5);
  expect(world.cluster.budgets.get("web", "default").status).toEqual({
    ...{ expectedPods: 5, desiredHealthy: 3, currentHealthy: 5 },
    ...{ disruptionsAllowed: 2, observedGeneration: 1 },
  });
  expect(await codeOf(kube.evict({ ...idOf(pods("web")[0]), uid: "other" }))).toBe("Conflict");
});

test.each([
  ["an unready pod of a broken budget", false, [{ minAvailable: 1 }], "DisruptionBudget"],
  ["an unready pod under AlwaysAllow", false, [{ minAvailable: 1, unhealthyPodEvictionPolicy: "AlwaysAllow" }], "ok"],
  [
    "a ready pod under AlwaysAllow",
    true,
    [{ minAvailable: 1, unhealthyPodEvictionPolicy: "AlwaysAllow" }],
    "DisruptionBudget",
  ],
  ["a pod of one lax budget", true, [{ maxUnavailable: 1 }], "ok"],
  ["a pod of two lax budgets", true, [{ maxUnavailable: 1 }, { maxUnavailable: 1 }], "DisruptionBudget"],
])("evicting %s", async (_, ready, budgets, code) => {
  const { world, kube, wait, pods, codeOf } = stage({ nodes: 1 });
  world.apply(deployment("web", 1, { annotations: { "kerf.dev/sim-ready": `${ready}` } }));
  budgets.forEach((spec, index) => world.apply(pdb("web", spec, `budget-${index}`)));
  await wait(5);
  expect(await codeOf(kube.evict(idOf(pods("web")[0])))).toBe(code);
});

test("what a hook throws ends the run, and the caller never sees it", async () => {
  const { world, kube, wait } = stage();
  const created = world.apply(pod("a"));
  world.hooks.on("eviction", () => {
    throw new Error("Broken invariant");
  });
  void kube.evict(idOf(created));
  await expect(wait(1)).rejects.toThrow("Broken invariant");
});

test("a bad manifest is refused with its field", () => {
  const { world } = stage();
  const applying = (manifest) => () => world.apply(manifest);
  expect(applying(deployment("web", 1, { cpu: "lots" }))).toThrow(InputError);
  expect(applying(deployment("web", 1, { cpu: "lots" }))).toThrow(
    "Deployment web: spec.template.spec.containers.0.resources.requests.cpu",
  );
  expect(applying(deployment("web", 1e9))).toThrow("spec.replicas");
  expect(applying(pod("a", { annotations: { "kerf.dev/sim-run-seconds": "soon" } }))).toThrow("number of seconds");
  world.apply(deployment("web", 1));
  expect(() => world.scale(ref("Deployment", "web"), -1)).toThrow("spec.replicas");
  expect(applying({ kind: "Pod", metadata: {} })).toThrow("metadata.name");
  expect(world.apply({ kind: "constructor", metadata: { name: "__proto__", labels: { constructor: "x" } } }).kind).toBe(
    "constructor",
  );
});

test("applying again drops the annotations that it set before, and keeps those of others", () => {
  const { world } = stage();
  world.apply({ ...pool(), metadata: { name: "default", annotations: { mine: "1" } } });
  world.patch({ kind: "NodePool", name: "default" }, { metadata: { annotations: { theirs: "2" } } });
  expect(world.apply(pool()).metadata).toMatchObject({ generation: 1 });
  expect(world.cluster.of("NodePool").get("default").metadata.annotations).toEqual({ theirs: "2" });
});
