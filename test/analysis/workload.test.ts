import { expect, test } from "vitest";
import { explain } from "../../analysis/explain/index.ts";
import { momentOfLog } from "../../analysis/source.ts";
import { MemoryLog } from "../../log/memory.ts";
import { ClusterJournal } from "../../runtime/journal.ts";
import { WorkloadAccount } from "../../schemas/accounts.ts";
import { DISRUPTED_TAINT } from "../../schemas/well-known.ts";
import { NINE_MS, options, TICK } from "./support.ts";

const SHAPE = { requests: { cpu: 1000 }, tolerations: [], priority: 0, critical: false, gracePeriodMs: 30_000 };
const [OLD, NEW] = ["web-6d5f7c9b8", "web-7f8c6b5d4"];
const EXPIRED = { kind: "Expired", sinceMs: NINE_MS, forced: false };

const node = (name, more = {}) => ({
  ...{ name, uid: name, providerId: `aws:///us-east-1a/i-${name}`, hasFinalizer: true, labels: {}, taints: [] },
  ...{ cordoned: false, doNotDisrupt: false, taintedByKerf: false, capacity: {}, allocatable: {} },
  ...more,
});
const deployment = (replicas, name = "web") => ({
  type: "DeploymentObserved",
  data: { namespace: "shop", name, uid: name, replicas, surges: true },
});
const said = (kind, name, reason, message, seconds) => ({
  type: "KarpenterEventObserved",
  data: { subject: { kind, name }, reason, message, warning: false, saidAtMs: NINE_MS + seconds * 1000, count: 1 },
});

/** A log that is written record by record. It has nodes a and b, and two pods of `web` on a. */
async function cluster(mode, kind = "ReplicaSet", owner = OLD) {
  const log = new MemoryLog("shop");
  const journal = new ClusterJournal(log);
  const state = await journal.open(NINE_MS);
  let nowMs = NINE_MS;
  const at = (seconds, ...events) => journal.append(events, (nowMs = NINE_MS + seconds * 1000));
  const running = (nodeName) => ({ phase: "Running", ready: true, nodeName });
  const added = (name, nodeName, { of = owner, ...more } = {}) => ({
    type: "PodAdded",
    data: {
      ...{ namespace: "shop", name, uid: `${name} ${state.seq}`, shape: SHAPE },
      ...{ owner: { kind, name: of }, labels: {}, status: running(nodeName), ...more },
    },
  });
  const status = (type, name, change) => ({
    type,
    data: { key: `shop/${name}`, status: { ...state.pods.get(`shop/${name}`).status, ...change } },
  });
  const stops = (name) => status("PodTerminating", name, { deletedAtMs: nowMs + 30_000 });
  const removed = (name) => ({ type: "PodRemoved", data: { key: `shop/${name}` } });
  async function decide(seconds, ...commands) {
    await at(seconds, TICK);
    const data = {
      sawSeq: state.seq,
      version: "0.0.1",
      advice: mode !== "manage",
      commands,
      verdicts: [],
      cleared: [],
    };
    await at(seconds, { type: "Decision", data });
    return `${data.sawSeq}.0`;
  }
  const disrupt = (seconds, reason) =>
    decide(seconds, { type: "Disrupt", remove: [{ instanceId: "i-a", node: "a", reason }], evictions: 2 });
  async function evict(seconds, name, result = "done") {
    const id = await decide(seconds, { type: "EvictPod", pod: { namespace: "shop", name, uid: "" }, node: "a" });
    await at(seconds, { type: "Outcome", data: { id, action: `EvictPod shop/${name}`, result } });
  }
  const conditions = { Ready: { status: "True" } };
  await at(
    0,
    { type: "WriterStarted", data: { version: "0.0.1", mode, origin: "live" } },
    ...["a", "b"].map((name) => ({ type: "NodeAdded", data: node(name, { conditions }) })),
    ...[added(`${owner}-0`, "a"), added(`${owner}-1`, "a"), ...(kind === "ReplicaSet" ? [deployment(2)] : [])],
  );
  async function told(name = "deployment/web", source = log) {
    if (nowMs < NINE_MS + 3_600_000) await at(3600, TICK);
    return explain(await momentOfLog(source, options), name);
  }
  const account = async (name, source) => WorkloadAccount.parse((await told(name, source)).workload);
  return { log, journal, state, at, added, status, stops, removed, decide, disrupt, evict, told, account };
}

const [P0, P1, P2, P3] = [0, 1, 2, 3].map((index) => `${OLD}-${index}`);

test.each([
  [EXPIRED, "eviction", "kerf", "to replace the node. The node expired"],
  [{ kind: "Unhealthy" }, "repair", "kerf", "to repair the node"],
  [{ kind: "Interrupted", cause: "SpotWarning" }, "interruption", "ec2", "EC2 reclaims the node's spot instance"],
  [{ kind: "Deleted", object: "Node", atMs: NINE_MS }, "drain", "other", "The Node was deleted"],
])("tells an eviction for %j with its decision, and where the successor landed", async (reason, kind, by, words) => {
  const { at, added, status, stops, disrupt, evict, account, told, removed } = await cluster("manage");
  const commandId = await disrupt(60, reason);
  await evict(61, P0);
  await at(62, stops(P0), added(P2, "b", { status: { phase: "Pending", ready: false, nodeName: "b" } }));
  await at(70, status("PodStatusChanged", P2, { phase: "Running", ready: true }), removed(P0));
  const pods = [{ name: `shop/${P0}`, from: "a", successor: `shop/${P2}`, to: "b", seconds: 8 }];
  expect(await account()).toMatchObject({
    moves: [{ kind, by, reason: reason.kind, commandId, message: expect.stringContaining(words), pods }],
    endings: [],
  });
  expect((await told(`shop/${P0}`)).notes.join(" ")).toContain(`${P2} landed on b, and was ready 8s after`);
});

test("an eviction keeps its reason when the removal is called off before the pod is seen to leave", async () => {
  const { at, stops, decide, disrupt, evict, account } = await cluster("manage");
  const commandId = await disrupt(60, EXPIRED);
  await evict(61, P0);
  await decide(62, { type: "RollBackRemoval", instanceId: "i-a", because: { kind: "Queued", pool: "default" } });
  await at(63, stops(P0));
  expect((await account()).moves).toMatchObject([{ by: "kerf", reason: "Expired", commandId }]);
});

test("an eviction that was refused is not what a later scale-down is put down to", async () => {
  const { at, stops, removed, disrupt, evict, account, told } = await cluster("manage");
  await disrupt(60, EXPIRED);
  await evict(61, P0, "failed");
  await at(90, deployment(1), stops(P0), removed(P0));
  expect(await account()).toMatchObject({ moves: [], endings: [{ kind: "scale-down" }] });
  expect(await told(`shop/${P0}`)).toMatchObject({
    removedBy: undefined,
    notes: expect.arrayContaining(["Scaled down."]),
  });
});

test.each([
  ["new pods first", true],
  ["old pods first", false],
])("a rollout is no move, with %s, and a scale-down after it is no rollout", async (_, surges) => {
  const { at, added, stops, removed, account } = await cluster("manage");
  const news = [0, 1].map((index) => added(`${NEW}-${index}`, "b", { of: NEW }));
  if (surges) await at(50, ...news);
  await at(60, stops(P0), stops(P1));
  await at(120, removed(P0), removed(P1), ...(surges ? [] : news));
  await at(130, deployment(1), stops(`${NEW}-0`));
  const { moves, endings } = await account();
  expect(moves).toEqual([]);
  expect(endings).toMatchObject([
    { kind: "rollout", podCount: 2 },
    { kind: "scale-down", podCount: 1 },
  ]);
});

test("a scale-down is steered if Kerf's cost chose its pod, and a scale-up right after it is no move", async () => {
  const { state, at, added, stops, account } = await cluster("manage");
  await at(30, { type: "PodChanged", data: { ...state.pods.get(`shop/${P0}`), steeredCost: -5 } });
  await at(60, deployment(1), stops(P0));
  await at(65, deployment(2), added(P2, "b"));
  expect(await account()).toMatchObject({ moves: [], endings: [{ kind: "steered-scale-down" }] });
});

test("a surge leaves no gap, and the spare pod of one that is undone is no scale-down", async () => {
  const { state, at, added, stops, decide, disrupt, evict, account } = await cluster("manage");
  const surged = (name, stage) => ({ type: "PodChanged", data: { ...state.pods.get(`shop/${name}`), surged: stage } });
  const commandId = await disrupt(60, EXPIRED);
  await at(61, surged(P0, "released"), added(P2, "b"));
  await evict(200, P0);
  await at(201, stops(P0));
  await at(300, surged(P1, "released"), added(P3, "b"));
  await decide(900, { type: "ReturnPod", pod: { namespace: "shop", name: P1, uid: "" }, node: "a", step: "label" });
  await at(901, surged(P1, "adopted"), stops(P3));
  expect(await account()).toMatchObject({
    moves: [{ kind: "surge", by: "kerf", commandId, pods: [{ successor: `shop/${P2}`, seconds: 0 }] }],
    endings: [{ kind: "surge-undone" }],
  });
});

test("a pod that Kubernetes gave up on before the repair began is the repair's", async () => {
  const { at, stops, removed, disrupt, account } = await cluster("manage");
  await at(40, { type: "NodeConditionChanged", data: { node: "a", type: "Ready", condition: { status: "Unknown" } } });
  await at(340, stops(P0));
  const commandId = await disrupt(640, { kind: "Unhealthy" });
  await at(700, removed(P0));
  expect((await account()).moves).toMatchObject([{ kind: "repair", commandId }]);
});

const changed = (more) => ({ type: "NodeChanged", data: node("a", more) });
const TAINTED = changed({ taints: [DISRUPTED_TAINT] });
const evicted = (why) => said("Pod", `shop/${P0}`, "Evicted", `Evicted pod: ${why}`, 61);

test.each([
  ["its Event, heard late", [TAINTED], [evicted("Underutilized")], "karpenter", "eviction", "Underutilized"],
  [
    "its taint",
    [TAINTED, said("Node", "a", "DisruptionTerminating", "Disrupting Node: Drifted", 59)],
    [],
    "karpenter",
    "eviction",
    "Drifted",
  ],
  [
    "a spot notice",
    [said("Node", "a", "SpotInterrupted", "", 59), TAINTED],
    [evicted("Forceful Termination")],
    "ec2",
    "interruption",
    "SpotInterrupted",
  ],
  ["a cordon", [changed({ cordoned: true })], [], "other", "drain", undefined],
  ["a node that went", [{ type: "NodeRemoved", data: { key: "a" } }], [], "other", "lost", undefined],
  ["a taint that came off again", [TAINTED, changed({})], [], "other", "deletion", undefined],
])(
  "an observer tells a move by %s, and never as the one that it advised",
  async (_, before, after, by, kind, reason) => {
    const { at, added, stops, disrupt, account } = await cluster("observe");
    await disrupt(30, EXPIRED);
    await at(60, ...before);
    await at(61, stops(P0), added(P2, "b"));
    await at(63, TICK, ...after);
    const { moves } = await account();
    expect(moves).toMatchObject([{ by, kind, pods: [{ from: "a", to: "b" }] }]);
    expect([moves[0].reason, moves[0].commandId]).toEqual([reason, undefined]);
    expect(moves[0].message).not.toMatch(/(?<!not )by Kerf/);
  },
);

test("an observer beside a manager does not take that one's drain for Karpenter's", async () => {
  const { at, added, stops, account } = await cluster("observe");
  await at(60, changed({ taints: [DISRUPTED_TAINT], taintedByKerf: true }), stops(P0), added(P2, "b"));
  expect((await account()).moves).toMatchObject([
    { by: "kerf", message: expect.stringContaining("whose log says why") },
  ]);
});

test("an observer's advice is no cause of a pod's going", async () => {
  const { at, stops, removed, decide, told } = await cluster("observe");
  await decide(50, {
    ...{ type: "Repack", pool: "default", firstWave: [], launch: [], savingMicros: 1, alternatives: [], digest: "" },
    remove: [{ instanceId: "i-a", node: "a", reason: EXPIRED, priceMicros: 1 }],
    moves: [{ pod: `shop/${P0}`, from: "a", to: "b" }],
  });
  await at(60, said("Pod", `shop/${P0}`, "Evicted", "Evicted pod: Drifted", 60), stops(P0), removed(P0));
  const { causes, history, plan, notes } = await told(`shop/${P0}`);
  expect(causes.map(({ summary }) => summary.split(" ")[0])).toEqual(["PodAdded", "PodRemoved"]);
  expect(history).toContainEqual(expect.objectContaining({ summary: expect.stringMatching(/^Advice: Repack/) }));
  expect(plan).toBeUndefined();
  expect(notes).toContain("Evicted by Karpenter, which removed the node as Drifted.");
});

test("a StatefulSet's pods are told apart under one name", async () => {
  const { at, added, stops, removed, disrupt, evict, account } = await cluster("manage", "StatefulSet", "db");
  const ofRevision = (hash) => ({ labels: { "controller-revision-hash": hash } });
  await disrupt(60, EXPIRED);
  await evict(61, "db-0");
  await at(62, stops("db-0"));
  await at(150, removed("db-0"), added("db-0", "b", ofRevision("one")));
  await at(600, removed("db-0"), added("db-0", "b", ofRevision("two")));
  await at(900, removed("db-1"));
  expect(await account("sts/db")).toMatchObject({
    moves: [{ by: "kerf", pods: [{ name: "shop/db-0", from: "a", to: "b", seconds: 88 }] }],
    endings: [{ kind: "rollout" }, { kind: "scale-down" }],
  });
});

test("a CronJob has the pods of all its Jobs, even once they are gone", async () => {
  const { at, added, status, removed, account } = await cluster("manage", "Job", "report-29984207");
  await at(60, ...[0, 1].map((index) => status("PodFinished", `report-29984207-${index}`, { phase: "Succeeded" })));
  await at(300, added("by-hand", "b", { of: "report-29984212" }));
  await at(360, status("PodFinished", "by-hand", { phase: "Failed" }));
  await at(400, ...["report-29984207-0", "report-29984207-1", "by-hand"].map(removed));
  expect(await account("cj/report")).toMatchObject({
    podCount: 0,
    moves: [],
    endings: [{ kind: "finished", podCount: 2 }, { kind: "failed" }],
  });
  expect((await account("jobs.batch/report-29984212")).endings).toMatchObject([{ kind: "failed" }]);
});

test("a Deployment that was deleted is still found, without the pods of its namesakes", async () => {
  const { at, added, removed, told } = await cluster("manage");
  await at(30, deployment(1, "web-api"), added("web-api-6d5f7c9b8-0", "a", { of: "web-api-6d5f7c9b8" }));
  await at(60, { type: "ObjectRemoved", data: { kind: "Deployment", key: "shop/web" } }, removed(P0), removed(P1));
  await at(90, removed("web-api-6d5f7c9b8-0"));
  expect(await told()).toMatchObject({
    gone: true,
    message: "It was deleted at 09:01:00.",
    workload: { moves: [], endings: [{ kind: "deleted", podCount: 2 }] },
  });
});

test("a log that starts at a keyframe knows the pods and the removal that were there", async () => {
  const { journal, log, at, stops, disrupt, evict, account } = await cluster("manage");
  const commandId = await disrupt(60, EXPIRED);
  await journal.writeKeyframe(NINE_MS + 61_000);
  await evict(70, P0);
  await at(71, stops(P0));
  await at(3600, TICK);
  log.lines.splice(
    0,
    log.lines.findLastIndex((line) => line.includes("KeyframeStarted")),
  );
  expect(await account()).toMatchObject({ since: "2027-01-04T09:01:01Z", moves: [{ by: "kerf", commandId }] });
});

test.each([
  [{ kind: "Interrupted", cause: "StateChange" }, "external", "terminated externally, and Kerf cleaned up"],
  [{ kind: "Orphaned", missing: "instance" }, "external", "terminated externally, and Kerf cleaned up"],
  [{ kind: "Interrupted", cause: "SpotWarning" }, "external", "EC2 reclaimed its instance"],
  [{ kind: "Unhealthy" }, "kerf", "Kerf removed it"],
])("says who ended a node that went as %j", async (reason, removedBy, words) => {
  const { at, decide, disrupt, told } = await cluster("manage");
  await disrupt(60, reason);
  await at(90, { type: "NodeRemoved", data: { key: "a" } });
  await decide(91, { type: "CompleteRemoval", instanceId: "i-a" });
  expect(await told("a")).toMatchObject({ gone: true, removedBy, message: expect.stringContaining(words) });
});

test("a plan's new node is said to wait for its own pods, and not for all of the plan's", async () => {
  const { state, at, decide, told } = await cluster("manage");
  const offer = { instanceType: "m6i.large", zone: "us-east-1a", capacityType: "on-demand", priceMicros: 1 };
  const moves = [P0, P1].map((name, index) => ({ pod: `shop/${name}`, from: "a", to: `new-${index}` }));
  const launch = moves.map(({ pod, to }) => ({
    ...{ claim: to, pool: "default", offer, options: [], capacity: {}, labels: {}, pods: [pod], requests: {} },
  }));
  const remove = [{ instanceId: "i-a", node: "a", reason: EXPIRED, priceMicros: 1 }];
  const plan = { pool: "default", remove, firstWave: [], launch, savingMicros: 0, moves, alternatives: [], digest: "" };
  await decide(60, { type: "Repack", ...plan });
  const verdict = {
    verdict: "wait",
    reason: { kind: "Nominated", pods: { names: moves.map(({ pod }) => pod), count: 2 } },
  };
  const verdicts = [{ subjects: [{ kind: "NodeClaim", name: "new-1" }], verdict }];
  await at(90, {
    type: "Decision",
    data: { sawSeq: state.seq, version: "0.0.1", advice: false, commands: [], verdicts, cleared: [] },
  });
  expect((await told("new-1")).history.at(-1).summary).toBe(`Verdict: wait (Nominated): shop/${P1} should land on it.`);
});
