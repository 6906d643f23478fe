import { expect, test } from "vitest";
import { release } from "../../runtime/release/index.ts";
import { MemoryKube, refusal } from "../support/clients.ts";
import { iso } from "../support/manifests.ts";

const NOW_MS = Date.UTC(2027, 0, 4, 9);
const DISRUPTED = { key: "karpenter.sh/disrupted", effect: "NoSchedule" };
const EXCLUDED = "node.kubernetes.io/exclude-from-external-load-balancers";
const TAINTED = { "kerf.dev/tainted": "true" };

const object = (kind, name, metadata = {}, rest = {}) => ({
  kind,
  metadata: { name, uid: name, ...metadata },
  ...rest,
});
const node = (name, taints, metadata?) =>
  object("Node", name, metadata, { spec: { providerID: `aws:///a/${name}`, taints } });
const isTrue = (type, reason = type, atMs = NOW_MS) => ({
  type,
  status: "True",
  reason,
  lastTransitionTime: iso(atMs),
});
const claim = (name, conditions, metadata?) =>
  object("NodeClaim", name, metadata, { status: { providerID: `aws:///a/${name}`, conditions } });
const lease = (renewedAtMs, holderIdentity = "kerf-0") =>
  object(
    "Lease",
    "kerf",
    { namespace: "ops" },
    { spec: { holderIdentity, renewTime: iso(renewedAtMs), leaseDurationSeconds: 15 } },
  );

function clusterOf(...objects) {
  const clock = { nowMs: () => NOW_MS, monotonicMs: () => 0, sleep: async () => undefined };
  const kube = new MemoryKube(clock);
  for (const each of objects) kube.store(each);
  return {
    kube,
    clock,
    run: (options = {}) => release(kube, clock, options),
    taintsOf: (name) => kube.find("Node", name).spec.taints.map(({ key }) => key),
    conditionsOf: (name) => kube.find("NodeClaim", name).status.conditions.map(({ type }) => type),
  };
}

test("takes off Kerf's taints, and leaves a user's, Karpenter's and those of a node that is ending", async () => {
  const own = ["shunned", "idle", "leaving", "reserved"].map((name) => ({
    key: `kerf.dev/${name}`,
    effect: "PreferNoSchedule",
  }));
  const { kube, run, taintsOf } = clusterOf(
    node("soft", [...own, { key: "team", effect: "NoSchedule" }]),
    node("draining", [DISRUPTED], { annotations: TAINTED, labels: { [EXCLUDED]: "karpenter" } }),
    node("excluded", [DISRUPTED], { annotations: TAINTED, labels: { [EXCLUDED]: "true" } }),
    node("karpenters", [DISRUPTED]),
    node("ending", [DISRUPTED], { annotations: TAINTED }),
    claim("ending", [isTrue("Removable"), isTrue("Drained"), isTrue("InstanceTerminating")]),
  );
  const { notes } = await run();
  expect(["soft", "draining", "excluded", "karpenters", "ending"].map(taintsOf)).toEqual([
    ["team"],
    [],
    [],
    [DISRUPTED.key],
    [DISRUPTED.key],
  ]);
  expect(["draining", "excluded"].map((name) => kube.find("Node", name).metadata.labels[EXCLUDED])).toEqual([
    undefined,
    "true",
  ]);
  expect(notes).toEqual([expect.stringContaining("NodeClaim ending is being terminated")]);
  expect((await run()).changes).toEqual([]);
});

test("takes off a Drifted only if it is Kerf's, and names the drift that Karpenter cannot find again", async () => {
  const byKerf = (reason) => [isTrue("Ready"), isTrue("Drifted", reason), isTrue("DriftedByKerf", reason)];
  const { run, conditionsOf } = clusterOf(
    claim("launched", byKerf("NodePoolDrifted")),
    claim("adopted", byKerf("NodePoolDrifted"), { annotations: { "karpenter.sh/nodepool-hash": "1" } }),
    claim("image", byKerf("AMIDrift")),
    claim("karpenters", [isTrue("Drifted", "AMIDrift", NOW_MS + 1000), isTrue("DriftedByKerf")]),
  );
  const { notes } = await run();
  expect(["launched", "adopted", "image", "karpenters"].map(conditionsOf)).toEqual([
    ["Ready"],
    ["Ready"],
    ["Ready"],
    ["Drifted"],
  ]);
  expect(notes).toEqual([expect.stringMatching(/^NodeClaim launched has drifted.*kubectl delete nodeclaim launched$/)]);
});

test("a launch in flight keeps its attempt's number, and its pods lose a nomination that would hide them", async () => {
  const annotations = { "kerf.dev/launch-attempt": "2", "kerf.dev/pool-digests": "{}", "kerf.dev/class-digests": "{}" };
  const nominated = (name) =>
    object("Pod", name, { namespace: "default" }, { spec: {}, status: { nominatedNodeName: name } });
  const { kube, run } = clusterOf(
    object("NodeClaim", "sent", { annotations }),
    claim("done", [], { annotations }),
    node("booting", [{ key: "kerf.dev/reserved", effect: "NoSchedule" }]),
    node("preempted", []),
    ...["booting", "gone", "preempted"].map(nominated),
  );
  expect((await run()).notes).toEqual([expect.stringContaining("NodeClaim sent was being launched")]);
  expect(kube.all("NodeClaim").map(({ metadata }) => metadata.annotations)).toEqual([
    { "kerf.dev/launch-attempt": "2" },
    {},
  ]);
  expect(kube.all("Pod").map(({ status }) => status.nominatedNodeName)).toEqual([undefined, undefined, "preempted"]);
});

test("Karpenter is asked to restamp only once every claim is clean", async () => {
  const { kube, run } = clusterOf(
    claim("a", [isTrue("Removable")]),
    object("NodePool", "pool", { annotations: { "karpenter.sh/nodepool-hash-version": "v3" } }),
    object("EC2NodeClass", "class", { annotations: { "karpenter.k8s.aws/ec2nodeclass-hash-version": "v6" } }),
  );
  kube.patch = () => Promise.reject(refusal("Forbidden"));
  expect(await run()).toMatchObject({
    changes: [],
    failures: [{ kind: "NodeClaim", name: "a", message: "Forbidden" }],
  });
  delete kube.patch;
  expect((await run()).changes.map(({ kind }) => kind)).toEqual(["NodeClaim", "NodePool", "EC2NodeClass"]);
});

const managersPod = object("Pod", "kerf-0", { namespace: "kerf", labels: { "kerf.dev/mode": "manage" } });

test.each([
  ["a fresh Lease", lease(NOW_MS - 2000), false, true],
  ["a Lease that a slow clock renews", lease(NOW_MS - 600_000), true, true],
  ["a manager's pod without the Lease", managersPod, false, true],
  ["a Lease that has run out", lease(NOW_MS - 600_000), false, false],
  ["a Lease that was given up", lease(NOW_MS, ""), false, false],
])("whether it refuses, given %s", async (_, sign, isRenewed, refused) => {
  const { kube, clock, run, taintsOf } = clusterOf(
    sign,
    node("idle", [{ key: "kerf.dev/idle", effect: "PreferNoSchedule" }]),
  );
  if (isRenewed) clock.sleep = async () => void kube.store(lease(NOW_MS - 598_000));
  expect(await run()).toMatchObject({ refused });
  expect(taintsOf("idle")).toHaveLength(Number(refused));
});

test("takes off Kerf's deletion costs and its marks, and leaves a user's values", async () => {
  const [COST, MARK] = ["controller.kubernetes.io/pod-deletion-cost", "kerf.dev/deletion-cost"];
  const given = [{ [COST]: "-5", [MARK]: "-5" }, { [COST]: "7", [MARK]: "-5" }, { [MARK]: "-5" }, { [COST]: "-5" }];
  const { kube, run } = clusterOf(
    ...given.map((annotations, index) => object("Pod", `pod-${index}`, { namespace: "default", annotations })),
  );
  expect((await run()).changes).toHaveLength(3);
  expect(kube.all("Pod").map(({ metadata }) => metadata.annotations)).toEqual([
    {},
    { [COST]: "7" },
    {},
    { [COST]: "-5" },
  ]);
  expect((await run()).changes).toEqual([]);
});
