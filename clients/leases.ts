import { z } from "zod";
import { MINUTE, SECOND } from "../schemas/values/time.ts";
import type { Clock } from "./clock.ts";
import { listAll, type KubeClient } from "./kube.ts";

/** Both Kerf and Karpenter renew every 2 s. */
const WATCH_MS = 5 * SECOND;
const DEFAULT_DURATION_SECONDS = 15;
/** Whatever a Lease says of itself, one that nobody renews does not stop Kerf for longer. */
const LONGEST_DURATION_MS = 10 * MINUTE;
/** How far its holder's clock may be from ours before only watching its renewals can tell that it lives. */
export const LEASE_SKEW_MS = 15 * SECOND;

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

export const durationMsOf = ({ spec }: z.infer<typeof Lease>): number =>
  Math.min((spec.leaseDurationSeconds ?? DEFAULT_DURATION_SECONDS) * SECOND, LONGEST_DURATION_MS);

/**
 * Who leads by a Lease of this name just now, in any namespace. One that has run out by this machine's clock, or is
 * stamped in its future, is watched for a moment, as the holder's clock may be off.
 */
export async function liveHolders(kube: KubeClient, clock: Clock, name: string) {
  const held = async () =>
    (await listAll(kube, "Lease", `metadata.name=${name}`)).flatMap((raw) => {
      const lease = Lease.parse(raw);
      const { metadata, spec } = lease;
      const renewedAtMs = Date.parse(spec.renewTime ?? "");
      const isFresh = clock.nowMs() < renewedAtMs + durationMsOf(lease) && renewedAtMs <= clock.nowMs() + LEASE_SKEW_MS;
      return spec.holderIdentity
        ? { lease: `${metadata.namespace}/${name}`, holder: spec.holderIdentity, renewedAtMs, isFresh }
        : [];
    });
  const before = await held();
  if (before.every(({ isFresh }) => isFresh)) return before;
  await clock.sleep(WATCH_MS);
  const isRenewed = (now: (typeof before)[number]) =>
    !before.some(({ lease, renewedAtMs }) => lease === now.lease && Object.is(renewedAtMs, now.renewedAtMs));
  return (await held()).filter((now) => now.isFresh || isRenewed(now));
}
