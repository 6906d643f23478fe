import { expect, test } from "vitest";
import { web } from "../simulator/support.ts";
import { EXAMPLE, exampleWith, json, kerf, saved } from "./support.ts";

/** The example's own Deployment, which runs two pods, with changes. */
function shop({ cpu = "1500m", ...spec } = {}, replicas = undefined) {
  const containers = [{ name: "main", resources: { requests: { cpu, memory: "4Gi" } } }];
  return { ...web(replicas, { containers, ...spec }), metadata: { name: "web", namespace: "shop" } };
}
const applied = (object) => ({ ...object, metadata: { ...object.metadata, uid: "web" } });
const withSpec = (object, spec) => ({ ...object, spec: { ...object.spec, ...spec } });
const dumpWith = (deployment, change = (_spec) => undefined) =>
  exampleWith((items) => {
    for (const { kind, metadata, spec } of items) if (kind === "Pod" && metadata.labels.app === "web") change(spec);
    return [...items, deployment];
  });
const SLIM = { ...applied(shop()), spec: { replicas: 2 } };
const changesOf = async (...sources) =>
  (await json("plan", ...sources)).rollouts?.map(({ outdated, changed, surplus }) => [
    outdated.length,
    changed,
    surplus,
  ]);

test.each([
  ["no change", shop({}, 2), undefined],
  ["replicas left to an autoscaler", shop(), undefined],
  ["more cpu", shop({ cpu: "6" }, 2), [[2, ["requests"], 0]]],
  ["more cpu, in the output of kubectl get", applied(shop({ cpu: "6" }, 2)), [[2, ["requests"], 0]]],
  ["more cpu, while it is paused", withSpec(shop({ cpu: "6" }, 2), { paused: true }), undefined],
  ["a node selector", shop({ nodeSelector: { team: "a" } }, 2), [[2, ["nodeSelector"], 0]]],
  ["an annotation", shop({ annotations: { "karpenter.sh/do-not-disrupt": "true" } }, 2), [[2, ["annotations"], 0]]],
  ["fewer replicas", shop({}, 1), [[0, [], 1]]],
])("the rollout of a manifest with %s", async (_, manifest, changes) => {
  expect(await changesOf(saved(manifest), dumpWith(SLIM))).toEqual(changes);
});

test("what admission and webhooks have added to running pods is no change", async () => {
  const tolerate = (spec) => (spec.tolerations = [{ key: "node.kubernetes.io/not-ready", operator: "Exists" }]);
  expect(await changesOf(dumpWith(SLIM, tolerate), saved(shop()))).toBeUndefined();
  const inject = (spec) => spec.containers.push({ name: "proxy", resources: { requests: { cpu: "100m" } } });
  expect(await changesOf(dumpWith(applied(shop({}, 2)), inject), saved(shop()))).toBeUndefined();
});

test("a report that leaves a rollout out says so, and what shows it", async () => {
  const edited = saved(shop({ cpu: "6" }));
  expect((await kerf(["plan", EXAMPLE, edited])).stdout).toMatch(
    /leaves out\n +Deployment shop\/web has a template that differs from 2 running pods in requests\.\n.*--settle/,
  );
  expect((await kerf(["explain", "deployment/web", "-n", "shop", EXAMPLE, edited])).stderr).toContain(
    "kerf plan --settle",
  );
});

test.each([
  ["only its size", SLIM],
  ["its template", applied(shop({}, 2))],
])(
  "--settle rolls it out, where the dump has %s",
  async (_, deployment) => {
    const edited = shop({ cpu: "6", nodeSelector: { "node.kubernetes.io/instance-type": "m6i.2xlarge" } });
    const { settled } = await json("plan", saved(edited), dumpWith(deployment), "--settle");
    expect(settled).toMatchObject({ reached: true, unboundPods: 0 });
    expect(settled.nodes.map(({ instanceType }) => instanceType).sort()).toEqual([
      "m6i.2xlarge",
      "m6i.2xlarge",
      "r6i.large",
    ]);
  },
  120_000,
);
