import { ENTITIES } from "../../schemas/observations.ts";
import { normalize } from "../../producers/normalize/index.ts";
import { expect } from "vitest";

export const NINE = "2027-01-04T09:00:00Z";
export const NINE_MS = Date.parse(NINE);

export const rawPod = ({ metadata = {}, spec = {}, status = undefined } = {}) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "web", uid: "u1", ...metadata },
  spec: { containers: [{ name: "main" }], ...spec },
  status,
});

export const rawNode = ({ metadata = {}, spec = {}, status = {} } = {}) => ({
  apiVersion: "v1",
  kind: "Node",
  metadata: { name: "n1", uid: "u1", ...metadata },
  spec,
  status,
});

export const CLASS_REF = { group: "karpenter.k8s.aws", kind: "EC2NodeClass", name: "default" };

export const rawPool = ({ annotations = null, template = {}, labels = null, ...spec } = {}) => ({
  apiVersion: "karpenter.sh/v1",
  kind: "NodePool",
  metadata: { name: "default", annotations },
  spec: {
    template: { metadata: { labels }, spec: { nodeClassRef: CLASS_REF, requirements: [], ...template } },
    ...spec,
  },
});

/** The entity, once it is shown to fit its schema and to survive the log. */
export function entityOf(kind, raw) {
  const result = normalize(kind, raw);
  expect(result.rejected).toBeUndefined();
  expect(ENTITIES[kind].parse(JSON.parse(JSON.stringify(result.entity)))).toStrictEqual(result.entity);
  return result.entity;
}
