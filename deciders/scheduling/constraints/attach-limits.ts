import type { Pod } from "../../../schemas/objects/pod.ts";
import { own } from "../../../schemas/values/scalars.ts";
import type { HostConstraint } from "./constraint.ts";
import type { VolumeNeed } from "./volumes.ts";

export const withinAttachLimits: HostConstraint = (pod, host, occupancy) => {
  if (!pod.volumeClaims) return undefined;
  const { state } = occupancy;
  const needsOf = (each: Pod) => occupancy.volumeNeedsOf(each);
  const needs = needsOf(pod);
  const neighbours = occupancy.census.podsOn(host);
  // Most nodes are far from any limit, which is quick to see.
  let most = needs.length + state.attachments.in(host.name).length;
  for (const { volumeClaims } of neighbours) most += volumeClaims?.length ?? 0;
  if (needs.every(({ driver }) => driver === undefined || most <= (own(host.attachLimits, driver) ?? most)))
    return undefined;

  for (const driver of new Set(needs.flatMap((need) => need.driver ?? []))) {
    const limit = own(host.attachLimits, driver);
    if (limit === undefined) continue;
    const idsOf = (all: readonly VolumeNeed[]): string[] =>
      all.flatMap((need) => (need.driver === driver ? need.id : []));
    const attached = new Set(idsOf(neighbours.flatMap(needsOf)));
    const needed = idsOf(needs).filter((id) => !attached.has(id)).length;
    // A volume that outlives its pod holds a slot, and the scheduler counts it even against a pod that would reuse it.
    for (const { driver: attacher, volumeName } of state.attachments.in(host.name)) {
      if (attacher === driver && volumeName !== undefined && state.volumes.has(volumeName)) attached.add(volumeName);
    }
    if (needed > 0 && attached.size + needed > limit)
      return { kind: "AttachLimitReached", driver, needed, attached: attached.size, limit };
  }
  return undefined;
};
