import { expect, test } from "vitest";
import { CallError } from "../../clients/call-error.ts";
import { Dispatcher } from "../../runtime/dispatcher.ts";
import { endingsOf } from "../../runtime/pod-events.ts";
import { describeEnding } from "../../schemas/reasons/ending-wording.ts";
import { HOUR } from "../../schemas/values/time.ts";
import { clientsOf, refusal } from "../support/clients.ts";
import { report } from "../support/health.ts";
import { machine, manifest, pdb, pod, pool, Story } from "../support/story.ts";

const AUTHORITY = { mayAct: () => true, mayTell: () => true, isViewWhole: () => true };
const ADVICE = "For more, run: kerf explain default/web LOG";
const DELETED = "Its Node was deleted at 2027-01-04 09:00:00.";
const WEB = pod("web", { on: "a" });

async function deleted(given, options = {}) {
  const story = new Story([pool({ consolidateAfter: "Never" }), machine("a", options), machine("b"), given]);
  await story.delete("Node", "a");
  return story;
}

/** Dispatches the first commands of that type, and gives their outcomes once nothing more can happen. */
async function dispatch(story, type, meanwhile = () => undefined) {
  await story.run(HOUR, { until: type });
  await meanwhile();
  const commands = story.issued(type);
  const outcomes = [];
  const dispatcher = new Dispatcher(clientsOf(story), AUTHORITY, (outcome) => outcomes.push(outcome));
  dispatcher.dispatch({ sawSeq: 1, commands }, story.nowMs, endingsOf(story.state, commands));
  await new Promise((resolve) => setImmediate(resolve));
  return outcomes;
}

const podEvents = (story) => story.kube.all("Event").filter(({ involvedObject }) => involvedObject.kind === "Pod");
const said = (story) => podEvents(story).map(({ reason, message }) => `${reason}: ${message}`);

test("an evicted pod is told why, under its own UID and namespace", async () => {
  const story = await deleted(WEB);
  await dispatch(story, "EvictPod");
  expect(said(story)).toEqual([`Evicted: Kerf evicted this pod to remove node a. ${DELETED} ${ADVICE}`]);
  expect(podEvents(story)).toMatchObject([
    {
      metadata: { namespace: "default" },
      involvedObject: { name: "web", namespace: "default", uid: WEB.metadata.uid },
    },
  ]);
});

test("so is one that is deleted at a deadline", async () => {
  const story = await deleted([WEB, pdb("web", 0)], { gracePeriod: "10m" });
  await dispatch(story, "DeletePod");
  expect(said(story)).toEqual([
    `Disrupted: Kerf deleted this pod at the deadline of its drain, to remove node a. ${DELETED} ${ADVICE}`,
  ]);
});

test("a pod that is evicted, and later deleted, has one Event", async () => {
  const story = await deleted(WEB, { gracePeriod: "30m" });
  await dispatch(story, "EvictPod");
  story.answer("EvictPod").patch("Pod", "web", { metadata: { deletionTimestamp: "2027-01-05T00:00:00Z" } });
  expect(await dispatch(story, "DeletePod")).toMatchObject([{ result: "done" }]);
  expect(podEvents(story).map(({ reason }) => reason)).toEqual(["Evicted"]);
});

test("a pod of a dead node is told of the repair", async () => {
  const story = report(
    new Story([pool(), machine("a"), machine("b"), WEB, pod("b", { on: "b" })]),
    "a",
    "Ready",
    "Unknown",
  );
  await story.run(HOUR, { until: "TerminateInstance" });
  await story.act();
  await dispatch(story.patch("Instance", "i-a", { state: "terminated" }), "ForceOutPod");
  expect(said(story)).toEqual([
    expect.stringContaining("whose instance was off, to repair node a. Its Ready condition has been failing since"),
  ]);
});

const RELEASED = { metadata: { annotations: { "kerf.dev/surged": "web-abc" }, ownerReferences: null } };

test("a surged pod is told that its successor came first", async () => {
  const deployment = manifest("apps/v1", "Deployment", "web", { metadata: { namespace: "default" } });
  const owner = { apiVersion: "apps/v1", kind: "ReplicaSet", name: "web-abc", uid: "web-abc", controller: true };
  const owned = { metadata: { labels: { "pod-template-hash": "abc" }, ownerReferences: [owner] } };
  const successor = pod("new", { on: "b", app: "web" }, owned);
  const story = await deleted([deployment, pod("web", { on: "a" }, RELEASED), successor]);
  await dispatch(story, "EvictPod");
  expect(said(story)).toEqual([
    `Evicted: Kerf started a successor and then evicted this pod to remove node a. ${DELETED} ${ADVICE}`,
  ]);
});

test("one that no ReplicaSet takes back is told that", async () => {
  const story = new Story([pool(), machine("a"), pod("web", { on: "a" }, RELEASED)]);
  await dispatch(story, "DeletePod");
  expect(said(story)).toEqual([expect.stringContaining("deleted this pod from node a: it was left over from a surge")]);
});

const noAnswer = () => Promise.reject(new CallError("unknown", "Timeout", "no answer"));

test.each([
  ["is refused", 0, ({ kube }) => (kube.evict = () => Promise.reject(refusal("DisruptionBudget")))],
  ["finds the pod gone", 0, (story) => story.remove("Pod", "web")],
  ["finds that somebody else has deleted it", 0, (story) => story.delete("Pod", "web")],
  ["is lost", 0, ({ kube }) => (kube.evict = noAnswer)],
  ["lands with no answer", 1, (story) => (story.kube.evict = () => story.delete("Pod", "web").then(noAnswer))],
])("an eviction that %s has %i Events", async (_, count, meanwhile) => {
  const story = await deleted(WEB);
  await dispatch(story, "EvictPod", () => meanwhile(story));
  expect(podEvents(story)).toHaveLength(count);
});

test("Events that hang hold up no eviction, and only a few are in flight", async () => {
  const story = await deleted(Array.from({ length: 50 }, (_, at) => pod(`web-${at}`, { on: "a" })));
  let calls = 0;
  const outcomes = await dispatch(story, "EvictPod", () => (story.kube.create = () => new Promise(() => calls++)));
  expect([outcomes.filter(({ result }) => result === "done").length, calls]).toEqual([50, 8]);
});

test.each([
  [new CallError("throttled", "TooManyRequests", "later"), 3],
  [refusal("Forbidden"), 1],
])("an Event that fails with %s is tried %i times, and the eviction is done", async (error, tries) => {
  const story = await deleted(WEB);
  let calls = 0;
  const fail = () => Promise.reject(error).finally(() => calls++);
  expect(await dispatch(story, "EvictPod", () => (story.kube.create = fail))).toMatchObject([{ result: "done" }]);
  expect(calls).toBe(tries);
});

test("a consolidation's Event gives the saving", () => {
  const action = { type: "EvictPod", pod: { namespace: "default", name: "web" } };
  const reason = { kind: "Underutilized", nodes: 2, launches: 1, savingMicros: 96_000 };
  expect(describeEnding({ action, node: "a", reason, surged: false })).toBe(
    `Kerf evicted this pod to consolidate node a. Replacing 2 nodes with 1 saves $0.096 an hour. ${ADVICE}`,
  );
});
