import { KubeNode, NodeRepair } from "../../schemas/kube/node.ts";
import type { Node } from "../../schemas/objects/node.ts";
import { compiled } from "../../schemas/values/compiled.ts";
import { ANNOTATION } from "../../schemas/well-known.ts";
import { annotationOf, conditionsOf, identityOf, lifetimeOf, present, read, taintsOf } from "./common.ts";

export function normalizeNode(raw: unknown): Node {
  const { metadata, spec, status } = read(KubeNode, raw);
  const repair = compiled(NodeRepair).safeParse(raw);
  return present({
    ...identityOf(metadata),
    ...lifetimeOf(metadata),
    providerId: spec?.providerID || undefined,
    labels: metadata.labels ?? {},
    taints: taintsOf(spec?.taints),
    cordoned: spec?.unschedulable ?? false,
    doNotDisrupt: annotationOf(metadata, ANNOTATION.doNotDisrupt) === "true",
    repair: repair.success ? repair.data.metadata.annotations?.[ANNOTATION.repair] : "unreadable",
    taintedByKerf: annotationOf(metadata, ANNOTATION.tainted) !== undefined,
    capacity: status?.capacity ?? {},
    allocatable: status?.allocatable ?? status?.capacity ?? {},
    conditions: conditionsOf(status?.conditions),
  });
}
