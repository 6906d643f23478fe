import { readFileSync } from "node:fs";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { CallError } from "../../clients/call-error.ts";
import { normalize } from "../../producers/normalize/index.ts";
import { slim } from "../../producers/slim.ts";
import { snapshotLines } from "../../producers/snapshot.ts";
import { WATCHED_KINDS } from "../../schemas/observations.ts";
import { refusal } from "../support/clients.ts";
import { attachedVolume, finishedAt, merge, NINE, pdb, pod } from "../support/manifests.ts";

const { items } = load(readFileSync("examples/idle-cluster.yaml", "utf8"));
const SECRET = "hunter2";

const busyPod = merge(pod("busy", "a"), {
  metadata: {
    annotations: {
      "kubectl.kubernetes.io/last-applied-configuration": SECRET,
      "karpenter.sh/do-not-disrupt": "true",
      "controller.kubernetes.io/pod-deletion-cost": "5",
    },
  },
  spec: {
    hostNetwork: true,
    overhead: { cpu: "10m" },
    resourceClaims: [{ name: "gpu", resourceClaimName: "gpu" }],
    initContainers: [{ name: "side", restartPolicy: "Always", args: [SECRET], resources: { requests: { cpu: "1" } } }],
    containers: [{ name: "main", image: SECRET, env: [{ name: "A", value: SECRET }], ports: [{ containerPort: 80 }] }],
    volumes: [
      { name: "key", secret: { secretName: SECRET } },
      { name: "scratch", ephemeral: { volumeClaimTemplate: { metadata: { annotations: { a: SECRET } } } } },
    ],
  },
  status: { message: SECRET, containerStatuses: [{ name: "main", state: { terminated: { message: SECRET } } }] },
});

test("a slim object reads as the whole one does, and holds nothing else", () => {
  const objects = [
    ...items,
    busyPod,
    { kind: "Deployment", metadata: { name: "busy", namespace: "shop" }, spec: { replicas: 1, template: busyPod } },
    merge(pod("done", "a"), finishedAt(NINE)),
    pdb("web", 1),
    ...attachedVolume("data", "a"),
  ];
  for (const raw of objects.filter(({ kind }) => WATCHED_KINDS.includes(kind))) {
    expect(normalize(raw.kind, raw).ok).toBe(true);
    expect(normalize(raw.kind, slim(raw.kind, raw))).toEqual(normalize(raw.kind, raw));
    expect(JSON.stringify(slim(raw.kind, raw))).not.toContain(SECRET);
  }
});

test("a class's user data is left out, and drifts nothing for that", () => {
  const raw = merge(
    items.find(({ kind }) => kind === "EC2NodeClass"),
    { spec: { userData: `#!/bin/sh\necho ${SECRET}` } },
  );
  const slimmed = slim("EC2NodeClass", raw);
  expect(JSON.stringify(slimmed)).not.toContain(SECRET);
  expect(normalize("EC2NodeClass", slimmed).entity.userDataHash).toBe(
    normalize("EC2NodeClass", raw).entity.userDataHash,
  );
});

/** Pods come in two pages, and `onSecond` is called for the second. */
async function dumpWith(onSecond) {
  const list = async (kind, { continueToken }) => {
    if (kind !== "Pod") return { items: [] };
    if (!continueToken) return { items: [pod("first", "a")], continueToken: "more" };
    onSecond();
    return { items: [pod("second", "a")] };
  };
  const lines = [];
  const clock = { sleep: async () => undefined };
  for await (const batch of snapshotLines({ list }, { clock, warn: () => undefined })) lines.push(...batch);
  return JSON.parse(lines.join("\n")).items.map(({ metadata }) => metadata.name);
}

test("a throttled page is asked for again, and a refused one fails the dump", async () => {
  const failures = [new CallError("throttled", "TooManyRequests", "Slow down")];
  const throttle = () => {
    if (failures.length > 0) throw failures.pop();
  };
  expect(await dumpWith(throttle)).toEqual(["first", "second"]);
  const forbid = () => {
    throw refusal("Forbidden");
  };
  await expect(dumpWith(forbid)).rejects.toThrow("Cannot list pods");
});

test("a user who may not list RuntimeClasses and PriorityClasses gets a whole dump, with warnings", async () => {
  async function list(kind) {
    if (["RuntimeClass", "PriorityClass"].includes(kind)) throw refusal("Forbidden");
    return { items: kind === "Pod" ? [pod("web", "a")] : [] };
  }
  const [lines, warnings] = [[], []];
  for await (const batch of snapshotLines({ list }, { warn: (message) => warnings.push(message) }))
    lines.push(...batch);
  expect(JSON.parse(lines.join("\n"))).toMatchObject({ kind: "List", items: [{ kind: "Pod" }] });
  expect(warnings.map((each) => each.split(",")[0])).toEqual([
    "the dump lacks runtimeclasses",
    "the dump lacks priorityclasses",
  ]);
});
