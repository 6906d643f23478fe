import { amountsIn } from "../../../projections/model/load.ts";
import type { Rejection } from "../../../schemas/reasons/rejections.ts";
import { amountOf, type Resources } from "../../../schemas/values/resources.ts";

export function resourceRejection(
  requests: Resources,
  allocatable: Resources,
  usage: ReadonlyMap<string, number>,
): Rejection | undefined {
  for (const [resource, needed] of amountsIn(requests)) {
    const free = Math.max(amountOf(allocatable, resource) - (usage.get(resource) ?? 0), 0);
    if (needed > free) return { kind: "InsufficientResource", resource, needed, free };
  }
  return undefined;
}
