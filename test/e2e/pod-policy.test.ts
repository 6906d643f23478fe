import { afterAll, beforeAll, expect, test } from "vitest";
import { lacksRightToPatchPods } from "../../projections/pod-patching.ts";
import { userOf } from "./support/chart.ts";
import { startCluster } from "./support/cluster.ts";
import { eventually } from "./support/processes.ts";

const COST = "controller.kubernetes.io/pod-deletion-cost";
const [HASH, MARK] = ["pod-template-hash", "kerf.dev/surged"];
const owner = { apiVersion: "apps/v1", kind: "ReplicaSet", name: "web-abc", uid: "1", controller: true };
const spec = { containers: [{ name: "main", image: "web:1" }] };
const METADATA = {
  bare: {},
  full: {
    labels: { app: "web", [HASH]: "abc" },
    annotations: { note: "kept", [COST]: "-1", "kerf.dev/deletion-cost": "-1" },
    ownerReferences: [owner],
    finalizers: ["example.com/held"],
  },
  released: { annotations: { [MARK]: "web-abc" } },
  adopted: { labels: { [HASH]: "abc" }, annotations: { [MARK]: "web-abc" }, ownerReferences: [owner] },
};

let cluster;

/** By impersonation, so that the audit log does not take a refusal for a controller's. */
const patch = (path, body, user = userOf("manage")) =>
  cluster.admin.request(
    "PATCH",
    `/api/v1/namespaces/default/pods/${path}?dryRun=All`,
    body,
    "application/merge-patch+json",
    user ? { "impersonate-user": user } : {},
  );
const labels = (labels) => ({ metadata: { labels } });
const annotations = (annotations) => ({ metadata: { annotations } });
const surge = (mark) => ({ metadata: { labels: { [HASH]: null }, annotations: { [MARK]: mark } } });

beforeAll(async () => {
  const parts = { aws: false, controllerManager: false, scheduler: false, kubelets: false, crds: false };
  cluster = await startCluster(undefined, parts);
  for (const [name, metadata] of Object.entries(METADATA))
    await cluster.admin.create({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name, namespace: "default", ...metadata },
      spec,
    });
  const isInForce = () =>
    patch("bare", labels({ a: "b" })).then(
      () => false,
      ({ message }) => message.includes("Kerf may"),
    );
  await eventually("The policy is in force", isInForce);
});
afterAll(() => cluster?.stop());

test.each([
  ["bare", annotations({ [COST]: "-5", "kerf.dev/deletion-cost": "-5" })],
  ["full", annotations({ [COST]: null, "kerf.dev/deletion-cost": null })],
  ["full", surge("web-abc")],
  ["released", labels({ [HASH]: "abc" })],
  ["adopted", annotations({ [MARK]: null })],
  ["full/status", { status: { nominatedNodeName: "node" } }],
])("a manager may patch %s with %j", (path, body) => expect(patch(path, body)).resolves.toMatchObject({ kind: "Pod" }));

test.each([
  ["full", { spec: { containers: [{ name: "main", image: "web:2" }] } }, "spec"],
  ["full", { spec: { activeDeadlineSeconds: 1 } }, "spec"],
  ["full", labels({ app: "other" }), "labels"],
  ["full", labels({ app: null }), "labels"],
  ["full", labels(null), "labels"],
  ["bare", labels({ app: "web" }), "labels"],
  ["full/status", labels({ app: "other" }), "labels"],
  ["full", annotations({ note: null }), "annotations"],
  ["bare", annotations({ [COST]: "-5", "kerf.dev/surge": "always" }), "annotations"],
  ["full", labels({ [HASH]: null }), "only to surge"],
  ["full", labels({ [HASH]: "other" }), "only to surge"],
  ["full", surge("other-abc"), "only to surge"],
  ["bare", labels({ [HASH]: "abc" }), "only to surge"],
  ["bare", annotations({ [MARK]: "web-abc" }), "only to surge"],
  ["released", labels({ [HASH]: "other" }), "only to surge"],
  ["released", annotations({ [MARK]: null }), "only to surge"],
  ["full", { metadata: { ownerReferences: null } }, "ownerReferences"],
  ["bare", { metadata: { ownerReferences: [owner] } }, "ownerReferences"],
  ["full", { metadata: { finalizers: null } }, "finalizers"],
  ["bare", { metadata: { generateName: "other-" } }, "generateName"],
])("a manager may not patch %s with %j, though others may", async (path, body, field) => {
  await expect(patch(path, body)).rejects.toThrow(new RegExp(`Kerf may [^"]*${field}`));
  await patch(path, body, "");
});

test("an observer may patch nothing, in the words by which Kerf knows that it lacks the right", async () => {
  const refusal = await patch("bare", annotations({ [COST]: "-5" }), userOf("observe")).catch((error) => error);
  const { reason: code, message } = JSON.parse(refusal.message.slice(refusal.message.indexOf("{")));
  expect(lacksRightToPatchPods({ result: "failed", code, message })).toBe(true);
});
