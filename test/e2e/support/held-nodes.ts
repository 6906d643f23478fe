/** A cluster with no controllers, in which each kind of edit that `kerf savings` prints would free one node. */
import { claim, condition, finishedAt, merge, node, pdb, pod, pool } from "../../support/manifests.ts";
import type { Admin } from "./admin.ts";
import { deployment, job, nodeRef } from "./manifests.ts";

const MINUTE = 60_000;
const PROTECTED = { "karpenter.sh/do-not-disrupt": "true", team: "shop" };
/** With this many more, the cluster is repacked on paper, which is quick and lists ten fixes. */
const OTHER_NODES = 150;

async function store(admin: Admin, object) {
  const stored = await admin.create(object);
  if (object.status) await admin.patchStatus(stored, object.status);
  // The API server taints a new Node as not ready.
  if (object.kind === "Node") await admin.patch(stored, { spec: { taints: null } });
}

/** As a rollout would. */
export async function replacePod(admin: Admin, old, { metadata: { annotations } }) {
  await admin.delete(old, { gracePeriodSeconds: 0 });
  await store(admin, { ...old, metadata: { ...old.metadata, annotations } });
}

/** Gives the objects that the edits are of. */
export async function addHeldNodes(admin: Admin) {
  const [nowMs, longAgoMs] = [Date.now(), Date.now() - 600 * MINUTE];
  const repacking = (name, options = {}) =>
    pool({ name, consolidationPolicy: "WhenEmptyOrUnderutilized", consolidateAfter: "0s", ...options });
  const host = (name, pool = name, metadata = {}) => [
    node(name, { pool }, { metadata, status: { conditions: [condition("Ready", "True", longAgoMs)] } }),
    claim(name, { pool, initializedAtMs: longAgoMs }),
  ];
  const containers = [{ name: "main", image: "registry.example/app:1", resources: { requests: { cpu: "100m" } } }];
  const running = (name, options = {}, patch = {}) =>
    pod(name, { on: name, atMs: longAgoMs, containers, ...options }, patch);
  const run = (minutesAgo) => {
    const atMs = nowMs - minutesAgo * MINUTE;
    const options = { on: "reset", owner: "Job", app: `tick-${Math.floor(atMs / MINUTE)}`, atMs };
    return running(`run-${minutesAgo}`, options, minutesAgo > 0 ? finishedAt(atMs + MINUTE) : {});
  };
  const budgets = [
    { nodes: "0", reasons: ["Empty"] },
    { nodes: "5", schedule: "0 9 * * 1", duration: "36h30m" },
  ];
  const tick = merge(job("tick", 1), { spec: { template: { metadata: { annotations: null } } } });
  const hash = { metadata: { labels: { "pod-template-hash": "abc" } } };

  const held = {
    idle: repacking("idle", { consolidationPolicy: "WhenEmpty" }),
    never: repacking("never", { consolidateAfter: "Never" }),
    shut: repacking("shut", { budgets }),
    paused: repacking("paused", { annotations: { "kerf.dev/pause": "emptiness,drift" } }),
    lingering: repacking("lingering", { annotations: { "kerf.dev/empty-after": "Never" } }),
    guarded: pdb("guarded", 0, { status: { expectedPods: 1 } }),
    protected: nodeRef("protected"),
    custom: running("custom", { owner: "Rollout", annotations: PROTECTED }),
    web: deployment("web", 1, { annotations: PROTECTED }),
    webPod: running("web", { app: "web-abc", annotations: PROTECTED }, hash),
    tick: { ...tick, kind: "CronJob", spec: { schedule: "*/5 * * * *", jobTemplate: { spec: tick.spec } } },
    ticking: run(0),
  };
  const objects = [
    Object.values(held).filter((each) => each !== held.protected),
    ["idle", "never", "shut", "paused", "lingering"].map((name) => host(name)),
    [repacking("protected"), host("protected", "protected", { annotations: PROTECTED })],
    [repacking("work"), ["guarded", "custom", "web", "stays"].map((name) => host(name, "work"))],
    [running("idle"), running("guarded"), running("stays", {}, { metadata: { ownerReferences: null } })],
    [repacking("reset", { consolidateAfter: "30m" }), host("reset"), running("reset"), [5, 10, 15].map(run)],
  ];
  await Promise.all([
    ...objects.flat(3).map((each) => store(admin, each)),
    ...Array.from({ length: OTHER_NODES }, (_, at) => admin.create(nodeRef(`other-${at}`))),
  ]);
  return held;
}
