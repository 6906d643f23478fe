/** What can be told of a claim without Kerf's stamps, as in a dump of a cluster that Karpenter runs. */
import { CLASS_HASH, karpenterHashIn, POOL_HASH, type KarpenterHash } from "../../../schemas/digests.ts";
import type { NodeClaim } from "../../../schemas/objects/node-claim.ts";
import type { NodeClass } from "../../../schemas/objects/node-class.ts";
import type { NodePool } from "../../../schemas/objects/node-pool.ts";
import type { Drift } from "../../../schemas/reasons/drift.ts";
import { own } from "../../../schemas/values/scalars.ts";
import { firstChange, poolFields } from "./fields.ts";

function hashesOf(claim: NodeClaim, field: string, current: KarpenterHash | undefined) {
  const held = karpenterHashIn(claim.annotations, field);
  return held && held.version === current?.version ? { field, was: held.hash, now: current.hash } : undefined;
}

export function unstampedPoolDrift(claim: NodeClaim, { template, karpenterHash }: NodePool): Drift | undefined {
  const hashes = hashesOf(claim, POOL_HASH, karpenterHash);
  if (hashes && hashes.was === hashes.now) return undefined;
  // A claim has labels and annotations from elsewhere too, so one that the pool has dropped cannot be seen.
  const labels = Object.keys(template.labels).flatMap((key) => {
    const value = own(claim.labels, key);
    return value === undefined ? [] : [[key, value] as const];
  });
  const held = poolFields({ ...claim, labels: Object.fromEntries(labels), annotations: template.annotations });
  const cause = "NodePoolDrifted";
  return firstChange(cause, held, poolFields(template)) ?? (hashes && { cause, ...hashes });
}

export function unstampedClassDrift(claim: NodeClaim, { karpenterHash }: NodeClass): Drift | undefined {
  const hashes = hashesOf(claim, CLASS_HASH, karpenterHash);
  return hashes && hashes.was !== hashes.now ? { cause: "NodeClassDrift", ...hashes } : undefined;
}
