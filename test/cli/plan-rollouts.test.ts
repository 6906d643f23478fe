import { expect, test } from "vitest";
import { slim } from "../../producers/slim.ts";
import { web } from "../simulator/support.ts";
import { EXAMPLE, exampleWith, json, kerf, saved } from "./support.ts";

/** The example's own Deployment, which runs two pods, with changes. */
function shop({ cpu = "1500m", ...spec } = {}, replicas = undefined) {
  const containers = [{ name: "main", resources: { requests: { cpu, memory: "4Gi" } } }];
  return { ...web(replicas, { containers, ...spec }), metadata: { name: "web", namespace: "shop" } };
}
const applied = (object) => ({ ...object, metadata: { ...object.metadata, uid: "web" } });
const withSpec = (object, spec) => ({ ...object, spec: { ...object.spec, ...spec } });
const dumpWith = (deployment, change = (_spec, _metadata) => undefined) =>
  exampleWith((items) => {
    for (const { kind, metadata, spec } of items)
      if (kind === "Pod" && metadata.labels.app === "web") change(spec, metadata);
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

const PROXY = { name: "proxy", resources: { requests: { cpu: "100m" } } };
const dumped = (deployment) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  ...slim("Deployment", applied(deployment)),
});
const sandboxed = { overhead: { cpu: "250m" }, nodeSelector: { sandbox: "yes" }, tolerations: [{ key: "sandbox" }] };

test.each([
  ["a sidecar", (spec) => spec.containers.push(PROXY), {}],
  ["a native sidecar", (spec) => (spec.initContainers = [{ ...PROXY, restartPolicy: "Always" }]), {}],
  ["a default request", (spec) => (spec.containers[0].resources.requests["ephemeral-storage"] = "1Gi"), {}],
  ["a default priority", (spec) => Object.assign(spec, { priorityClassName: "usual", priority: 10 }), {}],
  ["an annotation", (_, metadata) => (metadata.annotations = { "karpenter.sh/do-not-disrupt": "true" }), {}],
  [
    "a RuntimeClass",
    (spec) => Object.assign(spec, sandboxed, { runtimeClassName: "kata" }),
    { runtimeClassName: "kata" },
  ],
  ["a RuntimeClass that they do not name", (spec) => Object.assign(spec, sandboxed), { runtimeClassName: "kata" }],
])("with no template in the dump, %s on running pods is no change, and hides none", async (_, add, spec) => {
  const dump = dumpWith(SLIM, add);
  expect(await changesOf(dump, saved(shop(spec)))).toBeUndefined();
  expect(await changesOf(dump, saved(shop({ ...spec, cpu: "1" })))).toEqual([[2, ["requests"], 0]]);
});

test("kerf dump keeps enough of a template to tell a webhook's edits from the manifest's", async () => {
  const held = { nodeSelector: { team: "a" }, annotations: { "karpenter.sh/do-not-disrupt": "true" } };
  const dump = dumpWith(dumped(shop(held, 2)), (spec) => {
    spec.containers[0].resources.requests.cpu = "700m";
    spec.nodeSelector = { team: "a", injected: "yes" };
  });
  expect(await changesOf(dump, saved(shop(held)))).toBeUndefined();
  expect(await changesOf(dump, saved(shop()))).toEqual([[2, ["nodeSelector", "annotations"], 0]]);
});

test("the extra pod of a surge is not the manifest's to remove", async () => {
  expect(await changesOf(dumpWith(dumped(shop({}, 1))), saved(shop({}, 1)))).toBeUndefined();
});

test("a StatefulSet's pods below its partition stay", async () => {
  let ordinal = 0;
  const dump = dumpWith(SLIM, (_, metadata) => {
    metadata.name = `web-${ordinal++}`;
    metadata.ownerReferences = [{ kind: "StatefulSet", name: "web", controller: true }];
  });
  const staged = (partition) =>
    saved(
      withSpec({ ...shop({ cpu: "6" }, 2), kind: "StatefulSet" }, { updateStrategy: { rollingUpdate: { partition } } }),
    );
  expect(await changesOf(dump, staged(2))).toBeUndefined();
  expect(await changesOf(dump, staged(1))).toEqual([[1, ["requests"], 0]]);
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
  ["what kerf dump keeps", dumped(shop({}, 2))],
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

test("the API server's order of a selector's labels is no change", async () => {
  function rules(matchLabels) {
    const term = { topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels } };
    return {
      topologySpreadConstraints: [{ ...term, maxSkew: 1, whenUnsatisfiable: "ScheduleAnyway" }],
      affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
    };
  }
  const dump = dumpWith(dumped(shop(rules({ instance: "a", name: "web" }), 2)));
  expect(await changesOf(dump, saved(shop(rules({ name: "web", instance: "a" }))))).toBeUndefined();
  expect(await changesOf(dump, saved(shop(rules({ name: "a", instance: "web" }))))).toEqual([
    [2, ["affinity", "topologySpreadConstraints"], 0],
  ]);
});
