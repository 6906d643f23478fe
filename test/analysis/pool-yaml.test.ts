import { load } from "js-yaml";
import { expect, test } from "vitest";
import { poolYaml } from "../../analysis/pool-yaml.ts";
import { normalizeNodePool } from "../../producers/normalize/node-pool.ts";
import { pool } from "../support/manifests.ts";

const template = {
  metadata: { labels: { team: "true", tier: "" }, annotations: { note: "a: b\n# c" } },
  spec: {
    requirements: [{ key: "karpenter.k8s.aws/instance-generation", operator: "Gt", values: ["5"], minValues: 2 }],
    taints: [{ key: "gpu", effect: "NoSchedule" }],
    expireAfter: "Never",
    terminationGracePeriod: "90m",
  },
};
const annotations = { "kerf.dev/steer-scale-down": "off", "kerf.dev/pause": "", "kerf.dev/repair-after": "Ready=5m" };
const budgets = [{ nodes: "0", reasons: ["Drifted"], schedule: "@daily", duration: "8h" }];

test.each([
  ["no budgets", pool({ budgets: [] })],
  [
    "everything",
    pool({ annotations, budgets }, { spec: { template, weight: 5, limits: { cpu: 1.5, memory: "1Ti" } } }),
  ],
  ["no replicas", pool({}, { spec: { replicas: 0 } })],
])("the YAML of a pool with %s reads as that pool", (_, raw) => {
  const { uid, createdAtMs, generation, ...read } = normalizeNodePool(raw);
  const yaml = poolYaml(normalizeNodePool(raw));
  expect(normalizeNodePool(load(yaml))).toEqual({ ...read, uid: "" });
  expect(yaml).not.toMatch(/\{\}|uid|status|startupTaints/);
});

test("the YAML says what could not be read", () => {
  const yaml = poolYaml(normalizeNodePool(pool({ annotations: { "kerf.dev/surge": "no" } })));
  expect(yaml).toMatch(/^# Not as in the cluster, where .*kerf.dev\/surge.* must be auto or never/);
});
