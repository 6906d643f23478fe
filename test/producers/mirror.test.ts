import { expect, test } from "vitest";
import { Mirror } from "../../producers/mirror.ts";
import { entityOf, NINE, rawNode, rawPod, rawPool } from "./manifests.ts";

const types = (events) => events.map(({ type }) => type);
const spec = { nodeName: "n1" };

test("a pod's life, step by step", () => {
  const mirror = new Mirror("Pod", [], []);
  const see = (parts) => types(mirror.upsert(rawPod(parts)));
  const metadata = { labels: { a: "b" }, deletionTimestamp: NINE };
  expect(see({})).toEqual(["PodAdded"]);
  expect(see({ metadata: { resourceVersion: "2" } })).toEqual([]);
  expect(see({ spec, metadata: { labels: metadata.labels } })).toEqual(["PodChanged", "PodBound"]);
  expect(see({ spec, metadata })).toEqual(["PodTerminating"]);
  expect(see({ spec, metadata, status: { phase: "Running" } })).toEqual(["PodStatusChanged"]);
  expect(see({ spec, metadata, status: { phase: "Failed" } })).toEqual(["PodFinished"]);
  expect(mirror.remove(rawPod())).toEqual([{ type: "PodRemoved", data: { key: "default/web", nodeName: "n1" } }]);
  expect(mirror.remove(rawPod())).toEqual([]);
});

test("a node's heartbeat is nothing, and each condition has its own event", () => {
  const ready = (more) => ({ conditions: [{ type: "Ready", status: "True", ...more }] });
  const reordered = Object.fromEntries(Object.entries(entityOf("Node", rawNode({ status: ready() }))).reverse());
  const mirror = new Mirror("Node", [reordered], []);
  expect(mirror.upsert(rawNode({ status: ready({ lastHeartbeatTime: NINE }) }))).toEqual([]);
  expect(mirror.upsert(rawNode({ status: ready({ status: "False" }) }))).toEqual([
    { type: "NodeConditionChanged", data: { node: "n1", type: "Ready", condition: { status: "False" } } },
  ]);
  const [changed, dropped] = mirror.upsert(rawNode({ spec: { unschedulable: true } }));
  expect(changed).toMatchObject({ type: "NodeChanged", data: { cordoned: true } });
  expect(dropped).toStrictEqual({ type: "NodeConditionChanged", data: { node: "n1", type: "Ready" } });
});

test("another uid is another object, and the old one's late deletion is ignored", () => {
  const mirror = new Mirror("Pod", [entityOf("Pod", rawPod())], []);
  expect(types(mirror.upsert(rawPod({ metadata: { uid: "u2" } })))).toEqual(["PodRemoved", "PodAdded"]);
  expect(mirror.remove(rawPod())).toEqual([]);
  expect(types(mirror.upsert(rawPod({ metadata: { uid: "u3" }, spec: { containers: 1 } })))).toEqual([
    "PodRemoved",
    "ObjectRejected",
  ]);
  expect(mirror.remove(rawPod())).toEqual([]);
  expect(types(mirror.remove(rawPod({ metadata: { uid: "u3" } })))).toEqual(["PodRemoved"]);
});

test("a rejection is told once for each problem, across a restart too", () => {
  const known = [entityOf("NodePool", rawPool())];
  const [{ data: rejected }] = new Mirror("NodePool", known, []).upsert(rawPool({ weight: 101 }));
  const mirror = new Mirror("NodePool", known, [rejected]);
  expect(mirror.upsert(rawPool({ weight: 101 }))).toEqual([]);
  expect(types(mirror.upsert(rawPool({ weight: 102 })))).toEqual(["ObjectRejected"]);
  expect(types(mirror.upsert(rawPool()))).toEqual(["ObjectAccepted"]);
  mirror.upsert(rawPool({ weight: 101 }));
  expect(types(mirror.upsert(rawPool({ weight: 5 })))).toEqual(["NodePoolObserved", "ObjectAccepted"]);
});

test("a relist removes what it did not list, readable or not", () => {
  const named = (name) => rawNode({ metadata: { name } });
  const problem = { field: "spec", message: "is required" };
  const rejected = [
    { kind: "Node", key: "c", problem },
    { kind: "Pod", key: "d", problem },
  ];
  const mirror = new Mirror("Node", [entityOf("Node", named("a")), entityOf("Node", named("b"))], rejected);
  expect(mirror.removeAllBut(new Set([mirror.keyOf(named("a"))]))).toEqual(
    ["b", "c"].map((key) => ({ type: "NodeRemoved", data: { key } })),
  );
});
