import { karpenterHashIn, POOL_HASH } from "../../schemas/digests.ts";
import { isMapping } from "../../schemas/kube/fields.ts";
import { KubeBetaNodePool, KubeNodePool } from "../../schemas/kube/node-pool.ts";
import type { Budget, NodePool } from "../../schemas/objects/node-pool.ts";
import { ANNOTATION } from "../../schemas/well-known.ts";
import { conditionsOf, identityOf, present, provenanceOf, read } from "./common.ts";
import { claimSpecOf } from "./node-claim.ts";

function budgetsOf({ disruption }: KubeNodePool["spec"]): Budget[] {
  return (disruption?.budgets ?? [{}]).map(({ nodes, reasons, schedule, duration }) =>
    present({
      nodes: nodes ?? { percent: 10 },
      // An empty list is taken as none given: a budget that holds every reason is the safe reading.
      reasons: reasons?.length ? reasons : undefined,
      window: schedule ? { schedule, durationMs: duration ?? 0 } : undefined,
    }),
  );
}

export function normalizeNodePool(raw: unknown): NodePool {
  const isBeta = isMapping(raw) && raw.apiVersion === "karpenter.sh/v1beta1";
  const { metadata, spec, status } = read<KubeNodePool>(isBeta ? KubeBetaNodePool : KubeNodePool, raw);
  const annotations = metadata.annotations ?? {};
  return present({
    ...identityOf(metadata),
    ...provenanceOf(metadata),
    createdAtMs: metadata.creationTimestamp,
    deletedAtMs: metadata.deletionTimestamp,
    karpenterHash: karpenterHashIn(annotations, POOL_HASH),
    template: {
      labels: spec.template.metadata?.labels ?? {},
      annotations: spec.template.metadata?.annotations ?? {},
      ...claimSpecOf(spec.template.spec),
    },
    limits: spec.limits ?? {},
    weight: spec.weight ?? 0,
    replicas: spec.replicas,
    consolidationPolicy: spec.disruption?.consolidationPolicy ?? "WhenEmptyOrUnderutilized",
    consolidateAfter: spec.disruption?.consolidateAfter ?? 0,
    budgets: budgetsOf(spec),
    settings: present({
      emptyAfter: annotations[ANNOTATION.emptyAfter],
      unusedAfter: annotations[ANNOTATION.unusedAfter],
      buyAhead: annotations[ANNOTATION.buyAhead],
      steerScaleDown: annotations[ANNOTATION.steerScaleDown],
      minSavingPercent: annotations[ANNOTATION.minSaving],
      preferences: annotations[ANNOTATION.preferences],
      timezone: annotations[ANNOTATION.timezone],
      pause: annotations[ANNOTATION.pause],
      repair: annotations[ANNOTATION.repair],
      repairAfter: annotations[ANNOTATION.repairAfter],
      repairBreaker: annotations[ANNOTATION.repairBreaker],
      rebalance: annotations[ANNOTATION.rebalance],
      surge: annotations[ANNOTATION.surge],
    }),
    status: present({
      resources: status?.resources ?? {},
      nodes: status?.nodes,
      conditions: conditionsOf(status?.conditions),
    }),
  });
}
