import { amountsIn } from "../../../projections/model/load.ts";
import { amountOf } from "../../../schemas/values/resources.ts";
import type { HostConstraint } from "./constraint.ts";

export const resourcesFit: HostConstraint = ({ shape: { requests } }, host, occupancy) => {
  const usage = occupancy.requestsOn(host);
  for (const [resource, needed] of amountsIn(requests)) {
    const free = Math.max(amountOf(host.allocatable, resource) - (usage.get(resource) ?? 0), 0);
    if (needed > free) return { kind: "InsufficientResource", resource, needed, free };
  }
  return undefined;
};
