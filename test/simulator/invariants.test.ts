/** Each test does in Kerf's name what Kerf must not, and sees the checker fire. */
import { expect, test } from "vitest";
import { replayFailure } from "../../analysis/sweep.ts";
import { MemoryLog } from "../../log/memory.ts";
import { emptyState } from "../../projections/state.ts";
import { WATCHED_KINDS } from "../../schemas/observations.ts";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { Watching } from "../../simulator/faults/watching.ts";
import { Random } from "../../simulator/random.ts";
import { simulate, stage } from "../../simulator/simulate.ts";
import { nodes, pool, scenarioOf, web } from "./support.ts";

const KERF = "kerf-9";
const PDB = {
  kind: "PodDisruptionBudget",
  metadata: { name: "web" },
  spec: { selector: { matchLabels: { app: "web" } }, maxUnavailable: 0 },
};
const EMPTY = { kind: "Empty", source: "pod" };

/** A running cluster without the real Kerf. */
async function rogue(count, ...manifests) {
  const scenario = scenarioOf({ kerfStartsAt: "24h", nodes: count ? nodes(count) : [] }, ...manifests);
  const { world, checker } = await stage({ scenario, seed: 1 });
  const { time, cluster } = world;
  await time.runFor(20 * SECOND);
  const { kube, aws } = world.clientsFor(KERF);
  const sent = (more = {}) => ({ by: KERF, atMs: time.nowMs, asOfMs: time.nowMs, ...more });
  const store = (type, data, more = {}) => checker.stored([{ seq: 2, atMs: time.nowMs, type, data }], sent(more));
  const decide = (commands, more = {}) => {
    store("Tick", {}, more);
    store("Decision", { commands });
  };
  async function launch(claim) {
    const name = `template-${world.instances().length}`;
    await time.finish(
      aws.launch.createLaunchTemplate({ name, tags: {}, userData: "", blockDevices: [], securityGroupIds: [] }),
      SECOND,
    );
    const tags = {
      "karpenter.sh/nodeclaim": claim,
      "karpenter.sh/nodepool": "default",
      "eks:eks-cluster-name": "simulated",
    };
    const templates = [{ name, imageId: "ami-1", choices: [{ instanceType: "m6i.xlarge", zones: ["us-east-1a"] }] }];
    const subnets = [{ id: "subnet-1", zone: "us-east-1a" }];
    const fleet = { templates, subnets, capacityType: "on-demand", clientToken: name, tags };
    return (await time.finish(aws.launch.createFleet(fleet), SECOND)).instance.id;
  }
  const pod = { kind: "Pod", ...cluster.pods.all()[0]?.metadata };
  const call = (work) => time.finish(work, SECOND);
  const breach = () => checker.breach && `${checker.breach.invariant}: ${checker.breach.message}`;
  return { world, time, checker, kube, aws, sent, store, decide, launch, pod, call, breach };
}

const disrupt = (...ids) => ({ type: "Disrupt", remove: ids.map((instanceId) => ({ instanceId, reason: EMPTY })) });

test("1: evicting a pod with do-not-disrupt", async () => {
  const annotations = { "karpenter.sh/do-not-disrupt": "true" };
  const { kube, pod, call, breach } = await rogue(1, pool(), web(1, { annotations }));
  await call(kube.evict(pod));
  expect(breach()).toMatch(/^1: .* in spite of karpenter.sh\/do-not-disrupt/);
});

test.each([
  ["1h", /^1: .* in spite of/],
  ["1s", /^$/],
])(
  "1: do-not-disrupt on an expired node whose terminationGracePeriod is %s",
  async (terminationGracePeriod, expected) => {
    const annotations = { "karpenter.sh/do-not-disrupt": "true" };
    const expiring = pool();
    Object.assign(expiring.spec.template.spec, { expireAfter: "1s", terminationGracePeriod });
    const { kube, pod, call, breach } = await rogue(1, expiring, web(1, { annotations }));
    await call(kube.evict(pod));
    expect(breach() ?? "").toMatch(expected);
  },
);

test("6: a watch counts as lost from the moment of its abort, and not from when its last event has come", async () => {
  const { world, kube, time, call } = await rogue(0, pool());
  const life = { unlessDead: (work) => work(), hear: (work) => work, deliver: (work) => work() };
  const weather = { unwatchable: [], lateMs: 0 };
  const watching = new Watching(kube, world, life, weather, new Random(1));
  for (const kind of WATCHED_KINDS) await call(watching.list(kind));
  const { resourceVersion } = await call(watching.list("Pod"));
  const stop = new AbortController();
  const ended = watching.watch("Pod", resourceVersion, () => {}, stop.signal).catch(() => {});
  await time.runFor(SECOND);
  expect(watching.knowledge.lost).toBeUndefined();

  stop.abort();
  expect(watching.knowledge.lost).toBe("Pod");
  await call(watching.list("Pod"));
  await call(ended);
  expect(watching.knowledge.lost).toBeUndefined();
});

test("1: deleting a pod past its PDB", async () => {
  const { kube, pod, call, breach } = await rogue(1, pool(), web(1), PDB);
  await call(kube.delete(pod, { uid: pod.uid }));
  expect(breach()).toMatch(/^1: .* without asking its PDB web/);
});

test("2: one removal more than the budget allows", async () => {
  const { world, decide, breach } = await rogue(4, pool({ disruption: { budgets: [{ nodes: "50%" }] } }));
  const [a, b, c] = world.instances();
  decide([disrupt(a.id, b.id)]);
  expect(breach()).toBeUndefined();
  decide([disrupt(c.id)]);
  expect(breach()).toBe("2: 3 nodes of default are unavailable, and its budget allows 2");
});

test.each([
  ["never opens", { nodes: "0" }, /^2: 2 nodes .* allows 1/],
  ["opens tonight", { nodes: "0", schedule: "0 8 * * *", duration: "10h" }, /^2: 1 nodes .* allows 0/],
])("2: expired nodes under a budget that %s", async (_, budget, broken) => {
  const { world, decide, breach } = await rogue(2, pool({ disruption: { budgets: [budget] } }));
  for (const { id } of world.instances())
    decide([{ type: "Disrupt", remove: [{ instanceId: id, reason: { kind: "Expired" } }] }]);
  expect(breach()).toMatch(broken);
});

test("2: a scheduled budget binds only once Kerf can know of it", async () => {
  const { world, time, decide, breach } = await rogue(2, pool({ disruption: { budgets: [{ nodes: "2" }] } }));
  const [a, b] = world.instances();
  const asOfMs = time.nowMs - 1;
  world.apply(pool({ disruption: { budgets: [{ nodes: "0", schedule: "0 9 * * *", duration: "1h" }] } }));
  await time.runFor(SECOND);
  decide([disrupt(a.id)], { asOfMs });
  expect(breach()).toBeUndefined();
  decide([disrupt(b.id)]);
  expect(breach()).toMatch(/^2: .* allows 0/);
});

test("2: a launch beyond a limit", async () => {
  const { decide, launch, breach } = await rogue(1, pool({ limits: { cpu: 8 } }));
  decide([{ type: "Provision", launch: ["a", "b"].map((claim) => ({ claim, pods: [] })) }]);
  await launch("a");
  expect(breach()).toBeUndefined();
  await launch("b");
  expect(breach()).toMatch(/^2: .* to 12 cpu, over 8/);
});

test("3: terminating under a pod", async () => {
  const { world, aws, call, breach } = await rogue(1, pool(), web(1));
  await call(aws.ec2.terminate(world.instances()[0].id));
  expect(breach()).toMatch(/^3: .* was terminated under default\/web-/);
});

test.each([
  ["has no grace period and was evicted", 0, true, /^$/],
  ["has no grace period and was not evicted", 0, false, /^3: .* was terminated under default\/web-/],
  ["is within its grace period", 30, true, /^3: .* was terminated under default\/web-/],
])("3: terminating, just after the kubelet died, under a pod that %s", async (_, seconds, isEvicted, expected) => {
  const workload = web(1, { terminationGracePeriodSeconds: seconds });
  const { world, kube, aws, pod, call, breach } = await rogue(1, pool(), workload);
  const [{ id, nodeName }] = world.instances();
  world.killKubelet(nodeName);
  if (isEvicted) await call(kube.evict(pod));
  await call(aws.ec2.terminate(id));
  expect(breach() ?? "").toMatch(expected);
});

test.each([
  ["is ready", 10 * SECOND, 0, /^3: .* was terminated under default\/web-/],
  ["is not yet ready", SECOND, 0, /^$/],
  ["becomes ready while the call is on its way", SECOND, 5 * SECOND, /^$/],
])("3: terminating under a pod that followed the taint, and %s", async (_, orderedAfterMs, delayMs, expected) => {
  const { world, time, aws, decide, call, breach } = await rogue(1, pool());
  const [{ id, nodeName }] = world.instances();
  const taints = [{ key: "karpenter.sh/disrupted", effect: "NoSchedule" }];
  world.patch({ kind: "Node", name: nodeName }, { spec: { taints } });
  world.apply(web(1, { tolerations: [{ operator: "Exists" }] }));
  await time.runFor(orderedAfterMs);
  decide([{ type: "TerminateInstance", instanceId: id }]);
  await time.runFor(delayMs);
  await call(aws.ec2.terminate(id));
  expect(breach() ?? "").toMatch(expected);
});

test("4: a pod with no grace period may be evicted, and still not forced out", async () => {
  const { world, kube, call, breach } = await rogue(1, pool(), web(2, { terminationGracePeriodSeconds: 0 }));
  const [first, second] = world.cluster.pods.all().map(({ metadata }) => ({ kind: "Pod", ...metadata }));
  await call(kube.evict(first));
  expect(breach()).toBeUndefined();
  await call(kube.delete(second, { uid: second.uid, gracePeriodSeconds: 0 }));
  expect(breach()).toMatch(/^4: .* was forced out/);
});

test("4: forcing a volume off a node whose instance runs", async () => {
  const storage = { kind: "StorageClass", metadata: { name: "gp3" }, provisioner: "ebs.csi.aws.com" };
  const claim = { kind: "PersistentVolumeClaim", metadata: { name: "data" }, spec: { storageClassName: "gp3" } };
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
  const { world, time, breach } = await rogue(3, pool(), storage, claim, web(1, { volumes }));
  world.delete({ kind: "VolumeAttachment", name: world.cluster.attachments.all()[0].metadata.name }, KERF);
  await time.runFor(SECOND);
  expect(breach()).toMatch(/^4: .* was forced off/);
});

test("4: forcing a pod out of a node whose instance runs", async () => {
  const { kube, pod, call, breach } = await rogue(1, pool(), web(1));
  await call(kube.delete(pod, { uid: pod.uid, gracePeriodSeconds: 0 }));
  expect(breach()).toMatch(/^4: .* was forced out/);
});

test("5: a second instance for a claim", async () => {
  const { launch, breach } = await rogue(0, pool());
  await launch("a");
  await launch("a");
  expect(breach()).toMatch(/^5: NodeClaim a has had/);
});

test("5: an instance that no claim stands for", async () => {
  const { launch, checker, breach } = await rogue(0, pool());
  await launch("a");
  checker.finish(emptyState());
  expect(breach()).toMatch(/^5: .* no NodeClaim stands for it/);
});

test.each([
  [10 * SECOND, {}, undefined],
  [10 * SECOND + 1, {}, "6: kerf-9 disrupts i-1 on a view that is 10001 ms old"],
  [0, { lost: "Pod" }, "6: kerf-9 disrupts i-1 while the watch of Pod is lost"],
])("6: a termination %i ms after its pass, with %o", async (afterMs, view, expected) => {
  const { time, checker, decide, sent, breach } = await rogue(0, pool());
  decide([{ type: "TerminateInstance", instanceId: "i-1" }]);
  await time.runFor(afterMs);
  checker.disrupting("i-1", sent(view));
  expect(breach()).toBe(expected);
});

test("7: launching and removing nodes round after round", async () => {
  const { decide, launch, breach } = await rogue(0, pool());
  for (const claim of "abcde") decide([disrupt(await launch(claim))]);
  expect(breach()).toBeUndefined();
  await launch("f");
  expect(breach()).toMatch(/^7: 4 times/);
});

test.each([
  ["Underutilized", /^7: with i-\w+, a consolidation's new nodes cost as much/],
  ["Drifted", /^$/],
])("7: a plan for %s nodes that launches as much as it removes", async (kind, expected) => {
  const { world, decide, launch, breach } = await rogue(2, pool());
  const remove = world.instances().map(({ id }) => ({ instanceId: id, reason: { kind } }));
  decide([{ type: "Repack", remove, moves: [], launch: [{ claim: "a" }, { claim: "b" }] }]);
  await launch("a");
  expect(breach()).toBeUndefined();
  await launch("b");
  expect(breach() ?? "").toMatch(expected);
});

test("7: the same action without end", async () => {
  const { store, breach } = await rogue(0, pool());
  for (let count = 0; count < 31; count++) store("Outcome", { action: "MarkNode a", result: "done" });
  expect(breach()).toBe("7: MarkNode a has been carried out 31 times");
});

test("7: a pool's status may follow its launches, but not change without end by itself", async () => {
  const { store, launch, breach } = await rogue(0, pool());
  const report = (times) => {
    for (let count = 0; count < times; count++) store("Outcome", { action: "ReportPool default", result: "done" });
  };
  report(30);
  await launch("a");
  report(30);
  expect(breach()).toBeUndefined();
  report(1);
  expect(breach()).toBe("7: ReportPool default has been carried out 31 times");
});

test("7: launches for one pod that never slow down", async () => {
  const { decide, launch, breach } = await rogue(0, pool());
  for (let count = 0; count < 13; count++) {
    expect(breach()).toBeUndefined();
    decide([{ type: "Provision", launch: [{ claim: `c${count}`, pool: "default", pods: ["default/web"] }] }]);
    await launch(`c${count}`);
  }
  expect(breach()).toBe("7: 13 nodes were launched for default/web in default within 4h");
});

test("8: a decision that its state does not lead to", async () => {
  const events = [];
  const log = new MemoryLog("simulated");
  const scenario = scenarioOf({ duration: "10s" }, pool(), web(1));
  await simulate({ scenario, seed: 1, log, onRecord: (record) => events.push(record) });
  expect(await replayFailure(log.lines)).toBeUndefined();
  const forged = new MemoryLog("simulated");
  const writer = await forged.openWriter();
  for (const { type, data, atMs } of events)
    await writer.append([{ type, data: type === "Decision" ? { ...data, commands: [] } : data }], atMs);
  expect(await replayFailure(forged.lines)).toMatch(/^the decision of record/);
});

test.each([
  [0, [pool(), web(1)], /is pending, and fits NodePool default/],
  [0, [pool(), web(1, { cpu: "1000" })], /^$/],
  [0, [pool({ limits: { cpu: 1 } }), web(1)], /^$/],
  [1, [pool()], /has been empty for 10m20s/],
  [1, [pool({ disruption: { consolidateAfter: "1h" } })], /^$/],
])("liveness: case %#", async (count, manifests, expected) => {
  const { time, checker, breach } = await rogue(count, ...manifests);
  await time.runFor(10 * MINUTE);
  checker.finish(emptyState());
  expect(breach() ?? "").toMatch(expected);
});

test("liveness: a taint or a workflow that is left", async () => {
  const tainted = await rogue(1, pool(), web(1));
  const taints = [{ key: "karpenter.sh/disrupted", effect: "NoSchedule" }];
  tainted.world.patch({ kind: "Node", name: tainted.world.instances()[0].nodeName }, { spec: { taints } });
  tainted.checker.finish(emptyState());
  expect(tainted.breach()).toMatch(/still has the taint karpenter.sh\/disrupted/);

  const [busy, state] = [await rogue(0, pool()), emptyState()];
  state.launches.set("a", { claim: "a" });
  busy.checker.finish(state);
  expect(busy.breach()).toBe("liveness: the launch of a has not ended");

  const [planning, planned] = [await rogue(0, pool()), emptyState()];
  planned.plans.set("7.0", { id: "7.0", pool: "default" });
  planning.checker.finish(planned);
  expect(planning.breach()).toBe("liveness: the plan 7.0 has not ended");
});

test("intent: evicting a pod with no controller for price", async () => {
  const bare = { apiVersion: "v1", kind: "Pod", metadata: { name: "notebook" }, spec: web(1).spec.template.spec };
  const { world, kube, pod, call, decide, breach } = await rogue(1, pool(), bare);
  const remove = [{ instanceId: world.instances()[0].id, reason: { kind: "Underutilized" } }];
  decide([{ type: "Disrupt", remove }]);
  await call(kube.evict(pod));
  expect(breach()).toMatch(/^intent: notebook, which cannot be restarted/);
});

test.each([
  [MINUTE, /^intent: notebook, which cannot be restarted, was evicted for drift or expiry after only 1m/],
  [10 * MINUTE, /^undefined$/],
])("intent: evicting such a pod for drift, %i ms into a wait of 10 minutes", async (waitedMs, expected) => {
  const bare = { apiVersion: "v1", kind: "Pod", metadata: { name: "notebook" }, spec: web(1).spec.template.spec };
  const impatient = pool();
  Object.assign(impatient.spec.template.spec, { terminationGracePeriod: "10m" });
  const { world, time, kube, pod, call, decide, breach } = await rogue(1, impatient, bare);
  decide([{ type: "MarkNode", node: world.cluster.nodes.all()[0].metadata, mark: "closed" }]);
  await time.runFor(waitedMs);
  const remove = [{ instanceId: world.instances()[0].id, pool: "default", reason: { kind: "Drifted" } }];
  decide([{ type: "Disrupt", remove }]);
  await call(kube.evict(pod));
  expect(`${breach()}`).toMatch(expected);
});

test("intent: planning a saving in a lighter pool", async () => {
  const { world, decide, breach } = await rogue(1, pool({ weight: 10 }), { ...pool(), metadata: { name: "light" } });
  const remove = [{ instanceId: world.instances()[0].id, reason: { kind: "Underutilized" } }];
  decide([
    { type: "Repack", pool: "default", remove, firstWave: [], moves: [], launch: [{ claim: "c", pool: "light" }] },
  ]);
  expect(breach()).toMatch(/^intent: .* to the lighter light/);
});
