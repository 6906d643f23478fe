import type { z } from "zod";
import { unlessAborted } from "../clients/abort.ts";
import { listAll, type KubeClient } from "../clients/kube.ts";
import { durationMsOf, Lease, LEASE_SKEW_MS } from "../clients/leases.ts";
import { SECOND } from "../schemas/values/time.ts";
import { KARPENTER_LEASE } from "../schemas/well-known.ts";
import { poll } from "./poll.ts";
import type { ProducerContext } from "./producer.ts";

const POLL_EVERY_MS = 5 * SECOND;

interface Sighting {
  renewTime: string;
  /** On our monotonic clock. */
  changedAtMs: number;
  live: boolean;
}

/** Records the namespaces in which a Karpenter is leading. `known` is what the log last said. */
export function pollKarpenterLease(
  kube: KubeClient,
  known: readonly string[],
  context: ProducerContext,
): Promise<void> {
  const { clock, signal } = context;
  let recorded = known.toSorted();
  let sightings = new Map<string, Sighting>();

  function sight(lease: z.infer<typeof Lease>): [string, Sighting] {
    const { metadata, spec } = lease;
    const last = sightings.get(metadata.namespace);
    const renewTime = spec.renewTime ?? "";
    const durationMs = durationMsOf(lease);
    const ageMs = clock.nowMs() - Date.parse(renewTime);
    const isFromFuture = ageMs < -LEASE_SKEW_MS;
    // One that the log calls live, or that is stamped in the future, has the benefit of the doubt until its renewals can be judged.
    const changed = last ? last.renewTime !== renewTime : isFromFuture || recorded.includes(metadata.namespace);
    const changedAtMs = changed ? clock.monotonicMs() : (last?.changedAtMs ?? -Infinity);
    const fresh =
      (!isFromFuture && ageMs < durationMs + LEASE_SKEW_MS) || clock.monotonicMs() - changedAtMs <= durationMs;
    return [metadata.namespace, { renewTime, changedAtMs, live: fresh && Boolean(spec.holderIdentity) }];
  }

  async function look(): Promise<void> {
    const leases = await unlessAborted(listAll(kube, "Lease", `metadata.name=${KARPENTER_LEASE}`), signal);
    sightings = new Map(leases.map((raw) => sight(Lease.parse(raw))));
    const liveIn = [...sightings].flatMap(([namespace, { live }]) => (live ? [namespace] : [])).sort();
    if (liveIn.join() === recorded.join()) return;
    recorded = liveIn;
    context.emit([{ type: "KarpenterLeasesObserved", data: { liveIn } }]);
  }

  return poll("KarpenterLease", POLL_EVERY_MS, [look], context);
}
