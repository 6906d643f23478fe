import { z } from "zod";
import { KubeConditions } from "../../schemas/kube/fields.ts";
import { EditedMetadata } from "../../schemas/kube/metadata.ts";
import type { NodeClass } from "../../schemas/objects/node-class.ts";
import { conditionsOf, identityOf, lifetimeOf, provenanceOf, read } from "./common.ts";

const KubeNodeClass = z.object({
  metadata: EditedMetadata,
  status: z.object({ conditions: KubeConditions }).nullish(),
});

export function normalizeNodeClass(raw: unknown): NodeClass {
  const { metadata, status } = read(KubeNodeClass, raw);
  return {
    ...identityOf(metadata),
    ...lifetimeOf(metadata, "karpenter.k8s.aws/termination"),
    ...provenanceOf(metadata),
    status: { conditions: conditionsOf(status?.conditions) },
  };
}
