import { describe, expect, test } from "vitest";
import { carryOut } from "../../actuators/carry-out.ts";
import { CallError } from "../../clients/call-error.ts";
import { manifest } from "../support/manifests.ts";
import { finishedAt, machine, NINE, pod, Story } from "../support/story.ts";

const NODE = { name: "a", uid: "Node-a" };
const POD = { namespace: "default", name: "web", uid: "Pod-web" };
const DISRUPTED = { key: "karpenter.sh/disrupted", effect: "NoSchedule" };
const EXCLUDED = "node.kubernetes.io/exclude-from-external-load-balancers";
const protectedBy = (value) => ({ metadata: { annotations: { "karpenter.sh/do-not-disrupt": value } } });
const replaced = { metadata: { uid: "another" } };

describe("TerminateInstance", () => {
  async function terminate(change, fields = {}) {
    const story = new Story([
      machine("a"),
      pod("agent", { on: "a", owner: "DaemonSet" }),
      pod("elsewhere", { on: "b" }),
    ]);
    change(story.patch("Node", "a", { spec: { taints: [DISRUPTED] } }));
    const command = {
      type: "TerminateInstance",
      instanceId: "i-a",
      node: NODE,
      leaving: ["Pod-agent"],
      voluntary: true,
    };
    return {
      ...(await carryOut({ ...command, ...fields }, story.clients)),
      state: story.ec2.instances.get("i-a").state,
    };
  }

  test.each([
    ["a pod has been bound", "PodArrived", (story) => story.put(pod("late", { on: "a" }))],
    ["a pod has been replaced under its name", "PodArrived", (story) => story.patch("Pod", "agent", replaced)],
    ["the taint is gone", "NodeChanged", (story) => story.patch("Node", "a", { spec: { taints: [] } })],
    ["the Node has been replaced", "NodeChanged", (story) => story.patch("Node", "a", replaced)],
    ["the Node is gone", "NodeChanged", (story) => story.remove("Node", "a")],
    ["the Node has do-not-disrupt", "DoNotDisrupt", (story) => story.patch("Node", "a", protectedBy("true"))],
    [
      "it is another cluster's",
      "NotOwned",
      (story) => story.patch("Instance", "i-a", { tags: { "eks:eks-cluster-name": "test-2" } }),
    ],
    [
      "it is of no pool",
      "NotOwned",
      (story) => story.patch("Instance", "i-a", { tags: { "karpenter.sh/nodepool": null } }),
    ],
    [
      "the API server cannot be asked",
      "Forbidden",
      (story) => (story.kube.list = () => Promise.reject(new CallError("refused", "Forbidden", "no"))),
    ],
  ])("is refused when %s", async (_, code, change) => {
    expect(await terminate(change)).toMatchObject({ result: "failed", code, state: "running" });
  });

  test("is refused when a Node has registered that the decision did not know", async () => {
    expect(await terminate(() => {}, { node: undefined })).toMatchObject({ code: "NodeChanged", state: "running" });
  });

  test("goes ahead over a finished pod, and over do-not-disrupt on a Node that a user deleted", async () => {
    const change = (story) =>
      story.put(pod("job", { on: "a" }, finishedAt(NINE))).patch("Node", "a", protectedBy("true"));
    expect(await terminate(change, { voluntary: false })).toEqual({
      result: "done",
      requestId: "request-i-a",
      state: "shutting-down",
    });
  });

  test("has an unknown outcome when EC2 does not answer", async () => {
    const change = (story) =>
      (story.ec2.terminate = () => Promise.reject(new CallError("unknown", "Timeout", "no answer")));
    expect(await terminate(change)).toMatchObject({ result: "unknown", code: "Timeout" });
  });
});

describe("EvictPod", () => {
  test.each([
    ["evicts a pod", {}, undefined, "done", true],
    ["spares one that has just been protected", protectedBy("true"), undefined, "failed", false],
    ["evicts one whose protection has run out", protectedBy("1m"), 60_000, "done", true],
    ["spares one whose protection has just been extended", protectedBy("1h"), 60_000, "failed", false],
    ["spares another pod of the same name", replaced, undefined, "done", false],
  ])("%s", async (_, patch, unprotected, result, isEvicted) => {
    const story = new Story([pod("web", { on: "a" }, patch)]);
    expect(await carryOut({ type: "EvictPod", pod: POD, node: "a", unprotected }, story.clients)).toMatchObject({
      result,
    });
    expect("deletionTimestamp" in story.kube.find("Pod", "web").metadata).toBe(isEvicted);
  });
});

describe("MarkNode", () => {
  const mark = (story, mark, sweep = false) => carryOut({ type: "MarkNode", node: NODE, mark, sweep }, story.clients);
  const labelOf = (story) => story.kube.find("Node", "a").metadata.labels[EXCLUDED];

  test("takes a disrupted node out of load balancers, and puts it back", async () => {
    const story = new Story([machine("a")]);
    await mark(story, "idle");
    await mark(story, "disrupted");
    expect([story.taints("a"), labelOf(story)]).toEqual([[DISRUPTED.key], "karpenter"]);
    await mark(story, "none");
    expect([story.taints("a"), labelOf(story)]).toEqual([[], undefined]);
  });

  test("keeps a user's own load balancer label", async () => {
    const story = new Story([machine("a")]).patch("Node", "a", { metadata: { labels: { [EXCLUDED]: "" } } });
    await mark(story, "disrupted");
    await mark(story, "none");
    expect(labelOf(story)).toBe("");
  });

  test("keeps a taint that is added between its read and its write", async () => {
    const story = new Story([machine("a")]);
    story.kube.patch = (...args) => {
      delete story.kube.patch;
      return story
        .patch("Node", "a", { spec: { taints: [{ key: "team", effect: "NoSchedule" }] } })
        .kube.patch(...args);
    };
    await mark(story, "idle");
    expect(story.taints("a")).toEqual(["team", "kerf.dev/idle"]);
  });
});

test.each([
  { type: "MarkNode", node: NODE, mark: "disrupted", sweep: true },
  { type: "DeleteObject", kind: "Node", object: NODE },
  { type: "SetFinalizer", kind: "Node", object: NODE, present: false },
  { type: "DeletePod", pod: POD, node: "a", gracePeriodSeconds: 1 },
  { type: "ReportClaim", claim: { name: "claim-a", uid: "earlier" }, conditions: [], clear: ["Ready"] },
])("$type leaves alone an object that has taken the name", async (action) => {
  const story = new Story([machine("a"), pod("web", { on: "a" }, replaced)]).patch("Node", "a", replaced);
  const before = [...story.kube.objects.values()];
  expect(await carryOut(action, story.clients)).toEqual({ result: "done", code: "Gone" });
  expect([...story.kube.objects.values()]).toEqual(before);
});

test("no drain starts while the NodeClaim CRD is being deleted, but a taint can still come off", async () => {
  const metadata = {
    deletionTimestamp: "2027-01-04T09:00:00Z",
    finalizers: ["customresourcecleanup.apiextensions.k8s.io"],
  };
  const crd = manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "nodeclaims.karpenter.sh", { metadata });
  const story = new Story([machine("a"), crd]);
  const mark = (wanted) => carryOut({ type: "MarkNode", node: NODE, mark: wanted, sweep: true }, story.clients);
  expect(await mark("disrupted")).toMatchObject({ result: "failed", code: "CrdDeleting" });
  expect(story.taints("a")).toEqual([]);
  expect(await mark("none")).toEqual({ result: "done" });
});
