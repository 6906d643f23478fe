import { expect, test } from "vitest";
import { HOUR, MINUTE } from "../../schemas/values/time.ts";
import {
  attachedVolume,
  claim,
  event,
  instance,
  iso,
  machine,
  NINE,
  node,
  pod,
  pool,
  Story,
} from "../support/story.ts";

const lost = (name) => [node(name, { ready: false }), claim(name)];
const stateOf = (story, name) => story.ec2.instances.get(`i-${name}`).state;

test("a node whose instance EC2 does not list for this cluster is neither tainted nor drained", async () => {
  const story = new Story([pool(), node("a"), claim("a")]);
  await story.run(MINUTE);
  expect(story.verdict("a").reason).toMatchObject({ kind: "NotManaged", cause: "ForeignInstance", name: "i-a" });
  expect(story.taints("a")).toEqual([]);
});

test("a dead Node does not take down the instance that it shares with a live one", async () => {
  const twin = node("old", { ready: false }, { spec: { providerID: node("a").spec.providerID } });
  const story = new Story([pool(), twin, machine("a"), pod("web", { on: "a" })]);
  await story.run(15 * MINUTE);
  expect(stateOf(story, "a")).toBe("running");
  expect(story.verdict("old").reason).toMatchObject({ kind: "Invalid", problem: { field: "spec.providerID" } });
});

test("a typo in a Node's repair annotation is named, and the Node still goes when it is deleted", async () => {
  const story = new Story([pool(), machine("a")]);
  story.patch("Node", "a", { metadata: { annotations: { "kerf.dev/repair": "false" } } }).tick();
  expect(story.verdict("a").reason).toMatchObject({ kind: "Invalid", object: "Node" });
  await story.delete("Node", "a");
  await story.run(MINUTE);
  expect(stateOf(story, "a")).not.toBe("running");
});

test("with repair off, pods that hang on a silent kubelet keep their node from being empty", async () => {
  const hanging = pod(
    "db",
    { on: "a" },
    { metadata: { deletionTimestamp: iso(NINE - HOUR), finalizers: ["example.com/held"] } },
  );
  const annotations = { "kerf.dev/repair": "off" };
  const story = new Story([pool({ annotations, budgets: [{ nodes: "5" }] }), lost("a"), instance("a"), hanging]);
  await story.run(15 * MINUTE);
  expect(story.verdict("a")).toMatchObject({ verdict: "keep", reason: { kind: "Policy" } });
  expect(stateOf(story, "a")).toBe("running");
});

test("a warning that a pause held back, and that the instance outlived, does not strike later", async () => {
  const story = new Story([pool({ annotations: { "kerf.dev/pause": "all" } }), machine("a"), pod("web", { on: "a" })]);
  story.put(event("QueueMessageReceived", { id: "m", instanceIds: ["i-a"], cause: "StateChange" }));
  expect(story.state.interruptions.size).toBe(1);
  await story.run(10 * MINUTE);
  story.patch("NodePool", "default", { metadata: { annotations: { "kerf.dev/pause": null } } });
  await story.run(MINUTE);
  expect(story.verdict("a").verdict).toBe("keep");
});

test("an EC2 that knows none of the cluster's instances is no ground to force a volume off", async () => {
  const story = new Story([pool(), lost("a"), attachedVolume("data", "a")]);
  await story.run(20 * MINUTE);
  expect(story.verdict("a")).toMatchObject({ verdict: "remove", progress: { step: "terminate", overdue: true } });
  expect(story.taints("a").join()).not.toContain("out-of-service");
});

test("an instance that EC2 forgets while it is shutting down is released", async () => {
  const story = new Story([pool(), machine("a")]);
  story.patch("Instance", "i-a", { state: "shutting-down" }).tick();
  story.tick();
  for (let miss = 0; miss < 3; miss++) story.put(event("InstanceNotFound", { id: "i-a" }));
  story.tick();
  expect(story.verdict("a").progress.step).toBe("release");
});
