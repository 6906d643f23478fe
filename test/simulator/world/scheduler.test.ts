import { expect, test } from "vitest";
import { deployment, HOST, pod, ref, selector, stage, ZONE } from "./support.ts";

const required = (app, topologyKey) => ({
  requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey, labelSelector: selector(app) }],
});
const asking = (cpu, more = {}) => ({ resources: { requests: { cpu } }, ...more });
const sidecar = (cpu) => asking(cpu, { restartPolicy: "Always" });

test.each([
  ["all that is allocatable", { cpu: "3920m" }, true],
  ["a little more", { cpu: "3921m" }, false],
  ["a limit alone", { containers: [{ resources: { limits: { cpu: "4" } } }] }, false],
  ["a device", { containers: [{ resources: { limits: { "nvidia.com/gpu": 1 } } }] }, false],
  ["an init container", { cpu: "3", initContainers: [asking("3")] }, true],
  ["a sidecar", { cpu: "3", initContainers: [sidecar("1")] }, false],
  ["an init container after a sidecar", { initContainers: [sidecar("1"), asking("3")] }, false],
  ["an init container before a sidecar", { initContainers: [asking("3"), sidecar("1")] }, true],
  ["overhead", { cpu: "3", overhead: { cpu: "1" } }, false],
  ["the node's zone", { nodeSelector: { [ZONE]: "us-east-1a" } }, true],
  ["another zone", { nodeSelector: { [ZONE]: "us-east-1b" } }, false],
  ["a label that nothing has", { nodeSelector: { constructor: "x" } }, false],
  ["company that is not there", { affinity: { podAffinity: required("other", ZONE) } }, false],
  ["company of its own kind", { affinity: { podAffinity: required("a", ZONE) } }, true],
])("a pod that asks for %s", async (_, spec, fits) => {
  const { world, wait, pods } = stage({ nodes: 1 });
  world.apply(pod("a", spec));
  await wait(1);
  const expected = fits ? { status: "True" } : { status: "False", reason: "Unschedulable" };
  expect(pods("a")[0].status.conditions[0]).toMatchObject({ type: "PodScheduled", ...expected });
});

test.each([
  ["host ports", { containers: [{ ports: [{ hostPort: 80 }] }] }, 4],
  ["anti-affinity by host", { affinity: { podAntiAffinity: required("web", HOST) } }, 4],
  ["anti-affinity by zone", { affinity: { podAntiAffinity: required("web", ZONE) } }, 3],
])("%s keep pods apart", async (_, spec, placed) => {
  const { world, wait, nodesOf } = stage({ nodes: 4 });
  world.apply(deployment("web", 6, spec));
  await wait(1);
  expect(nodesOf("web").filter(Boolean)).toHaveLength(placed);
  expect(new Set(nodesOf("web").filter(Boolean)).size).toBe(placed);
});

test.each([
  ["bound", "1m", "True"],
  ["found unschedulable", "5", "False"],
])("after the first 100, 50 pods a second are %s", async (_, cpu, status) => {
  const { world, wait, pods } = stage({ nodes: 8 });
  world.apply(deployment("web", 300, { cpu }));
  const judged = () =>
    pods("web").filter((each) => each.status.conditions?.some((c) => c.type === "PodScheduled" && c.status === status));
  await wait(2);
  expect(Math.abs(judged().length - 200)).toBeLessThan(10);
  await wait(3);
  expect(judged()).toHaveLength(300);
});

test("a placed pod's anti-affinity keeps out a pod that has none, until it leaves", async () => {
  const { world, wait, nodesOf, names } = stage({ nodes: 1 });
  world.apply(pod("loner", { affinity: { podAntiAffinity: required("web", HOST) } }));
  world.apply(pod("web"));
  await wait(5);
  expect(nodesOf("web")).toEqual([undefined]);
  world.delete(ref("Pod", "loner"));
  await wait(3);
  expect(nodesOf("web")).toEqual(names);
});

test("a hard spread counts a zone whose only node is tainted, and goes on when the taint comes off", async () => {
  const { world, wait, nodesOf, names, taint } = stage({ nodes: 3 });
  taint(names[2], { key: "closed", effect: "NoSchedule" });
  const constraint = {
    maxSkew: 1,
    topologyKey: ZONE,
    whenUnsatisfiable: "DoNotSchedule",
    labelSelector: selector("web"),
  };
  world.apply(deployment("web", 6, { topologySpreadConstraints: [constraint] }));
  await wait(5);
  expect(nodesOf("web").filter(Boolean)).toHaveLength(2);
  taint(names[2]);
  await wait(1);
  expect(nodesOf("web").sort()).toEqual([...names, ...names].sort());
});

test("the emptiest node wins, unless it has a soft taint or a cordon", async () => {
  const { world, wait, nodesOf, names, taint } = stage({ nodes: 2 });
  const [busy, empty] = names;
  async function place(name) {
    world.apply(pod(name));
    await wait(1);
    return nodesOf(name)[0];
  }
  world.apply(pod("load", { nodeName: busy, cpu: "2", memory: "8Gi" }));
  expect(await place("a")).toBe(empty);
  taint(empty, { key: "idle", effect: "PreferNoSchedule" });
  expect(await place("b")).toBe(busy);
  world.patch({ kind: "Node", name: busy }, { spec: { unschedulable: true } });
  expect(await place("c")).toBe(empty);
});

test.each([
  ["the default spread", {}, 1],
  [
    "a preference to be together",
    {
      affinity: {
        podAffinity: {
          preferredDuringSchedulingIgnoredDuringExecution: [
            { weight: 1, podAffinityTerm: { topologyKey: HOST, labelSelector: selector("web") } },
          ],
        },
      },
    },
    0,
  ],
  [
    "a preferred zone",
    {
      affinity: {
        nodeAffinity: {
          preferredDuringSchedulingIgnoredDuringExecution: [
            { weight: 1, preference: { matchExpressions: [{ key: ZONE, operator: "In", values: ["us-east-1a"] }] } },
          ],
        },
      },
    },
    2,
  ],
])("%s outweighs a small difference in load", async (_, spec, onBusy) => {
  const { world, wait, nodesOf, names } = stage({ nodes: 2 });
  world.apply(pod("load", { nodeName: names[0], cpu: "800m", memory: "3Gi" }));
  world.apply(deployment("web", 2, spec));
  await wait(1);
  expect(nodesOf("web").filter((name) => name === names[0])).toHaveLength(onBusy);
});

test("a new node goes to the waiting pod of highest priority, then to the oldest", async () => {
  const { world, wait, nodesOf, addNode } = stage();
  const add = (name, priority) => world.apply(pod(name, { cpu: "1900m", priority }, "waiting"));
  add("old", 0);
  add("young", 0);
  await wait(20);
  add("urgent", 10);
  await wait(20);
  const node = addNode();
  await wait(1);
  expect(nodesOf("waiting")).toEqual([node, undefined, node]);
});

test("a nominated node is tried first and its room is kept, until an attempt fails", async () => {
  const { world, kube, done, wait, pods, nodesOf, names, taint, addNode } = stage({ nodes: 2 });
  for (const name of names) taint(name, { key: "closed", effect: "NoSchedule" });
  world.apply(pod("older", { cpu: "3" }));
  world.apply(pod("nominee", { cpu: "3" }));
  world.apply(pod("misfit", { cpu: "5" }));
  await wait(20);
  await done(kube.patch(ref("Pod", "nominee"), { status: { nominatedNodeName: names[0] } }, "status"));
  await done(kube.patch(ref("Pod", "misfit"), { status: { nominatedNodeName: names[1] } }, "status"));
  taint(names[0]);
  await wait(1);
  expect([nodesOf("older"), nodesOf("nominee")]).toEqual([[undefined], [names[0]]]);
  expect(pods("misfit")[0].status.nominatedNodeName).toBeUndefined();

  addNode();
  world.apply(pod("small"));
  world.cluster.pods.put({ ...pods("small")[0], status: { phase: "Pending", nominatedNodeName: names[0] } }, "tester");
  await wait(1);
  expect(nodesOf("small")).toEqual([names[0]]);
});

test("a pod is bound to the node that was chosen, even if that is tainted meanwhile", async () => {
  const { world, wait, nodesOf, names, taint } = stage({ nodes: 1 });
  world.apply(pod("a"));
  await wait(0.01);
  expect(nodesOf("a")).toEqual([undefined]);
  taint(names[0], { key: "closed", effect: "NoSchedule" });
  await wait(1);
  expect(nodesOf("a")).toEqual(names);
});

test.each([
  [false, true],
  [true, false],
])("with waitsOutBackoff %s, an idle scheduler retries early: %s", async (waitsOutBackoff, early) => {
  const { world, wait, nodesOf, addNode } = stage({ settings: { waitsOutBackoff } });
  world.apply(pod("a"));
  await wait(0.1);
  const node = addNode();
  await wait(0.5);
  expect(nodesOf("a")).toEqual([early ? node : undefined]);
  await wait(0.5);
  expect(nodesOf("a")).toEqual([node]);
});
