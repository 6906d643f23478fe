import { expect, test } from "vitest";
import { readDumps } from "../../producers/dump/read.ts";
import { slim } from "../../producers/slim.ts";
import { momentOfDump } from "../../analysis/source.ts";
import { CLASS, pool, staged, web } from "../simulator/support.ts";
import { kerf, saved } from "./support.ts";

const TOLERATION = { key: "sandbox", operator: "Exists", effect: "NoSchedule" };
const KATA = {
  apiVersion: "node.k8s.io/v1",
  kind: "RuntimeClass",
  metadata: { name: "kata" },
  handler: "kata",
  overhead: { podFixed: { cpu: "250m", memory: "1Gi" } },
  scheduling: { nodeSelector: { runtime: "kata" }, tolerations: [TOLERATION] },
};
const priorityClass = (name, value, rest = {}) => ({
  apiVersion: "scheduling.k8s.io/v1",
  kind: "PriorityClass",
  metadata: { name },
  value,
  ...rest,
});
const RANGE = {
  apiVersion: "v1",
  kind: "LimitRange",
  metadata: { name: "defaults" },
  spec: { limits: [{ type: "Container", default: { memory: "2Gi" } }] },
};
const CLASSES = [KATA, priorityClass("high", 1000), priorityClass("usual", 10, { globalDefault: true })];
const sandboxed = (spec = {}) => web(1, { runtimeClassName: "kata", priorityClassName: "high", ...spec });
const RUNNING = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "other", uid: "other" },
  spec: { ...sandboxed().spec.template.spec, priority: 1000, overhead: KATA.overhead.podFixed },
};

async function planned(...objects) {
  const warnings = [];
  const warn = (message) => warnings.push(message);
  const { state } = await momentOfDump(await readDumps([saved(objects)], { warn }), { warn });
  const { shape } = state.pods.values().find(({ name }) => name.startsWith("web"));
  return { shape, warnings: warnings.filter((warning) => warning.includes("input lacks")) };
}

test("a made pod gets what its classes and LimitRange add, in a plan as in a simulation", async () => {
  const objects = [...CLASSES.map((raw) => ({ kind: raw.kind, ...slim(raw.kind, raw) })), RANGE];
  const { shape, warnings } = await planned(sandboxed({ nodeSelector: { team: "a" } }), ...objects);
  expect(shape).toMatchObject({
    requests: { cpu: 1250, memory: 3 * 2 ** 30 },
    nodeSelector: { runtime: "kata", team: "a" },
    tolerations: [TOLERATION],
    priority: 1000,
  });
  expect(warnings).toEqual([]);

  const { deployment, wait } = await staged({}, sandboxed({ nodeSelector: { team: "a" } }), ...objects);
  await wait(5000);
  const [simulated] = deployment.state.pods.values();
  expect(simulated.shape).toMatchObject({ ...shape, tolerations: expect.arrayContaining(shape.tolerations) });
});

test("the default PriorityClass is for a pod that names none", async () => {
  const priorityOf = async (spec) => (await planned(web(1, spec), ...CLASSES)).shape.priority;
  expect([await priorityOf({}), await priorityOf({ priorityClassName: "system-node-critical" })]).toEqual([
    10, 2_000_001_000,
  ]);
});

test("a class that the input lacks is named, with the command that gets it", async () => {
  expect((await planned(sandboxed())).warnings).toEqual([
    expect.stringMatching(/^Deployment default\/web: .*none of its overhead.*kubectl get runtimeclass kata -o yaml$/),
    expect.stringMatching(/priority 0.*kubectl get priorityclass high -o yaml$/),
  ]);
  const documents = [
    { kind: "Scenario", spec: { duration: "1s", instanceFamilies: ["m6i"] } },
    CLASS,
    pool(),
    sandboxed(),
  ];
  const { stderr } = await kerf(["simulate", saved(documents.map((each) => JSON.stringify(each)).join("\n---\n"))]);
  expect(stderr).toContain("Deployment default/web: the input lacks RuntimeClass kata");
});

test("a running pod shows the overhead and priority of such a class", async () => {
  const { shape, warnings } = await planned(sandboxed(), { kind: "Pod", ...slim("Pod", RUNNING) });
  expect([shape.requests.cpu, shape.priority]).toEqual([1250, 1000]);
  expect(warnings).toEqual([expect.stringContaining("neither its node selector nor its tolerations")]);
});

test.each([
  [
    sandboxed({ nodeSelector: { runtime: "runc" } }),
    KATA,
    "Deployment default/web: spec.template.spec.nodeSelector: runtime is",
  ],
  [sandboxed(), { ...KATA, overhead: { podFixed: { cpu: "lots" } } }, "RuntimeClass kata: overhead.podFixed.cpu: "],
])("what the API server would refuse is refused", async (workload, runtimeClass, problem) => {
  const file = saved([workload, runtimeClass]);
  expect(await kerf(["plan", file])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(`${file}: ${problem}`),
  });
});

test("a simulation makes no pod whose node selector contradicts its RuntimeClass", async () => {
  const { world, wait } = await staged({}, KATA, sandboxed({ nodeSelector: { runtime: "runc" } }));
  await wait(1000);
  expect([world.cluster.of("ReplicaSet").size, world.cluster.pods.size]).toEqual([1, 0]);
});
