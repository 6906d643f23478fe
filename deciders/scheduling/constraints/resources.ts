import { memo } from "../../../schemas/memo.ts";
import type { Pod } from "../../../schemas/objects/pod.ts";
import type { Rejection } from "../../../schemas/reasons/rejections.ts";
import { amountOf, type Resources } from "../../../schemas/values/resources.ts";

/** What the pods of one host request, by resource. */
export type Usage = Map<string, number>;

const entries = new WeakMap<Resources, [string, number][]>();
const entriesOf = (resources: Resources): [string, number][] =>
  memo(entries, resources, () => Object.entries(resources));

export function addUsage(usage: Usage, requests: Resources, sign: 1 | -1): void {
  for (const [name, amount] of entriesOf(requests)) usage.set(name, (usage.get(name) ?? 0) + sign * amount);
}

const usages = new WeakMap<readonly Pod[], Usage>();

export const usageOf = (pods: readonly Pod[]): ReadonlyMap<string, number> =>
  memo(usages, pods, () => {
    const usage: Usage = new Map();
    for (const pod of pods) addUsage(usage, pod.shape.requests, 1);
    return usage;
  });

export function resourceRejection(
  requests: Resources,
  allocatable: Resources,
  usage: ReadonlyMap<string, number>,
): Rejection | undefined {
  for (const [resource, needed] of entriesOf(requests)) {
    const free = Math.max(amountOf(allocatable, resource) - (usage.get(resource) ?? 0), 0);
    if (needed > free) return { kind: "InsufficientResource", resource, needed, free };
  }
  return undefined;
}
