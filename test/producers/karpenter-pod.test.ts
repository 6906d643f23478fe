import { expect, test } from "vitest";
import { withoutKarpenter } from "../../analysis/staging.ts";
import { normalizePod } from "../../producers/normalize/pod.ts";
import { slim } from "../../producers/slim.ts";
import { isLiveKarpenter } from "../../projections/pods.ts";

const labels = { "app.kubernetes.io/name": "karpenter" };
const env = (...names) => names.map((name) => ({ name, value: "hunter2" }));
const ownedBy = (kind) => [{ kind, name: "owner", controller: true }];
const isLive = (raw) => isLiveKarpenter(normalizePod(raw));

test.each([
  ["the chart, renamed and mirrored", true, {}, { env: env("KARPENTER_SERVICE", "SYSTEM_NAMESPACE") }],
  ["its image in a cache", true, {}, { image: "example.com/ecr-public/karpenter/controller:1.14.0@sha256:0a" }],
  ["one by hand, without leader election", true, { labels }, { env: env("DISABLE_LEADER_ELECTION") }],
  ["one by hand, with that as a flag", true, { labels }, { args: ["--disable-leader-election"] }],
  ["its image in a flat mirror", true, { labels }, { image: "example.com/karpenter-controller:1.14.0" }],
  ["the label in kube-system", false, { labels, namespace: "kube-system" }, {}],
  ["the label in kube-system, with no images", true, { labels, namespace: "kube-system" }, { image: undefined }],
  ["the label on a tenant's pod, with no images", false, { labels }, { image: undefined }],
  ["the label on a tenant's pod", false, { labels }, { env: env("CLUSTER_NAME") }],
  [
    "the label on a Job",
    false,
    { labels, namespace: "kube-system", ownerReferences: ownedBy("Job") },
    { image: undefined },
  ],
  ["a client of its metrics", false, {}, { env: env("KARPENTER_SERVICE") }],
  ["a tool named after it", false, { labels }, { image: "example.com/karpenter/controller-dashboard:1" }],
  ["a pod that warms the image", false, {}, { image: "public.ecr.aws/karpenter/controller:1", command: ["true"] }],
])("%s: %s, in a dump too", (_, expected, metadata, container) => {
  const raw = {
    metadata: { name: "pod", namespace: "team", ...metadata },
    spec: {
      nodeName: "a",
      containers: [{ name: "sidecar" }, { name: "main", image: "example.com/app", ...container }],
    },
  };
  const dumped = slim("Pod", raw);
  expect([isLive(raw), isLive(dumped)]).toEqual([expected, expected]);
  expect(JSON.stringify(dumped)).not.toMatch(/hunter2|example\.com/);
  expect([isLive(withoutKarpenter(raw)), isLive(withoutKarpenter(dumped))]).toEqual([false, false]);
});
