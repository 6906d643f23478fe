import { z } from "zod";
import { SECOND } from "../schemas/values/time.ts";
import type { Clock } from "./clock.ts";
import { listAll, type KubeClient } from "./kube.ts";

/** Both Kerf and Karpenter renew every 2 s. */
const WATCH_MS = 5 * SECOND;

export const Lease = z.object({
  metadata: z.object({ namespace: z.string() }),
  spec: z
    .object({
      holderIdentity: z.string().nullish(),
      renewTime: z.string().nullish(),
      leaseDurationSeconds: z.number().nullish(),
    })
    .default({}),
});

/**
 * Who leads by a Lease of this name just now, in any namespace. One that has run out by this machine's clock is
 * watched for a moment, as the holder's clock may be behind.
 */
export async function liveHolders(kube: KubeClient, clock: Clock, name: string) {
  const held = async () =>
    (await listAll(kube, "Lease", `metadata.name=${name}`)).flatMap((raw) => {
      const { metadata, spec } = Lease.parse(raw);
      const endsAtMs = Date.parse(spec.renewTime ?? "") + (spec.leaseDurationSeconds ?? 15) * SECOND;
      return spec.holderIdentity
        ? { lease: `${metadata.namespace}/${name}`, holder: spec.holderIdentity, endsAtMs }
        : [];
    });
  const before = await held();
  if (before.every(({ endsAtMs }) => endsAtMs > clock.nowMs())) return before;
  await clock.sleep(WATCH_MS);
  const isRenewed = (now: (typeof before)[number]) =>
    !before.some(({ lease, endsAtMs }) => lease === now.lease && Object.is(endsAtMs, now.endsAtMs));
  return (await held()).filter((now) => now.endsAtMs > clock.nowMs() || isRenewed(now));
}
